//! From a row's values to the inputs of the networks.

use serde::{Deserialize, Serialize};

use crate::rows::Rows;

/// How the values of [`Schema::inputs`](super::schema::Schema::inputs) become the graph's inputs.
///
/// A value is a number, seconds since 1970 or the position of a level; NaN is missing or unknown.
/// The graph's `features` are, in order: each of `numbers` scaled and, if it flags gaps, 1 where it is
/// missing; each of `one_hots`; and the bins of each of `numbers`. Its `codes` are those of `embedded`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Encoding {
    /// Numbers, dates, and the cycles of dates.
    pub(crate) numbers: Vec<Scaled>,
    /// Categories with few levels, which get a feature each.
    pub(crate) one_hots: Vec<Levels>,
    /// Categories with many. Their codes count from 1 through the levels of all of them, and 0 is any other.
    pub(crate) embedded: Vec<Levels>,
}

/// A number as a feature of moderate size, and as a feature for each of its bins.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaled {
    /// The position of the input.
    pub(crate) input: usize,
    /// If given, the number is the input modulo this, from 0.
    pub(crate) period: Option<f64>,
    /// What is subtracted, and what stands in for a missing number.
    pub(crate) centre: f64,
    /// What is then divided by. The result `z` stays as it is within ±[`LINEAR`](Self::LINEAR); an
    /// excess `e` beyond that shrinks to `e / (1 + e / LINEAR)`.
    pub(crate) scale: f64,
    /// Whether a further feature tells that the number is missing.
    pub(crate) flags_gaps: bool,
    /// Rising edges. A bin's feature goes evenly from 0 at its lower edge to 1 at its upper, and stays there.
    pub(crate) knots: Vec<f64>,
}

/// The levels of a category that the networks tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Levels {
    /// The position of the input.
    pub(crate) input: usize,
    /// How many, from the first. Later ones are as unknown ones.
    pub(crate) count: usize,
}

impl Levels {
    /// The row's level from 1, or 0 if it is not told apart.
    fn of(self, row: &[f64]) -> u32 {
        if row[self.input] < self.count as f64 { row[self.input] as u32 + 1 } else { 0 }
    }
}

impl Scaled {
    /// How many scales from the centre a number may be before it is pulled in.
    pub(crate) const LINEAR: f64 = 3.0;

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
    pub(crate) fn width(&self) -> usize {
        self.width_without_bins() + self.numbers.iter().map(Scaled::bins).sum::<usize>()
    }

    /// The number of `features` before the first bin.
    pub(crate) fn width_without_bins(&self) -> usize {
        self.scaled_width() + self.one_hots.iter().map(|levels| levels.count).sum::<usize>()
    }

    #[cfg(feature = "train")]
    pub(crate) fn embedded_levels(&self) -> usize {
        self.embedded.iter().map(|levels| levels.count).sum()
    }

    /// The costly half of encoding, which training does once: rows of `inputs` values, each in a few words.
    ///
    /// The words are the bits of the scaled numbers and their flags; for each category, its level from 1, or
    /// 0; and for each number with bins, its bin and the bits of how far into that it is.
    pub(crate) fn condense(&self, values: &[f64], inputs: usize) -> Rows<u32> {
        let width =
            self.scaled_width() + self.one_hots.len() + self.embedded.len() + 2 * self.binned().count();
        let mut words = Vec::with_capacity(values.len() / inputs * width);
        for row in values.chunks(inputs) {
            for number in &self.numbers {
                words.push(number.scaled(number.number(row)).to_bits());
                words.extend(number.flags_gaps.then(|| f32::from(row[number.input].is_nan()).to_bits()));
            }
            words.extend(self.one_hots.iter().chain(&self.embedded).map(|levels| levels.of(row)));
            for number in self.binned() {
                let (value, knots) = (number.number(row), &number.knots);
                let bin = knots[1..number.bins()].partition_point(|&knot| knot <= value);
                let share = ((value - knots[bin]) / (knots[bin + 1] - knots[bin])).clamp(0.0, 1.0) as f32;
                words.extend([bin as u32, share.to_bits()]);
            }
        }
        Rows { values: words, width }
    }

    /// The input that each word of a condensed row comes from.
    #[cfg(feature = "train")]
    pub(crate) fn sources(&self) -> Vec<usize> {
        let numbers = self.numbers.iter().flat_map(|it| vec![it.input; 1 + usize::from(it.flags_gaps)]);
        let levels = self.one_hots.iter().chain(&self.embedded).map(|levels| levels.input);
        numbers.chain(levels).chain(self.binned().flat_map(|number| [number.input; 2])).collect()
    }

    /// Writes the graph's inputs for condensed rows. A `width` may end the features before the bins.
    pub(crate) fn expand(&self, rows: &Rows<u32>, width: usize, features: &mut [f32], codes: &mut [i32]) {
        let (scaled, without_bins, embedded) =
            (self.scaled_width(), self.width_without_bins(), self.embedded.len());
        for (row, words) in rows.values.chunks(rows.width).enumerate() {
            let features = &mut features[row * width..][..width];
            let (numbers, words) = words.split_at(scaled);
            let (hot, words) = words.split_at(self.one_hots.len());
            let (levels, bins) = words.split_at(embedded);

            features.iter_mut().zip(numbers).for_each(|(feature, &bits)| *feature = f32::from_bits(bits));
            features[scaled..without_bins].fill(0.0);
            let mut at = scaled;
            for (column, &level) in self.one_hots.iter().zip(hot) {
                if level > 0 {
                    features[at + level as usize - 1] = 1.0;
                }
                at += column.count;
            }
            let mut before = 0;
            for ((column, &level), code) in self.embedded.iter().zip(levels).zip(&mut codes[row * embedded..])
            {
                *code = if level > 0 { (before + level as usize) as i32 } else { 0 };
                before += column.count;
            }
            for (&[bin, share], number) in bins.as_chunks().0.iter().zip(self.binned()) {
                let Some(ramp) = features.get_mut(at..at + number.bins()) else { break };
                // All of it, since filling only up to the bin would be a mispredicted branch each time.
                ramp.iter_mut().zip(0..).for_each(|(feature, edge)| *feature = f32::from(edge < bin as i32));
                ramp[bin as usize] = f32::from_bits(share);
                at += number.bins();
            }
        }
    }

    fn scaled_width(&self) -> usize {
        self.numbers.iter().map(|number| 1 + usize::from(number.flags_gaps)).sum()
    }

    fn binned(&self) -> impl Iterator<Item = &Scaled> {
        self.numbers.iter().filter(|number| number.bins() > 0)
    }

    /// Whether it reads only so many inputs, and its sizes are sane.
    pub(crate) fn fits(&self, inputs: usize) -> bool {
        let fits = |levels: &Levels| levels.input < inputs && levels.count <= i32::MAX as usize;
        self.numbers.len() + self.one_hots.len() + self.embedded.len() > 0
            && self.numbers.iter().all(|number| number.input < inputs)
            && self.one_hots.iter().chain(&self.embedded).all(fits)
    }
}
