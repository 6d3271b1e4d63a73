//! Batches, shuffles and splits.

mod common;

use common::assert_fails;
use gradflow_datasets::ndarray::{Array1, Array2, Array3, ArrayD, ShapeBuilder, arr0, array};
use gradflow_datasets::{Dataset, RandomState, Samples};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each row's features hold its number.
fn numbered(labels: Vec<u8>) -> Samples<usize, u8> {
    Samples::new(Array2::from_shape_fn((labels.len(), 2), |(row, _)| row), labels.into()).unwrap()
}

fn count(samples: &Samples<usize, u8>, class: u8) -> usize {
    samples.targets.iter().filter(|&&label| label == class).count()
}

/// Between them the parts hold every row of `whole` once, beside its own label.
fn assert_partition(whole: &Samples<usize, u8>, parts: &[&Samples<usize, u8>]) {
    let mut rows = Vec::new();
    for part in parts {
        for (&row, &label) in part.features.column(0).iter().zip(&part.targets) {
            assert_eq!(whole.targets[row], label);
            rows.push(row);
        }
    }
    rows.sort_unstable();
    assert_eq!(rows, Vec::from_iter(0..whole.len()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn batches_borrow_every_row_in_order(rows in 0..40u8, size in 1..50usize) {
        let data = numbered((0..rows).collect());
        let chunks = data.features.as_slice().unwrap().chunks(2 * size);
        prop_assert_eq!(data.batches(size).len(), chunks.len());
        prop_assert_eq!(data.batches(size).count(), chunks.len());
        for ((features, targets), chunk) in data.batches(size).zip(chunks) {
            prop_assert!(std::ptr::eq(features.as_slice().unwrap(), chunk));
            prop_assert_eq!(targets.mapv(usize::from), features.column(0));
        }
        let full: Vec<_> = data.batches(size).drop_remainder().map(|(_, targets)| targets.len()).collect();
        prop_assert_eq!(full, vec![size; data.len() / size]);
    }

    #[test]
    fn splits_and_shuffles_lose_no_row(labels in prop::collection::vec(0..4u8, 10..80), fraction in 0.01..0.9, seed: u64) {
        let data = numbered(labels);
        assert_partition(&data, &[&data.shuffled(seed).unwrap()]);
        for split in [data.split_at(7), data.split_shuffled(fraction, seed), data.split_stratified(fraction, seed)] {
            let (train, test) = split.unwrap();
            assert_partition(&data, &[&train, &test]);
        }
    }

    #[test]
    fn each_class_gives_its_share(labels in prop::collection::vec(0..6u8, 10..80), fraction in 0.01..0.9, seed: u64) {
        let data = numbered(labels);
        let (train, test) = data.split_stratified(fraction, seed).unwrap();
        let test_share = (data.len() as f64 * fraction).ceil() / data.len() as f64;
        for &class in &data.targets {
            prop_assert!(count(&train, class) >= 1);
            prop_assert!((count(&test, class) as f64 - count(&data, class) as f64 * test_share).abs() <= 1.0 + 1e-9);
        }
    }
}

#[test]
fn a_sorted_file_is_shuffled_and_its_rare_class_trains() {
    let data = numbered([vec![0; 40], vec![1; 10], vec![2]].concat());
    let (train, test) = data.split_stratified(0.2, 0).unwrap();
    assert_eq!([0, 1, 2].map(|class| count(&test, class)), [9, 2, 0]);
    assert!(!train.targets.iter().is_sorted());
    assert_ne!(data.split_stratified(0.2, 1).unwrap().1, test);

    let (_, one_hot_test) = data.with_one_hot_targets(3).unwrap().split_stratified(0.2, 0).unwrap();
    assert_eq!(one_hot_test.targets.t().dot(&Array1::ones(11)), array![9.0, 2.0, 0.0]);
}

#[test]
fn a_running_stream_gives_each_epoch_its_own_order() {
    let data = numbered((0..20).collect());
    let mut random = RandomState::new(3);
    assert_eq!(data.shuffled_with(&mut random).unwrap(), data.shuffled(3).unwrap());
    assert_ne!(data.shuffled_with(&mut random).unwrap(), data.shuffled(3).unwrap());
}

#[test]
fn column_major_input_gives_contiguous_rows() {
    let images = Array3::from_shape_fn((4, 2, 3).f(), |(row, y, x)| row * 100 + y * 10 + x);
    let labels = array![0, 1, 2, 3];
    let picked = (images.view(), labels.view()).select(&[3, 3]).unwrap();
    assert_eq!(picked.features.as_slice().unwrap(), [300, 301, 302, 310, 311, 312].repeat(2));
    let data = Samples::new(images.clone(), labels).unwrap();
    assert_eq!(data.features, images);
    assert!(data.batches(3).all(|(batch, _)| batch.is_standard_layout()));
}

#[test]
fn extreme_batch_sizes_keep_every_row() {
    let data = numbered(vec![0; 5]);
    for size in [0, usize::MAX] {
        assert_eq!(Vec::from_iter(data.batches(size).map(|(_, targets)| targets.len())), [5]);
        assert_eq!(numbered(vec![]).batches(size).drop_remainder().count(), 0);
    }
    assert_fails(data.try_batches(0), &["batch size"]);
}

#[test]
fn unequal_lengths_are_refused_or_left_visible() {
    let data = Samples { features: Array2::<f32>::zeros((3, 1)), targets: array![0, 1, 0, 1, 0] };
    let phrases = &["3 rows", "targets have 5"];
    assert_fails(Samples::new(data.features.clone(), data.targets.clone()), phrases);
    assert_fails(data.try_batches(2), phrases);
    assert_fails(data.shuffled(0), phrases);
    assert_fails(data.split_at(1), phrases);
    assert_fails(data.split_shuffled(0.5, 0), phrases);
    assert_fails(data.split_stratified(0.5, 0), phrases);
    assert_eq!(Vec::from_iter(data.batches(2).map(|(x, y)| (x.nrows(), y.len()))), [(2, 2), (1, 2), (0, 1)]);
}

#[test]
fn arrays_without_a_row_axis_are_refused() {
    let data = (arr0(1.0).into_dyn(), ArrayD::<u8>::zeros(vec![2]));
    assert_fails(data.shuffled(0), &["rank of the features"]);
    assert_eq!(data.batches(1).count(), 2);
}

#[test]
fn impossible_splits_are_refused() {
    let data = numbered(vec![0, 1, 2]);
    assert_fails(data.split_at(4), &["at most 3", "4"]);
    assert_fails(data.select(&[0, 3]), &["below 3"]);
    for fraction in [0.0, 1.0, -0.5, f64::NAN] {
        assert_fails(data.split_shuffled(fraction, 0), &["test fraction"]);
        assert_fails(data.split_stratified(fraction, 0), &["test fraction"]);
    }
    assert_fails(data.split_shuffled(0.9, 0), &["0 rows to train"]);
    assert_fails(data.split_stratified(0.5, 0), &["0 to test"]);
    assert_fails(numbered(vec![]).split_shuffled(0.5, 0), &["0 rows"]);
    assert_fails(numbered(vec![]).split_stratified(0.5, 0), &["0 rows"]);
    assert_fails((data.features, array![0.0, f64::NAN, 0.0]).split_stratified(0.5, 0), &["row 1", "NaN"]);
}
