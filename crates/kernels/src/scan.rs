//! Kernels that walk along one axis in order.

use fearless_simd::prelude::*;

use crate::Number;
use crate::simd::{Tail, Vector, lanes, load_tail, splat};

/// A tensor seen around one axis: the product of the sizes before it, its size, and the product after.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the type's doc names each field")]
pub struct Axis {
    pub outer: usize,
    pub size: usize,
    pub inner: usize,
}

/// Columns walked side by side, so that strided axes are still read in line.
const STRIP: usize = 256;

const STRETCH: usize = 512;

impl Axis {
    /// Dimension `axis` of `dims`.
    pub fn of(dims: &[usize], axis: usize) -> Self {
        Self {
            outer: dims[..axis].iter().product(),
            size: dims[axis],
            inner: dims[axis + 1..].iter().product(),
        }
    }

    pub(crate) fn len(self) -> usize {
        self.outer * self.size * self.inner
    }

    /// The first position of the largest element, where NaN is the largest of all.
    #[inline(always)]
    #[allow(clippy::eq_op, reason = "only NaN differs from itself")]
    pub(crate) fn argmax<S: Simd, T: Number>(self, s: S, values: &[T], positions: &mut [i64]) {
        let beats = |value: T, best: T| (value > best) | ((value != value) & (best == best));
        for (layer, positions) in
            values.chunks_exact(self.size * self.inner).zip(positions.chunks_exact_mut(self.inner))
        {
            if self.inner == 1 {
                // A long row is searched again only in the stretch that holds its largest.
                let (mut best, mut start) = (T::LOWEST, 0);
                for (stretch, at) in layer.chunks(STRETCH).zip((0..).step_by(STRETCH)) {
                    let rival = largest(s, stretch);
                    (best, start) =
                        std::hint::select_unpredictable(beats(rival, best), (rival, at), (best, start));
                }
                positions[0] = (start + position_of(s, &layer[start..], best)) as i64;
                continue;
            }
            for (positions, start) in positions.chunks_mut(STRIP).zip((0..).step_by(STRIP)) {
                let best = &mut [T::LOWEST; STRIP][..positions.len()];
                positions.fill(0);
                for (position, row) in layer.chunks_exact(self.inner).enumerate() {
                    for ((best, at), &value) in best.iter_mut().zip(&mut *positions).zip(&row[start..]) {
                        (*best, *at) =
                            if beats(value, *best) { (value, position as i64) } else { (*best, *at) };
                    }
                }
            }
        }
    }

    /// Running sums, kept in `Wide` so that a long f32 sum does not stall.
    #[inline(always)]
    pub(crate) fn cumsum<T: Number, Wide: Number>(self, values: &[T], sums: &mut [T], backward: bool) {
        let layer_len = self.size * self.inner;
        let positions = || (0..self.size).map(|step| if backward { self.size - 1 - step } else { step });
        for (values, sums) in values.chunks_exact(layer_len).zip(sums.chunks_exact_mut(layer_len)) {
            if self.inner == 1 {
                let mut total = Wide::ZERO;
                for at in positions() {
                    total = total.plus(values[at].cast());
                    sums[at] = total.cast();
                }
                continue;
            }
            for start in (0..self.inner).step_by(STRIP) {
                let totals = &mut [Wide::ZERO; STRIP][..STRIP.min(self.inner - start)];
                for at in positions().map(|position| position * self.inner + start) {
                    for ((total, sum), &value) in totals.iter_mut().zip(&mut sums[at..]).zip(&values[at..]) {
                        *total = total.plus(value.cast());
                        *sum = total.cast();
                    }
                }
            }
        }
    }
}

/// The vector at `start`, with the lowest number in the lanes past the end.
#[inline(always)]
fn vector_at<S: Simd, T: Number>(s: S, values: &[T], start: usize) -> Vector<S, T> {
    if let Some(whole) = values.get(start..start + lanes::<S, T>()) {
        return SimdBase::from_slice(s, whole);
    }
    let rest = &values[start..];
    let tail = Tail::of::<S, T>(rest.len());
    // SAFETY: the tail is no longer than the slice.
    tail.or(s, unsafe { load_tail(s, rest.as_ptr(), tail) }, splat(s, T::LOWEST))
}

/// The largest, or NaN if there is one.
#[inline(always)]
fn largest<S: Simd, T: Number>(s: S, values: &[T]) -> T {
    let mut most = vector_at(s, values, 0);
    let (mut has_nan, mut start) = (most.simd_ne(most), lanes::<S, T>());
    while start < values.len() {
        let vector = vector_at(s, values, start);
        (most, has_nan) = (most.max(vector), has_nan | vector.simd_ne(vector));
        start += lanes::<S, T>();
    }
    if has_nan.any_true() { T::from_f64(f64::NAN) } else { most.reduce_max() }
}

/// The first position of `wanted` or of a NaN. There must be one.
#[inline(always)]
fn position_of<S: Simd, T: Number>(s: S, values: &[T], wanted: T) -> usize {
    let mut start = 0;
    loop {
        // Four vectors to a branch, since where the search ends cannot be predicted.
        let mut found = 0;
        for at in (0..4).map(|vector| vector * lanes::<S, T>()).filter(|at| start + at < values.len()) {
            let vector = vector_at(s, values, start + at);
            found |= (vector.simd_eq(splat(s, wanted)) | vector.simd_ne(vector)).to_bitmask() << at;
        }
        start += (found.trailing_zeros() as usize).min(4 * lanes::<S, T>());
        if found != 0 || start >= values.len() {
            return start;
        }
    }
}
