//! Filled contours of a function of two variables, computed on a whole grid in one call.

use gradflow::Result;
use gradflow::plot::{Contour, Grid, Plot};
use gradflow::prelude::*;
use gradflow_examples::Output;

/// Returns the heights on a 256×256 grid, with x changing fastest.
pub fn run(out: &mut Output) -> Result<Vec<f64>> {
    let graph = Graph::new();
    let x = graph.placeholder::<f64>("x", shape![_]);
    let y = graph.placeholder::<f64>("y", shape![_]);
    let z = (1 - x / 2 + x.pow(3) + y.pow(5)) * (-x.square() - y.square()).exp();

    let grid = Grid::new(-3.0..=3.0, -3.0..=3.0, [256, 256])?;
    let points = grid.points();
    let feeds = [x.feed(points.column(0)), y.feed(points.column(1))];
    let (heights, lowest, highest) = Session::new(&graph).run((z, z.min(), z.max()), feeds)?;
    writeln!(out, "z runs from {lowest:.6} to {highest:.6}")?;

    // For a plain Rust function, `plot::contour(-3.0..=3.0, -3.0..=3.0, f)` does all of this.
    Plot::new(Contour::new(&grid, &heights))
        .title("(1 − x/2 + x³ + y⁵) · exp(−x² − y²)")
        .x_label("x")
        .y_label("y")
        .save(out.file("contour.png"))?;
    Ok(heights.to_vec()?)
}

fn main() -> Result<()> {
    run(&mut Output::terminal("contour")?).map(drop)
}
