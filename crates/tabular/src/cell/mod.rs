//! What the text of one cell may mean.

pub(crate) mod date;
pub(crate) mod number;
pub(crate) mod text;

use serde::{Deserialize, Serialize};

/// The mark between the whole and the fractional part of a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// The order of day and month in dates that end in the year.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// `31/01/2024`
    DayFirst,
    /// `01/31/2024`
    MonthFirst,
}

/// One of the two ways to write numbers, or dates.
pub(crate) trait Convention: Copy + Eq {
    const BOTH: [Self; 2];
}

impl Convention for Decimal {
    const BOTH: [Self; 2] = [Self::Point, Self::Comma];
}

impl Convention for DateOrder {
    const BOTH: [Self; 2] = [Self::DayFirst, Self::MonthFirst];
}

/// The value of a cell, as far as its own text tells.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Reading<C> {
    /// The same in both conventions.
    Plain(f64),
    /// It makes sense only in this one.
    Only(C, f64),
    /// A value for each of [`Convention::BOTH`].
    Either([f64; 2]),
}

impl<C: Convention> Reading<C> {
    fn of(values: [Option<f64>; 2]) -> Option<Self> {
        Some(match values {
            [Some(first), Some(second)] if first == second => Self::Plain(first),
            [Some(first), Some(second)] => Self::Either([first, second]),
            [Some(value), None] => Self::Only(C::BOTH[0], value),
            [None, Some(value)] => Self::Only(C::BOTH[1], value),
            [None, None] => return None,
        })
    }

    pub(crate) fn shows(self) -> Option<C> {
        if let Self::Only(convention, _) = self { Some(convention) } else { None }
    }

    #[cfg(feature = "train")]
    pub(crate) fn is_fraction(self) -> bool {
        matches!(self, Self::Plain(value) | Self::Only(_, value) if value.fract() != 0.0)
    }

    /// The value, or both if it takes a convention and there is none.
    pub(crate) fn value(self, convention: impl FnOnce() -> Option<C>) -> Result<f64, [f64; 2]> {
        match self {
            Self::Plain(value) | Self::Only(_, value) => Ok(value),
            Self::Either(both) => convention().map(|it| both[usize::from(it == C::BOTH[1])]).ok_or(both),
        }
    }
}
