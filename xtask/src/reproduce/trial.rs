//! One run under way: where it writes, and the checks made so far.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gradflow::plot::{self, Color, Data, Line, Plot};
use gradflow_examples::Output;
use indicatif::ProgressBar;

/// One pass rule, and what was measured for it.
pub struct Check {
    pub what: String,
    pub measured: String,
    pub required: String,
    pub passed: bool,
}

/// How the distance from a reference value is measured, and how large it may be.
#[derive(Clone, Copy)]
pub enum Tolerance {
    Absolute(f64),
    Relative(f64),
}

pub struct Trial {
    pub seed: u64,
    pub out: Output,
    pub checks: Checks,
    folder: PathBuf,
    progress: ProgressBar,
}

impl Trial {
    pub fn new(seed: u64, folder: PathBuf, progress: &ProgressBar) -> Result<Self> {
        let out = output(&folder, progress)?;
        Ok(Self { seed, out, checks: Checks::default(), folder, progress: progress.clone() })
    }

    /// The output of a replay, apart from that of the random start.
    pub fn replay_output(&self) -> Result<Output> {
        output(&self.folder.join("replay"), &self.progress)
    }

    /// Saves charts of ours beside the reference.
    pub fn chart(&mut self, plots: impl IntoIterator<Item = Plot>) -> Result<()> {
        Ok(plot::panels(plots).save(self.out.file(COMPARISON))?)
    }
}

/// The file that [`Trial::chart`] writes.
pub const COMPARISON: &str = "comparison.png";

fn output(folder: &Path, progress: &ProgressBar) -> Result<Output> {
    let progress = progress.clone();
    Ok(Output::new(folder, move |text| {
        progress.set_message(text.lines().last().unwrap_or_default().to_owned());
        Ok(())
    })?)
}

/// Our curves over a reference that is drawn as a broad band, so that one which agrees stays visible.
pub fn beside(xs: impl Data + Clone, reference: (&str, &[f64]), ours: &[(&str, &[f64])]) -> Plot {
    let band =
        Line::new(xs.clone(), reference.1).label(reference.0).color(Color::rgb(200, 200, 200)).width(6.0);
    let curves = ours.iter().zip([Color::BLUE, Color::ORANGE]);
    let lines = curves.map(|(&(name, values), color)| Line::new(xs.clone(), values).label(name).color(color));
    lines.fold(Plot::new(band), Plot::layer).x_label("Epoch")
}

#[derive(Default)]
pub struct Checks(pub Vec<Check>);

impl Checks {
    pub fn add(&mut self, what: &str, measured: impl Display, required: impl Display, passed: bool) {
        let (measured, required) = (measured.to_string(), required.to_string());
        self.0.push(Check { what: what.into(), measured, required, passed });
    }

    pub fn equal<T: PartialEq + std::fmt::Debug>(&mut self, what: &str, ours: T, expected: T) {
        self.add(what, format_args!("{ours:?}"), format_args!("{expected:?}"), ours == expected);
    }

    pub fn at_least(&mut self, what: &str, ours: f64, least: f64) {
        self.add(what, rounded(ours), format_args!("at least {least}"), ours >= least);
    }

    pub fn below(&mut self, what: &str, ours: f64, limit: f64) {
        self.add(what, rounded(ours), format_args!("below {}", rounded(limit)), ours < limit);
    }

    /// Requires as many values as `expected` has, each within the tolerance. NaN is within none.
    pub fn close(&mut self, what: &str, ours: &[f64], expected: &[f64], tolerance: Tolerance) {
        const LISTED: usize = 9;
        if ours.len() != expected.len() || ours.is_empty() {
            return self.add(what, format_args!("{} values", ours.len()), expected.len(), false);
        }
        let (limit, unit) = match tolerance {
            Tolerance::Absolute(limit) => (limit, ""),
            Tolerance::Relative(limit) => (limit, " relative"),
        };
        let gaps = ours.iter().zip(expected).map(|(ours, expected)| match tolerance {
            Tolerance::Relative(_) if ours != expected => ((ours - expected) / expected).abs(),
            _ => (ours - expected).abs(),
        });
        let worst = gaps.max_by(f64::total_cmp).unwrap_or(f64::NAN);
        let shown = |values: &[f64]| match values {
            [_] => rounded(values[0]),
            _ if values.len() <= LISTED => {
                format!("[{}]", values.iter().map(|&value| rounded(value)).collect::<Vec<_>>().join(", "))
            }
            _ => format!("{} values, the last {}", values.len(), rounded(values[values.len() - 1])),
        };
        self.add(
            what,
            format_args!("{}; off by {}{unit}", shown(ours), gap(worst)),
            format_args!("{}; within {}{unit}", shown(expected), gap(limit)),
            worst <= limit,
        );
    }
}

fn rounded(value: f64) -> String {
    // Adding zero turns -0 into 0.
    ((value * 1e4).round() / 1e4 + 0.0).to_string()
}

fn gap(size: f64) -> String {
    if size == 0.0 || size >= 1e-3 { rounded(size) } else { format!("{size:.1e}").replace(".0e", "e") }
}

#[cfg(test)]
mod tests {
    use super::Tolerance::{Absolute, Relative};
    use super::*;

    #[test]
    fn closeness_needs_every_value() {
        let cases: [(&[f64], _, _); 7] = [
            (&[100.05, 0.0], Absolute(0.1), true),
            (&[100.5, 0.0], Absolute(0.1), false),
            (&[100.5, 0.0], Relative(0.1), true),
            (&[100.0, 1e-9], Relative(0.1), false),
            (&[f64::NAN, 0.0], Absolute(0.1), false),
            (&[100.0, -f64::NAN], Relative(0.1), false),
            (&[100.0], Absolute(0.1), false),
        ];
        for (ours, tolerance, passes) in cases {
            let mut checks = Checks::default();
            checks.close("values", ours, &[100.0, 0.0], tolerance);
            assert_eq!(checks.0[0].passed, passes, "{ours:?}");
        }
    }
}
