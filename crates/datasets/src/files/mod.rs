//! File formats.
//!
//! No reader trusts a header: memory grows with the bytes that arrive, not with the bytes promised.

#[cfg(any(feature = "npz", feature = "download"))]
pub(crate) mod atomic;
pub(crate) mod element;
pub(crate) mod idx;
pub(crate) mod input;
pub(crate) mod npy;
#[cfg(feature = "npz")]
pub(crate) mod npz;
#[cfg(feature = "pickle")]
pub(crate) mod pickle;
pub(crate) mod raw;
