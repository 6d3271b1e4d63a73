//! Kernels that walk along one axis in order.

use crate::Number;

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
    pub(crate) fn argmax<T: Number>(self, values: &[T], positions: &mut [i64]) {
        let beats = |value: T, best: T| (value > best) | ((value != value) & (best == best));
        for (layer, positions) in
            values.chunks_exact(self.size * self.inner).zip(positions.chunks_exact_mut(self.inner))
        {
            if self.inner == 1 {
                // Whole chunks that cannot win are passed over with vector compares.
                let (mut best, mut at) = (layer[0], 0);
                for (chunk, start) in layer.chunks(64).zip((0..).step_by(64)) {
                    if start == 0 || chunk.iter().fold(false, |any, &value| any | beats(value, best)) {
                        for (offset, &value) in chunk.iter().enumerate() {
                            (best, at) = std::hint::select_unpredictable(
                                beats(value, best),
                                (value, start + offset),
                                (best, at),
                            );
                        }
                    }
                }
                positions[0] = at as i64;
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
