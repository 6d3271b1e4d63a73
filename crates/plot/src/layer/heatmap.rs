use std::ops::RangeInclusive;

use super::Draw;
use crate::{
    Color, Colormap, Data, Error, Result, data,
    error::{Deferred, same_count},
    interval::Interval,
    layout::{
        panel::Panel,
        survey::{ColorBar, Frame, Survey},
        ticks::number,
    },
    render::{Align, Bitmap, Sampling, Shape, Text, font},
};

/// A matrix as coloured cells, first row at the top, with a colour bar. Each cell shows its value if there
/// is room.
///
/// ```
/// use gradflow_plot::{Colormap, Heatmap, Plot};
///
/// let names = ["age", "size"];
/// let correlations = Heatmap::new([[1.0, -0.4], [-0.4, 1.0]]).rows(names).columns(names);
/// let svg = Plot::new(correlations.colormap(Colormap::BlueRed).range(-1.0..=1.0)).to_svg()?;
/// assert!(svg.contains(">−0.4<"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Heatmap {
    values: Vec<f64>,
    rows: Vec<String>,
    columns: Vec<String>,
    colormap: Colormap,
    range: Option<Interval>,
    annotated: bool,
    error: Deferred,
}

impl Heatmap {
    /// The cells of a `[rows, columns]` array.
    pub fn new<K>(matrix: impl Data<K>) -> Self {
        let mut error = Deferred::default();
        let (shape, values) = error.take(data::read("matrix", matrix));
        let shape = match shape[..] {
            [0] | [0, _] | [_, 0] => Ok([0, 0]),
            [rows, columns] => Ok([rows, columns]),
            _ => Err(Error::Shape { what: "matrix", expected: "[rows, columns]", found: shape }),
        };
        let [rows, columns] = error.take(shape).map(|count| data::strings(0..count));
        Self { values, rows, columns, colormap: Colormap::Blues, range: None, annotated: true, error }
    }

    /// Names the rows, from the top.
    pub fn rows(mut self, names: impl IntoIterator<Item: ToString>) -> Self {
        let names = data::strings(names);
        self.error.take(same_count("row names", names.len(), "rows", self.rows.len()));
        Self { rows: names, ..self }
    }

    /// Names the columns, from the left.
    pub fn columns(mut self, names: impl IntoIterator<Item: ToString>) -> Self {
        let names = data::strings(names);
        self.error.take(same_count("column names", names.len(), "columns", self.columns.len()));
        Self { columns: names, ..self }
    }

    /// The colours; [`Colormap::Blues`] by default.
    pub fn colormap(self, colormap: Colormap) -> Self {
        Self { colormap, ..self }
    }

    /// The values at the two ends of the colour map, in place of the smallest and largest.
    pub fn range(mut self, range: RangeInclusive<f64>) -> Self {
        self.range = Some(self.error.take(Interval::given("colour range", range)));
        self
    }

    /// Leaves the values out of the cells.
    pub fn without_values(self) -> Self {
        Self { annotated: false, ..self }
    }

    fn annotate(&self, panel: &mut Panel, cells: &[Color], [width, height]: [f64; 2]) {
        const SMALLEST_TEXT: f64 = 7.0;
        if width.min(height) < SMALLEST_TEXT {
            return;
        }
        let labels: Vec<_> = self.values.iter().map(|&value| number(value)).collect();
        let size = (0.85 * width / font::widest(&labels, 1.0)).min(0.6 * height).min(14.0);
        if size < SMALLEST_TEXT {
            return;
        }
        for (index, (label, cell)) in labels.into_iter().zip(cells).enumerate() {
            let (row, column) = (index / self.columns.len(), index % self.columns.len());
            if let Some(at) = panel.point([column as f64, (self.rows.len() - 1 - row) as f64]) {
                panel.text(Text { color: cell.contrasting(), ..Text::new(label, at, size, Align::Middle) });
            }
        }
    }
}

impl Draw for Heatmap {
    fn survey(&self, survey: &mut Survey) -> Result<()> {
        self.error.check()?;
        survey.require_linear("a heat map")?;
        survey.x.name(self.columns.clone());
        survey.y.name(self.rows.iter().rev().cloned().collect());
        survey.frame = Frame::Plain;
        survey.aspect = (self.rows.len() == self.columns.len()).then_some(1.0);
        survey.color_bar = Some(ColorBar {
            range: Interval::for_colors(self.range, &self.values),
            colors: (0..=255).map(|level| self.colormap.at(f64::from(level) / 255.0)).collect(),
            step: None,
            whole: self.range.is_none() && self.values.iter().all(|value| value.fract() == 0.0),
        });
        Ok(())
    }

    fn draw(&self, panel: &mut Panel) {
        let (columns, rows) = (self.columns.len(), self.rows.len());
        let extent = [columns, rows].map(|count| Interval::new(-0.5, count as f64 - 0.5));
        let Some(rect) = panel.rect(extent).filter(|_| !self.values.is_empty()) else { return };
        let range = Interval::for_colors(self.range, &self.values);
        let color = |&value: &f64| {
            if value.is_nan() { Color::GUIDE } else { self.colormap.at(range.fraction(value)) }
        };
        let cells: Vec<_> = self.values.iter().map(color).collect();
        panel
            .shapes
            .push(Shape::Picture(rect, Bitmap { columns, cells: cells.clone(), sampling: Sampling::Blocks }));
        if self.annotated {
            self.annotate(panel, &cells, [rect.width() / columns as f64, rect.height() / rows as f64]);
        }
    }
}
