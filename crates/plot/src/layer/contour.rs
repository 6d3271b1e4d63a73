use super::{Draw, isolines};
use crate::{
    Color, Colormap, Data, Error, Grid, Result, data,
    error::{Deferred, same_count},
    interval::Interval,
    layout::{
        panel::Panel,
        survey::{ColorBar, Survey},
        ticks::round_step,
    },
    render::{Pen, Shape},
};

/// Filled contours of a value over a [`Grid`], with level lines and a colour bar.
///
/// Values that are not finite leave holes.
///
/// ```
/// use gradflow_plot::{Colormap, Contour, Grid, Plot};
///
/// let grid = Grid::new(-3.0..=3.0, -3.0..=3.0, [64, 64])?;
/// let saddle = Contour::of(&grid, |x, y| x * x - y * y).levels(20).colormap(Colormap::BlueRed);
/// assert!(Plot::new(saddle).to_svg()?.contains("<path"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Contour {
    grid: Grid,
    values: Vec<f64>,
    levels: usize,
    colormap: Colormap,
    line_color: Option<Color>,
    error: Deferred,
}

impl Contour {
    /// One value for each point of [`Grid::points`], flat or as `[rows, columns]`.
    pub fn new<K>(grid: &Grid, values: impl Data<K>) -> Self {
        const WHAT: &str = "contour values";
        let [columns, rows] = grid.resolution();
        let mut error = Deferred::default();
        let values = error.take(data::read(WHAT, values).and_then(|(shape, values)| match shape[..] {
            [_] | [_, 1] => same_count(WHAT, values.len(), "grid points", grid.len()).map(|()| values),
            _ if shape == [rows, columns] => Ok(values),
            _ => {
                Err(Error::Shape { what: WHAT, expected: "[n], or the grid's [rows, columns]", found: shape })
            }
        }));
        let line_color = Some(Color::BLACK.with_opacity(0.6));
        Self { grid: grid.clone(), values, levels: 12, colormap: Colormap::Viridis, line_color, error }
    }

    /// The contours of `function(x, y)`.
    pub fn of(grid: &Grid, mut function: impl FnMut(f64, f64) -> f64) -> Self {
        Self::new(grid, grid.iter().map(|[x, y]| function(x, y)).collect::<Vec<_>>())
    }

    /// Roughly the most bands to use, from 1 to 100; 12 by default. Levels fall on round numbers.
    pub fn levels(mut self, levels: usize) -> Self {
        let checked = (1..=100).contains(&levels).then_some(levels);
        self.levels =
            self.error.take(checked.ok_or(Error::setting("number of levels", "from 1 to 100", levels)));
        self
    }

    /// The colours of the bands; [`Colormap::Viridis`] by default.
    pub fn colormap(self, colormap: Colormap) -> Self {
        Self { colormap, ..self }
    }

    /// Leaves out the lines between bands.
    pub fn without_lines(self) -> Self {
        Self { line_color: None, ..self }
    }

    fn bands(&self) -> Option<ColorBar> {
        let values = Interval::covering(self.values.iter().copied())?.distinct();
        let step = round_step(values, self.levels as f64);
        let (first, last) = ((values.low / step).floor(), (values.high / step).ceil());
        let count = (last - first).max(1.0);
        let colors = (0..count as usize).map(|band| self.colormap.at((band as f64 + 0.5) / count)).collect();
        Some(ColorBar {
            range: Interval::new(first * step, last * step),
            colors,
            step: Some(step),
            whole: false,
        })
    }
}

impl Draw for Contour {
    fn survey(&self, survey: &mut Survey) -> Result<()> {
        self.error.check()?;
        survey.require_linear("contours")?;
        survey.fill(self.grid.extent());
        survey.color_bar = self.bands();
        Ok(())
    }

    fn draw(&self, panel: &mut Panel) {
        panel.left_out += self.values.iter().filter(|value| !value.is_finite()).count();
        let Some(ColorBar { range, colors, .. }) = self.bands() else { return };
        let view = panel.area.grown(1.0);
        let mut lines = Vec::new();
        // Each band is painted over all the lower ones, which leaves no seams between them.
        for (band, &color) in colors.iter().enumerate() {
            let level = if band == 0 { f64::MIN } else { range.at(band as f64 / colors.len() as f64) };
            let rings = isolines::rings(&self.grid, &self.values, level);
            let placed =
                |points: Vec<_>| points.into_iter().filter_map(|at| panel.point(at)).collect::<Vec<_>>();
            lines.extend(rings.iter().flat_map(|ring| isolines::level_lines(ring)).map(placed));
            let outlines = rings.iter().map(|ring| placed(ring.iter().map(|vertex| vertex.at).collect()));
            let outlines = outlines.map(|ring| view.clip_ring(ring)).filter(|ring| ring.len() > 2).collect();
            panel.shapes.push(Shape::Polygon(outlines, color));
        }
        if let Some(color) = self.line_color {
            let pen = Pen { color, width: 0.7, dashed: false };
            panel.shapes.extend(
                lines.iter().flat_map(|line| view.clip_line(line)).map(|line| Shape::Stroke(line, pen)),
            );
        }
    }
}
