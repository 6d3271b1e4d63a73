use std::sync::Arc;

use gradflow_kernels::{Convolution, Factor, Flow, Pool, Product, Routine, Slide, Spread, Windows, mix};

use crate::products::{mostly_zeros, multiplied, transposed};
use crate::{around, assert_same, float_targets, numbers, run};

/// For each element of the matrix of windows, where it is in the images.
fn sources(windows: &Windows) -> Vec<Option<usize>> {
    let (Windows { down, across, channels, .. }, [rows, columns]) = (*windows, windows.matrix());
    let inside = |slide: Slide, window: usize, tap: usize| {
        let position = slide.offset + (window * slide.stride) as isize + tap as isize * slide.step;
        usize::try_from(position).ok().filter(|&position| position < slide.size)
    };
    let source = |at: usize| {
        let (window, tap) = (at / columns, at % columns / channels);
        let y = inside(down, window / across.count % down.count, tap / across.taps)?;
        let x = inside(across, window % across.count, tap % across.taps)?;
        Some(
            ((window / across.count / down.count * down.size + y) * across.size + x) * channels
                + at % channels,
        )
    };
    (0..rows * columns).map(source).collect()
}

/// The same windows, over an image that holds every tap.
fn fitted(slide: Slide) -> Slide {
    let [before, after] = slide.margins();
    Slide { size: before + slide.size + after, offset: slide.offset + before as isize, ..slide }
}

/// The images have this much padding at the top and bottom, and at the left and right.
fn check_products(windows: Windows, padding: [[usize; 2]; 2], columns: usize) {
    let ([count, len], [_, height, width, channels]) = (windows.matrix(), windows.image_dims());
    let mut images = numbers(1, windows.image_dims().iter().product());
    for (at, pixel) in images.chunks_mut(channels).enumerate() {
        let is_inside = |position: usize, size: usize, [before, after]: [usize; 2]| {
            (before..size - after).contains(&position)
        };
        if !is_inside(at / width % height, height, padding[0]) || !is_inside(at % width, width, padding[1]) {
            pixel.fill(0.0);
        }
    }
    let matrix: Vec<f64> = sources(&windows).iter().map(|source| images[source.unwrap()]).collect();
    let (plain, counts) =
        (Convolution { padding, ..Convolution::plain(windows) }, [windows.down.count, windows.across.count]);
    let pooled = Convolution { pooled: [counts[0].min(2), counts[1].min(3)], ..plain };
    for (a, turned, convolution) in
        [(&transposed(&matrix, count), true, plain), (&matrix, false, plain), (&matrix, false, pooled)]
    {
        let [rows, depth] = if turned { [len, count] } else { convolution.matrix() };
        let b = if columns >= 30 {
            mostly_zeros(numbers(2, depth * columns))
        } else {
            numbers(2, depth * columns)
        };
        let mut want = multiplied(a, &b, [a.len() / depth, depth, columns]);
        if convolution != plain {
            let [down, across] = [0, 1].map(|axis| {
                let (size, taps) = (counts[axis], convolution.pooled[axis]);
                Slide { size, count: size / taps, taps, offset: 0, stride: taps, step: 1 }
            });
            let pool = Windows { down, across, channels: columns, ..windows };
            let groups = sources(&pool);
            let largest = |group: &[Option<usize>], column: usize| {
                group[column..].iter().step_by(columns).map(|at| want[at.unwrap()]).fold(f64::MIN, f64::max)
            };
            want = groups
                .chunks(pool.matrix()[1])
                .flat_map(|group| (0..columns).map(|column| largest(group, column)))
                .collect();
        }
        for target in float_targets() {
            let got = run(target, &[&images, &b], &[want.len()], |builder, from, to| {
                let left = Factor { slot: from[0], transposed: turned, batched: false };
                let right = Factor { slot: from[1], transposed: false, batched: false };
                builder.matmul(
                    Product {
                        batch: 1,
                        rows,
                        depth,
                        columns,
                        left,
                        right,
                        convolution: Some(convolution),
                        right_is_finite: true,
                    },
                    to[0],
                );
            });
            assert_same(&got[0], &want, (target, convolution, turned));
        }
    }
}

fn check_spread(windows: Windows, depth: usize) {
    let [count, len] = windows.matrix();
    let (a, b) = (mostly_zeros(numbers(1, count * depth)), numbers(2, depth * len));
    let mut want = vec![0.0; windows.image_dims().iter().product()];
    for (source, term) in sources(&windows).into_iter().zip(multiplied(&a, &b, [count, depth, len])) {
        want[source.unwrap()] += term;
    }
    for target in float_targets() {
        let got = run(target, &[&a, &b], &[want.len()], |builder, from, to| {
            let spread = Arc::new(Spread::new(windows, depth));
            builder.routine(Routine::Spread { left: from[0], right: from[1], to: to[0], spread });
        });
        assert_same(&got[0], &want, (target, windows, depth));
    }
}

#[test]
fn small_images_skip_their_padding() {
    for (images, side, taps, channels, columns) in
        [(7, 7, 3, 64, 65), (2, 4, 3, 130, 17), (3, 2, 5, 96, 3), (1, 1, 3, 1030, 16)]
    {
        let margin = taps / 2;
        let same =
            |size| fitted(Slide { size, count: size, taps, offset: -(margin as isize), stride: 1, step: 1 });
        check_products(
            Windows { images, down: same(side), across: same(side + 1), channels },
            [[margin; 2]; 2],
            columns,
        );
    }
}

#[test]
fn skipped_padding_still_meets_a_filter_s_infinity() {
    let slide = fitted(Slide { size: 1, count: 1, taps: 3, offset: -1, stride: 1, step: 1 });
    let windows = Windows { images: 1, down: slide, across: slide, channels: 64 };
    let (depth, convolution) =
        (9 * 64, Some(Convolution { padding: [[1; 2]; 2], ..Convolution::plain(windows) }));
    let mut filters = vec![1.0; depth * 2];
    filters[2 * depth - 1] = f64::INFINITY;
    for target in float_targets() {
        let got = run(target, &[&vec![0.0; depth], &filters], &[2], |builder, from, to| {
            let [left, right] =
                [0, 1].map(|side| Factor { slot: from[side], transposed: false, batched: false });
            builder.matmul(
                Product {
                    batch: 1,
                    rows: 1,
                    depth,
                    columns: 2,
                    left,
                    right,
                    convolution,
                    right_is_finite: false,
                },
                to[0],
            );
        });
        assert_same(&got[0], &[0.0, f64::NAN], target);
    }
}

#[test]
fn products_with_any_windows() {
    for case in 0..300 {
        let below = |what: u64, bound: u64| (mix(mix(case, 0), what) % bound) as usize;
        let slide = |first: u64| {
            fitted(Slide {
                size: 1 + below(first, 9),
                count: 1 + below(first + 1, 9),
                taps: 1 + below(first + 2, 4),
                offset: below(first + 3, 7) as isize - 4,
                stride: 1 + below(first + 4, 3),
                step: [1, 1, -1, 2, -3][below(first + 5, 5)],
            })
        };
        let channels = 1 + case as usize % 35;
        let windows = Windows { images: 1 + below(20, 2), down: slide(0), across: slide(10), channels };
        check_products(windows, [[0; 2]; 2], 1 + below(21, 20));
        check_spread(windows, [1, 7, 64, 65][below(22, 4)]);
    }
}

#[test]
fn products_with_windows_in_several_blocks() {
    let same = |size| fitted(Slide { size, count: size, taps: 3, offset: -1, stride: 1, step: 1 });
    check_products(Windows { images: 3, down: same(11), across: same(13), channels: 85 }, [[0; 2]; 2], 17);
    check_products(Windows { images: 12, down: same(41), across: same(43), channels: 1 }, [[1; 2]; 2], 3);
    check_spread(Windows { images: 3, down: same(17), across: same(19), channels: 49 }, 33);
}

#[test]
fn sparse_gradients_against_windows() {
    for (channels, taps) in [(16, 3), (32, 3), (15, 1), (17, 1), (8, 2), (5, 3)] {
        let valid = |size| Slide { size, count: size + 1 - taps, taps, offset: 0, stride: 1, step: 1 };
        check_products(
            Windows { images: 2, down: valid(12), across: valid(13), channels },
            [[0; 2]; 2],
            30 + channels,
        );
    }
}

fn check_pools(windows: Windows) {
    let (sources, [_, len], channels) = (sources(&windows), windows.matrix(), windows.channels);
    let lens = [windows.image_dims(), windows.window_dims()].map(|dims| dims.iter().product::<usize>());
    // Every count of taps up to 3 × 3 divides these, so that the means are exact.
    let [images, pooled] = lens.map(|len| numbers(1, len).iter().map(|x| x * 36.0).collect::<Vec<_>>());
    let mut guide = numbers(2, lens[0]);
    guide[lens[0] / 2] = f64::NAN;

    let mut want = [lens[1], lens[0], lens[1], lens[0]].map(|len| vec![0.0; len]);
    for at in 0..lens[1] {
        let row = &sources[at / channels * len..][..len];
        let taps: Vec<usize> = row[at % channels..].iter().step_by(channels).flatten().copied().collect();
        let largest = *taps.iter().rev().max_by(|&&a, &&b| guide[a].total_cmp(&guide[b])).unwrap();
        want[0][at] = images[largest];
        want[1][largest] += pooled[at];
        for &tap in &taps {
            want[2][at] += images[tap] / taps.len() as f64;
            want[3][tap] += pooled[at] / taps.len() as f64;
        }
    }
    for target in float_targets() {
        let got =
            run(target, &[&images, &pooled, &guide], &want.each_ref().map(Vec::len), |builder, from, to| {
                for (at, &to) in to.iter().enumerate() {
                    let pool = Box::new(Pool { windows, flow: [Flow::Gather, Flow::Spread][at % 2] });
                    builder.routine(Routine::Pool {
                        from: from[at % 2],
                        guide: (at < 2).then_some(from[2]),
                        to,
                        pool,
                    });
                }
            });
        got.iter().zip(&want).for_each(|(got, want)| assert_same(got, want, (target, windows)));
    }
}

#[test]
fn pools_at_every_vector_boundary() {
    let slides = [(7, 3, 2, 0, 2), (6, 3, 2, 0, 2), (5, 5, 3, -1, 1), (8, 3, 1, 0, 3), (1, 1, 3, -1, 2)]
        .map(|(size, count, taps, offset, stride)| Slide { size, count, taps, offset, stride, step: 1 });
    for channels in (1..=5).chain(around(&[8, 16, 32, 64])) {
        for (at, down) in slides.into_iter().enumerate() {
            check_pools(Windows { images: 2, down, across: slides[(at + channels) % 5], channels });
        }
    }
    check_pools(Windows { images: 150, down: slides[1], across: slides[1], channels: 17 });
}
