use std::convert::Infallible;

use gradflow_plot::{
    self as plot, Bars, Color, Colormap, Contour, Grid, Legend, Line, Plot, Regions, Scatter,
};
use ndarray::{Array2, Array3, Axis, array};

use crate::rendered::{BLUE, RED, Rendered, WHITE, red_and_blue, texts};

#[test]
fn a_stepped_grid_equals_numpys_arange() {
    let grid = Grid::stepped([[-1.2345, 1.7], [2.1, 0.3]], 0.5, 0.01).unwrap();
    let (points, [columns, rows]) = (grid.points(), grid.resolution());
    assert_eq!([columns, rows], [434, 241]);
    assert_eq!(points.row(0), array![-1.7345, -0.2]);
    assert_eq!(points.row(137 * columns + 137), array![-0.3644999999999987, 1.1700000000000013]);
    assert_eq!(points.row(columns * rows - 1), array![2.595500000000004, 2.200000000000002]);
}

fn square(resolution: usize) -> Grid {
    Grid::new(-2.0..=2.0, -2.0..=2.0, [resolution; 2]).unwrap()
}

#[test]
fn points_lie_where_the_axes_say_in_their_class_colours() {
    let points = Scatter::new([[1.0, 10.0], [4.0, 30.0], [2.5, 12.0]]).classes([1, 0, 1]).opacity(1.0);
    let figure = Rendered::new(red_and_blue(Plot::new(points)).class_names(["benign", "malignant"]));
    assert_eq!([[1.0, 10.0], [4.0, 30.0], [2.5, 12.0]].map(|at| figure.color_at(at)), [BLUE, RED, BLUE]);
    let [x, y] = figure.position("malignant");
    assert_eq!(figure.pixel([x - 16.0, y]), BLUE);
}

#[test]
fn every_form_of_input_draws_the_same_figure() {
    let expected = plot::scatter([[1.0, 2.0], [3.0, 5.0]], [0, 1]).to_svg().unwrap();
    let transposed = array![[1f32, 3.0], [2.0, 5.0]];
    struct ByColumns;
    impl From<&ByColumns> for plot::ndarray::ArrayD<f64> {
        fn from(_: &ByColumns) -> Self {
            array![[1.0, 3.0], [2.0, 5.0]].reversed_axes().into_dyn()
        }
    }
    let borrowed = &ByColumns;
    for plot in [
        plot::scatter(ByColumns, [0, 1]),
        plot::scatter(borrowed, [0, 1]),
        plot::scatter(transposed.t(), array![[1.0, 0.0], [0.2, 0.8]]),
        plot::scatter(vec![vec![1u8, 2], vec![3, 5]], 0..2usize),
        plot::scatter(&[(1i64, 2), (3, 5)][..], vec![false, true]),
        plot::scatter(array![[1, 2], [3, 5]].into_dyn(), array![[0.0], [1.0]]),
        Plot::new(Scatter::xy(transposed.row(0), [2i16, 5]).classes(0..=1)),
    ] {
        assert_eq!(plot.to_svg().unwrap(), expected);
    }
}

#[test]
fn a_class_keeps_its_colour_when_another_is_absent_and_signed_labels_go_by_rank() {
    let solid = |classes| {
        Rendered::new(red_and_blue(Plot::new(Scatter::xy([0, 1], [0, 1]).classes(classes).opacity(1.0))))
    };
    assert_eq!(solid([1, 1]).color_at([0.0, 0.0]), BLUE);
    let signed = solid([-1, 1]);
    assert_eq!([signed.color_at([0.0, 0.0]), signed.color_at([1.0, 1.0])], [RED, BLUE]);
}

#[test]
fn regions_are_tinted_under_points_whatever_the_order() {
    let top_right =
        |grid: &Array2<f64>| Ok::<_, Infallible>(grid.map_axis(Axis(1), |at| at[0] > 0.5 && at[1] > 1.0));
    let regions = Regions::predict(&square(200), top_right).unwrap().opacity(0.2);
    let point = Scatter::new([[1.5, 1.5]]).classes([0]).opacity(1.0);
    let figure = Rendered::new(red_and_blue(Plot::new(point).layer(regions)).legend(Legend::Hidden));
    assert_eq!(figure.color_at([0.53, 1.03]), [204, 204, 255]);
    assert_eq!(figure.color_at([0.47, 1.03]), [255, 204, 204]);
    assert_eq!(figure.color_at([0.53, 0.97]), [255, 204, 204]);
    assert_eq!(figure.color_at([1.5, 1.5]), RED);
    assert!(figure.svg.len() < 12_000, "{} bytes", figure.svg.len());
}

#[test]
fn the_default_grid_is_bounded_and_the_predictors_error_comes_back() {
    let failed =
        plot::decision_regions([[0.0, 0.0], [1e12, 1e-9]], [0, 1], |grid| Err::<Vec<u8>, _>(grid.dim()));
    assert_eq!(failed.unwrap_err(), (512 * 384, 2));
}

#[test]
fn lines_are_smooth_clipped_and_broken_at_nan() {
    let line = plot::line([0.0, 4.0, 5.0, 6.0, 1e9], [0.0, 4.0, f64::NAN, 6.0, 1e9]);
    let figure = Rendered::new(red_and_blue(line).x_range(0.0..=10.0).y_range(0.0..=10.0));
    let reddish = |[red, green, _]: [u8; 3]| red == 255 && green < 100;
    assert_eq!([2.3, 5.3, 8.3].map(|at| reddish(figure.color_at([at, at]))), [true, false, true]);
    assert_eq!(figure.color_at([10.15, 10.15]), WHITE);
    assert!(figure.has("1 value not drawn"));
    assert!(
        figure.pixels.iter().filter(|pixel| pixel[0] == 255 && (40..215).contains(&pixel[1])).count() > 300
    );
}

#[test]
fn dashes_leave_gaps() {
    let ink = |line: Line| Rendered::new(red_and_blue(Plot::new(line.width(4.0)))).count(RED) as f64;
    let share = ink(Line::new([0, 1], [0, 1]).dashed()) / ink(Line::new([0, 1], [0, 1]));
    assert!((0.5..0.75).contains(&share), "{share}");
}

#[test]
fn a_long_series_stays_small_and_keeps_its_spike() {
    let mut values: Vec<_> = (0..300_000).map(|step| f64::from(step % 2)).collect();
    values[123_456] = 10.0;
    let figure = Rendered::new(red_and_blue(Plot::new(Line::series(values))));
    assert!(figure.svg.len() < 100_000, "{} bytes", figure.svg.len());
    assert!(figure.color_at([123_457.0, 9.0])[1] < 100);
}

#[test]
fn contour_bands_match_the_function_and_the_colour_bar() {
    // A ring-shaped ridge, so that bands have holes, and a corner with no values.
    let ridge = |x: f64, y: f64| {
        if x > 1.5 && y > 1.5 { f64::NAN } else { 100.0 - 40.0 * ((x - 0.2).hypot(y) - 1.0).abs() }
    };
    let figure = Rendered::new(Plot::new(Contour::of(&square(101), ridge).levels(8)).legend(Legend::Hidden));
    let ([x, low], [_, high]) = (figure.position("40"), figure.position("100"));
    let bar_left = figure.locate([2.0, 0.0])[0] + 20.0;
    assert!(bar_left < x);
    for at in [[0.3, 0.05], [1.3, 0.0], [-0.3, 0.3], [-1.4, -1.4], [0.2, 1.6]] {
        let y = low + (ridge(at[0], at[1]) - 40.0) / 60.0 * (high - low);
        assert_eq!(figure.color_at(at), figure.pixel([bar_left, y]), "at {at:?}");
    }
    assert_ne!(figure.color_at([0.3, 0.05]), figure.color_at([1.3, 0.0]));
    assert_eq!(figure.color_at([1.8, 1.8]), WHITE);
}

#[test]
fn level_lines_follow_levels_and_not_the_border() {
    let slope = Contour::of(&square(9), |x, _| x).levels(4);
    let strokes = |contour| Plot::new(contour).to_svg().unwrap().matches("fill=\"none\"").count();
    assert_eq!(strokes(slope.clone()), 3);
    assert_eq!(strokes(slope.without_lines()), 0);
}

#[test]
fn images_are_upright_in_reading_order_over_their_captions() {
    let images = Array3::from_shape_fn((10, 2, 2), |(image, row, _)| if row == 0 { 255 } else { 20 * image });
    let figure = Rendered::new(plot::image_grid(&images, 0..10));
    for image in 0..10u8 {
        let [x, y] = figure.position(&image.to_string());
        assert_eq!([figure.pixel([x, y - 30.0]), figure.pixel([x, y - 100.0])], [[20 * image; 3], WHITE]);
    }
    assert_eq!(figure.position("0")[0], figure.position("5")[0]);
    let flat = images.into_shape_with_order((10, 4)).unwrap();
    assert_eq!(plot::image_grid(flat, 0..10).to_svg().unwrap(), figure.svg);
}

#[test]
fn three_channels_are_red_green_and_blue() {
    let figure = Rendered::new(plot::image_grid([[[[1.0, 0.2, 0.0]]]], ["orange"]));
    let [x, y] = figure.position("orange");
    assert_eq!(figure.pixel([x, y - 50.0]), [255, 51, 0]);
}

#[test]
fn a_confusion_matrix_has_actual_rows_and_predicted_columns() {
    let figure = Rendered::new(plot::confusion_matrix([[91, 7], [13, 64]], ["cat", "dog"]));
    assert_eq!((texts(figure.x_ticks()), texts(figure.y_ticks())), (vec!["cat", "dog"], vec!["dog", "cat"]));
    let ([x, y], cat_row, dog_column) =
        (figure.position("7"), figure.y_ticks()[1].at[1], figure.x_ticks()[1].at[0]);
    assert!((x - dog_column).abs() < 1.0 && (y - cat_row).abs() < 1.0);
    let shade = |count| figure.pixel(figure.position(count).map(|at| at + 30.0))[0];
    assert!(shade("91") < shade("64") && shade("64") < shade("13") && shade("13") < shade("7"));
    assert!(figure.svg.contains("fill=\"#ffffff\">91<"), "text on a dark cell is white");
}

#[test]
fn bars_are_as_long_as_their_values_either_way_up() {
    let bars = Bars::new(["first", "second"]).series("a", [1.5, -0.5]).series("b", [4.25, 1.75]);
    for bars in [bars.clone(), bars.vertical()] {
        let figure = Rendered::new(red_and_blue(Plot::new(bars)).legend(Legend::Hidden).size(640, 480));
        let ratio = figure.count(BLUE) as f64 / figure.count(RED) as f64;
        assert!((ratio - 3.0).abs() < 0.1, "{ratio}");
        assert!(figure.has("4.25") && figure.has("−0.5"));
        let [first, second] = ["first", "second"].map(|name| figure.position(name));
        assert!(first[0] + first[1] < second[0] + second[1]);
    }
}

#[test]
fn a_value_with_no_room_past_its_bar_goes_inside() {
    let svg = plot::bars(["a"], [9.75]).x_range(0.0..=10.0).to_svg().unwrap();
    assert!(svg.contains("fill=\"#ffffff\">9.75<"));
}

#[test]
fn colour_maps_run_from_low_to_high() {
    assert_eq!(Colormap::Spectral.at(0.0), Color::rgb(158, 1, 66));
    assert_eq!(Colormap::BlueRed.at(1.0), Color::rgb(103, 0, 31));
    assert_eq!([f64::NAN, 7.0].map(|at| Colormap::Grey.at(at)), [Color::BLACK, Color::WHITE]);
}
