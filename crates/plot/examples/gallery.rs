//! Draws every kind of figure as PNG and SVG, and prints how long each took:
//! `cargo run --release -p gradflow-plot --features gif --example gallery -- FOLDER`.

use std::{convert::Infallible, f64::consts::PI, path::PathBuf, time::Instant};

use gradflow_plot::{self as plot, Animation, Bars, Color, Colormap, Figure, Grid, Line, Plot};
use ndarray::{Array2, Array3, Axis};

type Draw = fn() -> Figure;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("give a folder for the figures")?);
    std::fs::create_dir_all(&folder)?;
    let figures: [(&str, Draw); 9] = [
        ("regions", || moons(1.0).title("Decision regions").into()),
        ("scatter", || clusters().into()),
        ("losses", || losses().log_y().title("Training").into()),
        ("contour", || hills().into()),
        ("images", || waves().into()),
        ("confusion", || confusion().into()),
        ("importance", || importance().into()),
        ("ratios", || Plot::new(ratios().baseline(1.0)).log_x().x_label("Speed-up").into()),
        ("panels", || {
            let plots =
                [moons(0.0), moons(1.0), hills(), losses(), confusion(), Plot::new(ratios().vertical())];
            plot::panels(plots.into_iter().zip('a'..).map(|(plot, name)| plot.title(name))).title("Panels")
        }),
    ];
    for (name, figure) in figures {
        for format in ["png", "svg"] {
            let (path, start) = (folder.join(name).with_extension(format), Instant::now());
            figure().save(&path)?;
            println!("{name}.{format}: {:.0?}, {} kB", start.elapsed(), path.metadata()?.len() / 1000);
        }
    }

    let mut animation = Animation::new();
    for step in 0..=20 {
        animation.push(moons(f64::from(step) / 20.0).title(format!("Step {step}")))?;
    }
    Ok(animation.save(folder.join("learning.gif"))?)
}

/// Made-up noise from a roughly bell-shaped spread over -1.5..1.5.
fn noise(index: usize) -> f64 {
    (1..=3).map(|draw| (((3 * index + draw) as f64).sin() * 1e4).rem_euclid(1.0) - 0.5).sum()
}

/// Two moons, with a boundary that bends to fit them as `progress` goes from 0 to 1.
fn moons(progress: f64) -> Plot {
    let points = Array2::from_shape_fn((600, 2), |(row, axis)| {
        let (sin, cos) = (PI * row as f64 / 600.0).sin_cos();
        [[cos, sin], [1.0 - cos, 0.5 - sin]][row % 2][axis] + 0.35 * noise(2 * row + axis)
    });
    let classes: Vec<_> = (0..600).map(|row| row % 2).collect();
    let grid = Grid::new(-1.8..=2.8, -1.3..=1.8, [600, 400]).expect("the ranges increase");
    let Ok(plot) = plot::decision_regions_on(&grid, points, classes, |grid| {
        let boundary = |x: f64| 0.25 + 0.15 * (x - 0.5) - 0.7 * progress * (2.6 * (x - 0.5)).sin();
        Ok::<_, Infallible>(grid.map_axis(Axis(1), |at| at[1] < boundary(at[0])))
    });
    plot.palette(Colormap::Spectral)
}

fn clusters() -> Plot {
    let centers = [[1.3, 0.7], [4.3, 3.7], [4.3, 0.7]];
    let points =
        Array2::from_shape_fn((198, 2), |(row, axis)| centers[row % 3][axis] + 2.0 * noise(2 * row + axis));
    plot::scatter(points, (0..198).map(|row| row % 3).collect::<Vec<_>>())
        .line("first line", [-1, 8], [9.0, -9.0])
        .line("second line", [-1, 8], [3.5, 1.5])
        .line("third line", [-1, 8], [-3.0, 5.5])
        .palette([Color::RED, Color::BLUE, Color::YELLOW])
        .x_label("Scaled age (in yrs)")
        .y_label("Tumor size (in cm)")
}

fn losses() -> Plot {
    let curve = |floor: f64| -> Vec<f64> {
        let loss = |epoch: f64| (-epoch / 25.0).exp() + floor * epoch;
        (0..200).map(|epoch| loss(epoch as f64) * (1.0 + 0.1 * noise(epoch))).collect()
    };
    plot::loss_curves([("train", curve(1e-5)), ("test", curve(1e-3))])
        .layer(Line::vertical(90.0).label("early stop"))
}

fn hills() -> Plot {
    plot::contour(-3.0..=3.0, -3.0..=3.0, |x, y| {
        (1.0 - x / 2.0 + x.powi(3) + y.powi(5)) * (-x * x - y * y).exp()
    })
}

fn waves() -> Plot {
    let images = Array3::from_shape_fn((10, 28, 28), |(image, row, column)| {
        ((row as f64 - 13.5).hypot(column as f64 - 13.5) * (image + 1) as f64 / 8.0).cos()
    });
    plot::image_grid(images, 0..10).title("Ripples")
}

fn confusion() -> Plot {
    plot::confusion_matrix([[48, 2, 0], [5, 39, 6], [0, 11, 27]], ["setosa", "versicolor", "Iris virginica"])
}

fn importance() -> Plot {
    let features = ["petal length", "petal width", "sepal length", "sepal width"];
    plot::bars(features, [0.412, 0.287, 0.051, -0.008])
        .title("Feature importance")
        .x_label("Drop in accuracy")
}

fn ratios() -> Bars {
    let models = Bars::new(["small model", "medium model", "wide model", "convolutions"]).unit("×");
    models.series("one core", [12.0, 3.4, 1.3, 0.8]).series("two cores", [14.0, 5.9, 2.4, 1.5])
}
