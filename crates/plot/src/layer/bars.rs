use super::Draw;
use crate::{
    Color, Data, Error, Result, data,
    error::{Deferred, same_count},
    layout::{SMALL_TEXT, legend::Swatch, panel::Panel, survey::Survey, ticks::number},
    render::{
        Align, Shape, Text, font,
        geometry::{Point, Rect},
    },
};

/// A bar for each category, or a group of bars with one for each series. Bars are horizontal, first category
/// at the top, and show their values if there is room.
///
/// ```
/// use gradflow_plot::{Bars, Plot};
///
/// let ratios = Bars::new(["small", "wide"]).series("1 core", [4.0, 0.8]).series("2 cores", [6.5, 1.4]);
/// assert!(Plot::new(ratios.baseline(1.0).unit("×")).log_x().to_svg()?.contains(">6.5×<"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Bars {
    categories: Vec<String>,
    series: Vec<(String, Vec<f64>)>,
    baseline: f64,
    unit: String,
    vertical: bool,
    error: Deferred,
}

/// The share of a category's room that its bars fill.
const GROUP_WIDTH: f64 = 0.76;
const VALUE_TEXT: f64 = SMALL_TEXT - 1.0;

impl Bars {
    /// Named categories, as yet without bars.
    pub fn new(categories: impl IntoIterator<Item: ToString>) -> Self {
        let (categories, error) = (data::strings(categories), Deferred::default());
        Self { categories, series: Vec::new(), baseline: 0.0, unit: String::new(), vertical: false, error }
    }

    /// Adds one bar to each category. An empty name keeps the series out of the legend.
    pub fn series<K>(mut self, name: impl ToString, values: impl Data<K>) -> Self {
        let values = self.error.take(data::vector("bar values", values));
        self.error.take(same_count("bar values", values.len(), "categories", self.categories.len()));
        self.series.push((name.to_string(), values));
        self
    }

    /// The value that bars start from: 0 by default, and 1 suits ratios.
    pub fn baseline(mut self, baseline: f64) -> Self {
        let checked = baseline.is_finite().then_some(baseline);
        self.baseline = self.error.take(checked.ok_or(Error::setting("baseline", "finite", baseline)));
        self
    }

    /// Text to follow each bar's value, such as `"×"` or `" ms"`.
    pub fn unit(self, unit: impl ToString) -> Self {
        Self { unit: font::fit(&unit.to_string(), VALUE_TEXT, 80.0), ..self }
    }

    /// Stands the bars upright, first category at the left.
    pub fn vertical(self) -> Self {
        Self { vertical: true, ..self }
    }

    /// The point at `value` along a bar and `offset` across the categories. A value that the axis cannot
    /// show lies at its low end.
    fn place(&self, panel: &Panel, offset: f64, value: f64) -> Option<Point> {
        Some(if self.vertical {
            [panel.x(offset)?, panel.y(value).unwrap_or(panel.area.bottom)]
        } else {
            [panel.x(value).unwrap_or(panel.area.left), panel.y(self.categories.len() as f64 - 1.0 - offset)?]
        })
    }

    /// Writes the value just past the end of its bar, or else just inside it.
    fn annotate(&self, panel: &mut Panel, bar: Rect, color: Color, value: f64, drawn: bool) {
        let label = if value.is_nan() { number(value) } else { number(value) + &self.unit };
        let (size, [x, y]) = ([font::width(&label, VALUE_TEXT), 8.0], bar.center());
        let (end, [across, down]) = match (self.vertical, drawn && value < self.baseline) {
            (false, false) => ([bar.right, y], [1.0, 0.0]),
            (false, true) => ([bar.left, y], [-1.0, 0.0]),
            (true, false) => ([x, bar.top], [0.0, -1.0]),
            (true, true) => ([x, bar.bottom], [0.0, 1.0]),
        };
        let wide_enough = if self.vertical { bar.width() >= size[0] } else { bar.height() > size[1] };
        for (outward, bounds, color) in [(1.0, panel.area, Color::INK), (-1.0, bar, color.contrasting())] {
            let [reach_x, reach_y] = size.map(|length| outward * (length / 2.0 + 4.0));
            let at = [end[0] + across * reach_x, end[1] + down * reach_y];
            let extent = Rect::new([at[0] - size[0] / 2.0, at[1] - size[1] / 2.0], size);
            if wide_enough && extent.corners().iter().all(|&corner| bounds.contains(corner)) {
                panel.key.avoid(extent);
                return panel.text(Text { color, ..Text::new(label, at, VALUE_TEXT, Align::Middle) });
            }
        }
    }
}

impl Draw for Bars {
    fn survey(&self, survey: &mut Survey) -> Result<()> {
        self.error.check()?;
        let mut names = self.categories.clone();
        let (across, along) = if self.vertical {
            (&mut survey.x, &mut survey.y)
        } else {
            names.reverse();
            let rows = names.len() as f64 * (12.0 + 16.0 * self.series.len() as f64);
            survey.size[1] = Some((110.0 + rows).clamp(220.0, 2400.0));
            (&mut survey.y, &mut survey.x)
        };
        if across.is_logarithmic() {
            return Err(Error::NotLogarithmic { what: "the categories of bars" });
        }
        across.name(names);
        along.stand_on(self.baseline);
        along.margin = Some(if self.vertical { 0.08 } else { 0.2 });
        self.series.iter().for_each(|(_, values)| along.add_points(values));
        Ok(())
    }

    fn draw(&self, panel: &mut Panel) {
        let thickness = GROUP_WIDTH / self.series.len() as f64;
        for (rank, (name, values)) in self.series.iter().enumerate() {
            let color = panel.next_color();
            panel.key.add(Swatch::Patch(color), name);
            for (category, &value) in values.iter().enumerate() {
                let drawn = if self.vertical { panel.y(value) } else { panel.x(value) }.is_some();
                let start = category as f64 - GROUP_WIDTH / 2.0 + rank as f64 * thickness;
                let end = self.place(panel, start + thickness, if drawn { value } else { self.baseline });
                let Some((base, end)) = self.place(panel, start, self.baseline).zip(end) else { continue };
                let bar = panel.area.overlap(Rect::spanning(base, end));
                panel.key.avoid(bar);
                panel.shapes.push(Shape::Fill(bar, color));
                self.annotate(panel, bar, color, value, drawn);
            }
        }
        let ends =
            [-0.5, self.categories.len() as f64 - 0.5].map(|offset| self.place(panel, offset, self.baseline));
        if let ([Some(from), Some(to)], false) = (ends, self.categories.is_empty()) {
            panel.shapes.push(Shape::rule(panel.area.confine(from), panel.area.confine(to), Color::FRAME));
        }
    }
}
