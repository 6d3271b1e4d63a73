use std::convert::Infallible;

use gradflow_plot::{
    self as plot, Bars, Color, Contour, Error, Figure, Grid, Images, Line, Plot, Regions, Scatter,
};
use ndarray::Array2;
use proptest::{prelude::*, test_runner::RngSeed};

use crate::rendered::Rendered;

fn diagonal() -> Plot {
    plot::line([0, 1], [0, 1])
}

#[test]
fn each_mistake_is_named() {
    let grid = Grid::new(0.0..=1.0, 0.0..=1.0, [3, 2]).unwrap();
    let two = [[0, 0], [1, 1]];
    let Ok(nowhere) = plot::decision_regions([[f64::NAN; 2]], [0], |_| Ok::<_, Infallible>([0]));
    let plots = [
        (plot::line([1, 2], [1]), "the number of y values is 1, but the number of x values is 2"),
        (plot::scatter([[1, 2, 3]], [0]), "the points must have shape [n, 2], not [1, 3]"),
        (plot::scatter(vec![vec![1, 2], vec![3], vec![4, 5, 6]], [0; 3]), "the rows of the points differ"),
        (plot::scatter(two, [0]), "the number of classes is 1, but the number of points is 2"),
        (plot::scatter(two, [0.0, 0.7]), "the one at index 1 is 0.7"),
        (
            plot::scatter(two, [0, 1]).palette([Color::RED]),
            "class 1 is drawn, but the palette's colours stop after 1",
        ),
        (
            plot::scatter(two, [0, 2]).class_names(["a", "b"]),
            "class 2 is drawn, but the class names stop after 2",
        ),
        (plot::scatter([[0, 0]; 300], 0..300), "too many classes: the limit is 256"),
        (nowhere, "no finite points"),
        (Plot::new(Regions::new(&grid, [0; 5])), "predictions is 5, but the number of grid points is 6"),
        (Plot::new(Regions::new(&grid, [0; 6]).opacity(30.0)), "opacity must be from 0 to 1, not 30"),
        (Plot::new(Regions::new(&grid, [0; 6])).log_x(), "cannot be drawn on a logarithmic axis"),
        (Plot::new(Contour::new(&grid, [[0; 2]; 3])), "the grid's [rows, columns], not [3, 2]"),
        (Plot::new(Contour::new(&grid, [0; 6]).levels(0)), "levels must be from 1 to 100"),
        (plot::contour(1.0..=1.0, 0.0..=1.0, |x, _| x), "x range must be finite and increasing"),
        (plot::image_grid([[0; 5]], [0]), "for square images, not [1, 5]"),
        (plot::image_grid([[0; 4]], 0..3), "captions is 3, but the number of images is 1"),
        (Plot::new(Images::new([[0; 4]]).columns(0)), "columns must be at least 1"),
        (plot::confusion_matrix(two, ["a"]), "row names is 1, but the number of rows is 2"),
        (plot::bars(["a"], [1, 2]), "bar values is 2, but the number of categories is 1"),
        (Plot::new(Line::series([1]).width(f64::NAN)), "line width must be above 0"),
        (diagonal().y_range(0.0..=1.0).log_y(), "y range must be above 0 on a logarithmic axis"),
        (diagonal().size(40, 40), "40×40 pixels leave no room"),
        (diagonal().size(u32::MAX, 100), "size must be from 1 to 16384"),
    ];
    let figures = [
        (plot::panels([]), "no plots"),
        (plot::panels([diagonal(), plot::line([1], [1, 2])]), "panel 2: the number of y values"),
        (Figure::from(diagonal()).pixel_ratio(0), "pixel ratio must be from 1 to 8"),
        (Figure::from(diagonal()).size(16_000, 16_000), "too many pixels"),
    ];
    for (figure, expected) in plots.map(|(plot, expected)| (plot.into(), expected)).into_iter().chain(figures)
    {
        let message = figure.to_png().expect_err(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_grid_that_is_too_large_is_refused() {
    assert!(matches!(Grid::stepped([[0.0, 0.0], [1e300, 1e6]], 0.5, 0.01), Err(Error::TooMany { .. })));
    assert!(matches!(Grid::new(0.0..=1.0, 0.0..=1.0, [usize::MAX; 2]), Err(Error::TooMany { .. })));
    assert!(matches!(Grid::stepped([[0, 0]], 0.5, 0.0), Err(Error::Setting { .. })));
}

#[test]
fn a_failed_save_names_the_path_and_keeps_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    for (name, expected) in [
        ("a.jpg", "must end in .png or .svg"),
        ("absent/a.png", "cannot write"),
        ("absent/a.svg", "cannot write"),
    ] {
        let message = diagonal().save(folder.path().join(name)).unwrap_err().to_string();
        assert!(message.contains(expected) && message.contains(name), "{message}");
    }
    let path = folder.path().join("kept.svg");
    std::fs::write(&path, "old").unwrap();
    plot::line([1], [1, 2]).save(&path).unwrap_err();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "old");
}

#[test]
fn a_plot_with_nothing_to_show_says_so() {
    let (none, no_names) = ([0.0; 0], [""; 0]);
    for plot in [
        Plot::default(),
        plot::scatter(Array2::<f32>::zeros((0, 2)), none),
        plot::loss_curves([("train", [f64::NAN; 3])]),
        plot::loss_curves([("train", [0.0, -1.0])]).log_y(),
        plot::contour(0.0..=1.0, 0.0..=1.0, |_, _| f64::INFINITY),
        plot::image_grid(none, no_names),
        plot::heatmap(none),
        plot::bars(no_names, none),
    ] {
        assert!(Rendered::new(plot.title("nothing")).has("no data in view"));
    }
}

fn awkward_number() -> impl Strategy<Value = f64> {
    let extremes =
        vec![0.0, 1.0, 1.0 + f64::EPSILON, f64::MAX, f64::MIN, 5e-324, 1e-300, f64::NAN, f64::INFINITY];
    prop_oneof![prop::sample::select(extremes), -3.0..3.0, prop::num::f64::ANY]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_numbers_give_a_well_formed_figure(
        points in prop::collection::vec([awkward_number(), awkward_number()], 1..5),
        view in prop::option::weighted(0.3, [awkward_number(), awkward_number()]),
        logarithmic: bool,
        kind in 0..7,
    ) {
        let values = points.concat();
        let grid = Grid::new(points[0][0]..=points[0][1], 0.0..=1.0, [2, 2]);
        let grid = grid.unwrap_or_else(|_| Grid::new(0.0..=1.0, 0.0..=1.0, [2, 2]).unwrap());
        let corners: Vec<_> = values.iter().cycle().take(4).collect();
        let mut plot = match kind {
            0 => Plot::new(Scatter::new(&points)),
            1 => Plot::new(Line::series(&values).dashed()),
            2 => Plot::new(Bars::new(0..values.len()).series("", &values).vertical()),
            3 => Plot::new(Contour::new(&grid, corners)),
            4 => plot::heatmap(&points),
            5 => Plot::new(Images::new([&points])),
            _ => Plot::new(Regions::new(&grid, [0, 1, 1, 0])).layer(Scatter::new(&points)),
        };
        let logarithmic = logarithmic && kind < 3;
        if logarithmic {
            plot = plot.log_y();
        }
        let usable = |&[low, high]: &[f64; 2]| low < high && low.is_finite() && high.is_finite() && (low > 0.0 || !logarithmic);
        if let Some([low, high]) = view.filter(usable) {
            plot = plot.y_range(low..=high);
        }
        let figure = Rendered::new(plot.size(460, 160));
        let document = roxmltree::Document::parse(&figure.svg).unwrap();
        for attribute in document.descendants().flat_map(|node| node.attributes()).filter(|found| found.name() != "href") {
            prop_assert!(!attribute.value().contains("NaN") && !attribute.value().contains("inf"), "{attribute:?}");
        }
    }
}
