//! The common figures, one call each.

use std::ops::RangeInclusive;

use ndarray::Array2;

use crate::{Bars, Contour, Data, Figure, Grid, Heatmap, Images, Line, Plot, Regions, Result, Scatter, data};

/// `[n, 2]` points coloured by class: `n` whole numbers, or `[n, classes]` one-hot rows or scores.
pub fn scatter(points: impl Data, classes: impl Data) -> Plot {
    Plot::new(Scatter::new(points).classes(classes))
}

/// A line through each x and y in turn. Add more with [`Plot::line`].
pub fn line(xs: impl Data, ys: impl Data) -> Plot {
    Plot::new(Line::new(xs, ys))
}

/// Named series of losses against the epoch, counted from 1. Add [`Plot::log_y`] for a logarithmic scale.
pub fn loss_curves(series: impl IntoIterator<Item = (impl ToString, impl Data)>) -> Plot {
    let lines = series.into_iter().map(|(name, losses)| Line::series(losses).label(name));
    lines.fold(Plot::default(), Plot::layer).x_label("Epoch").y_label("Loss")
}

/// A model's decision regions under the points, on [`Grid::around`] them.
///
/// `predict` is called once, on the whole grid as an `[n, 2]` array, and returns a class or a row of scores
/// for each point. Its error is returned as it is; any other comes when the plot is rendered.
pub fn decision_regions<P: Data, E>(
    points: impl Data,
    classes: impl Data,
    predict: impl FnOnce(&Array2<f64>) -> Result<P, E>,
) -> Result<Plot, E> {
    match Grid::around(&points) {
        Ok(grid) => decision_regions_on(&grid, points, classes, predict),
        Err(error) => Ok(Plot::failed(error)),
    }
}

/// Like [`decision_regions`], on a grid of your choice.
pub fn decision_regions_on<P: Data, E>(
    grid: &Grid,
    points: impl Data,
    classes: impl Data,
    predict: impl FnOnce(&Array2<f64>) -> Result<P, E>,
) -> Result<Plot, E> {
    Ok(scatter(points, classes).layer(Regions::predict(grid, predict)?))
}

/// Filled contours of `function(x, y)` on a 256×256 grid, with level lines and a colour bar.
pub fn contour(
    x: RangeInclusive<f64>,
    y: RangeInclusive<f64>,
    function: impl FnMut(f64, f64) -> f64,
) -> Plot {
    Grid::new(x, y, [256, 256]).map_or_else(Plot::failed, |grid| Plot::new(Contour::of(&grid, function)))
}

/// Grey images with a caption under each, five to a row if there are up to 25. See [`Images`].
pub fn image_grid(images: impl Data, captions: impl IntoIterator<Item: ToString>) -> Plot {
    Plot::new(Images::new(images).captions(captions))
}

/// A matrix as coloured cells that show their values. See [`Heatmap`].
pub fn heatmap(matrix: impl Data) -> Plot {
    Plot::new(Heatmap::new(matrix))
}

/// Counts with a row for each actual class and a column for each predicted one.
pub fn confusion_matrix(counts: impl Data, class_names: impl IntoIterator<Item: ToString>) -> Plot {
    let names = data::strings(class_names);
    Plot::new(Heatmap::new(counts).rows(&names).columns(&names)).x_label("Predicted").y_label("Actual")
}

/// A horizontal bar for each name, from the top. [`Bars`] draws groups.
pub fn bars(names: impl IntoIterator<Item: ToString>, values: impl Data) -> Plot {
    Plot::new(Bars::new(names).series("", values))
}

/// Plots side by side, or in a grid. The same as [`Figure::new`].
pub fn panels(plots: impl IntoIterator<Item = Plot>) -> Figure {
    Figure::new(plots)
}
