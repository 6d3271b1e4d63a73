use std::ops::Range;

/// A length cut into nearly equal parts, at multiples of a unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Split {
    pub(crate) len: usize,
    pub(crate) parts: usize,
    unit: usize,
}

/// Elements in one task of a kernel that does little with each.
pub(crate) const PIECE: usize = 32 * 1024;

/// How many stretches of `len` elements make such a task.
#[inline]
pub(crate) fn per_piece(len: usize) -> usize {
    (PIECE / len.max(1)).max(1)
}

impl Split {
    /// This many parts, or fewer if there are too few units.
    #[inline]
    pub(crate) fn into_parts(len: usize, unit: usize, parts: usize) -> Self {
        Self { len, unit, parts: parts.min(len.div_ceil(unit)).max(1) }
    }

    /// The fewest parts of at most `size`, rounded up to the unit.
    #[inline]
    pub(crate) fn by_size(len: usize, unit: usize, size: usize) -> Self {
        if len <= size {
            return Self::whole(len);
        }
        Self::into_parts(len, unit, len.div_ceil(size.max(1).next_multiple_of(unit)))
    }

    #[inline]
    pub(crate) fn whole(len: usize) -> Self {
        Self { len, unit: 1, parts: 1 }
    }

    #[inline]
    pub(crate) fn part(self, index: usize) -> Range<usize> {
        if self.parts == 1 {
            return 0..self.len;
        }
        let units = self.len.div_ceil(self.unit);
        let (each, extra) = (units / self.parts, units % self.parts);
        let start = |index: usize| ((index * each + index.min(extra)) * self.unit).min(self.len);
        start(index)..start(index + 1)
    }

    #[inline]
    pub(crate) fn all(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.parts).map(move |index| self.part(index))
    }

    /// The same cuts, of a length whose every step is `factor` long.
    pub(crate) fn times(self, factor: usize) -> Self {
        Self { len: self.len * factor, unit: self.unit * factor, ..self }
    }
}
