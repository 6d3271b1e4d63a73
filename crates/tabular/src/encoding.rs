//! From a row's values to the inputs of the networks. It is plain data, for other runtimes to translate.

use serde::{Deserialize, Serialize};

/// The rows of a table as a value for each input of a schema.
#[derive(Debug, Clone)]
pub(crate) struct Rows {
    pub(crate) values: Vec<f64>,
    pub(crate) width: usize,
}

impl Rows {
    /// There must be a column, and all must be of one length.
    pub(crate) fn from_columns(columns: &[impl AsRef<[f64]>]) -> Self {
        let row = |row: usize| columns.iter().map(move |column| column.as_ref()[row]);
        Self { values: (0..columns[0].as_ref().len()).flat_map(row).collect(), width: columns.len() }
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.width
    }

    #[cfg(feature = "train")]
    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }
}

/// How the values of [`Schema::inputs`](super::schema::Schema::inputs) become the graph's inputs.
///
/// A value is a number, seconds since 1970 or the position of a level; NaN is missing or unknown.
/// The graph's `features` are, in order: each of `numbers` scaled and, if it flags gaps, 1 where it is
/// missing; each of `one_hots`; and the bins of each of `numbers`. Its `codes` are those of `embedded`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Encoding {
    /// Numbers, dates, and the cycles of dates.
    pub numbers: Vec<Scaled>,
    /// Categories with few levels, which get a feature each.
    pub one_hots: Vec<Levels>,
    /// Categories with many. Their codes count from 1 through the levels of all of them, and 0 is any other.
    pub embedded: Vec<Levels>,
}

/// A number as a feature of moderate size, and as a feature for each of its bins.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scaled {
    /// The position of the input.
    pub input: usize,
    /// If given, the number is the input modulo this, from 0.
    pub period: Option<f64>,
    /// What is subtracted, and what stands in for a missing number.
    pub centre: f64,
    /// What is then divided by. The result `z` stays as it is within ±[`LINEAR`](Self::LINEAR); an
    /// excess `e` beyond that shrinks to `e / (1 + e / LINEAR)`.
    pub scale: f64,
    /// Whether a further feature tells that the number is missing.
    pub flags_gaps: bool,
    /// Rising edges. A bin's feature goes evenly from 0 at its lower edge to 1 at its upper, and stays there.
    pub knots: Vec<f64>,
}

/// The levels of a category that the networks tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Levels {
    /// The position of the input.
    pub input: usize,
    /// How many, from the first. Later ones are as unknown ones.
    pub count: usize,
}

impl Levels {
    fn of(self, row: &[f64]) -> Option<usize> {
        (row[self.input] < self.count as f64).then_some(row[self.input] as usize)
    }
}

impl Scaled {
    /// How many scales from the centre a number may be before it is pulled in.
    pub const LINEAR: f64 = 3.0;

    pub(crate) fn cyclic(value: f64, period: Option<f64>) -> f64 {
        period.map_or(value, |period| value - (value / period).floor() * period)
    }

    fn number(&self, row: &[f64]) -> f64 {
        if row[self.input].is_nan() { self.centre } else { Self::cyclic(row[self.input], self.period) }
    }

    fn scaled(&self, number: f64) -> f32 {
        let z = ((number - self.centre) / self.scale).clamp(-1e30, 1e30);
        let excess = (z.abs() - Self::LINEAR).max(0.0);
        (z.abs().min(Self::LINEAR) + excess / (1.0 + excess / Self::LINEAR)).copysign(z) as f32
    }

    pub(crate) fn bins(&self) -> usize {
        self.knots.len().saturating_sub(1)
    }
}

impl Encoding {
    /// The number of `features`.
    pub fn width(&self) -> usize {
        self.width_without_bins() + self.numbers.iter().map(Scaled::bins).sum::<usize>()
    }

    /// The number of `features` before the first bin.
    pub fn width_without_bins(&self) -> usize {
        let numbers: usize = self.numbers.iter().map(|number| 1 + usize::from(number.flags_gaps)).sum();
        numbers + self.one_hots.iter().map(|levels| levels.count).sum::<usize>()
    }

    /// Writes one row's inputs. `features` may end before the bins.
    pub(crate) fn encode(&self, row: &[f64], features: &mut [f32], codes: &mut [i32]) {
        features.fill(0.0);
        let mut at = 0;
        for number in &self.numbers {
            features[at] = number.scaled(number.number(row));
            if number.flags_gaps {
                features[at + 1] = f32::from(row[number.input].is_nan());
            }
            at += 1 + usize::from(number.flags_gaps);
        }
        for levels in &self.one_hots {
            if let Some(level) = levels.of(row) {
                features[at + level] = 1.0;
            }
            at += levels.count;
        }
        let mut first = 1;
        for (levels, code) in self.embedded.iter().zip(codes) {
            *code = levels.of(row).map_or(0, |level| (first + level) as i32);
            first += levels.count;
        }
        if at == features.len() {
            return;
        }
        for number in self.numbers.iter().filter(|number| number.bins() > 0) {
            let (value, knots) = (number.number(row), &number.knots);
            let bin = knots[1..number.bins()].partition_point(|&knot| knot <= value);
            features[at..at + bin].fill(1.0);
            features[at + bin] =
                ((value - knots[bin]) / (knots[bin + 1] - knots[bin])).clamp(0.0, 1.0) as f32;
            at += number.bins();
        }
    }

    /// Whether it reads only so many inputs, and its sizes are sane.
    pub(crate) fn fits(&self, inputs: usize) -> bool {
        let fits = |levels: &Levels| levels.input < inputs && levels.count <= i32::MAX as usize;
        self.numbers.iter().all(|number| number.input < inputs)
            && self.one_hots.iter().chain(&self.embedded).all(fits)
    }
}
