use std::ops::RangeInclusive;

use crate::{Error, Result};

/// A finite range of values. Its arithmetic works in halves, so that no finite input overflows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn new(low: f64, high: f64) -> Self {
        Self { low: low.max(f64::MIN), high: high.min(f64::MAX) }
    }

    /// A range that the user chose.
    pub fn given(what: &'static str, range: RangeInclusive<f64>) -> Result<Self> {
        let (low, high) = (*range.start(), *range.end());
        if low.is_finite() && high.is_finite() && low < high {
            Ok(Self { low, high })
        } else {
            Err(Error::setting(what, "finite and increasing", range))
        }
    }

    /// The smallest interval that holds every finite value.
    pub fn covering(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        values
            .into_iter()
            .filter(|value| value.is_finite())
            .map(|value| Self::new(value, value))
            .reduce(Self::union)
    }

    /// The values at the ends of a colour map. Constant data takes the colour that it has counting from 0.
    pub fn for_colors(chosen: Option<Self>, values: &[f64]) -> Self {
        let range = chosen.or_else(|| Self::covering(values.iter().copied())).unwrap_or_default();
        if range.low < range.high { range } else { range.union(Self::new(0.0, 1.0)) }.distinct()
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn half_length(self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Widened, if it is too short for ticks to tell its ends apart.
    pub fn distinct(self) -> Self {
        let size = self.low.abs().max(self.high.abs());
        if self.half_length() > (size * 1e-13).max(1e-290) {
            return self;
        }
        let margin = if size < 1e-280 { 0.5 } else { size * 0.05 };
        Self::new(self.low - margin, self.high + margin)
    }

    /// Longer at each end by this share of its length.
    pub fn padded(self, share: f64) -> Self {
        let margin = self.half_length() * (2.0 * share);
        Self::new(self.low - margin, self.high + margin)
    }

    /// 0 at the low end and 1 at the high end.
    pub fn fraction(self, value: f64) -> f64 {
        (value / 2.0 - self.low / 2.0) / self.half_length()
    }

    /// The inverse of [`Self::fraction`].
    pub fn at(self, fraction: f64) -> f64 {
        self.low * (1.0 - fraction) + self.high * fraction
    }
}
