//! Choosing round values to mark on an axis, and wording them.

use super::{
    SMALL_TEXT, TICK_LENGTH,
    axis::{Axis, Scale},
    survey::ColorBar,
};
use crate::{interval::Interval, render::font};

pub const SLANT_DEGREES: f64 = 40.0;
const LINE_HEIGHT: f64 = SMALL_TEXT + 3.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Across,
    /// Across, with labels turned so that long ones fit.
    Slanted,
    Up,
}

pub struct Tick {
    pub fraction: f64,
    pub label: String,
}

pub struct Ticks {
    pub marks: Vec<Tick>,
    pub direction: Direction,
}

impl Ticks {
    /// As many ticks as read well over `length` pixels, with names cut to `longest` pixels.
    pub fn along(axis: &Axis, direction: Direction, length: f64, longest: f64) -> Self {
        let mut ticks = match &axis.names {
            Some(names) => Self::named(axis, names, direction, length, longest),
            None => Self::numbered(axis, direction, length),
        };
        ticks.marks.retain(|tick| (-1e-9..=1.0 + 1e-9).contains(&tick.fraction));
        ticks
    }

    pub fn beside(bar: &ColorBar, length: f64) -> Self {
        let most = most_ticks(Direction::Up, length);
        let step = match bar.step {
            Some(step) => step * (bar.colors.len() as f64 / (most + 2.0)).ceil(),
            None => tick_step(bar.range, most, bar.whole),
        };
        Self {
            marks: multiples(bar.range, step, |value| bar.range.fraction(value)),
            direction: Direction::Up,
        }
    }

    fn numbered(axis: &Axis, direction: Direction, length: f64) -> Self {
        let with = |most: f64| {
            let marks = match axis.scale {
                Scale::Linear => multiples(axis.range, tick_step(axis.range, most, axis.whole), |value| {
                    axis.range.fraction(value)
                }),
                Scale::Logarithmic => logarithmic(axis.range, most),
            };
            Self { marks, direction }
        };
        let most = most_ticks(direction, length) as u32;
        let mut choices = (2..=most).rev().map(|most| with(most.into()));
        choices
            .find(|ticks| direction == Direction::Up || ticks.fit_across(length))
            .unwrap_or_else(|| with(1.5))
    }

    fn named(axis: &Axis, names: &[String], direction: Direction, length: f64, longest: f64) -> Self {
        let slot = length / (2.0 * axis.range.half_length());
        let widest = font::widest(names, SMALL_TEXT);
        let (direction, needed) = match direction {
            Direction::Up => (Direction::Up, LINE_HEIGHT),
            _ if widest + 6.0 <= slot.max(32.0) => (Direction::Across, widest + 6.0),
            _ => (Direction::Slanted, LINE_HEIGHT / SLANT_DEGREES.to_radians().sin()),
        };
        let longest = if direction == Direction::Across { f64::INFINITY } else { longest };
        let tick = |(index, name): (usize, &String)| Tick {
            fraction: axis.range.fraction(index as f64),
            label: font::fit(name, SMALL_TEXT, longest),
        };
        let stride = ((needed / slot).ceil() as usize).max(1);
        // Vertical lists read from the top, so that is the name to keep.
        let skip = if direction == Direction::Up { names.len().saturating_sub(1) % stride } else { 0 };
        Self { marks: names.iter().enumerate().skip(skip).step_by(stride).map(tick).collect(), direction }
    }

    fn fit_across(&self, length: f64) -> bool {
        let needed = self.widest() + 14.0;
        self.marks.windows(2).all(|pair| (pair[1].fraction - pair[0].fraction) * length >= needed)
    }

    fn widest(&self) -> f64 {
        font::widest(self.marks.iter().map(|tick| &tick.label), SMALL_TEXT)
    }

    /// How far the ticks and their labels reach from the axis.
    pub fn depth(&self) -> f64 {
        let labels = match self.direction {
            Direction::Across => SMALL_TEXT,
            Direction::Slanted => self.widest() * SLANT_DEGREES.to_radians().sin() + SMALL_TEXT,
            // A least width lines up the panels of a grid, whose labels are mostly short.
            Direction::Up => self.widest().max(29.5),
        };
        (2.0 * TICK_LENGTH + labels).ceil()
    }

    /// How far labels stick out past the left and right ends of a horizontal axis.
    pub fn overhang(&self, length: f64) -> [f64; 2] {
        let [left, right] = if self.direction == Direction::Slanted {
            [SLANT_DEGREES.to_radians().cos(), 0.0]
        } else {
            [0.5; 2]
        };
        self.marks.iter().fold([0.0; 2], |[before, after], tick| {
            let (width, at) = (font::width(&tick.label, SMALL_TEXT), tick.fraction * length);
            [before.max(width * left - at), after.max(at + width * right - length)]
        })
    }
}

fn most_ticks(direction: Direction, length: f64) -> f64 {
    (length / if direction == Direction::Up { 34.0 } else { 46.0 }).clamp(4.0, 10.0).floor()
}

/// The smallest round step (1, 2, 2.5 or 5 times a power of ten) that cuts `range` into at most `most` parts.
pub fn round_step(range: Interval, most: f64) -> f64 {
    smallest_step(range, most, &[1.0, 2.0, 2.5, 5.0])
}

fn tick_step(range: Interval, most: f64, whole: bool) -> f64 {
    let step = smallest_step(range, most, &[1.0, 2.0, 5.0]);
    if whole { step.max(1.0) } else { step }
}

fn smallest_step(range: Interval, most: f64, factors: &[f64]) -> f64 {
    let least = (range.half_length() / most * 2.0).min(1e308);
    let power = 10f64.powf(least.log10().floor());
    factors
        .iter()
        .map(|factor| factor * power)
        .find(|&step| step >= least * (1.0 - 1e-9))
        .unwrap_or(10.0 * power)
}

/// A tick at each multiple of `step`, all worded with the same number of decimals.
fn multiples(range: Interval, step: f64, fraction: impl Fn(f64) -> f64) -> Vec<Tick> {
    let (first, last) = ((range.low / step - 1e-9).ceil() as i64, (range.high / step + 1e-9).floor() as i64);
    let size = range.low.abs().max(range.high.abs());
    let (digits, exponent) = scientific(step, 4);
    let last_place = exponent - digits.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32);
    let label = |value: f64| match value {
        _ if (1e-3..1e6).contains(&size) => signed(format!("{value:.*}", (-last_place).max(0) as usize)),
        0.0 => "0".into(),
        _ => power_notation(value, (size.log10().floor() as i32 - last_place).max(0) as usize),
    };
    let values = (first..=last).map(|multiple| multiple as f64 * step);
    values.map(|value| Tick { fraction: fraction(value), label: label(value) }).collect()
}

/// Ticks for a range of powers of ten: whole decades if there are enough, otherwise round values between.
fn logarithmic(range: Interval, most: f64) -> Vec<Tick> {
    let fraction = |value: f64| range.fraction(value.log10());
    let decades = 2.0 * range.half_length();
    if decades < 1.0 {
        let values = Interval::new(10f64.powf(range.low), 10f64.powf(range.high)).distinct();
        return multiples(values, tick_step(values, most * 0.7, false), fraction);
    }
    let factors: &[f64] = match most / decades {
        3.0.. => &[1.0, 2.0, 5.0],
        _ if decades < 2.0 => &[1.0, 3.0],
        _ => &[1.0],
    };
    let stride = tick_step(range, most, true) as i32;
    let powers = (range.low.floor() as i32..=range.high.ceil() as i32).filter(|power| power % stride == 0);
    let values = powers.flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)));
    let plain = range.low > -3.5 && range.high < 4.5;
    let label = |value| if plain { number(value) } else { power_notation(value, 0) };
    values
        .filter(|value| value.is_normal())
        .map(|value| Tick { fraction: fraction(value), label: label(value) })
        .collect()
}

/// A value on its own: three significant digits, or all of its whole part.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !size.is_finite() => signed(value.to_string().replace("inf", "∞")),
        size @ 1e-3..1e7 => {
            signed(trimmed(&format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize)))
        }
        _ => power_notation(value, 2),
    }
}

/// The digits, without trailing zeros, and the power of ten.
fn scientific(value: f64, decimals: usize) -> (String, i32) {
    let text = format!("{value:.decimals$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (trimmed(digits), exponent.parse().unwrap_or(0))
}

fn power_notation(value: f64, decimals: usize) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let (digits, exponent) = scientific(value, decimals);
    let raise = |digit: char| digit.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    let power: String = exponent.to_string().chars().map(raise).collect();
    signed(match digits.strip_suffix('1') {
        Some(sign @ ("" | "-")) => format!("{sign}10{power}"),
        _ => format!("{digits}×10{power}"),
    })
}

fn trimmed(digits: &str) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.into()
}

fn signed(text: String) -> String {
    text.replace('-', "−")
}
