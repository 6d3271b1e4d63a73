//! Painting a scene into anti-aliased pixels.

use std::ops::Range;

use ab_glyph_rasterizer::Rasterizer;

use super::{
    Bitmap, Pen, RIM_OPACITY, RIM_WIDTH, Sampling, Scene, Shape, encode_png, font,
    geometry::{Point, Rect, between, distance},
};
use crate::{Color, Result};

pub struct Canvas {
    pub size: [usize; 2],
    pub pixels: Vec<[u8; 3]>,
    scale: f64,
    /// On whole pixels, and inside the canvas.
    clip: Rect,
    /// How much of each pixel the current stroke covers, so that its segments do not darken their joints.
    stroke_cover: Vec<u8>,
}

impl Canvas {
    pub fn paint(scene: &Scene, pixel_ratio: u32) -> Self {
        let size = scene.size.map(|length| (length * pixel_ratio) as usize);
        let mut canvas = Self {
            size,
            pixels: vec![[255; 3]; size[0] * size[1]],
            scale: pixel_ratio.into(),
            clip: Rect::new([0.0; 2], size.map(|length| length as f64)),
            stroke_cover: vec![0; size[0] * size[1]],
        };
        scene.shapes.iter().for_each(|shape| canvas.shape(shape));
        canvas
    }

    pub fn to_png(&self) -> Result<Vec<u8>> {
        encode_png(self.size, png::ColorType::Rgb, self.pixels.as_flattened())
    }

    fn shape(&mut self, shape: &Shape) {
        let scale = self.scale;
        let scaled = |point: &Point| point.map(|value| value * scale);
        let snapped = |rect: &Rect| rect.map(|value| (value * scale).round());
        match shape {
            Shape::Fill(rect, color) => self.shade(snapped(rect), |_| *color),
            Shape::Stroke(points, pen) => {
                let segments = points.windows(2).map(|pair| [scaled(&pair[0]), scaled(&pair[1])]);
                self.stroke(segments, *pen);
            }
            Shape::Polygon(rings, color) => {
                let edges = rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
                self.polygon(&edges.map(|(from, to)| [scaled(from), scaled(to)]).collect::<Vec<_>>(), *color);
            }
            Shape::Dots(dots, radius) => {
                dots.iter().for_each(|(center, color)| self.dot(scaled(center), radius * scale, *color));
            }
            Shape::Picture(rect, bitmap) => self.picture(snapped(rect), bitmap),
            Shape::Text(text) => self.polygon(&font::edges(text, scale), text.color),
            Shape::Clipped(rect, shapes) => {
                let outer = self.clip;
                self.clip = outer.overlap(snapped(rect));
                shapes.iter().for_each(|shape| self.shape(shape));
                self.clip = outer;
            }
        }
    }

    /// The columns and rows of the paintable pixels that a box touches.
    fn touched(&self, rect: Rect) -> [Range<usize>; 2] {
        let rect = self.clip.overlap(rect);
        [rect.left as usize..rect.right.ceil() as usize, rect.top as usize..rect.bottom.ceil() as usize]
    }

    fn shade(&mut self, rect: Rect, color_at: impl Fn([usize; 2]) -> Color) {
        let [columns, rows] = self.touched(rect);
        for y in rows {
            for (pixel, x) in self.pixels[y * self.size[0]..][columns.clone()].iter_mut().zip(columns.clone())
            {
                blend(pixel, color_at([x, y]));
            }
        }
    }

    fn dot(&mut self, center: Point, radius: f64, color: Color) {
        let half_rim = RIM_WIDTH * self.scale / 2.0;
        let bounds = Rect::spanning(center, center).grown(radius + half_rim + 0.5);
        let disc = |pixel, radius| cover(radius, distance(center_of(pixel), center));
        self.shade(bounds, |pixel| color.with_opacity(color.opacity() * disc(pixel, radius)));
        self.shade(bounds, |pixel| {
            let rim = disc(pixel, radius + half_rim) - disc(pixel, radius - half_rim);
            Color::BLACK.with_opacity(RIM_OPACITY * rim)
        });
    }

    fn stroke(&mut self, segments: impl Iterator<Item = [Point; 2]>, pen: Pen) {
        let radius = pen.width * self.scale / 2.0;
        let segments =
            if pen.dashed { dashes(segments, pen.dash() * self.scale) } else { segments.collect() };
        let mut covered = Vec::new();
        // Short pieces keep the boxes around a long diagonal small.
        for [from, to] in segments.into_iter().flat_map(|segment| pieces(segment, 8.0 + 4.0 * radius)) {
            let [columns, rows] = self.touched(Rect::spanning(from, to).grown(radius + 0.5));
            for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
                let index = y * self.size[0] + x;
                let amount = (255.0 * cover(radius, distance_to_segment(center_of([x, y]), from, to))) as u8;
                if amount > 0 && self.stroke_cover[index] == 0 {
                    covered.push(index);
                }
                self.stroke_cover[index] = self.stroke_cover[index].max(amount);
            }
        }
        for index in covered {
            let amount = f64::from(std::mem::take(&mut self.stroke_cover[index])) / 255.0;
            blend(&mut self.pixels[index], pen.color.with_opacity(pen.color.opacity() * amount));
        }
    }

    fn polygon(&mut self, edges: &[[Point; 2]], color: Color) {
        let Some(bounds) = edges.iter().map(|&[from, to]| Rect::spanning(from, to)).reduce(|a, b| {
            Rect::spanning(
                [a.left.min(b.left), a.top.min(b.top)],
                [a.right.max(b.right), a.bottom.max(b.bottom)],
            )
        }) else {
            return;
        };
        // The rasterizer needs every edge strictly inside its buffer.
        let bounds = bounds.map(f64::floor).grown(2.0);
        let mut rasterizer = Rasterizer::new(bounds.width() as usize, bounds.height() as usize);
        let local =
            |[x, y]: Point| ab_glyph_rasterizer::point((x - bounds.left) as f32, (y - bounds.top) as f32);
        edges.iter().for_each(|&[from, to]| rasterizer.draw_line(local(from), local(to)));
        let (width, height) = rasterizer.dimensions();
        let (mut alphas, full) = (vec![0; width * height], f32::from(color.alpha));
        rasterizer.for_each_pixel(|index, amount| alphas[index] = (amount.min(1.0) * full + 0.5) as u8);
        let first = bounds.top as isize * width as isize + bounds.left as isize;
        self.shade(bounds, |[x, y]| Color {
            alpha: alphas[(y * width + x).wrapping_sub_signed(first)],
            ..color
        });
    }

    fn picture(&mut self, rect: Rect, bitmap: &Bitmap) {
        let [columns, rows] = self.touched(rect);
        let taps = |pixels: Range<usize>, start: f64, length: f64, cells: usize| -> Vec<Tap> {
            let position = |pixel| (pixel as f64 + 0.5 - start) / length * cells as f64;
            pixels.map(|pixel| Tap::new(position(pixel), cells, bitmap.sampling)).collect()
        };
        let across = taps(columns.clone(), rect.left, rect.width(), bitmap.columns);
        let down = taps(rows.clone(), rect.top, rect.height(), bitmap.rows());
        self.shade(rect, |[x, y]| {
            let along_row =
                |row: usize| across[x - columns.start].mix(|cell| bitmap.cells[row * bitmap.columns + cell]);
            down[y - rows.start].mix(along_row)
        });
    }
}

/// The two neighbouring cells that give a pixel its colour, and the weight of the second.
struct Tap([usize; 2], u8);

impl Tap {
    fn new(position: f64, cells: usize, sampling: Sampling) -> Self {
        let cell = |position: f64| (position as usize).min(cells - 1);
        match sampling {
            Sampling::Blocks => Self([cell(position); 2], 0),
            Sampling::Smooth => {
                Self([cell(position - 0.5), cell(position + 0.5)], ((position + 0.5).fract() * 255.0) as u8)
            }
        }
    }

    #[inline]
    fn mix(&self, color_of: impl Fn(usize) -> Color) -> Color {
        let (first, second) = (color_of(self.0[0]), color_of(self.0[1]));
        if first == second {
            return first;
        }
        let rgb = [0, 1, 2].map(|channel| mix(first.rgb[channel], second.rgb[channel], self.1));
        Color { rgb, alpha: mix(first.alpha, second.alpha, self.1) }
    }
}

fn mix(first: u8, second: u8, weight: u8) -> u8 {
    ((u32::from(first) * u32::from(255 - weight) + u32::from(second) * u32::from(weight) + 127) / 255) as u8
}

fn blend(pixel: &mut [u8; 3], color: Color) {
    match color.alpha {
        0 => {}
        u8::MAX => *pixel = color.rgb,
        alpha => {
            pixel.iter_mut().zip(color.rgb).for_each(|(below, above)| *below = mix(*below, above, alpha))
        }
    }
}

fn center_of(pixel: [usize; 2]) -> Point {
    pixel.map(|index| index as f64 + 0.5)
}

/// The share of a pixel that lies within `radius` of something `distance` away.
fn cover(radius: f64, distance: f64) -> f64 {
    (radius - distance + 0.5).clamp(0.0, 1.0)
}

fn distance_to_segment(point: Point, from: Point, to: Point) -> f64 {
    let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    let along = ((point[0] - from[0]) * dx + (point[1] - from[1]) * dy) / (dx * dx + dy * dy).max(1e-12);
    distance(point, between(from, to, along.clamp(0.0, 1.0)))
}

fn pieces([from, to]: [Point; 2], longest: f64) -> impl Iterator<Item = [Point; 2]> {
    let count = (distance(from, to) / longest) as usize + 1;
    (0..count).map(move |piece| [piece, piece + 1].map(|end| between(from, to, end as f64 / count as f64)))
}

/// Every other stretch of `dash` pixels along the joined segments.
fn dashes(segments: impl Iterator<Item = [Point; 2]>, dash: f64) -> Vec<[Point; 2]> {
    let (mut dashes, mut travelled) = (Vec::new(), 0.0);
    for [from, to] in segments {
        let length = distance(from, to);
        for period in (travelled / dash / 2.0) as usize..=((travelled + length) / dash / 2.0) as usize {
            let start = 2.0 * dash * period as f64 - travelled;
            let ends = [start.max(0.0), (start + dash).min(length)];
            if ends[0] < ends[1] {
                dashes.push(ends.map(|end| between(from, to, end / length)));
            }
        }
        travelled += length;
    }
    dashes
}
