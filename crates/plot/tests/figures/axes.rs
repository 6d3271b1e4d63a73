use gradflow_plot::{self as plot, Figure, Legend, Line, Plot, Scatter};
use ndarray::Array2;

use crate::rendered::{Rendered, WHITE, decode, texts};

fn y_ticks(plot: Plot) -> String {
    texts(Rendered::new(plot).y_ticks()).join(" ")
}

#[test]
fn ticks_are_round_and_distinct_at_any_scale() {
    for (values, expected) in [
        ([-0.31, 0.3], "−0.3 −0.2 −0.1 0.0 0.1 0.2 0.3"),
        ([0.0, 3.0], "0 1 2 3"),
        ([7.0, 7.0], "7"),
        ([0.5, 0.5], "0.48 0.49 0.50 0.51 0.52"),
        ([1000.001, 1000.002], "1000.0010 1000.0012 1000.0014 1000.0016 1000.0018 1000.0020"),
        ([0.0, 2e-7], "0 5×10⁻⁸ 10⁻⁷ 1.5×10⁻⁷ 2×10⁻⁷"),
        ([0.0, 2e300], "0 5×10²⁹⁹ 10³⁰⁰ 1.5×10³⁰⁰ 2×10³⁰⁰"),
    ] {
        assert_eq!(y_ticks(plot::line([0, 1], values)), expected);
    }
}

#[test]
fn a_logarithmic_axis_spaces_decades_evenly() {
    let losses = |values: [f64; 2]| plot::loss_curves([("train", values)]).log_y();
    assert_eq!(y_ticks(losses([1.0, 0.01])), "0.01 0.02 0.05 0.1 0.2 0.5 1");
    assert_eq!(y_ticks(losses([0.7, 0.3])), "0.3 0.4 0.5 0.6 0.7");
    assert_eq!(y_ticks(losses([1e-2, 1e-7])), "10⁻⁷ 10⁻⁶ 10⁻⁵ 10⁻⁴ 10⁻³ 10⁻²");
    let figure = Rendered::new(losses([1.0, 0.01]));
    let [low, middle, high] = ["0.01", "0.1", "1"]
        .map(|text| figure.y_ticks().iter().find(|tick| tick.text == text).unwrap().at[1]);
    assert!((low - middle - (middle - high)).abs() < 0.1);
    assert_eq!(texts(figure.x_ticks()), ["1", "2"]);
}

#[test]
fn the_legend_finds_an_empty_corner_or_moves_outside() {
    let rising = Rendered::new(plot::loss_curves([("train", [0, 1])]));
    assert!(rising.position("train")[0] < 200.0 && rising.position("train")[1] < 100.0);
    let falling = Rendered::new(plot::loss_curves([("train", [1, 0])]));
    assert!(falling.position("train")[0] > 400.0 && falling.position("train")[1] < 100.0);

    let everywhere = Array2::from_shape_fn((900, 2), |(row, axis)| [row % 30, row / 30][axis]);
    let crowded = Plot::new(Scatter::new(everywhere).label("a great many points"));
    let figure = Rendered::new(&crowded);
    assert!(figure.position("a great many points")[0] > figure.locate([30.0, 0.0])[0]);
    assert!(!Rendered::new(crowded.legend(Legend::Hidden)).has("a great many points"));
}

#[test]
fn titles_and_labels_are_painted_with_the_embedded_font() {
    let figure = Rendered::new(plot::line([0, 1], [0, 1]).title("Größe µ").x_label("Epoch"));
    for text in ["Größe µ", "Epoch"] {
        let [x, y] = figure.position(text);
        let around = (-18..18)
            .flat_map(|across| (-5..5).map(move |down| [x + f64::from(across), y + f64::from(down)]));
        let inked = around.filter(|&at| figure.pixel(at)[0] < 128).count();
        assert!((50..180).contains(&inked), "{text}: {inked}");
    }
}

#[test]
fn long_text_is_cut_to_stay_on_the_page() {
    let long = "long words ".repeat(200);
    let plot = plot::bars([&long], [1]).layer(Line::vertical(0.5).label(&long));
    let figure = Rendered::new(plot.title(&long).x_label(&long).y_label(&long));
    assert_eq!(figure.labels.iter().filter(|label| label.text.ends_with('…')).count(), 5);
    assert!(figure.pixels.chunks(figure.size[0]).all(|row| [row[0], row[row.len() - 1]] == [WHITE; 2]));
}

#[test]
fn users_text_stays_text_in_svg() {
    let text = "<b>&amp;\"]]>";
    let figure = Rendered::new(plot::panels([
        plot::scatter([[0, 0]], [0]).class_names([text]).title(text).x_label(text).y_label("a\0b\nc"),
        plot::bars([text], [1]),
        plot::image_grid([[1]], [text]),
    ]));
    assert_eq!(figure.labels.iter().filter(|label| label.text == text).count(), 5);
    assert!(figure.has("a b c"));
}

#[test]
fn panels_fill_rows_in_order() {
    let plots = ["a", "b", "c"].map(|name| plot::line([0, 1], [0, 1]).title(name));
    let figure = Rendered::new(plot::panels(plots).columns(2).title("all").size(900, 700));
    let [all, a, b, c] = ["all", "a", "b", "c"].map(|title| figure.position(title));
    assert_eq!(figure.size, [900, 700]);
    assert!(all[1] < a[1] && a[1] == b[1] && a[0] < 450.0 && b[0] > 450.0 && c[0] == a[0] && c[1] > 350.0);
}

#[test]
fn the_extension_picks_the_format() {
    let (folder, figure) = (tempfile::tempdir().unwrap(), Figure::from(plot::line([0, 1], [0, 1])));
    let saved = |name| {
        figure.save(folder.path().join(name)).map(|()| std::fs::read(folder.path().join(name)).unwrap())
    };
    assert_eq!(decode(&saved("line.PNG").unwrap()).0, [1280, 960]);
    assert_eq!(saved("line.svg").unwrap(), figure.to_svg().unwrap().into_bytes());
}
