//! The common figures, one call each.

use std::ops::RangeInclusive;

use ndarray::Array2;

use crate::{Bars, Contour, Data, Figure, Grid, Heatmap, Images, Line, Plot, Regions, Result, Scatter, data};

/// `[n, 2]` points coloured by class: `n` whole numbers, or `[n, classes]` one-hot rows or scores.
///
/// ```
/// # use gradflow_plot as plot;
/// let plot = plot::scatter([[0.0, 1.0], [2.0, 0.5]], [0, 1]).class_names(["no", "yes"]);
/// assert!(plot.to_svg()?.contains("yes"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn scatter<K, L>(points: impl Data<K>, classes: impl Data<L>) -> Plot {
    Plot::new(Scatter::new(points).classes(classes))
}

/// A line through each x and y in turn. Add more with [`Plot::line`].
///
/// ```
/// # use gradflow_plot as plot;
/// let plot = plot::line(0..3, [0, 1, 4]).line("cubes", 0..3, [0, 1, 8]);
/// assert!(plot.to_svg()?.contains("cubes"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn line<K, L>(xs: impl Data<K>, ys: impl Data<L>) -> Plot {
    Plot::new(Line::new(xs, ys))
}

/// Named series of losses against the epoch, counted from 1. Add [`Plot::log_y`] for a logarithmic scale.
///
/// ```
/// # use gradflow_plot as plot;
/// let plot = plot::loss_curves([("train", [0.9, 0.3]), ("test", [1.0, 0.6])]).log_y();
/// assert!(plot.to_svg()?.contains("Epoch"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn loss_curves<K>(series: impl IntoIterator<Item = (impl ToString, impl Data<K>)>) -> Plot {
    let lines = series.into_iter().map(|(name, losses)| Line::series(losses).label(name));
    lines.fold(Plot::default(), Plot::layer).x_label("Epoch").y_label("Loss")
}

/// A model's decision regions under the points, on [`Grid::around`] them.
///
/// `predict` is called once, on the whole grid as an `[n, 2]` array, and returns a class or a row of scores
/// for each point. Its error is returned as it is; any other comes when the plot is rendered.
///
/// ```
/// # use gradflow_plot as plot;
/// let plot = plot::decision_regions([[-1, 0], [1, 1]], [0, 1], |grid| {
///     Ok::<_, plot::Error>(grid.column(0).mapv(|x| x > 0.0))
/// })?;
/// assert!(plot.to_svg()?.contains("<image"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn decision_regions<K, L, M, P: Data<K>, E>(
    points: impl Data<L>,
    classes: impl Data<M>,
    predict: impl FnOnce(&Array2<f64>) -> Result<P, E>,
) -> Result<Plot, E> {
    match data::points(points).and_then(|points| Ok((Grid::around(&points)?, points))) {
        Ok((grid, points)) => decision_regions_on(&grid, points, classes, predict),
        Err(error) => Ok(Plot::failed(error)),
    }
}

/// Like [`decision_regions`], on a grid of your choice.
///
/// ```
/// # use gradflow_plot as plot;
/// let grid = plot::Grid::new(-2.0..=2.0, -2.0..=2.0, [50, 50])?;
/// let plot = plot::decision_regions_on(&grid, [[-1, 0], [1, 1]], [0, 1], |grid| {
///     Ok::<_, plot::Error>(grid.column(0).mapv(|x| x > 0.0))
/// })?;
/// assert!(plot.to_svg()?.contains("<image"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn decision_regions_on<K, L, M, P: Data<K>, E>(
    grid: &Grid,
    points: impl Data<L>,
    classes: impl Data<M>,
    predict: impl FnOnce(&Array2<f64>) -> Result<P, E>,
) -> Result<Plot, E> {
    Ok(scatter(points, classes).layer(Regions::predict(grid, predict)?))
}

/// Filled contours of `function(x, y)` on a 256×256 grid, with level lines and a colour bar.
///
/// ```
/// # use gradflow_plot as plot;
/// let plot = plot::contour(-1.0..=1.0, -1.0..=1.0, |x, y| x * x + y * y);
/// assert!(plot.to_svg()?.contains("<path"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn contour(
    x: RangeInclusive<f64>,
    y: RangeInclusive<f64>,
    function: impl FnMut(f64, f64) -> f64,
) -> Plot {
    Grid::new(x, y, [256, 256]).map_or_else(Plot::failed, |grid| Plot::new(Contour::of(&grid, function)))
}

/// Grey or RGB images with a caption under each, five to a row if there are up to 25. See [`Images`].
///
/// ```
/// # use gradflow_plot as plot;
/// let plot = plot::image_grid([[[0, 9], [9, 0]], [[9, 9], [0, 0]]], ["checks", "stripes"]);
/// assert!(plot.to_svg()?.contains("stripes"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn image_grid<K>(images: impl Data<K>, captions: impl IntoIterator<Item: ToString>) -> Plot {
    Plot::new(Images::new(images).captions(captions))
}

/// A matrix as coloured cells that show their values. See [`Heatmap`].
///
/// ```
/// # use gradflow_plot as plot;
/// assert!(plot::heatmap([[1.0, 0.25], [0.25, 1.0]]).to_svg()?.contains(">0.25<"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn heatmap<K>(matrix: impl Data<K>) -> Plot {
    Plot::new(Heatmap::new(matrix))
}

/// Counts with a row for each actual class and a column for each predicted one.
///
/// ```
/// # use gradflow_plot as plot;
/// assert!(plot::confusion_matrix([[91, 7], [13, 64]], ["cat", "dog"]).to_svg()?.contains(">91<"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn confusion_matrix<K>(counts: impl Data<K>, class_names: impl IntoIterator<Item: ToString>) -> Plot {
    let names = data::strings(class_names);
    Plot::new(Heatmap::new(counts).rows(&names).columns(&names)).x_label("Predicted").y_label("Actual")
}

/// A horizontal bar for each name, from the top. [`Bars`] draws groups.
///
/// ```
/// # use gradflow_plot as plot;
/// assert!(plot::bars(["age", "size"], [0.31, 0.12]).to_svg()?.contains(">0.31<"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn bars<K>(names: impl IntoIterator<Item: ToString>, values: impl Data<K>) -> Plot {
    Plot::new(Bars::new(names).series("", values))
}

/// Plots side by side, or in a grid. The same as [`Figure::new`].
///
/// ```
/// # use gradflow_plot as plot;
/// let figure = plot::panels([plot::line(0..2, [1, 2]), plot::bars(["a"], [3])]).title("Both");
/// assert!(figure.to_svg()?.contains("Both"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
pub fn panels(plots: impl IntoIterator<Item = Plot>) -> Figure {
    Figure::new(plots)
}
