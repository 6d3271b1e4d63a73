use std::{ops::RangeInclusive, path::Path};

use crate::{
    Data, Error, Figure, Layer, Legend, Line, Palette, Result, data,
    error::Deferred,
    interval::Interval,
    layout::axis::{AxisChoice, Scale},
};

/// One set of axes with its layers, title, labels and legend.
///
/// Start from a function such as [`scatter`](crate::scatter), or from any layer with [`Plot::new`]. Bad input
/// anywhere in the chain is reported when the plot is saved or rendered.
///
/// ```
/// use gradflow_plot::{Color, Plot, Scatter};
///
/// let svg = Plot::new(Scatter::new([[0.0, 1.0], [3.0, 4.0]]).classes([0, 1]))
///     .line("fitted line", [-1.0, 8.0], [5.0, -4.0])
///     .palette([Color::RED, Color::BLUE])
///     .class_names(["benign", "malignant"])
///     .x_label("Scaled age (in yrs)")
///     .to_svg()?;
/// assert!(svg.contains("malignant"));
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a plot does nothing until it is saved or rendered"]
pub struct Plot {
    pub(crate) layers: Vec<Layer>,
    pub(crate) title: String,
    pub(crate) x_label: String,
    pub(crate) y_label: String,
    pub(crate) x: AxisChoice,
    pub(crate) y: AxisChoice,
    pub(crate) palette: Palette,
    pub(crate) class_names: Vec<String>,
    pub(crate) legend: Legend,
    pub(crate) size: Option<[u32; 2]>,
    pub(crate) error: Deferred,
}

impl Plot {
    /// Axes with a first layer. [`Plot::default`] has none.
    pub fn new(layer: impl Into<Layer>) -> Self {
        Self::default().layer(layer)
    }

    pub(crate) fn failed(error: Error) -> Self {
        let mut plot = Self::default();
        plot.error.take::<()>(Err(error));
        plot
    }

    /// Adds a layer. Backgrounds go under bars, bars under points and points under lines, in any order given.
    pub fn layer(mut self, layer: impl Into<Layer>) -> Self {
        let layer = layer.into();
        self.layers.insert(self.layers.partition_point(|below| below.1 <= layer.1), layer);
        self
    }

    /// Adds a named line in the palette's next colour. [`Line`] has more choices.
    pub fn line<K, L>(self, label: impl ToString, xs: impl Data<K>, ys: impl Data<L>) -> Self {
        self.layer(Line::new(xs, ys).label(label))
    }

    /// The heading above the axes.
    pub fn title(self, title: impl ToString) -> Self {
        Self { title: title.to_string(), ..self }
    }

    /// The name of the horizontal axis.
    pub fn x_label(self, label: impl ToString) -> Self {
        Self { x_label: label.to_string(), ..self }
    }

    /// The name of the vertical axis.
    pub fn y_label(self, label: impl ToString) -> Self {
        Self { y_label: label.to_string(), ..self }
    }

    /// Shows this range of x, in place of one fitted to the data.
    pub fn x_range(mut self, range: RangeInclusive<f64>) -> Self {
        self.x.range = Some(self.error.take(Interval::given("x range", range)));
        self
    }

    /// Shows this range of y, in place of one fitted to the data.
    pub fn y_range(mut self, range: RangeInclusive<f64>) -> Self {
        self.y.range = Some(self.error.take(Interval::given("y range", range)));
        self
    }

    /// Makes the horizontal axis logarithmic. Values at or below 0 are not drawn.
    pub fn log_x(mut self) -> Self {
        self.x.scale = Scale::Logarithmic;
        self
    }

    /// Makes the vertical axis logarithmic. Values at or below 0 are not drawn.
    pub fn log_y(mut self) -> Self {
        self.y.scale = Scale::Logarithmic;
        self
    }

    /// The colours of classes, lines and bars: a list of [`Color`](crate::Color)s or a
    /// [`Colormap`](crate::Colormap). Class `k` and the `k`th line get the same colour from a list.
    pub fn palette(self, palette: impl Into<Palette>) -> Self {
        Self { palette: palette.into(), ..self }
    }

    /// The names of classes 0, 1, 2 and so on in the legend. If any class is negative or above 255, as with
    /// −1 and 1, names and colours go to the classes present in increasing order.
    pub fn class_names(self, names: impl IntoIterator<Item: ToString>) -> Self {
        Self { class_names: data::strings(names), ..self }
    }

    /// Where the legend goes; [`Legend::Auto`] by default.
    pub fn legend(self, legend: Legend) -> Self {
        Self { legend, ..self }
    }

    /// The size in layout pixels, labels included; 640×480 for most plots.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: Some([width, height]), ..self }
    }

    /// Writes a PNG or an SVG file, as the extension says. See [`Figure::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Figure::from(self).save(path)
    }

    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        Figure::from(self).to_png()
    }

    /// An SVG document, which can also be placed directly in an HTML page.
    pub fn to_svg(&self) -> Result<String> {
        Figure::from(self).to_svg()
    }
}
