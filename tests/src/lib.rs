//! What the tests that span crates share with `cargo xtask`.

pub mod conformance;
