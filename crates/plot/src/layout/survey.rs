//! What the layers of a plot need from it, gathered before anything is placed.

use std::collections::BTreeSet;

use super::{axis::Span, classes::MAX_CLASSES};
use crate::{Color, Error, Plot, Result, error::at_most, interval::Interval};

#[derive(Default)]
pub struct Survey {
    pub x: Span,
    pub y: Span,
    pub classes: BTreeSet<i64>,
    pub color_bar: Option<ColorBar>,
    pub frame: Frame,
    /// The width of the data area over its height, if that matters.
    pub aspect: Option<f64>,
    /// The width and height that the plot wants, where the usual ones do not suit.
    pub size: [Option<f64>; 2],
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Frame {
    /// Axes, with faint lines across the plot at numeric ticks.
    #[default]
    Ruled,
    Plain,
    /// No axes at all.
    Bare,
}

pub struct ColorBar {
    pub range: Interval,
    /// Bands of equal height, from the lowest.
    pub colors: Vec<Color>,
    /// The spacing of level lines, on which ticks must fall.
    pub step: Option<f64>,
    pub whole: bool,
}

impl Survey {
    pub fn of(plot: &Plot) -> Result<Self> {
        plot.error.check()?;
        let (x, y) = (Span::new("x range", plot.x)?, Span::new("y range", plot.y)?);
        let mut survey = Self { x, y, ..Self::default() };
        plot.layers.iter().try_for_each(|layer| layer.0.survey(&mut survey))?;
        Ok(survey)
    }

    pub fn add_classes(&mut self, classes: &[Option<i64>]) -> Result<()> {
        for class in classes.chunk_by(PartialEq::eq).filter_map(|run| run[0]) {
            self.classes.insert(class);
            at_most("classes", self.classes.len(), MAX_CLASSES)?;
        }
        Ok(())
    }

    /// Declares a background that the axes should end with.
    pub fn fill(&mut self, [x, y]: [Interval; 2]) {
        self.x.fill(x);
        self.y.fill(y);
        self.frame = Frame::Plain;
    }

    pub fn require_linear(&self, what: &'static str) -> Result<()> {
        if self.x.is_logarithmic() || self.y.is_logarithmic() {
            Err(Error::NotLogarithmic { what })
        } else {
            Ok(())
        }
    }

    /// The points that can be placed on these axes.
    pub fn drawable(&self, points: &[[f64; 2]]) -> [Vec<f64>; 2] {
        let kept = points.iter().filter(|[x, y]| self.x.admits(*x) && self.y.admits(*y));
        kept.map(|&[x, y]| (x, y)).collect::<(Vec<_>, Vec<_>)>().into()
    }
}
