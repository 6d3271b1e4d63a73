//! The figures that every report has.

use std::cmp::Reverse;

use gradflow_plot::{self as plot, Line, Plot, Scatter};
use gradflow_runtime::ndarray::Axis;

use crate::wording::printable;
use crate::{Curve, Family, Result, Task, Training};

const SHOWN_CLASSES: usize = 20;
const SHOWN_COLUMNS: usize = 25;
const SHOWN_POINTS: usize = 2000;

/// Evenly spaced items, few enough to draw.
pub(super) fn thinned<T: Clone>(items: &[T]) -> Vec<T> {
    items.iter().step_by(items.len().div_ceil(SHOWN_POINTS).max(1)).cloned().collect()
}

impl Training {
    pub(super) fn mistakes(&self) -> Result<(&'static str, Vec<Plot>)> {
        match self.model.schema().task() {
            Task::Classification => Ok(("Confusion matrix", vec![self.confusion_matrix()?])),
            Task::Regression => Ok(("Residuals", self.residuals())),
        }
    }

    fn confusion_matrix(&self) -> Result<Plot> {
        let classes = self.model.schema().classes();
        let mut shown: Vec<usize> = (0..classes.len()).collect();
        shown.sort_by_key(|&class| Reverse(classes[class].rows));
        shown.truncate(SHOWN_CLASSES);
        shown.sort_unstable();
        let counts = self.outcomes.confusion(classes.len())?;
        let names = shown.iter().map(|&class| printable(&classes[class].name));
        let side = 340 + 22 * shown.len() as u32;
        let plot = plot::confusion_matrix(counts.select(Axis(0), &shown).select(Axis(1), &shown), names)
            .size(side + 120, side);
        Ok(if shown.len() < classes.len() {
            plot.title(format!("The {SHOWN_CLASSES} commonest classes"))
        } else {
            plot
        })
    }

    fn residuals(&self) -> Vec<Plot> {
        let (actual, predicted) = (thinned(&self.outcomes.targets), thinned(&self.outcomes.predicted));
        let residuals: Vec<f64> =
            actual.iter().zip(&predicted).map(|(actual, predicted)| actual - predicted).collect();
        let ends = [f64::min, f64::max].map(|pick| predicted.iter().copied().fold(f64::NAN, pick));
        let against_predicted = |values: &Vec<f64>, label: &str, ideal: Line| {
            let points = Scatter::xy(&predicted, values).radius(2.5).opacity(0.5);
            Plot::new(points).layer(ideal.dashed()).x_label("Predicted").y_label(label).size(520, 400)
        };
        vec![
            against_predicted(&actual, "Actual", Line::new(ends, ends)),
            against_predicted(&residuals, "Actual − predicted", Line::horizontal(0.0)),
        ]
    }

    pub(super) fn importance_bars(&self) -> Result<Plot> {
        let ranked = self.importance()?.into_iter().take(SHOWN_COLUMNS);
        let (names, rises): (Vec<_>, Vec<_>) = ranked.map(|(name, rise)| (printable(name), rise)).unzip();
        let height = 100 + 26 * names.len() as u32;
        Ok(plot::bars(names, rises)
            .x_label(format!("Rise in {}", self.loss_name().to_lowercase()))
            .size(720, height.max(180)))
    }

    pub(super) fn loss_curves(&self) -> Vec<Plot> {
        let plot = |(family, curve): (&Family, &Curve)| {
            let line = |label: &str, losses: &Vec<f64>| Line::new(&curve.epochs, losses).label(label);
            let plot = Plot::new(line("training", &curve.training))
                .layer(line("held out", &curve.held_out).markers());
            let plot = plot.layer(Line::vertical(family.best_epoch).dashed().label("kept"));
            plot.title(&family.name).x_label("Epoch").y_label(self.loss_name()).size(520, 320)
        };
        self.model.summary().families.iter().zip(self.curves()).map(plot).collect()
    }

    fn loss_name(&self) -> &'static str {
        match self.model.schema().task() {
            Task::Classification => "Log loss",
            Task::Regression => "Squared error ÷ variance",
        }
    }
}
