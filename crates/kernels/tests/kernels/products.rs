use gradflow_kernels::{
    Binary, Builder, Factor, Instruction, Number, Product, Reduction, Source, Spans, Workspace, mix,
    with_elem,
};

use crate::guarded::{Guarded, Side};
use crate::{around, assert_same, float_targets, numbers, run, targets};

pub fn multiplied(a: &[f64], b: &[f64], [rows, depth, columns]: [usize; 3]) -> Vec<f64> {
    let mut c = vec![0.0; rows * columns];
    for (sums, factors) in c.chunks_mut(columns).zip(a.chunks(depth)) {
        for (factor, row) in factors.iter().zip(b.chunks(columns)) {
            sums.iter_mut().zip(row).for_each(|(sum, x)| *sum += factor * x);
        }
    }
    c
}

pub fn transposed(matrix: &[f64], rows: usize) -> Vec<f64> {
    (0..matrix.len()).map(|at| matrix[at % rows * (matrix.len() / rows) + at / rows]).collect()
}

/// One number in eight is left.
pub fn mostly_zeros(mut values: Vec<f64>) -> Vec<f64> {
    values.iter_mut().zip(0..).filter(|&(_, at)| !mix(5, at).is_multiple_of(8)).for_each(|(x, _)| *x = 0.0);
    values
}

/// The product alone, with a map that follows its rows, and with one that does not.
fn check(a: &[f64], b: &[f64], sizes @ [rows, depth, columns]: [usize; 3], turned: [bool; 2]) {
    let (product, bias) = (multiplied(a, b, sizes), numbers(3, columns));
    let biased: Vec<f64> = product.iter().zip(bias.iter().cycle()).map(|(x, bias)| x + bias).collect();
    let largest: Vec<f64> = transposed(&biased, rows)
        .chunks(rows)
        .map(|column| column.iter().copied().fold(f64::MIN, f64::max))
        .collect();
    let is_finite = product.iter().all(|x| x.is_finite());
    let right_is_finite = b.iter().all(|x| x.is_finite());
    let a = if turned[0] { &transposed(a, rows) } else { a };
    let b = if turned[1] { &transposed(b, depth) } else { b };
    for target in targets().into_iter().filter(|(_, elem)| is_finite || elem.is_float()) {
        let len = rows * columns;
        let got = run(target, &[a, b, &bias], &[len, len, len, columns], |builder, from, to| {
            let [left, right] =
                [0, 1].map(|side| Factor { slot: from[side], transposed: turned[side], batched: false });
            let product =
                Product { batch: 1, rows, depth, columns, left, right, convolution: None, right_is_finite };
            let (load, per_column) = (Instruction::Load(Source::Product), Spans([false, false, true]));
            let add = Instruction::Binary(Binary::Add, Source::Buffer(from[2], per_column));
            builder.matmul(product, to[0]);
            builder.matmul_then_map(product, &[load, Instruction::Store(to[1])]);
            let reduce = Instruction::Reduce(Reduction::Max, to[3], per_column);
            builder.matmul_then_map(product, &[load, add, Instruction::Store(to[2]), reduce]);
        });
        let wanted = [&product, &product, &biased].into_iter().chain(is_finite.then_some(&largest));
        wanted.zip(&got).for_each(|(want, got)| assert_same(got, want, (target, sizes, turned)));
    }
}

fn way(number: usize) -> [bool; 2] {
    [number & 1 == 1, number & 2 == 2]
}

#[test]
fn dense_products_at_every_tile_boundary() {
    for rows in (1..=17).chain([23, 33]) {
        for columns in (1..=5).chain(around(&[8, 16, 24, 32, 48, 64, 128])) {
            let depth = [1, 2, 7, 16, 17][(rows + columns) % 5];
            let (a, b) = (numbers(1, rows * depth), numbers(2, depth * columns));
            (0..4).for_each(|number| check(&a, &b, [rows, depth, columns], way(number)));
        }
    }
}

#[test]
fn one_dense_row_at_every_tile_boundary() {
    for (number, columns) in around(&[128, 256, 272, 512]).into_iter().enumerate() {
        let depth = 1 + number % 6;
        check(&numbers(1, depth), &numbers(2, depth * columns), [1, depth, columns], way(number % 2));
    }
}

#[test]
fn sparse_products_at_every_panel_width() {
    for (number, columns) in (1..=14).flat_map(|vectors| [16 * vectors - 1, 16 * vectors]).enumerate() {
        let (rows, depth) = (70, [127, 128, 129][number % 3] * if columns < 64 { 3 } else { 1 });
        let (sparse, dense) = (mostly_zeros(numbers(1, rows * depth)), numbers(2, depth * columns));
        check(&sparse, &dense, [rows, depth, columns], way(number / 2));
        check(&dense, &sparse, [columns, depth, rows], way(number / 2));
    }
}

#[test]
fn a_few_sparse_rows_against_a_finite_factor() {
    for (number, columns) in (1..=28).flat_map(|vectors| [16 * vectors - 1, 16 * vectors]).enumerate() {
        let (rows, depth) = (1 + number % 5, [255, 256, 321][number % 3]);
        let (a, b) = (mostly_zeros(numbers(1, rows * depth)), numbers(2, depth * columns));
        check(&a, &b, [rows, depth, columns], way(number / 2 % 2));
    }
}

#[test]
fn products_of_several_blocks_and_depths() {
    let shapes = [
        [257, 33, 257],
        [513, 9, 130],
        [3, 5, 20_001],
        [20_001, 5, 3],
        [10, 3001, 33],
        [520, 140, 136],
        [2, 300, 1100],
    ];
    for (number, sizes @ [rows, depth, columns]) in shapes.into_iter().enumerate() {
        let (a, b) = (numbers(1, rows * depth), numbers(2, depth * columns));
        check(&a, &b, sizes, way(number));
        check(&mostly_zeros(a), &b, sizes, way(number + 1));
    }
}

#[test]
fn skipped_zeros_still_meet_infinities() {
    let sizes @ [rows, depth, columns] = [70, 130, 150];
    let (mut a, mut b) = (mostly_zeros(numbers(1, rows * depth)), numbers(2, depth * columns));
    (a[5 * depth + 129], b[64 * columns + 149], b[3]) = (f64::NAN, f64::INFINITY, f64::NAN);
    check(&a, &b, sizes, way(0));
    check(&transposed(&b, depth), &transposed(&a, rows), [columns, depth, rows], way(3));
}

#[test]
fn batches_share_a_factor_or_have_their_own() {
    for (batch, sizes @ [rows, depth, columns]) in [(3, [5, 7, 17]), (400, [8, 9, 3]), (2, [70, 80, 90])] {
        for batched in [[true, true], [true, false], [false, true]] {
            let lens = [rows * depth, depth * columns];
            let [a, b] =
                [0, 1].map(|side| numbers(side as u64, lens[side] * if batched[side] { batch } else { 1 }));
            let members = a.chunks(lens[0]).cycle().zip(b.chunks(lens[1]).cycle()).take(batch);
            let want: Vec<f64> = members.flat_map(|(a, b)| multiplied(a, b, sizes)).collect();
            for target in float_targets() {
                let got = run(target, &[&a, &b], &[want.len()], |builder, from, to| {
                    let [left, right] = [0, 1].map(|side| Factor {
                        slot: from[side],
                        transposed: false,
                        batched: batched[side],
                    });
                    builder.matmul(
                        Product {
                            batch,
                            rows,
                            depth,
                            columns,
                            left,
                            right,
                            convolution: None,
                            right_is_finite: false,
                        },
                        to[0],
                    );
                });
                assert_same(&got[0], &want, (target, batch, sizes, batched));
            }
        }
    }
}

#[test]
fn batches_that_lie_back_to_back() {
    for sizes @ [rows, depth, columns] in [[23, 97, 5], [14, 160, 17], [9, 1100, 3], [70, 33, 130]] {
        let (a, b) = (numbers(1, 3 * rows * depth), numbers(2, depth * columns));
        for target @ (isa, elem) in float_targets() {
            let mut builder = Builder::new(isa);
            let [left, right] = [rows * depth, b.len()].map(|len| Factor {
                slot: builder.input(elem, len),
                transposed: false,
                batched: false,
            });
            let to = builder.output(elem, rows * columns);
            builder.matmul(
                Product {
                    batch: 1,
                    rows,
                    depth,
                    columns,
                    left,
                    right,
                    convolution: None,
                    right_is_finite: false,
                },
                to,
            );
            let (program, mut workspace) = (builder.finish(), Workspace::default());
            with_elem!(elem, T => {
                let [mut batches, mut right, mut result] = [&a, &b, &vec![0.0; rows * columns]].map(|values| Guarded::<T>::new(values, Side::End));
                for (batch, values) in batches.elements().chunks(rows * depth).zip(a.chunks(rows * depth)) {
                    let from = [T::erase(batch), T::erase(right.elements())];
                    program.run(&mut workspace, &mut [], &from, &mut [T::erase_mut(result.elements())]).unwrap();
                    let got: Vec<f64> = result.elements().iter().map(|x| x.cast()).collect();
                    assert_same(&got, &multiplied(values, &b, sizes), (target, sizes));
                }
            });
        }
    }
}
