//! The binary, from the outside.

mod commands;
mod mistakes;
#[cfg(unix)]
mod signals;
mod support;
mod variants;
