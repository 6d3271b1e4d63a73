//! One-call figures for machine learning, as PNG, SVG or GIF, with no system fonts.
//!
//! ```
//! use gradflow_plot::{self as plot, Colormap};
//! use plot::ndarray::{self, array};
//!
//! let path = std::env::temp_dir().join("xor.png");
//! let points = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
//! let predict = |grid: &ndarray::Array2<f64>| {
//!     Ok::<_, std::io::Error>(grid.map_axis(ndarray::Axis(1), |at| (at[0] > 0.5) != (at[1] > 0.5)))
//! };
//! plot::decision_regions(&points, [0, 1, 1, 0], predict)?
//!     .palette(Colormap::Spectral)
//!     .class_names(["same", "different"])
//!     .title("XOR")
//!     .save(&path)?;
//! # assert!(std::fs::read(path)?.starts_with(b"\x89PNG"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | figure | one call | layer, for more choices |
//! |---|---|---|
//! | Points by class | [`scatter`] | [`Scatter`] |
//! | Lines | [`line()`], [`loss_curves`] | [`Line`] |
//! | Decision regions | [`decision_regions`], [`decision_regions_on`] | [`Regions`] |
//! | Filled contours | [`contour`] | [`Contour`] |
//! | Images | [`image_grid`] | [`Images`] |
//! | Heat maps | [`heatmap`], [`confusion_matrix`] | [`Heatmap`] |
//! | Bars | [`bars`] | [`Bars`] |
//!
//! Each call gives a [`Plot`], which takes more layers, labels and scales. [`panels`] puts plots side by side
//! in a [`Figure`], and `Animation` (with the `gif` feature) shows them in turn. Numbers come from anything
//! that is [`Data`].
//!
//! Builders never fail or panic: the first [`Error`] in a chain comes out when the figure is saved or
//! rendered. Points, lines, regions and contours leave out NaN and infinite values, and the legend says how
//! many.

#[cfg(feature = "gif")]
mod animation;
mod color;
mod data;
mod error;
mod figure;
mod file;
mod grid;
mod interval;
mod layer;
mod layout;
mod plot;
mod recipes;
mod render;

#[cfg(feature = "gif")]
pub use animation::Animation;
pub use color::{Color, Colormap, Palette};
pub use data::Data;
pub use error::{Error, Result};
pub use figure::Figure;
pub use grid::Grid;
pub use layer::{Bars, Contour, Heatmap, Images, Layer, Line, Regions, Scatter};
pub use layout::legend::Legend;
pub use ndarray;
pub use plot::Plot;
pub use recipes::{
    bars, confusion_matrix, contour, decision_regions, decision_regions_on, heatmap, image_grid, line,
    loss_curves, panels, scatter,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
