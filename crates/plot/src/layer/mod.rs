//! The things that can be drawn on a set of axes.

mod bars;
mod contour;
mod heatmap;
mod images;
mod isolines;
mod line;
mod regions;
mod scatter;

use std::{fmt::Debug, sync::Arc};

pub use bars::Bars;
pub use contour::Contour;
pub use heatmap::Heatmap;
pub use images::Images;
pub use line::Line;
pub use regions::Regions;
pub use scatter::Scatter;

use crate::{
    Result,
    layout::{panel::Panel, survey::Survey},
};

/// Any of [`Scatter`], [`Line`], [`Regions`], [`Contour`], [`Heatmap`], [`Bars`] and [`Images`], ready for
/// [`Plot::layer`](crate::Plot::layer).
#[derive(Clone, Debug)]
pub struct Layer(pub(crate) Arc<dyn Draw>, pub(crate) Depth);

/// The order of painting, whatever the order in which layers were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    Background,
    Bars,
    Points,
    Lines,
}

pub(crate) trait Draw: Debug + Send + Sync {
    /// Checks the input and says what the layer needs from the axes.
    fn survey(&self, survey: &mut Survey) -> Result<()>;

    /// Called only after `survey` has succeeded.
    fn draw(&self, panel: &mut Panel);
}

macro_rules! layers {
    ($($layer:ty => $depth:ident),*) => {$(
        impl From<$layer> for Layer {
            fn from(layer: $layer) -> Self {
                Self(Arc::new(layer), Depth::$depth)
            }
        }
    )*};
}
layers!(
    Regions => Background, Contour => Background, Heatmap => Background, Images => Background,
    Bars => Bars, Scatter => Points, Line => Lines
);
