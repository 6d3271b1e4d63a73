//! Tables, from their files to predictions.

#![cfg(feature = "train")]

mod columns;
mod files;
mod format;
mod pitfalls;
mod records;
mod support;
mod training;
