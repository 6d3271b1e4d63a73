//! Placing one plot's axes, labels, legend and layers in its part of the page.

pub mod axis;
pub mod classes;
mod frame;
pub mod legend;
pub mod panel;
pub mod survey;
pub mod ticks;

use axis::Axis;
use classes::Classes;
use legend::Legend;
use panel::Panel;
use survey::{ColorBar, Frame, Survey};
use ticks::{Direction, Ticks};

use crate::{
    Color, Error, Plot, Result,
    render::{Align, Bitmap, Sampling, Shape, Text, font, geometry::Rect},
};

pub const SMALL_TEXT: f64 = 12.0;
const LABEL_TEXT: f64 = 13.0;
const TITLE_TEXT: f64 = 15.0;
const PADDING: f64 = 12.0;
const TITLE_ROOM: f64 = 24.0;
const LABEL_ROOM: f64 = 21.0;
const TICK_LENGTH: f64 = 4.0;
const BAR_GAP: f64 = 14.0;
const BAR_WIDTH: f64 = 16.0;

/// The shapes of a plot that fills `cell`.
pub fn draw(plot: &Plot, survey: &Survey, cell: Rect) -> Result<Vec<Shape>> {
    let classes = Classes::new(&survey.classes, plot)?;
    let axes = [survey.x.axis(), survey.y.axis()];
    let draw_layers = |legend_room| -> Result<_> {
        let layout = Layout::new(plot, survey, &axes, cell, legend_room)?;
        let mut panel = Panel::new(layout.area, &axes, &classes, &plot.palette);
        plot.layers.iter().for_each(|layer| layer.0.draw(&mut panel));
        let (shapes, key) = panel.finish();
        Ok((layout, shapes, key))
    };

    let (mut layout, mut layers, key) = draw_layers(0.0)?;
    let mut legend = Vec::new();
    if plot.legend != Legend::Hidden && !key.is_empty() {
        let size = key.size(cell);
        let spot = match key.spot_inside(plot.legend, size) {
            Some(spot) => spot,
            None => {
                (layout, layers, _) = draw_layers(size[0])?;
                Rect::new([layout.area.right + layout.right_room, layout.area.top], size)
            }
        };
        legend = key.draw(spot);
    }

    let Layout { area, x, y, bar, .. } = layout;
    let mut shapes = Vec::new();
    if survey.frame != Frame::Bare {
        frame::axes(&mut shapes, area, [&x, &y], plot, survey)?;
    }
    shapes.push(Shape::Clipped(area, layers));
    if survey.frame != Frame::Bare {
        shapes.extend(Shape::outline(area, Color::FRAME));
    }
    if let Some((bar, ticks)) = survey.color_bar.as_ref().zip(bar) {
        color_bar(&mut shapes, bar, &ticks, area)?;
    }
    shapes.extend(legend);
    shapes.extend(heading(&plot.title, TITLE_TEXT, [area.center()[0], area.top - 15.0], cell));
    Ok(shapes)
}

/// A title centred on `at` as far as `cell` allows, in smaller type if it is long.
pub fn heading(title: &str, size: f64, at: [f64; 2], cell: Rect) -> Option<Shape> {
    let room = cell.width() - PADDING;
    let size = (size * (room - 1.0) / font::width(title, size)).clamp(SMALL_TEXT - 1.0, size);
    let content = font::fit(title, size, room);
    let reach = (font::width(&content, size) + PADDING) / 2.0;
    let x = at[0].min(cell.right - reach).max(cell.left + reach);
    (!title.is_empty()).then(|| Shape::Text(Text::new(content, [x, at[1]], size, Align::Middle)))
}

fn color_bar(shapes: &mut Vec<Shape>, bar: &ColorBar, ticks: &Ticks, area: Rect) -> Result<()> {
    let rect = Rect::new([area.right + BAR_GAP, area.top], [BAR_WIDTH, area.height()]);
    let cells = bar.colors.iter().rev().copied().collect();
    shapes.push(Shape::Picture(rect, Bitmap { columns: 1, cells, sampling: Sampling::Blocks }));
    shapes.extend(Shape::outline(rect, Color::FRAME));
    frame::right_axis(shapes, rect, ticks)
}

struct Layout {
    /// Where the data goes. Its edges run through the middle of pixels, so that the frame is sharp.
    area: Rect,
    x: Ticks,
    y: Ticks,
    bar: Option<Ticks>,
    /// What is taken to the right of the data, before any legend.
    right_room: f64,
}

impl Layout {
    fn new(plot: &Plot, survey: &Survey, axes: &[Axis; 2], cell: Rect, legend_room: f64) -> Result<Self> {
        let refined = |area: Rect| {
            let x = Ticks::along(&axes[0], Direction::Across, area.width(), cell.height() * 0.35);
            let y = Ticks::along(&axes[1], Direction::Up, area.height(), cell.width() * 0.4);
            let bar = survey.color_bar.as_ref().map(|bar| Ticks::beside(bar, area.height()));
            let mut right_room = PADDING + bar.as_ref().map_or(0.0, |bar| BAR_GAP + BAR_WIDTH + bar.depth());
            let mut next = Rect { right: cell.right, ..cell.grown(-PADDING) };
            next.top += room_for(&plot.title, TITLE_ROOM);
            if survey.frame != Frame::Bare {
                let [before, after] = x.overhang(area.width());
                right_room = right_room.max(after + 4.0);
                next.left += (y.depth() + room_for(&plot.y_label, LABEL_ROOM)).max(before);
                next.bottom -= x.depth() + room_for(&plot.x_label, LABEL_ROOM);
            }
            next.right -= right_room + if legend_room > 0.0 { legend_room + PADDING } else { 0.0 };
            if next.width().min(next.height()) < 16.0 {
                return Err(Error::TooSmall { width: cell.width() as u32, height: cell.height() as u32 });
            }
            let area =
                survey.aspect.map_or(next, |aspect| next.with_aspect(aspect)).map(|edge| edge.floor() + 0.5);
            Ok(Self { area, x, y, bar, right_room })
        };
        // Ticks depend on the room for the data, and that room on the ticks' labels.
        refined(refined(refined(cell)?.area)?.area)
    }
}

fn room_for(label: &str, room: f64) -> f64 {
    if label.is_empty() { 0.0 } else { room }
}
