//! Writing a scene as SVG. It uses no ids or style sheets, so many can be inlined in one page.

use std::fmt::{self, Display};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{
    Align, Bitmap, RIM_OPACITY, RIM_WIDTH, Sampling, Scene, Shape, Text, encode_png, font,
    geometry::{Point, Rect},
};
use crate::{Color, Result};

pub fn document(scene: &Scene) -> Result<String> {
    let [width, height] = scene.size;
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"DejaVu Sans,Verdana,sans-serif\" \
         stroke-linecap=\"round\" stroke-linejoin=\"round\">\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"#ffffff\"/>\n{}</svg>\n",
        elements(&scene.shapes)?
    ))
}

fn elements(shapes: &[Shape]) -> Result<String> {
    shapes.iter().map(|shape| Ok(element(shape)? + "\n")).collect()
}

fn element(shape: &Shape) -> Result<String> {
    Ok(match shape {
        // Rounded rather than marked `crispEdges`, which loses thin lines when the figure is shown smaller.
        Shape::Fill(rect, color) => {
            format!("<rect {} {}/>", placement(rect.map(f64::round)), paint("fill", *color))
        }
        Shape::Stroke(points, pen) => {
            let dashes = if pen.dashed {
                format!(r#" stroke-dasharray="{}""#, short(pen.dash()))
            } else {
                String::new()
            };
            let (path, paint, width) = (path(points), paint("stroke", pen.color), short(pen.width));
            format!(r#"<path d="{path}" fill="none" {paint} stroke-width="{width}"{dashes}/>"#)
        }
        Shape::Polygon(rings, color) => {
            let rings: String = rings.iter().map(|ring| format!("{}Z", path(ring))).collect();
            format!(r#"<path d="{rings}" {}/>"#, paint("fill", *color))
        }
        Shape::Dots(dots, radius) => {
            let circle = |&([x, y], color): &(Point, Color)| {
                let [x, y, radius] = [x, y, *radius].map(short);
                format!(r#"<circle cx="{x}" cy="{y}" r="{radius}" {}/>"#, paint("fill", color))
            };
            let rim = paint("stroke", Color::BLACK.with_opacity(RIM_OPACITY));
            format!(
                r#"<g {rim} stroke-width="{RIM_WIDTH}">{}</g>"#,
                dots.iter().map(circle).collect::<String>()
            )
        }
        Shape::Picture(rect, bitmap) => picture(*rect, bitmap)?,
        Shape::Text(text) => label(text),
        Shape::Clipped(rect, shapes) => {
            let [x, y, width, height] = measures(*rect);
            let (placement, elements) = (placement(*rect), elements(shapes)?);
            format!("<svg {placement} viewBox=\"{x} {y} {width} {height}\">\n{elements}</svg>")
        }
    })
}

fn picture(rect: Rect, bitmap: &Bitmap) -> Result<String> {
    let samples: Vec<_> =
        bitmap.cells.iter().map(|&Color { rgb: [r, g, b], alpha }| [r, g, b, alpha]).collect();
    let png = encode_png([bitmap.columns, bitmap.rows()], png::ColorType::Rgba, samples.as_flattened())?;
    let sampling = match bitmap.sampling {
        Sampling::Blocks => r#" image-rendering="optimizeSpeed" style="image-rendering:pixelated""#,
        Sampling::Smooth => "",
    };
    let (placement, png) = (placement(rect), BASE64_STANDARD.encode(png));
    Ok(format!(
        r#"<image {placement} preserveAspectRatio="none"{sampling} href="data:image/png;base64,{png}"/>"#
    ))
}

fn label(text: &Text) -> String {
    let [x, y, baseline, size] =
        [text.at[0], text.at[1], text.at[1] + font::CAP_HEIGHT * text.size / 2.0, text.size].map(short);
    let anchor = match text.align {
        Align::Start => "start",
        Align::Middle => "middle",
        Align::End => "end",
    };
    let turn = if text.degrees == 0.0 {
        String::new()
    } else {
        format!(r#" transform="rotate({} {x} {y})""#, -text.degrees)
    };
    let content = text.content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let paint = paint("fill", text.color);
    format!(
        r#"<text x="{x}" y="{baseline}" font-size="{size}" text-anchor="{anchor}" {paint}{turn}>{content}</text>"#
    )
}

/// Rounded to a hundredth of a pixel.
fn short(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

fn measures(rect: Rect) -> [f64; 4] {
    [rect.left, rect.top, rect.width(), rect.height()].map(short)
}

fn placement(rect: Rect) -> String {
    let [x, y, width, height] = measures(rect);
    format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
}

fn path(points: &[Point]) -> impl Display {
    fmt::from_fn(move |out| {
        points.iter().enumerate().try_for_each(|(index, &[x, y])| {
            write!(out, "{}{},{}", if index == 0 { 'M' } else { ' ' }, short(x), short(y))
        })
    })
}

fn paint(property: &str, color: Color) -> impl Display {
    fmt::from_fn(move |out| {
        let [red, green, blue] = color.rgb;
        write!(out, "{property}=\"#{red:02x}{green:02x}{blue:02x}\"")?;
        if color.alpha < 255 {
            write!(out, " {property}-opacity=\"{}\"", short(color.opacity()))?;
        }
        Ok(())
    })
}
