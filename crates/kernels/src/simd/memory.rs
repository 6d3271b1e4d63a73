//! Loads and stores, of whole vectors and of their first few lanes.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
#[cfg(target_arch = "x86_64")]
use std::mem::transmute_copy;

use fearless_simd::prelude::*;

use super::{Lane, Vector, lanes, splat};

/// The first lanes of a vector: at least one, and at most all.
#[derive(Clone, Copy)]
pub(crate) struct Tail {
    count: usize,
    bits: u16,
}

impl Tail {
    /// The first `wanted` lanes, or all if there are fewer.
    #[inline(always)]
    pub(crate) fn of<S: Simd, T: Lane>(wanted: usize) -> Self {
        let count = wanted.min(lanes::<S, T>());
        Self { count, bits: ((1u32 << count) - 1) as u16 }
    }

    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    pub(crate) fn is_whole<S: Simd, T: Lane>(self) -> bool {
        self.count == lanes::<S, T>()
    }

    /// `x` in these lanes and `filler` in the rest.
    #[inline(always)]
    pub(crate) fn or<S: Simd, V: SimdBase<S>>(self, s: S, x: V, filler: V) -> V {
        V::Mask::from_bitmask(s, self.bits.into()).select(x, filler)
    }

    /// # Safety
    /// The CPU must have AVX2.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    unsafe fn avx2_mask<T>(self) -> __m256i {
        let words = (self.count * size_of::<T>() / 4) as i32;
        // SAFETY: by this function's contract.
        unsafe { _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)) }
    }
}

/// # Safety
/// A whole vector must be readable at `from`.
#[inline(always)]
pub(crate) unsafe fn load<S: Simd, T: Lane>(_: S, from: *const T) -> Vector<S, T> {
    // SAFETY: a vector is its lanes and a token of no size, whose existence the argument proves.
    unsafe { from.cast::<Vector<S, T>>().read_unaligned() }
}

/// # Safety
/// A whole vector must be writable at `to`.
#[inline(always)]
pub(crate) unsafe fn store<S: Simd, T: Lane>(to: *mut T, value: Vector<S, T>) {
    // SAFETY: a vector is exactly its lanes.
    unsafe { to.cast::<Vector<S, T>>().write_unaligned(value) }
}

/// Loads the lanes of `tail` and zeroes the rest.
///
/// # Safety
/// `tail.count()` elements must be readable at `from`.
#[inline(always)]
pub(crate) unsafe fn load_tail<S: Simd, T: Lane>(s: S, from: *const T, tail: Tail) -> Vector<S, T> {
    // SAFETY: only AVX-512 has native vectors of 64 bytes and only AVX2 of 32, so the token proves
    // the instructions. No branch touches memory outside the tail.
    unsafe {
        match (size_of::<Vector<S, T>>(), size_of::<T>()) {
            #[cfg(target_arch = "x86_64")]
            (64, 4) => transmute_copy(&_mm512_maskz_loadu_ps(tail.bits, from.cast())),
            #[cfg(target_arch = "x86_64")]
            (64, _) => transmute_copy(&_mm512_maskz_loadu_pd(tail.bits as u8, from.cast())),
            #[cfg(target_arch = "x86_64")]
            (32, _) => transmute_copy(&_mm256_maskload_ps(from.cast(), tail.avx2_mask::<T>())),
            _ if tail.is_whole::<S, T>() => load(s, from),
            _ => {
                let mut vector = splat(s, T::ZERO);
                for lane in 0..lanes::<S, T>() - 1 {
                    if lane < tail.count {
                        vector[lane] = *from.add(lane);
                    }
                }
                vector
            }
        }
    }
}

/// Stores the lanes of `tail`.
///
/// # Safety
/// `tail.count()` elements must be writable at `to`.
#[inline(always)]
pub(crate) unsafe fn store_tail<S: Simd, T: Lane>(to: *mut T, value: Vector<S, T>, tail: Tail) {
    // SAFETY: as in `load_tail`; holding the vector proves its token.
    unsafe {
        match (size_of::<Vector<S, T>>(), size_of::<T>()) {
            #[cfg(target_arch = "x86_64")]
            (64, 4) => _mm512_mask_storeu_ps(to.cast(), tail.bits, transmute_copy(&value)),
            #[cfg(target_arch = "x86_64")]
            (64, _) => _mm512_mask_storeu_pd(to.cast(), tail.bits as u8, transmute_copy(&value)),
            _ if tail.is_whole::<S, T>() => store::<S, T>(to, value),
            #[cfg(target_arch = "x86_64")]
            (32, _) => _mm256_maskstore_ps(to.cast(), tail.avx2_mask::<T>(), transmute_copy(&value)),
            _ => {
                for lane in 0..lanes::<S, T>() - 1 {
                    if lane < tail.count {
                        *to.add(lane) = value[lane];
                    }
                }
            }
        }
    }
}

/// Stores whether each lane of `tail` differs from zero.
///
/// # Safety
/// `tail.count()` bools must be writable at `to`.
#[inline(always)]
pub(crate) unsafe fn store_flags<S: Simd, T: Lane>(s: S, to: *mut bool, value: Vector<S, T>, tail: Tail) {
    let bits = value.simd_ne(splat(s, T::ZERO)).to_bitmask();
    // SAFETY: as in `load_tail`; that token includes AVX-512's byte instructions. Each byte is 0 or 1.
    unsafe {
        match size_of::<Vector<S, T>>() {
            #[cfg(target_arch = "x86_64")]
            64 => _mm_mask_storeu_epi8(to.cast(), tail.bits, _mm_maskz_set1_epi8(bits as u16, 1)),
            _ => {
                // Each byte keeps its own bit of a copy of the mask, and the addition carries that to its top.
                const ONES: u64 = u64::MAX / 0xff;
                let bytes =
                    (((((bits * ONES) & 0x8040_2010_0804_0201) + 0x7f * ONES) >> 7) & ONES).to_le_bytes();
                match tail.is_whole::<S, T>() {
                    true => to.copy_from_nonoverlapping(bytes.as_ptr().cast(), lanes::<S, T>()),
                    false => to.copy_from_nonoverlapping(bytes.as_ptr().cast(), tail.count),
                }
            }
        }
    }
}

/// Starts bringing a cache line into L2. Any address will do.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch never faults, and every x86-64 CPU has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        _mm_prefetch::<_MM_HINT_T1>(address.cast())
    };
    let _ = address;
}

/// Starts taking a cache line from any other core that holds it. Any address will do.
#[inline(always)]
pub(crate) fn prefetch_to_write<T>(address: *const T) {
    // SAFETY: it never faults, and an x86-64 CPU that lacks it takes it for a no-op. The intrinsic would
    // become a plain prefetch without a compiler flag.
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
    };
    let _ = address;
}
