//! Other seeds and sizes against NumPy and scikit-learn, as `fixtures/generate.py` recorded them.

mod common;

use common::{assert_close, fixture};
use gradflow_datasets::ndarray::{Array, Array1, Array2, Dimension};
use gradflow_datasets::{
    Classification, Dataset, Element, Npz, Points, RandomState, StandardScaler, circles, moons,
};

fn recorded<T: Element, D: Dimension>(name: &str) -> Array<T, D> {
    Npz::open(fixture("peers.npz")).unwrap().read(name).unwrap()
}

#[track_caller]
fn assert_recorded(points: &Points, name: &str) {
    let labels: Array1<i64> = recorded(&format!("{name} y"));
    assert_eq!(points.targets, labels, "{name}");
    assert_close(&points.features, &recorded(&format!("{name} x")));
}

#[test]
fn mixed_draws_stay_on_numpys_stream() {
    for seed in [0, u32::MAX.into(), 5 << 32 | 7] {
        let mut random = RandomState::new(seed);
        let mut floats = random.standard_normal(3).to_vec();
        floats.extend(random.uniform(-2.0..5.0, (2, 2)));
        floats.extend(random.normal(1.0, 3.0, 4).unwrap());
        floats.extend(random.multivariate_normal(&[1.0, -2.0, 3.0], 2));
        floats.extend(random.permutation(700).into_iter().map(|row| row as f64));
        floats.extend([random.next_uniform(), random.next_normal()]);
        assert_close(&Array1::from(floats), &recorded(&format!("floats {seed}")));

        let integers: Array2<i64> = recorded(&format!("integers {seed}"));
        let ranges = [3..4, -5..6, 0..1 << 32, 0..(1 << 32) + 1, i64::MIN..i64::MAX];
        for (row, range) in ranges.into_iter().enumerate() {
            assert_eq!(random.randint(range, 6).unwrap(), integers.row(row));
        }
    }
}

#[test]
fn generators_match_at_odd_and_tiny_sizes() {
    for (rows, seed) in [(1, 3), (2, 4), (3, 5), (51, 123_456_789)] {
        assert_recorded(&moons(rows, 0.3, seed).unwrap(), &format!("moons {rows}"));
        assert_recorded(&circles(rows, 0.05, 0.8, seed).unwrap(), &format!("circles {rows}"));
        assert_recorded(&Classification::default().generate(rows, seed).unwrap(), &format!("default {rows}"));
    }
}

#[test]
fn classification_matches_however_corners_are_drawn() {
    for (informative, classes, clusters_per_class) in [(30, 3, 1), (4, 3, 2), (7, 127, 1), (6, 49, 1)] {
        let settings = Classification {
            features: informative + 3,
            informative,
            redundant: 1,
            classes,
            clusters_per_class,
            label_noise: 0.3,
            separation: 2.5,
        };
        assert_recorded(&settings.generate(49, 8).unwrap(), &format!("corners {informative}"));
    }
}

#[test]
fn shuffling_splitting_and_scaling_match() {
    let points = moons(51, 0.3, 123_456_789).unwrap();
    assert_recorded(&points.shuffled(6).unwrap(), "shuffled");
    let (train, mut test) = points.split_shuffled(0.3, 6).unwrap();
    assert_recorded(&train, "train");
    assert_recorded(&test, "test");
    test.features = StandardScaler::fit(&train.features).unwrap().transform(&test.features).unwrap();
    assert_recorded(&test, "scaled");
}
