//! The binary, from the outside.

mod commands;
#[cfg(unix)]
mod docs;
mod export;
mod mistakes;
#[cfg(unix)]
mod signals;
mod support;
mod variants;
