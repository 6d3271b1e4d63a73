//! The legend, and where it hides the least data.

use super::SMALL_TEXT;
use crate::{
    Color,
    render::{
        Align, Pen, Shape, Text, font,
        geometry::{Point, Rect, between, distance},
    },
};

/// Where the legend goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Legend {
    /// Where it hides the least data, or beside the axes if every place would hide much.
    #[default]
    Auto,
    /// Inside the top left corner.
    TopLeft,
    /// Inside the top right corner.
    TopRight,
    /// Inside the bottom left corner.
    BottomLeft,
    /// Inside the bottom right corner.
    BottomRight,
    /// To the right of the axes.
    Outside,
    /// Nowhere.
    Hidden,
}

pub enum Swatch {
    Dot(Color),
    Patch(Color),
    Line(Pen),
    Note,
}

const ROW: f64 = 18.0;
const INSET: f64 = 7.0;
const SWATCH: f64 = 20.0;
const TEXT_START: f64 = INSET + SWATCH + 6.0;
/// The data area is cut into this many tiles each way to record where the data is.
const TILES: usize = 96;

/// The legend's entries, and the places that it should not cover.
pub struct Key {
    pub entries: Vec<(Swatch, String)>,
    area: Rect,
    occupied: Vec<bool>,
}

impl Key {
    pub fn new(area: Rect) -> Self {
        Self { entries: Vec::new(), area, occupied: vec![false; TILES * TILES] }
    }

    pub fn add(&mut self, swatch: Swatch, label: &str) {
        if !label.is_empty() {
            self.entries.push((swatch, label.into()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn avoid(&mut self, rect: Rect) {
        self.tiles(rect).for_each(|tile| self.occupied[tile] = true);
    }

    pub fn avoid_line(&mut self, points: &[Point]) {
        for pair in points.windows(2) {
            let steps = (distance(pair[0], pair[1]) / 4.0) as usize + 1;
            for point in (0..=steps).map(|step| between(pair[0], pair[1], step as f64 / steps as f64)) {
                self.avoid(Rect::spanning(point, point));
            }
        }
    }

    fn tiles(&self, rect: Rect) -> impl Iterator<Item = usize> + use<> {
        let tile = |offset: f64, length: f64| ((offset / length * TILES as f64) as usize).min(TILES - 1);
        let [left, right] = [rect.left, rect.right].map(|x| tile(x - self.area.left, self.area.width()));
        let [top, bottom] = [rect.top, rect.bottom].map(|y| tile(y - self.area.top, self.area.height()));
        (top..=bottom).flat_map(move |row| row * TILES + left..=row * TILES + right)
    }

    pub fn size(&self, cell: Rect) -> [f64; 2] {
        let width =
            |(swatch, label): &(Swatch, String)| swatch.indent() + font::width(label, SMALL_TEXT) + INSET;
        let rows = (self.entries.len() as f64).min(((self.area.height() - INSET) / ROW).floor().max(1.0));
        let widest = self.entries.iter().map(width).fold(0.0, f64::max);
        [widest.min(cell.width() * 0.45).ceil() + 1.0, rows * ROW + INSET]
    }

    /// `None` if the legend belongs beside the axes.
    pub fn spot_inside(&self, choice: Legend, size: [f64; 2]) -> Option<Rect> {
        let room = self.area.grown(-INSET);
        let at = |[across, down]: [f64; 2]| {
            let corner =
                [room.left + (room.width() - size[0]) * across, room.top + (room.height() - size[1]) * down];
            Rect::new(corner.map(|edge| edge.floor() + 0.5), size)
        };
        match choice {
            Legend::TopLeft => Some(at([0.0, 0.0])),
            Legend::TopRight => Some(at([1.0, 0.0])),
            Legend::BottomLeft => Some(at([0.0, 1.0])),
            Legend::BottomRight => Some(at([1.0, 1.0])),
            Legend::Outside | Legend::Hidden => None,
            Legend::Auto => {
                let hidden =
                    |spot: &Rect| self.tiles(spot.grown(2.0)).filter(|&tile| self.occupied[tile]).count();
                let places =
                    [[1., 0.], [0., 0.], [0., 1.], [1., 1.], [1., 0.5], [0., 0.5], [0.5, 0.], [0.5, 1.]];
                let best = places.map(at).into_iter().min_by_key(hidden)?;
                let occupied = self.occupied.iter().filter(|&&tile| tile).count();
                let hides_much =
                    hidden(&best) * 40 > occupied || hidden(&best) * 3 > self.tiles(best).count();
                let cramped = hides_much || size[1] > room.height();
                (!cramped || room.width() < 2.5 * size[0]).then_some(best)
            }
        }
    }

    pub fn draw(mut self, spot: Rect) -> Vec<Shape> {
        let rows = ((spot.height() - INSET) / ROW).round() as usize;
        if self.entries.len() > rows {
            let rest = self.entries.drain(rows - 1..).count();
            self.entries.push((Swatch::Note, format!("{rest} more")));
        }
        let mut shapes = vec![Shape::Fill(spot, Color::WHITE.with_opacity(0.88))];
        shapes.extend(Shape::outline(spot, Color::rgb(204, 204, 204)));
        for (row, (swatch, label)) in self.entries.iter().enumerate() {
            let (left, y) = (spot.left + INSET, spot.top + INSET / 2.0 + (row as f64 + 0.5) * ROW);
            shapes.extend(match *swatch {
                Swatch::Dot(color) => Some(Shape::Dots(vec![([left + SWATCH / 2.0, y], color)], 4.0)),
                Swatch::Patch(color) => {
                    Some(Shape::Fill(Rect::new([left + 2.0, y - 5.0], [SWATCH - 4.0, 10.0]), color))
                }
                Swatch::Line(pen) => Some(Shape::Stroke(vec![[left, y], [left + SWATCH, y]], pen)),
                Swatch::Note => None,
            });
            let label = font::fit(label, SMALL_TEXT, spot.width() - swatch.indent() - INSET);
            shapes.push(Shape::Text(Text::new(
                label,
                [spot.left + swatch.indent(), y],
                SMALL_TEXT,
                Align::Start,
            )));
        }
        shapes
    }
}

impl Swatch {
    fn indent(&self) -> f64 {
        if matches!(self, Self::Note) { INSET } else { TEXT_START }
    }
}
