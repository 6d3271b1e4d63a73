use gradflow_kernels::{CopyAxis, Routine, Strided};

use crate::products::transposed;
use crate::{around, assert_same, run, targets};

fn check(from_len: usize, axes: &[CopyAxis], want: &[f64]) {
    let counting: Vec<f64> = (0..from_len).map(|at| at as f64).collect();
    for target in targets() {
        let got = run(target, &[&counting], &[want.len()], |builder, from, to| {
            let layout = Strided { from_start: 0, to_start: 0, axes: axes.into() };
            builder.routine(Routine::Copy { parts: vec![(from[0], layout)], to: to[0] });
        });
        assert_same(&got[0], want, (target, axes));
    }
}

#[test]
fn transposes_at_every_square_boundary() {
    let sizes: Vec<usize> = (1..=9).chain(around(&[16, 32, 64])).chain([700]).collect();
    for (rows, columns) in sizes.iter().flat_map(|&rows| sizes.iter().map(move |&columns| (rows, columns))) {
        let counting: Vec<f64> = (0..rows * columns).map(|at| at as f64).collect();
        let axes =
            [CopyAxis { size: columns, from: 1, to: rows }, CopyAxis { size: rows, from: columns, to: 1 }];
        check(counting.len(), &axes, &transposed(&counting, rows));
    }
}

#[test]
fn rows_of_every_short_length() {
    for len in 1..=34 {
        let want: Vec<f64> = (0..3 * len).map(|at| (at + at / len * 2) as f64).collect();
        let axes = [CopyAxis { size: 3, from: len + 2, to: len }, CopyAxis { size: len, from: 1, to: 1 }];
        check(3 * len + 4, &axes, &want);
    }
}

#[test]
fn parts_that_threads_join_row_by_row() {
    for rows in [3, 4999] {
        let left: Vec<f64> = (0..rows * 17).map(|at| at as f64).collect();
        let want: Vec<f64> = left.chunks(17).flat_map(|row| row.iter().chain(&[-1.0; 3])).copied().collect();
        let got = run(targets()[0], &[&left, &[-1.0]], &[want.len()], |builder, from, to| {
            let part = |to_start, size, step| {
                let axes = vec![
                    CopyAxis { size: rows, from: step * size, to: 20 },
                    CopyAxis { size, from: step, to: 1 },
                ];
                Strided { from_start: 0, to_start, axes }
            };
            builder.routine(Routine::Copy {
                parts: vec![(from[0], part(0, 17, 1)), (from[1], part(17, 3, 0))],
                to: to[0],
            });
        });
        assert_same(&got[0], &want, rows);
    }
}
