use gradflow_kernels::{Axis, Elem, Picks, Routine};

use crate::{around, assert_same, numbers, run, targets};

#[test]
fn argmax_finds_the_first_largest_or_the_first_nan() {
    let sizes = (1..=9).chain(around(&[16, 32, 64, 128, 512, 1024]));
    let axes = sizes.flat_map(|size| [[40, size, 1], [2, size, 3]]).chain([
        [3, 5, 257],
        [9000, 10, 1],
        [8, 65_537, 1],
        [4, 140_000, 1],
    ]);
    for axis in axes.map(|[outer, size, inner]| Axis { outer, size, inner }) {
        let Axis { outer, size, inner } = axis;
        for target @ (_, elem) in targets() {
            let mut values = numbers(1, outer * size * inner);
            for (layer, values) in values.chunks_mut(size * inner).enumerate() {
                let late = (size - 1 - layer / 4 % size) * inner;
                match layer % 4 {
                    1 => values[late] = 9.0,
                    2 if elem.is_float() => values[late] = f64::NAN,
                    3 => values.fill(f64::NEG_INFINITY),
                    _ => {}
                }
            }
            let first_largest = |at: usize| {
                let value = |position: &usize| values[(at / inner * size + position) * inner + at % inner];
                (0..size).rev().max_by(|a, b| value(a).total_cmp(&value(b))).unwrap() as f64
            };
            let got = run(target, &[&values], &[outer * inner], |builder, from, to| {
                let positions = builder.temporary(Elem::I64, outer * inner);
                builder.routine(Routine::ArgMax { from: from[0], to: positions, axis });
                builder.routine(Routine::Cast { from: positions, to: to[0] });
            });
            assert_same(&got[0], &Vec::from_iter((0..outer * inner).map(first_largest)), (target, axis));
        }
    }
}

#[test]
fn casts_to_integers_truncate_and_saturate() {
    let edges = [31, 32, 63, 64]
        .into_iter()
        .flat_map(|bits| [1.0, 1.0 - 2f64.powi(-24)].map(|near| near * 2f64.powi(bits)));
    let sizes = [0.0, 0.75, 1.5, f64::INFINITY, f64::NAN].into_iter().chain(edges);
    let values = sizes.flat_map(|size| [size, -size]).collect::<Vec<_>>().repeat(1300);
    for target @ (_, elem) in targets().into_iter().filter(|(_, elem)| elem.is_float()) {
        let got = run(target, &[&values], &[values.len(); 2], |builder, from, to| {
            for (integer, &to) in [Elem::I32, Elem::I64].into_iter().zip(to) {
                let whole = builder.temporary(integer, values.len());
                builder.routine(Routine::Cast { from: from[0], to: whole });
                builder.routine(Routine::Cast { from: whole, to });
            }
        });
        let rounded = |whole: i64| if elem == Elem::F32 { f64::from(whole as f32) } else { whole as f64 };
        assert_same(&got[0], &Vec::from_iter(values.iter().map(|&x| rounded((x as i32).into()))), target);
        assert_same(&got[1], &Vec::from_iter(values.iter().map(|&x| rounded(x as i64))), target);
    }
}

#[test]
fn gathers_that_threads_share() {
    for ([outer, size, inner], count) in
        [([1, 9, 1], 40_000), ([1, 9, 33], 2000), ([700, 9, 1], 50), ([300, 9, 3], 40)]
    {
        let table = numbers(1, outer * size * inner);
        for elementwise in [false, true] {
            let len = outer * count * inner;
            let indices: Vec<f64> =
                numbers(2, if elementwise { len } else { count }).iter().map(|x| x + 4.0).collect();
            let picked = |at: usize| {
                let index = indices[if elementwise { at } else { at / inner % count }] as usize;
                table[(at / inner / count * size + index) * inner + at % inner]
            };
            let got = run(targets()[0], &[&table, &indices], &[len], |builder, from, to| {
                let (whole, table) =
                    (builder.temporary(Elem::I64, indices.len()), Axis { outer, size, inner });
                builder.routine(Routine::Cast { from: from[1], to: whole });
                let picks = Picks { table, count, elementwise };
                builder.routine(Routine::Gather { from: from[0], indices: whole, to: to[0], picks });
            });
            assert_same(&got[0], &Vec::from_iter((0..len).map(picked)), (outer, inner, elementwise));
        }
    }
}
