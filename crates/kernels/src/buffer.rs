//! Memory aligned to cache lines.

use std::alloc::{Layout, alloc_zeroed, dealloc, handle_alloc_error};
use std::ptr::NonNull;

use crate::{Elem, Number, Slice, SliceMut, with_elem};

pub(crate) const CACHE_LINE: usize = 64;

/// The allocator refused this many bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("out of memory: cannot allocate {0} bytes; use smaller batches or layers")]
pub struct OutOfMemory(pub usize);

/// Owned elements that start at a cache line.
#[derive(Debug)]
pub struct Buffer {
    allocation: NonNull<u8>,
    layout: Layout,
    start: NonNull<u8>,
    elem: Elem,
    len: usize,
}

// SAFETY: a buffer owns its plain numbers, as a `Vec` would.
unsafe impl Send for Buffer {}
// SAFETY: `&Buffer` allows only reads.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// `len` zeros.
    pub fn zeros(elem: Elem, len: usize) -> Result<Self, OutOfMemory> {
        // Aligning by hand keeps this a `calloc`, whose untouched pages cost nothing.
        let bytes = len.saturating_mul(elem.size()).saturating_add(2 * CACHE_LINE);
        let layout = Layout::from_size_align(bytes, 1).map_err(|_| OutOfMemory(bytes))?;
        // SAFETY: the size is not zero.
        let allocation = NonNull::new(unsafe { alloc_zeroed(layout) }).ok_or(OutOfMemory(bytes))?;
        // SAFETY: the offset is below `CACHE_LINE`, which the allocation has to spare.
        let start = unsafe { allocation.add(allocation.addr().get().wrapping_neg() % CACHE_LINE) };
        prefer_huge_pages(start.as_ptr(), len * elem.size());
        Ok(Self { allocation, layout, start, elem, len })
    }

    /// A copy of the elements.
    pub fn copy_of(elements: Slice<'_>) -> Result<Self, OutOfMemory> {
        let (elem, from, len) = elements.parts();
        let buffer = Self::zeros(elem, len)?;
        // SAFETY: both hold `len` elements, and the new buffer overlaps nothing.
        unsafe { from.copy_to_nonoverlapping(buffer.start(), len * elem.size()) };
        Ok(buffer)
    }

    /// The type of the elements.
    #[inline]
    pub fn elem(&self) -> Elem {
        self.elem
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The elements.
    #[inline]
    pub fn as_slice(&self) -> Slice<'_> {
        // SAFETY: the buffer holds `len` aligned and initialized elements of this type.
        with_elem!(self.elem, T => T::erase(unsafe { std::slice::from_raw_parts(self.start().cast(), self.len) }))
    }

    /// The elements, for writing.
    #[inline]
    pub fn as_mut_slice(&mut self) -> SliceMut<'_> {
        // SAFETY: as in `as_slice`, and `self` is borrowed exclusively.
        with_elem!(self.elem, T => T::erase_mut(unsafe { std::slice::from_raw_parts_mut(self.start().cast(), self.len) }))
    }

    #[inline]
    pub(crate) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Default for Buffer {
    /// No elements, and no allocation.
    fn default() -> Self {
        let start = NonNull::<u64>::dangling().cast();
        Self { allocation: start, layout: Layout::new::<()>(), start, elem: Elem::F32, len: 0 }
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        if self.layout.size() == 0 {
            return Self::default();
        }
        Self::copy_of(self.as_slice()).unwrap_or_else(|_| handle_alloc_error(self.layout))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.layout.size() > 0 {
            // SAFETY: `zeros` allocated it with this layout.
            unsafe { dealloc(self.allocation.as_ptr(), self.layout) }
        }
    }
}

/// Asks Linux to back large memory with 2 MiB pages, which spares page faults and TLB misses.
pub(crate) fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let whole = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if whole > 0 {
        // SAFETY: the advice changes no contents and no mapping, and failure is harmless.
        #[cfg(all(target_os = "linux", not(miri)))]
        unsafe {
            libc::madvise(start.wrapping_add(skipped).cast(), whole, libc::MADV_HUGEPAGE)
        };
    }
}
