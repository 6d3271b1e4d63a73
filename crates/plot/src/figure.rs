use std::path::Path;

use crate::{
    Error, Plot, Result,
    error::{at_most, valid_columns},
    file,
    layout::{self, survey::Survey},
    render::{Scene, geometry::Rect, pixels::Canvas, svg},
};

/// A page of one or more plots, side by side or in a grid.
///
/// ```
/// use gradflow_plot as plot;
///
/// let runs = [("slow", [0.9, 0.8, 0.7]), ("fast", [0.9, 0.4, 0.1])];
/// let figure = plot::panels(runs.map(|(name, loss)| plot::loss_curves([("train", loss)]).title(name)));
/// assert!(figure.title("Learning rates").to_svg()?.contains("fast"));
/// # Ok::<(), plot::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a figure does nothing until it is saved or rendered"]
pub struct Figure {
    plots: Vec<Plot>,
    columns: Option<usize>,
    title: String,
    size: Option<[u32; 2]>,
    pixel_ratio: Option<u32>,
}

const ALONE: [f64; 2] = [640.0, 480.0];
const AMONG_OTHERS: [f64; 2] = [420.0, 340.0];
const TITLE_ROOM: f64 = 32.0;
const MAX_SIDE: u32 = 16_384;
const MAX_PIXELS: usize = 1 << 27;

impl Figure {
    /// The plots in reading order: up to three in a row, or else a grid that is about square.
    pub fn new(plots: impl IntoIterator<Item = Plot>) -> Self {
        let plots = plots.into_iter().collect();
        Self { plots, columns: None, title: String::new(), size: None, pixel_ratio: None }
    }

    /// How many plots make a row.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns: Some(columns), ..self }
    }

    /// The heading above all the plots.
    pub fn title(self, title: impl ToString) -> Self {
        Self { title: title.to_string(), ..self }
    }

    /// The size of the whole page in layout pixels, up to 16,384 each way. By default it suits the plots.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: Some([width, height]), ..self }
    }

    /// How many image pixels make a layout pixel each way, from 1 to 8. It is 2 for a PNG unless set, so that
    /// text is sharp on dense screens, and 1 for a frame of a GIF. An image has at most 2²⁷ pixels.
    pub fn pixel_ratio(self, ratio: u32) -> Self {
        Self { pixel_ratio: Some(ratio), ..self }
    }

    /// Writes a PNG or an SVG file, as the extension says, in a folder that must exist.
    ///
    /// The file is not touched unless the figure can be rendered.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if file::has_extension(path, "png") {
            file::write(path, &self.to_png()?)
        } else if file::has_extension(path, "svg") {
            file::write(path, self.to_svg()?.as_bytes())
        } else {
            Err(Error::Extension { path: path.into(), expected: ".png or .svg" })
        }
    }

    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        self.paint(2)?.to_png()
    }

    /// An SVG document, which can also be placed directly in an HTML page.
    pub fn to_svg(&self) -> Result<String> {
        svg::document(&self.scene()?)
    }

    pub(crate) fn paint(&self, default_ratio: u32) -> Result<Canvas> {
        let ratio = self.pixel_ratio.unwrap_or(default_ratio);
        if !(1..=8).contains(&ratio) {
            return Err(Error::setting("pixel ratio", "from 1 to 8", ratio));
        }
        let scene = self.scene()?;
        let [width, height] = scene.size.map(|length| (length * ratio) as usize);
        at_most("pixels (lower the size or the pixel ratio)", width.saturating_mul(height), MAX_PIXELS)?;
        Ok(Canvas::paint(&scene, ratio))
    }

    fn scene(&self) -> Result<Scene> {
        let count = self.plots.len();
        let columns = match (count, self.columns) {
            (0, _) => return Err(Error::Empty { what: "plots in the figure" }),
            (_, Some(columns)) => valid_columns(columns)?.min(count),
            (1..=3, None) => count,
            (_, None) => (count - 1).isqrt() + 1,
        };
        let rows = count.div_ceil(columns);
        let located = |index: usize, cause| {
            if count == 1 { cause } else { Error::Panel { number: index + 1, cause: Box::new(cause) } }
        };
        let survey = |(index, plot)| Survey::of(plot).map_err(|cause| located(index, cause));
        let surveys = self.plots.iter().enumerate().map(survey).collect::<Result<Vec<_>>>()?;

        let top = if self.title.is_empty() { 0.0 } else { TITLE_ROOM };
        let size = self.size.unwrap_or_else(|| {
            let [width, height] = self.cell_size(&surveys);
            [width * columns as f64, height * rows as f64 + top].map(|length| length as u32)
        });
        if size.iter().any(|side| !(1..=MAX_SIDE).contains(side)) {
            return Err(Error::setting("figure's size", "from 1 to 16384 pixels each way", size));
        }

        let page = Rect::new([0.0; 2], size.map(f64::from));
        let cell = [page.width() / columns as f64, (page.height() - top) / rows as f64];
        let mut shapes = Vec::from_iter(layout::heading(&self.title, 17.0, [page.center()[0], 20.0], page));
        for (index, (plot, survey)) in self.plots.iter().zip(&surveys).enumerate() {
            let corner = [(index % columns) as f64 * cell[0], top + (index / columns) as f64 * cell[1]];
            shapes.extend(
                layout::draw(plot, survey, Rect::new(corner, cell)).map_err(|cause| located(index, cause))?,
            );
        }
        Ok(Scene { size, shapes })
    }

    /// Room for the most demanding plot.
    fn cell_size(&self, surveys: &[Survey]) -> [f64; 2] {
        let usual = if self.plots.len() == 1 { ALONE } else { AMONG_OTHERS };
        let wanted = |(plot, survey): (&Plot, &Survey)| {
            [0, 1].map(|axis| {
                plot.size.map(|size| size[axis].into()).or(survey.size[axis]).unwrap_or(usual[axis])
            })
        };
        self.plots
            .iter()
            .zip(surveys)
            .map(wanted)
            .fold([0.0; 2], |[a, b], [width, height]| [a.max(width), b.max(height)])
    }
}

impl From<Plot> for Figure {
    fn from(plot: Plot) -> Self {
        Self::new([plot])
    }
}

impl From<&Plot> for Figure {
    fn from(plot: &Plot) -> Self {
        plot.clone().into()
    }
}
