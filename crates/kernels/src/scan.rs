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

/// Positions below this are exact in every element type.
const STRETCH: usize = 1 << 16;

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
                let (mut best, mut position) = (T::LOWEST, 0);
                for (stretch, start) in layer.chunks(STRETCH).zip((0..).step_by(STRETCH)) {
                    let (rival, at) = largest(s, stretch);
                    if start == 0 || beats(rival, best) {
                        (best, position) = (rival, start + at);
                    }
                }
                positions[0] = position as i64;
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

/// The largest and its first position, where NaN is the largest of all. The type must hold every position exactly.
#[inline(always)]
#[allow(clippy::eq_op, reason = "only NaN differs from itself")]
fn largest<S: Simd, T: Number>(s: S, values: &[T]) -> (T, usize) {
    let lanes = lanes::<S, T>();
    let mut most = vector_at(s, values, 0);
    let mut places = Vector::<S, T>::from_fn(s, |lane| T::from_i32(lane as i32));
    let (mut has_nan, mut found, mut start) = (most.simd_ne(most), places, lanes);
    while start < values.len() {
        let vector = vector_at(s, values, start);
        places += splat(s, T::from_i32(lanes as i32));
        found = vector.simd_gt(most).select(places, found);
        (most, has_nan) = (most.max(vector), has_nan | vector.simd_ne(vector));
        start += lanes;
    }
    if has_nan.any_true() {
        return (T::from_f64(f64::NAN), values.iter().position(|value| value != value).unwrap_or(0));
    }
    let best = most.reduce_max();
    (
        best,
        most.simd_eq(splat(s, best)).select(found, splat(s, T::HIGHEST)).reduce_min().cast::<i32>() as usize,
    )
}
