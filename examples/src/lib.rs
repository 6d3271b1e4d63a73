//! The tutorial runs.
