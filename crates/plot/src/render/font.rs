//! Measuring and outlining text in the embedded DejaVu Sans.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, GlyphId, OutlineCurve};

use super::{
    Align, Text,
    geometry::{Point, between},
};

/// The height of capitals and digits, as a share of the font size.
pub const CAP_HEIGHT: f64 = 0.73;
const UNITS_PER_EM: f64 = 2048.0;

static FONT: LazyLock<FontRef<'static>> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is valid"));

/// Each glyph with where it starts and ends, as shares of the font size.
fn glyphs(text: &str) -> impl Iterator<Item = (GlyphId, f64, f64)> {
    text.chars().scan((None, 0.0), |(previous, end), character| {
        let glyph = FONT.glyph_id(character);
        let kerning = previous.replace(glyph).map_or(0.0, |previous| FONT.kern_unscaled(previous, glyph));
        let start = *end + f64::from(kerning) / UNITS_PER_EM;
        // What the font lacks is mostly CJK, which an SVG viewer draws one em wide.
        *end =
            start + if glyph.0 == 0 { 1.0 } else { f64::from(FONT.h_advance_unscaled(glyph)) / UNITS_PER_EM };
        Some((glyph, start, *end))
    })
}

pub fn width(text: &str, size: f64) -> f64 {
    glyphs(text).last().map_or(0.0, |(_, _, end)| end * size)
}

pub fn widest(texts: impl IntoIterator<Item: AsRef<str>>, size: f64) -> f64 {
    texts.into_iter().map(|text| width(text.as_ref(), size)).fold(0.0, f64::max)
}

/// A user's text as one printable line no wider than `room`, ending in an ellipsis if it was cut.
pub fn fit(text: &str, size: f64, room: f64) -> String {
    let unprintable =
        |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    let line = text.replace(unprintable, " ");
    let fitting = |room: f64| glyphs(&line).take_while(|(_, _, end)| end * size <= room).count();
    if fitting(room) == line.chars().count() {
        return line;
    }
    line.chars().take(fitting(room - width("…", size))).chain(['…']).collect()
}

/// The edges of every glyph, in a picture with `scale` pixels to a layout pixel.
pub fn edges(text: &Text, scale: f64) -> Vec<[Point; 2]> {
    const STEPS: u8 = 5;
    let size = text.size * scale;
    let lead = match text.align {
        Align::Start => 0.0,
        Align::Middle => width(&text.content, size) / 2.0,
        Align::End => width(&text.content, size),
    };
    let (sin, cos) = text.degrees.to_radians().sin_cos();
    // A baseline on a whole pixel keeps the feet of letters sharp.
    let (origin, drop) = (text.at.map(|value| (value * scale).round()), (CAP_HEIGHT * size / 2.0).round());
    let mut edges = Vec::new();
    for (glyph, start, _) in glyphs(&text.content) {
        let place = |point: ab_glyph::Point| {
            let x = (start + f64::from(point.x) / UNITS_PER_EM) * size - lead;
            let y = drop - f64::from(point.y) / UNITS_PER_EM * size;
            [origin[0] + x * cos + y * sin, origin[1] - x * sin + y * cos]
        };
        for curve in FONT.outline(glyph).into_iter().flat_map(|outline| outline.curves) {
            match curve {
                // TrueType outlines have no cubic curves.
                OutlineCurve::Line(from, to) | OutlineCurve::Cubic(from, _, _, to) => {
                    edges.push([from, to].map(place));
                }
                OutlineCurve::Quad(from, control, to) => {
                    let [from, control, to] = [from, control, to].map(place);
                    let at = |step: u8| {
                        let fraction = f64::from(step) / f64::from(STEPS);
                        between(between(from, control, fraction), between(control, to, fraction), fraction)
                    };
                    edges.extend((0..STEPS).map(|step| [at(step), at(step + 1)]));
                }
            }
        }
    }
    edges
}
