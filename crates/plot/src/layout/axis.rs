//! Choosing the range of an axis, and placing values along it.

use crate::{Error, Result, interval::Interval};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    Logarithmic,
}

impl Scale {
    /// Not finite for a value that the scale cannot show.
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Logarithmic => value.log10(),
        }
    }
}

/// What the user asked of an axis.
#[derive(Clone, Copy, Debug, Default)]
pub struct AxisChoice {
    pub scale: Scale,
    pub range: Option<Interval>,
}

/// What an axis has to show. Its intervals are after the scale is applied.
#[derive(Default)]
pub struct Span {
    scale: Scale,
    chosen: Option<Interval>,
    background: Option<Interval>,
    points: Option<Interval>,
    lines: Option<Interval>,
    /// A value that bars stand on, which gets no margin.
    base: Option<f64>,
    /// The margin beyond the data as a share of its range, if the usual one is too small.
    pub margin: Option<f64>,
    fractional: bool,
    names: Option<Vec<String>>,
}

impl Span {
    pub fn new(what: &'static str, AxisChoice { scale, range }: AxisChoice) -> Result<Self> {
        if let Some(Interval { low: low @ ..=0.0, high }) = range.filter(|_| scale == Scale::Logarithmic) {
            return Err(Error::setting(what, "above 0 on a logarithmic axis", low..=high));
        }
        let chosen = range.map(|range| Interval::new(scale.apply(range.low), scale.apply(range.high)));
        Ok(Self { scale, chosen, ..Self::default() })
    }

    pub fn is_logarithmic(&self) -> bool {
        self.scale == Scale::Logarithmic
    }

    pub fn is_named(&self) -> bool {
        self.names.is_some()
    }

    pub fn admits(&self, value: f64) -> bool {
        self.scale.apply(value).is_finite()
    }

    pub fn fill(&mut self, range: Interval) {
        self.background = self.extended(self.background, &[range.low, range.high]);
        self.fractional = true;
    }

    /// Names the positions 0, 1, 2 and so on.
    pub fn name(&mut self, names: Vec<String>) {
        self.fill(Interval::new(-0.5, names.len().max(1) as f64 - 0.5));
        self.names = Some(names);
    }

    pub fn add_points(&mut self, values: &[f64]) {
        self.points = self.extended(self.points, values);
        self.note_fractions(values);
    }

    /// Unlike points, lines do not stretch the axes beyond a background.
    pub fn add_lines(&mut self, values: &[f64]) {
        self.lines = self.extended(self.lines, values);
        self.note_fractions(values);
    }

    pub fn stand_on(&mut self, base: f64) {
        self.add_points(&[base]);
        self.base = Some(self.scale.apply(base));
    }

    fn note_fractions(&mut self, values: &[f64]) {
        self.fractional |= values.iter().any(|value| value.is_finite() && value.fract() != 0.0);
    }

    fn extended(&self, range: Option<Interval>, values: &[f64]) -> Option<Interval> {
        let ends = range.into_iter().flat_map(|range| [range.low, range.high]);
        Interval::covering(values.iter().map(|&value| self.scale.apply(value)).chain(ends))
    }

    pub fn axis(&self) -> Axis {
        let range = self.chosen.unwrap_or_else(|| self.fitted()).distinct();
        let whole = !self.fractional && self.chosen.is_none_or(|range| range.half_length() >= 1.0);
        Axis { scale: self.scale, range, whole, names: self.names.clone() }
    }

    fn fitted(&self) -> Interval {
        let (data, padded) = match (self.background, self.points) {
            (Some(background), None) => return background,
            (Some(background), Some(points)) => (background, background.union(points).padded(0.02)),
            (None, points) => {
                let data = points.into_iter().chain(self.lines).reduce(Interval::union);
                let data = data.unwrap_or(Interval::new(0.0, 1.0));
                (data, data.distinct().padded(self.margin.unwrap_or(0.05)))
            }
        };
        // An end stays flush where the background holds every point, or where bars stand.
        let flush = |end: f64, point: Option<f64>| match self.background {
            Some(background) => point.is_some_and(|point| background.contains(point)),
            None => self.base == Some(end),
        };
        Interval::new(
            if flush(data.low, self.points.map(|points| points.low)) { data.low } else { padded.low },
            if flush(data.high, self.points.map(|points| points.high)) { data.high } else { padded.high },
        )
    }
}

pub struct Axis {
    pub scale: Scale,
    /// After the scale is applied.
    pub range: Interval,
    /// Whether ticks keep to whole numbers, as they should for epochs.
    pub whole: bool,
    pub names: Option<Vec<String>>,
}

impl Axis {
    /// How far along the axis a value lies, from 0 to 1 if it is in view.
    pub fn fraction(&self, value: f64) -> Option<f64> {
        let scaled = self.scale.apply(value);
        // Far enough out to keep a line's direction, and near enough that pixels stay finite.
        scaled.is_finite().then(|| self.range.fraction(scaled).clamp(-1e12, 1e12))
    }
}
