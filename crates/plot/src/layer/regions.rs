use ndarray::Array2;

use super::Draw;
use crate::{
    Color, Data, Grid, Result, data,
    error::{Deferred, same_count, valid_opacity},
    layout::{panel::Panel, survey::Survey},
    render::{Bitmap, Sampling, Shape},
};

/// The class that a model predicts at each point of a [`Grid`], as tinted areas under the other layers.
///
/// Predictions are one whole number for each point of [`Grid::points`], or a row of scores whose largest
/// wins. Where they are NaN, the background stays blank.
///
/// ```
/// use gradflow_plot::{Grid, Plot, Regions};
///
/// let grid = Grid::new(-1.0..=8.0, -1.0..=8.0, [200, 200])?;
/// let right_of_three = grid.points().column(0).mapv(|x| x > 3.0);
/// let png = Plot::new(Regions::new(&grid, right_of_three).opacity(0.3)).to_png()?;
/// assert!(png.starts_with(b"\x89PNG"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Regions {
    grid: Grid,
    classes: Vec<Option<i64>>,
    opacity: f64,
    error: Deferred,
}

impl Regions {
    /// Regions from predictions that were already made.
    pub fn new<K>(grid: &Grid, predictions: impl Data<K>) -> Self {
        let mut error = Deferred::default();
        let classes = error.take(data::classes("predictions", predictions));
        Self { grid: grid.clone(), classes, opacity: 0.35, error }
    }

    /// Calls `predict` once, on all the grid's points as an `[n, 2]` array. Its error is returned as it is.
    pub fn predict<K, P: Data<K>, E>(
        grid: &Grid,
        predict: impl FnOnce(&Array2<f64>) -> Result<P, E>,
    ) -> Result<Self, E> {
        Ok(Self::new(grid, predict(&grid.points())?))
    }

    /// From 0 to 1; 0.35 by default.
    pub fn opacity(mut self, opacity: f64) -> Self {
        self.opacity = self.error.take(valid_opacity(opacity));
        self
    }
}

impl Draw for Regions {
    fn survey(&self, survey: &mut Survey) -> Result<()> {
        self.error.check()?;
        same_count("predictions", self.classes.len(), "grid points", self.grid.len())?;
        survey.require_linear("decision regions")?;
        survey.fill(self.grid.extent());
        survey.add_classes(&self.classes)
    }

    fn draw(&self, panel: &mut Panel) {
        let [columns, rows] = self.grid.resolution();
        let mut cells = Vec::with_capacity(self.classes.len());
        for run in self.classes.rchunks(columns).flat_map(|row| row.chunk_by(PartialEq::eq)) {
            let color =
                run[0].map_or(Color::CLEAR, |class| panel.classes.color(class).with_opacity(self.opacity));
            cells.extend(std::iter::repeat_n(color, run.len()));
        }
        panel.left_out += self.classes.iter().filter(|class| class.is_none()).count();

        // Each cell is centred on its point, so the outer ones are cut in half.
        let [x, y] = self.grid.extent();
        let whole_cells = [x.padded(0.5 / (columns - 1) as f64), y.padded(0.5 / (rows - 1) as f64)];
        let Some((visible, rect)) = panel.rect([x, y]).zip(panel.rect(whole_cells)) else { return };
        let fine = (rect.width() / columns as f64).max(rect.height() / rows as f64) < 4.0;
        let sampling = if fine { Sampling::Smooth } else { Sampling::Blocks };
        let picture = Shape::Picture(rect, Bitmap { columns, cells, sampling });
        panel.shapes.push(Shape::Clipped(panel.area.overlap(visible), vec![picture]));
    }
}
