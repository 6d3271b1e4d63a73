//! What a model of two inputs predicts over the plane.

use gradflow_plot::{self as plot, Contour, Grid, Plot, Scatter};
use gradflow_runtime::ndarray::Array2;

use super::figures::thinned;
use crate::schema::{Column, Kind};
use crate::wording::{first_few, printable};
use crate::{Error, Result, Task, Training};

const YEAR: f64 = 365.2425 * 86_400.0;
const RESOLUTION: [usize; 2] = [240, 180];
/// More colours than this cannot be told apart.
const MOST_CLASSES: usize = 20;

impl Column {
    fn axis_label(&self) -> String {
        let Kind::Category(categories) = &self.kind else { return printable(&self.name) };
        let levels = categories
            .levels
            .iter()
            .enumerate()
            .map(|(at, level)| format!("{at} = {}", printable(&level.name)));
        format!("{} ({})", printable(&self.name), first_few(levels, 4))
    }

    fn coordinate(&self, value: f64) -> f64 {
        if matches!(self.kind, Kind::Date(_)) { 1970.0 + value / YEAR } else { value }
    }

    fn value_at(&self, coordinate: f64) -> f64 {
        match &self.kind {
            Kind::Date(_) => (coordinate - 1970.0) * YEAR,
            Kind::Category(categories) => coordinate.round().clamp(0.0, categories.levels.len() as f64 - 1.0),
            _ => coordinate,
        }
    }
}

impl Training {
    /// A heading and a figure.
    pub(super) fn regions(&self) -> Result<Option<(&'static str, Plot)>> {
        let (model, schema) = (&self.model, self.model.schema());
        let (&[first, second], ..=MOST_CLASSES) = (&schema.inputs()[..], schema.classes().len()) else {
            return Ok(None);
        };
        let (data, axes) = (self.data(), [first, second]);
        let rows = thinned(&data.held_out_rows());
        let points = Array2::from_shape_fn((rows.len(), 2), |(at, axis)| {
            axes[axis].coordinate(data.rows.row(rows[at])[axis])
        });
        let [x, y] = [0, 1].map(|axis| {
            let [least, greatest] = [f64::min, f64::max]
                .map(|pick| points.column(axis).fold(f64::NAN, |it, &next| pick(it, next)));
            let margin = 0.06 * (greatest - least);
            least - margin..=greatest + margin
        });
        // The held-out rows may all have the same value in a column, and then there is no plane to show.
        let Ok(grid) = Grid::new(x, y, RESOLUTION) else { return Ok(None) };

        let values: Vec<_> =
            grid.points().indexed_iter().map(|((_, axis), &at)| axes[axis].value_at(at)).collect();
        let outputs =
            model.encoding().condense(&values, 2).predict(&model.graph, model.encoding(), model.outputs())?;
        let decided: Vec<f64> =
            outputs.chunks(model.outputs()).map(|outputs| model.output().decide(outputs)).collect();
        let (heading, plot) = match schema.task() {
            Task::Classification => {
                let plot =
                    plot::decision_regions_on(&grid, &points, thinned(&self.outcomes.targets), |_| {
                        Ok::<_, Error>(decided)
                    })?;
                (
                    "Decision regions",
                    plot.class_names(schema.classes().iter().map(|class| printable(&class.name))),
                )
            }
            Task::Regression => (
                "Predicted surface",
                Plot::new(Contour::new(&grid, decided)).layer(Scatter::new(&points).radius(1.5)),
            ),
        };
        Ok(Some((heading, plot.x_label(first.axis_label()).y_label(second.axis_label()).size(720, 520))))
    }
}
