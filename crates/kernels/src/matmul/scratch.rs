//! Each thread's working memory for products.

use super::view::WIDEST_PANEL;
use crate::{Buffer, Elem};

/// A packed piece of the right factor, sized to stay in L1.
pub(super) const PANEL_BYTES: usize = 32 * 1024;
/// The sparse kernel's panel may be larger: it touches only some rows, and wide ones save branches.
const WIDEST_PANEL_BYTES: usize = WIDEST_PANEL * 64 * 64;
/// The largest block of a result, sized to stay in L2, and the most rows that it has.
pub(super) const TILE_BYTES: usize = 256 * 1024;
pub(super) const TILE_SIDE: usize = 256;
/// A packed piece of the left factor.
pub(super) const LEFT_BYTES: usize = 128 * 1024;

/// It is only ever used between the start and the end of one task, and tasks do not nest.
#[derive(Clone, Copy)]
pub(super) struct Scratch(*mut u8);

impl Scratch {
    #[inline]
    pub(super) fn of_this_thread() -> Self {
        thread_local! {
            static MEMORY: Buffer = Buffer::zeros(Elem::I32, (WIDEST_PANEL_BYTES + 2 * TILE_BYTES + LEFT_BYTES) / 4)
                .unwrap_or_else(|_| std::alloc::handle_alloc_error(std::alloc::Layout::new::<[u8; TILE_BYTES]>()));
        }
        Self(MEMORY.with(Buffer::start))
    }

    #[inline]
    pub(super) fn panel<T>(self) -> *mut T {
        self.0.cast()
    }

    #[inline]
    pub(super) fn tile<T>(self) -> *mut T {
        self.0.wrapping_add(WIDEST_PANEL_BYTES).cast()
    }

    #[inline]
    pub(super) fn left<T>(self) -> *mut T {
        self.0.wrapping_add(WIDEST_PANEL_BYTES + 2 * TILE_BYTES).cast()
    }

    #[inline]
    pub(super) fn second_tile<T>(self) -> *mut T {
        self.0.wrapping_add(WIDEST_PANEL_BYTES + TILE_BYTES).cast()
    }
}
