//! Augmentation, against plain loops over each pixel.

use std::collections::BTreeSet;

use gradflow_datasets::ndarray::{Array, Array2, Array3, Array4, ArrayView3, Axis, s};
use gradflow_datasets::{Augmentation, Result};

const HEIGHT: usize = 5;
const WIDTH: usize = 7;

fn unchanged() -> Augmentation {
    Augmentation::of_size(HEIGHT, WIDTH)
}

fn everything() -> Augmentation {
    unchanged().shift(2).flip().flip_vertically().crop(0.6).noise(3.0)
}

/// Copies of one image in which no two values are equal, and none is 0.
fn copies(rows: usize, channels: usize) -> Array4<u8> {
    let value = |(_, y, x, channel)| (1 + (y * WIDTH + x) * channels + channel) as u8;
    Array::from_shape_fn((rows, HEIGHT, WIDTH, channels), value)
}

fn moved(
    image: ArrayView3<'_, u8>,
    [down, right]: [isize; 2],
    [upside_down, mirrored]: [bool; 2],
) -> Array3<u8> {
    let step = |is_flipped| if is_flipped { -1 } else { 1 };
    let flipped = image.slice(s![..;step(upside_down), ..;step(mirrored), ..]);
    Array::from_shape_fn(image.dim(), |(y, x, channel)| {
        let source = y.checked_add_signed(-down).zip(x.checked_add_signed(-right));
        source.and_then(|(y, x)| flipped.get((y, x, channel))).copied().unwrap_or(0)
    })
}

#[test]
fn shifts_and_flips_are_those_asked_for_and_all_of_them_occur() -> Result<()> {
    let settings = [
        (unchanged(), 0, [false, false]),
        (unchanged().shift(2), 2, [false, false]),
        (unchanged().flip(), 0, [false, true]),
        (unchanged().flip_vertically(), 0, [true, false]),
        (unchanged().shift(1).flip().flip_vertically(), 1, [true, true]),
    ];
    for ((settings, reach, may_flip), channels) in settings.into_iter().flat_map(|it| [(it, 1), (it, 3)]) {
        let data = copies(600, channels);
        let shifts = (-reach..=reach).flat_map(|down| (-reach..=reach).map(move |right| [down, right]));
        let flips = [[false, false], [may_flip[0], false], [false, may_flip[1]], may_flip];
        let image = data.index_axis(Axis(0), 0);
        let allowed = shifts.flat_map(|by| flips.map(|flips| Vec::from_iter(moved(image, by, flips))));

        let mut augmented = settings.apply(&data, 0)?;
        augmented.epoch(1);
        let changed = augmented.epoch(0);
        let seen: BTreeSet<Vec<u8>> = changed.outer_iter().map(|row| row.iter().copied().collect()).collect();
        assert_eq!(seen, allowed.collect(), "{settings:?}");
    }
    Ok(())
}

#[test]
fn a_crop_magnifies_a_part_alike_in_both_directions() -> Result<()> {
    // The channels hold each pixel's own place, so afterwards they tell where it came from.
    let places = Array::from_shape_fn((500, 20, 30, 2), |(_, y, x, channel)| [y, x][channel] as f32);
    let mut augmented = Augmentation::of_size(20, 30).crop(0.5).apply(&places, 0)?;
    let (mut shares, mut tops) = (Vec::new(), Vec::new());
    for image in augmented.epoch(0).outer_iter() {
        let (share, [top, left]) = (image[[2, 1, 0]] - image[[1, 1, 0]], [0, 1].map(|at| image[[1, 1, at]]));
        for ((y, x, channel), &from) in image.slice(s![1..19, 1..29, ..]).indexed_iter() {
            let expected = [top + y as f32 * share, left + x as f32 * share][channel];
            assert!((from - expected).abs() < 1e-3, "{from} should be {expected}");
        }
        shares.push(share);
        tops.push(top);
    }
    let range =
        |all: &[f32]| all.iter().fold((f32::MAX, 0f32), |(least, most), &x| (x.min(least), x.max(most)));
    assert!(matches!(range(&shares), (0.499..0.51, 0.99..1.001)), "{:?}", range(&shares));
    assert!(matches!(range(&tops), (..1.0, 8.0..)), "{:?}", range(&tops));
    Ok(())
}

#[test]
fn noise_is_normal_and_independent_and_bytes_saturate() -> Result<()> {
    let data = Array2::<f32>::ones((4000, HEIGHT * WIDTH));
    let noise = (unchanged().noise(0.5).apply(&data, 0)?.epoch(0) - 1.0) / 0.5;
    let mean = |values: Array2<f32>| values.mapv(f64::from).mean().unwrap_or(f64::NAN);
    assert!(mean(noise.clone()).abs() < 0.01);
    assert!((mean(noise.pow2()) - 1.0).abs() < 0.02);
    assert!((mean(noise.mapv(|x| f32::from(x.abs() < 1.0))) - 0.683).abs() < 0.02);
    assert!(mean(&noise.slice(s![.., 1..]) * &noise.slice(s![.., ..-1])).abs() < 0.01);
    assert!(mean(&noise.slice(s![1.., ..]) * &noise.slice(s![..-1, ..])).abs() < 0.01);

    let bytes = Array2::from_shape_fn((300, HEIGHT * WIDTH), |(row, _)| [0u8, 128, 255][row % 3]);
    let floats = bytes.mapv(f32::from);
    let exact = unchanged().noise(9.0).apply(&floats, 0)?.epoch(0).mapv(|x| x.round_ties_even() as u8);
    assert_eq!(unchanged().noise(9.0).apply(&bytes, 0)?.epoch(0), exact);
    Ok(())
}

#[test]
fn only_the_seed_and_the_epoch_decide() -> Result<()> {
    let data = copies(300, 3);
    let changed = |threads, seed, epoch| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start");
        pool.install(|| everything().apply(&data, seed).map(|mut all| all.epoch(epoch).clone()))
    };
    let first = changed(1, 1, 2)?;
    assert_eq!([changed(2, 1, 2)?, changed(5, 1, 2)?], [first.clone(), first.clone()]);
    for (seed, epoch) in [(1, 3), (0, 2), (2, 1)] {
        let other = changed(1, seed, epoch)?;
        assert!(other.outer_iter().all(|image| first.outer_iter().all(|earlier| earlier != image)));
    }

    let flat = data.to_shape((300, HEIGHT * WIDTH * 3)).expect("it has this many");
    assert!(everything().apply(&flat, 1)?.epoch(2).iter().eq(&first));
    let by_columns = data.t().as_standard_layout().into_owned();
    assert_eq!(everything().apply(by_columns.t(), 1)?.epoch(2), first);
    Ok(())
}

#[test]
fn bad_settings_and_shapes_are_refused() {
    let data = copies(4, 3);
    let channels_first = data.view().permuted_axes([0, 3, 1, 2]);
    let refusals = [
        (unchanged().shift(7).apply(&data, 0).err(), "the shift must be below 7 pixels"),
        (unchanged().crop(0.0).apply(&data, 0).err(), "the crop's share must be above 0"),
        (unchanged().crop(f64::NAN).apply(&data, 0).err(), "but is NaN"),
        (unchanged().noise(-1.0).apply(&data, 0).err(), "the noise must be finite"),
        (unchanged().apply(&channels_first, 0).err(), "[rows, 5, 7], with or without channels last"),
        (Augmentation::of_size(0, usize::MAX).apply(&data, 0).err(), "but is [4, 5, 7, 3]"),
        (unchanged().apply(&Array2::<u8>::zeros((4, 36)), 0).err(), "but is [4, 36]"),
    ];
    for (error, part) in refusals {
        let message = error.map(|error| error.to_string()).unwrap_or_default();
        assert!(message.contains(part), "`{part}` is not in `{message}`");
    }
    assert!(everything().apply(&copies(0, 1), 0).is_ok_and(|mut none| none.epoch(0).is_empty()));
}
