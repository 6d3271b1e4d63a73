//! The tutorials' sets against their recorded points, and generators on bad settings.

mod common;

use common::{assert_close, assert_fails, fixture};
use gradflow_datasets::ndarray::{Array1, Array2};
use gradflow_datasets::{
    Classification, Dataset, Points, RandomState, ToySet, circles, gaussian_classes, moons, xor,
};
use rand::RngExt;

#[track_caller]
fn assert_recorded(points: &Points, run: &str) {
    let bytes = std::fs::read(fixture(&format!("{run}.safetensors"))).unwrap();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    let words = |name| file.tensor(name).unwrap().data().as_chunks::<8>().0.iter().copied();
    let labels: Array1<i64> = words("y").map(i64::from_le_bytes).collect();
    let features = Array2::from_shape_vec((labels.len(), 2), words("x").map(f64::from_le_bytes).collect());
    assert_close(&points.features, &features.unwrap());
    assert_eq!(points.targets, labels);
    assert!(points.features.is_standard_layout());
}

#[test]
fn toy_sets_equal_the_recorded_points() {
    for name in ["moons", "circles", "linear"] {
        let set: ToySet = name.parse().unwrap();
        assert_eq!(set.to_string(), name);
        assert_recorded(&set.generate(), &format!("logistic-{name}"));
    }
}

#[test]
fn tumour_sets_equal_the_recorded_points() {
    let shifts = [[0.0, 0.0], [3.0, 3.0], [3.0, 0.0]];
    assert_recorded(&gaussian_classes(500, &shifts[..2], 10).unwrap(), "tumour-binary");
    assert_recorded(&gaussian_classes(666, &shifts, 10).unwrap(), "tumour-multiclass");
}

#[test]
fn an_unknown_name_lists_the_sets() {
    assert_fails("blobs".parse::<ToySet>(), &["\"blobs\"", "moons, circles, linear"]);
}

#[test]
fn xor_is_true_where_the_inputs_differ() {
    let table = xor();
    assert_eq!(table.len(), 4);
    for (inputs, &label) in table.features.outer_iter().zip(&table.targets) {
        assert_eq!(label == 1, inputs[0] != inputs[1]);
    }
}

#[test]
fn zero_rows_give_empty_sets() {
    let sets = [
        moons(0, 0.1, 0),
        circles(0, 0.1, 0.5, 0),
        Classification::LINEAR.generate(0, 0),
        gaussian_classes(0, &[[0.0, 0.0]], 0),
        gaussian_classes::<2>(5, &[], 0),
    ];
    for set in sets {
        assert_eq!(set.unwrap().features.dim(), (0, 2));
    }
}

#[test]
fn bad_settings_are_named() {
    assert_fails(moons(10, -0.1, 0), &["noise", "-0.1"]);
    assert_fails(moons(10, f64::NAN, 0), &["noise", "NaN"]);
    assert_fails(moons(usize::MAX, 0.1, 0), &["limit"]);
    assert_fails(circles(10, 0.1, 1.0, 0), &["factor"]);
    assert_fails(gaussian_classes(usize::MAX, &[[0.0], [1.0]], 0), &["limit"]);
    assert_fails(gaussian_classes(1, &[[f64::INFINITY]], 0), &["shift"]);
    assert_fails(RandomState::new(0).randint(3..3, 1), &["range", "3..3"]);
    assert_fails(RandomState::new(0).normal(0.0, -1.0, 1), &["deviation"]);

    let linear = Classification::LINEAR;
    for (settings, phrase) in [
        (Classification { informative: 0, ..linear }, "`informative`"),
        (Classification { informative: 64, features: 64, ..linear }, "`informative`"),
        (Classification { redundant: usize::MAX, ..linear }, "`features`"),
        (Classification { features: usize::MAX, ..linear }, "limit"),
        (Classification { classes: 0, ..linear }, "`classes`"),
        (Classification { classes: 3, ..linear }, "from 1 to 2"),
        (Classification { label_noise: 1.5, ..linear }, "`label_noise`"),
        (Classification { separation: f64::NAN, ..linear }, "`separation`"),
    ] {
        assert_fails(settings.generate(10, 0), &[phrase]);
    }
}

#[test]
fn rand_draws_from_the_standard_mersenne_twister() {
    // The C++ standard requires this of the 10,000th word of mt19937.
    assert_eq!(RandomState::new(5489).random_iter::<u32>().nth(9999), Some(4_123_659_995));
}
