//! The surface that layers draw on.

use std::collections::BTreeSet;

use super::{
    SMALL_TEXT,
    axis::Axis,
    classes::Classes,
    legend::{Key, Swatch},
};
use crate::{
    Color, Palette,
    interval::Interval,
    render::{
        Align, Pen, Shape, Text,
        geometry::{Point, Rect, thinned},
    },
};

pub struct Panel<'a> {
    pub area: Rect,
    pub classes: &'a Classes,
    pub shapes: Vec<Shape>,
    pub key: Key,
    /// The classes that have points, as opposed to regions alone.
    pub dotted_classes: BTreeSet<i64>,
    /// How many values could not be placed.
    pub left_out: usize,
    axes: &'a [Axis; 2],
    palette: &'a Palette,
    colors_used: usize,
}

impl<'a> Panel<'a> {
    pub fn new(area: Rect, axes: &'a [Axis; 2], classes: &'a Classes, palette: &'a Palette) -> Self {
        let (shapes, key, dotted_classes) = (Vec::new(), Key::new(area), BTreeSet::new());
        Self { area, classes, shapes, key, dotted_classes, left_out: 0, axes, palette, colors_used: 0 }
    }

    pub fn x(&self, value: f64) -> Option<f64> {
        Some(self.area.left + self.axes[0].fraction(value)? * self.area.width())
    }

    pub fn y(&self, value: f64) -> Option<f64> {
        Some(self.area.bottom - self.axes[1].fraction(value)? * self.area.height())
    }

    pub fn point(&self, [x, y]: [f64; 2]) -> Option<Point> {
        Some([self.x(x)?, self.y(y)?])
    }

    pub fn rect(&self, [x, y]: [Interval; 2]) -> Option<Rect> {
        Some(Rect::spanning(self.point([x.low, y.low])?, self.point([x.high, y.high])?))
    }

    pub fn next_color(&mut self) -> Color {
        self.colors_used += 1;
        self.palette.series(self.colors_used - 1)
    }

    pub fn line(&mut self, points: &[Point], pen: Pen) {
        for part in self.area.grown(pen.width).clip_line(points) {
            let part = thinned(&part);
            self.key.avoid_line(&part);
            self.shapes.push(Shape::Stroke(part, pen));
        }
    }

    pub fn dots(&mut self, mut dots: Vec<(Point, Color)>, radius: f64) {
        dots.retain(|&(center, _)| self.area.grown(radius).contains(center));
        dots.iter().for_each(|&(center, _)| self.key.avoid(Rect::spanning(center, center).grown(radius)));
        if !dots.is_empty() {
            self.shapes.push(Shape::Dots(dots, radius));
        }
    }

    /// Text that is left out unless its anchor is in view.
    pub fn text(&mut self, text: Text) {
        if self.area.contains(text.at) {
            self.shapes.push(Shape::Text(text));
        }
    }

    pub fn finish(mut self) -> (Vec<Shape>, Key) {
        if self.classes.listed {
            let entries = self.classes.iter().map(|(class, color, name)| {
                let dotted = self.dotted_classes.contains(&class);
                (if dotted { Swatch::Dot(color) } else { Swatch::Patch(color) }, name.to_owned())
            });
            self.key.entries.splice(0..0, entries);
        }
        // A loss that turned to NaN must not pass for a run that merely ended early.
        if self.left_out > 0 {
            let noun = if self.left_out == 1 { "value" } else { "values" };
            self.key.entries.push((Swatch::Note, format!("{} {noun} not drawn", self.left_out)));
        }
        if self.shapes.is_empty() {
            let note = Text::new("no data in view".into(), self.area.center(), SMALL_TEXT, Align::Middle);
            self.text(Text { color: Color::GREY, ..note });
        }
        (self.shapes, self.key)
    }
}
