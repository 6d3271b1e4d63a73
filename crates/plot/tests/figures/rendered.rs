//! Reading figures back as a viewer would: by their pixels, and by the labels on their axes.

use std::io::Cursor;

use gradflow_plot::{Color, Figure, Plot};

pub const RED: [u8; 3] = [255, 0, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];
pub const WHITE: [u8; 3] = [255; 3];
const TICK_TEXT: f64 = 12.0;

pub fn red_and_blue(plot: Plot) -> Plot {
    plot.palette([RED, BLUE].map(|[red, green, blue]| Color::rgb(red, green, blue)))
}

pub struct Label {
    pub text: String,
    pub at: [f64; 2],
    anchor: String,
    size: f64,
}

pub struct Rendered {
    pub svg: String,
    pub labels: Vec<Label>,
    pub size: [usize; 2],
    pub pixels: Vec<[u8; 3]>,
}

impl Rendered {
    pub fn new(figure: impl Into<Figure>) -> Self {
        let figure = figure.into().pixel_ratio(1);
        let svg = figure.to_svg().unwrap();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let label = |node: roxmltree::Node| {
            let [x, y, size] =
                ["x", "y", "font-size"].map(|name| node.attribute(name).unwrap().parse::<f64>().unwrap());
            let (text, anchor) =
                (node.text().unwrap_or("").into(), node.attribute("text-anchor").unwrap().into());
            Label { text, at: [x, y - 0.365 * size], anchor, size }
        };
        let labels = document.descendants().filter(|node| node.has_tag_name("text")).map(label).collect();
        let (size, pixels) = decode(&figure.to_png().unwrap());
        Self { svg, labels, size, pixels }
    }

    pub fn has(&self, text: &str) -> bool {
        self.labels.iter().any(|label| label.text == text)
    }

    pub fn position(&self, text: &str) -> [f64; 2] {
        self.labels.iter().find(|label| label.text == text).unwrap_or_else(|| panic!("no {text:?}")).at
    }

    /// The labels under the axes, from the left.
    pub fn x_ticks(&self) -> Vec<&Label> {
        let row =
            self.labels.iter().find(|label| label.anchor == "middle" && label.size == TICK_TEXT).unwrap().at
                [1];
        self.labels.iter().filter(|label| label.anchor == "middle" && label.at[1] == row).collect()
    }

    /// The labels left of the axes, from the bottom.
    pub fn y_ticks(&self) -> Vec<&Label> {
        let column = self.labels.iter().find(|label| label.anchor == "end").unwrap().at[0];
        self.labels.iter().filter(|label| label.anchor == "end" && label.at[0] == column).collect()
    }

    /// Where a data point lies, going by the numbers on linear axes.
    pub fn locate(&self, point: [f64; 2]) -> [f64; 2] {
        let ticks = [self.x_ticks(), self.y_ticks()];
        [0, 1].map(|axis| {
            let read = |tick: &Label| (tick.text.replace('−', "-").parse::<f64>().unwrap(), tick.at[axis]);
            let ((low, start), (high, end)) = (read(ticks[axis][0]), read(ticks[axis].last().unwrap()));
            start + (point[axis] - low) / (high - low) * (end - start)
        })
    }

    pub fn pixel(&self, [x, y]: [f64; 2]) -> [u8; 3] {
        self.pixels[y as usize * self.size[0] + x as usize]
    }

    pub fn color_at(&self, point: [f64; 2]) -> [u8; 3] {
        self.pixel(self.locate(point))
    }

    pub fn count(&self, color: [u8; 3]) -> usize {
        self.pixels.iter().filter(|&&pixel| pixel == color).count()
    }
}

pub fn decode(png: &[u8]) -> ([usize; 2], Vec<[u8; 3]>) {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut samples).unwrap();
    ([info.width as usize, info.height as usize], samples.as_chunks().0.to_vec())
}

pub fn texts(labels: Vec<&Label>) -> Vec<&str> {
    labels.into_iter().map(|label| label.text.as_str()).collect()
}
