//! A figure as a flat list of shapes, and the two ways to write one out.
//!
//! plotters' own back ends have whole-pixel coordinates, no clipping and no anti-aliased thick lines or
//! polygons, so shapes are painted here.

pub mod font;
pub mod geometry;
pub mod pixels;
pub mod svg;

use geometry::{Point, Rect};

use crate::{Color, Error, Result};

/// Shapes in painting order on a white page, measured in layout pixels from the top left.
pub struct Scene {
    pub size: [u32; 2],
    pub shapes: Vec<Shape>,
}

pub enum Shape {
    /// A box whose edges fall on whole pixels.
    Fill(Rect, Color),
    Stroke(Vec<Point>, Pen),
    /// Rings, where one that runs the other way round is a hole.
    Polygon(Vec<Vec<Point>>, Color),
    /// Discs of one radius, each with a thin dark rim.
    Dots(Vec<(Point, Color)>, f64),
    Picture(Rect, Bitmap),
    Text(Text),
    Clipped(Rect, Vec<Shape>),
}

pub const RIM_WIDTH: f64 = 0.6;
pub const RIM_OPACITY: f64 = 0.5;

impl Shape {
    /// A horizontal or vertical line one pixel wide.
    pub fn rule(from: Point, to: Point, color: Color) -> Self {
        Self::Fill(Rect::spanning(from, to).grown(0.5), color)
    }

    pub fn outline(rect: Rect, color: Color) -> [Self; 4] {
        let corners = rect.corners();
        [0, 1, 2, 3].map(|side| Self::rule(corners[side], corners[(side + 1) % 4], color))
    }
}

#[derive(Clone, Copy)]
pub struct Pen {
    pub color: Color,
    pub width: f64,
    pub dashed: bool,
}

impl Pen {
    /// The length of a dash and of the gap after it, before their round ends are added.
    pub fn dash(self) -> f64 {
        (2.5 * self.width).max(3.5)
    }
}

/// Cells in rows from the top. Never empty.
pub struct Bitmap {
    pub columns: usize,
    pub cells: Vec<Color>,
    pub sampling: Sampling,
}

impl Bitmap {
    pub fn rows(&self) -> usize {
        self.cells.len() / self.columns
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sampling {
    Blocks,
    Smooth,
}

#[derive(Clone, Copy)]
pub enum Align {
    Start,
    Middle,
    End,
}

/// One line, whose capitals are centred on `at` from top to bottom.
pub struct Text {
    pub content: String,
    pub at: Point,
    pub size: f64,
    pub color: Color,
    pub align: Align,
    /// Anticlockwise about `at`.
    pub degrees: f64,
}

impl Text {
    pub fn new(content: String, at: Point, size: f64, align: Align) -> Self {
        Self { content, at, size, color: Color::INK, align, degrees: 0.0 }
    }
}

fn encode_png([width, height]: [usize; 2], layout: png::ColorType, samples: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(layout);
    // Figures are mostly flat colour, where more effort costs several times the time for little gain.
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header().map_err(Error::render)?;
    writer.write_image_data(samples).and_then(|()| writer.finish()).map_err(Error::render)?;
    Ok(bytes)
}
