//! Axes, guide lines, ticks and their labels, drawn by plotters into a list of shapes.

use std::{convert::Infallible, ops::Range};

use plotters::{
    chart::{ChartBuilder, LabelAreaPosition},
    coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter},
    drawing::IntoDrawingArea,
    style::{IntoFont, RGBColor},
};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontTransform,
    text_anchor::{HPos, VPos},
};

use super::{
    LABEL_ROOM, LABEL_TEXT, SMALL_TEXT, TICK_LENGTH, room_for,
    survey::{Frame, Survey},
    ticks::{Direction, SLANT_DEGREES, Ticks},
};
use crate::{
    Color, Error, Plot, Result,
    render::{
        Align, Shape, Text, font,
        geometry::{Point, Rect},
    },
};

/// plotters counts in whole units, so each is a small part of a pixel.
const UNITS_PER_PIXEL: f64 = 32.0;

/// One axis as plotters sees it: its values are the indices of the ticks.
#[derive(Clone, Copy, Default)]
struct Side<'a> {
    ticks: Option<&'a Ticks>,
    title: &'a str,
    ruled: bool,
}

pub fn axes(
    shapes: &mut Vec<Shape>,
    area: Rect,
    [x, y]: [&Ticks; 2],
    plot: &Plot,
    survey: &Survey,
) -> Result<()> {
    let ruled = |named: bool| survey.frame == Frame::Ruled && !named;
    let x_title = font::fit(&plot.x_label, LABEL_TEXT, area.width() + LABEL_ROOM);
    let y_title = font::fit(&plot.y_label, LABEL_TEXT, area.height() + LABEL_ROOM);
    let sides = [
        Side { ticks: Some(x), title: &x_title, ruled: ruled(survey.x.is_named()) },
        Side { ticks: Some(y), title: &y_title, ruled: ruled(survey.y.is_named()) },
    ];
    mesh(shapes, area, sides, LabelAreaPosition::Left)?;
    // plotters turns text only by right angles.
    if x.direction == Direction::Slanted {
        shapes.extend(x.marks.iter().map(|tick| {
            let at = [area.left + tick.fraction * area.width(), area.bottom + 2.5 * TICK_LENGTH];
            Shape::Text(Text {
                degrees: SLANT_DEGREES,
                ..Text::new(tick.label.clone(), at, SMALL_TEXT, Align::End)
            })
        }));
    }
    Ok(())
}

pub fn right_axis(shapes: &mut Vec<Shape>, area: Rect, ticks: &Ticks) -> Result<()> {
    mesh(
        shapes,
        area,
        [Side::default(), Side { ticks: Some(ticks), ..Side::default() }],
        LabelAreaPosition::Right,
    )
}

fn mesh(shapes: &mut Vec<Shape>, area: Rect, [x, y]: [Side; 2], y_position: LabelAreaPosition) -> Result<()> {
    let units = |pixels: f64| (pixels * UNITS_PER_PIXEL) as i32;
    let pen = |Color { rgb: [red, green, blue], .. }| RGBColor(red, green, blue);
    let text = |size: f64| ("sans-serif", size).into_font().color(&pen(Color::INK));
    let page = Recorder {
        shapes,
        origin: [
            area.left - if matches!(y_position, LabelAreaPosition::Left) { y.depth() } else { 0.0 },
            area.top,
        ],
        size: (units(area.width() + y.depth()) as u32, units(area.height() + x.depth()) as u32),
    };
    let page = page.into_drawing_area();
    let mut chart = ChartBuilder::on(&page)
        .x_label_area_size(units(x.depth()))
        .set_label_area_size(y_position, units(y.depth()))
        .build_cartesian_2d(x, y)
        .map_err(Error::render)?;
    let mut mesh = chart.configure_mesh();
    if !x.ruled {
        mesh.disable_x_mesh();
    }
    if !y.ruled {
        mesh.disable_y_mesh();
    }
    mesh.bold_line_style(pen(Color::GUIDE))
        .axis_style(pen(Color::FRAME))
        .set_all_tick_mark_size(units(TICK_LENGTH))
        .label_style(text(SMALL_TEXT))
        .axis_desc_style(text(LABEL_TEXT))
        .x_desc(x.title)
        .y_desc(y.title)
        .draw()
        .map_err(Error::render)
}

impl Side<'_> {
    fn depth(self) -> f64 {
        self.ticks.map_or(0.0, Ticks::depth) + room_for(self.title, LABEL_ROOM - 3.0)
    }
}

impl Ranged for Side<'_> {
    type FormatOption = NoDefaultFormatting;
    type ValueType = usize;

    fn map(&self, &index: &usize, (start, end): (i32, i32)) -> i32 {
        let fraction = self.ticks.and_then(|ticks| ticks.marks.get(index)).map_or(0.0, |tick| tick.fraction);
        start + (fraction * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<usize> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.range().collect() }
    }

    fn range(&self) -> Range<usize> {
        0..self.ticks.map_or(0, |ticks| ticks.marks.len())
    }
}

impl ValueFormatter<usize> for Side<'_> {
    fn format_ext(&self, &index: &usize) -> String {
        let upright = self.ticks.filter(|ticks| ticks.direction != Direction::Slanted);
        upright.map(|ticks| ticks.marks[index].label.clone()).unwrap_or_default()
    }
}

/// A plotters back end that keeps what it is asked to draw.
struct Recorder<'a> {
    shapes: &'a mut Vec<Shape>,
    origin: Point,
    size: (u32, u32),
}

type Drawn<T = ()> = Result<T, DrawingErrorKind<Infallible>>;

impl Recorder<'_> {
    fn point(&self, (x, y): BackendCoord) -> Point {
        [self.origin[0] + f64::from(x) / UNITS_PER_PIXEL, self.origin[1] + f64::from(y) / UNITS_PER_PIXEL]
    }
}

fn color(BackendColor { rgb: (red, green, blue), alpha }: BackendColor) -> Color {
    Color::rgb(red, green, blue).with_opacity(alpha)
}

impl DrawingBackend for Recorder<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, at: BackendCoord, color: BackendColor) -> Drawn {
        self.draw_line(at, at, &color)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.shapes.push(Shape::rule(self.point(from), self.point(to), color(style.color())));
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(&mut self, content: &str, style: &S, at: BackendCoord) -> Drawn {
        let align = match style.anchor().h_pos {
            HPos::Left => Align::Start,
            HPos::Center => Align::Middle,
            HPos::Right => Align::End,
        };
        let half_height = font::CAP_HEIGHT * style.size() / 2.0;
        let drop = match style.anchor().v_pos {
            VPos::Top => half_height,
            VPos::Center => 0.0,
            VPos::Bottom => -half_height,
        };
        let [x, y] = self.point(at);
        let (at, degrees) = match style.transform() {
            FontTransform::Rotate270 => ([x + drop, y], 90.0),
            _ => ([x, y + drop], 0.0),
        };
        if !content.is_empty() {
            let text = Text::new(content.into(), at, style.size(), align);
            self.shapes.push(Shape::Text(Text { degrees, color: color(style.color()), ..text }));
        }
        Ok(())
    }

    fn estimate_text_size<S: BackendTextStyle>(&self, content: &str, style: &S) -> Drawn<(u32, u32)> {
        let size = style.size() * UNITS_PER_PIXEL;
        Ok((font::width(content, size) as u32, size as u32))
    }
}
