use std::ops::RangeInclusive;

use super::Draw;
use crate::{
    Color, Colormap, Data, Error, Result, data,
    error::{Deferred, same_count, valid_columns},
    interval::Interval,
    layout::{
        SMALL_TEXT,
        panel::Panel,
        survey::{Frame, Survey},
    },
    render::{Align, Bitmap, Sampling, Shape, Text, font, geometry::Rect},
};

/// A grid of images, grey by default or in their own colours, with optional captions and no axes. NaN pixels are red.
///
/// ```
/// use gradflow_plot::{Images, Plot};
///
/// let digits = ndarray::Array2::from_shape_fn((10, 784), |(digit, pixel)| (digit * pixel % 256) as u8);
/// let svg = Plot::new(Images::new(&digits).columns(5).captions(0..10)).to_svg()?;
/// assert_eq!(svg.matches("<image").count(), 10);
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Images {
    values: Vec<f64>,
    /// The number of images, then the height, width and channels of each.
    shape: [usize; 4],
    columns: usize,
    captions: Vec<String>,
    colormap: Colormap,
    range: Option<Interval>,
    error: Deferred,
}

const GAP: f64 = 8.0;

impl Images {
    /// Images as `[n, height, width]`, that with 1 channel or red, green and blue last, or square grey ones
    /// flattened to `[n, pixels]`.
    pub fn new<K>(images: impl Data<K>) -> Self {
        let mut error = Deferred::default();
        let (shape, values) = error.take(data::read("images", images));
        let expected = "[n, height, width], that with 1 or 3 channels last, or [n, pixels] for square images";
        let shape = error.take(match shape[..] {
            [0, ..] => Ok([0, 1, 1, 1]),
            [count, height @ (1..), width @ (1..)] => Ok([count, height, width, 1]),
            [count, height @ (1..), width @ (1..), channels @ (1 | 3)] => {
                Ok([count, height, width, channels])
            }
            [count, pixels @ (1..)] if pixels.isqrt().pow(2) == pixels => {
                Ok([count, pixels.isqrt(), pixels.isqrt(), 1])
            }
            _ => Err(Error::Shape { what: "images", expected, found: shape }),
        });
        let columns = if shape[0] <= 25 { 5 } else { (shape[0] - 1).isqrt() + 1 };
        Self { values, shape, columns, captions: Vec::new(), colormap: Colormap::Grey, range: None, error }
    }

    /// How many images make a row. By default 5, or a square grid past 25 images.
    pub fn columns(mut self, columns: usize) -> Self {
        self.columns = self.error.take(valid_columns(columns));
        self
    }

    /// One line of text under each image.
    pub fn captions(mut self, captions: impl IntoIterator<Item: ToString>) -> Self {
        self.captions = data::strings(captions);
        self.error.take(same_count("captions", self.captions.len(), "images", self.shape[0]));
        self
    }

    /// The colours of one channel; [`Colormap::Grey`] by default.
    pub fn colormap(self, colormap: Colormap) -> Self {
        Self { colormap, ..self }
    }

    /// The values at the two ends of the colour map, in place of the smallest and largest of all the images.
    pub fn range(mut self, range: RangeInclusive<f64>) -> Self {
        self.range = Some(self.error.take(Interval::given("colour range", range)));
        self
    }

    /// The columns and rows in use.
    fn arrangement(&self) -> [usize; 2] {
        let count = self.shape[0].max(1);
        [self.columns.min(count), count.div_ceil(self.columns)]
    }

    fn aspect(&self) -> f64 {
        self.shape[2] as f64 / self.shape[1] as f64
    }

    fn caption_room(&self) -> f64 {
        if self.captions.is_empty() { 0.0 } else { SMALL_TEXT + 7.0 }
    }
}

impl Draw for Images {
    fn survey(&self, survey: &mut Survey) -> Result<()> {
        self.error.check()?;
        survey.require_linear("images")?;
        let [columns, rows] = self.arrangement().map(|count| count as f64);
        let width = (columns * 123.0).clamp(240.0, 1000.0);
        let tile_height = (width / columns - GAP).max(GAP) / self.aspect() + self.caption_room() + GAP;
        survey.size = [width + 25.0, (rows * tile_height + 44.0).clamp(120.0, 2400.0)].map(Some);
        survey.frame = Frame::Bare;
        Ok(())
    }

    fn draw(&self, panel: &mut Panel) {
        let [_, height, width, channels] = self.shape;
        let [columns, rows] = self.arrangement();
        let room = [panel.area.width() / columns as f64, panel.area.height() / rows as f64];
        let gap = GAP.min(room[0].min(room[1]) / 8.0);
        let caption_room = if room[1] > 2.0 * self.caption_room() { self.caption_room() } else { 0.0 };
        let image =
            Rect::new([0.0; 2], [room[0] - gap, room[1] - gap - caption_room]).with_aspect(self.aspect());
        let pitch = [image.width() + gap, image.height() + gap + caption_room];
        let left = panel.area.center()[0] - (pitch[0] * columns as f64 - gap) / 2.0;

        let range = Interval::for_colors(self.range, &self.values);
        let level = |value| (255.0 * range.fraction(value) + 0.5) as u8;
        let color = |pixel: &[f64]| match *pixel {
            _ if pixel.iter().any(|value| value.is_nan()) => Color::RED,
            [red, green, blue] => Color::rgb(level(red), level(green), level(blue)),
            _ => self.colormap.at(range.fraction(pixel[0])),
        };
        for (index, pixels) in self.values.chunks(height * width * channels).enumerate() {
            let corner = [
                left + (index % columns) as f64 * pitch[0],
                panel.area.top + (index / columns) as f64 * pitch[1],
            ];
            let rect = Rect::new(corner, [image.width(), image.height()]);
            let cells = pixels.chunks(channels).map(color).collect();
            panel
                .shapes
                .push(Shape::Picture(rect, Bitmap { columns: width, cells, sampling: Sampling::Blocks }));
            if let Some(caption) = self.captions.get(index).filter(|_| caption_room > 0.0) {
                let at = [rect.center()[0], rect.bottom + caption_room / 2.0 + 1.0];
                panel.text(Text::new(
                    font::fit(caption, SMALL_TEXT, pitch[0] - 2.0),
                    at,
                    SMALL_TEXT,
                    Align::Middle,
                ));
            }
        }
    }
}
