use super::{Declared, Slot};
use crate::{Elem, Number};

/// Where each buffer of a running program is.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    starts: &'a [*mut u8],
    strides: &'a [usize],
    slots: &'a [Declared],
}

// SAFETY: it is only a table of addresses. Kernels that share it between threads write disjoint parts.
unsafe impl Sync for Frame<'_> {}

impl<'a> Frame<'a> {
    #[inline(always)]
    pub(super) fn new(starts: &'a [*mut u8], strides: &'a [usize], slots: &'a [Declared]) -> Self {
        Self { starts, strides, slots }
    }

    #[inline(always)]
    pub(crate) fn start<T>(self, slot: Slot) -> *mut T {
        // SAFETY: the builder has looked up every slot that a step names, so it is in the table.
        unsafe { self.starts.get_unchecked(slot.index()) }.cast()
    }

    /// How many bytes further on the next run will probably find this buffer, or 0.
    #[inline(always)]
    pub(crate) fn stride(self, slot: Slot) -> usize {
        self.strides[slot.index()]
    }

    #[inline(always)]
    pub(super) fn elem(self, slot: Slot) -> Elem {
        self.slots[slot.index()].elem
    }

    /// # Safety
    /// The slot must hold `T`, and nothing may write it while the slice lives.
    #[inline(always)]
    pub(crate) unsafe fn read<T: Number>(self, slot: Slot) -> &'a [T] {
        // SAFETY: by this function's contract, and the slot has this length.
        unsafe { std::slice::from_raw_parts(self.start(slot), self.slots[slot.index()].len) }
    }

    /// # Safety
    /// The slot must be writable and hold `T`, and nothing else may use it while the slice lives.
    #[inline(always)]
    pub(crate) unsafe fn write<T: Number>(self, slot: Slot) -> &'a mut [T] {
        // SAFETY: by this function's contract, and the slot has this length.
        unsafe { std::slice::from_raw_parts_mut(self.start(slot), self.slots[slot.index()].len) }
    }
}
