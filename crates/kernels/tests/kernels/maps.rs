use gradflow_kernels::{
    Binary, Builder, Instruction, Number, Reduction, SliceMut, Source, Spans, Unary, Workspace, with_elem,
};

use crate::guarded::{Guarded, Side};
use crate::{around, assert_same, float_targets, numbers, run, targets};

type Formula<'a> = &'a dyn Fn(f64, f64) -> f64;

fn every_spans() -> [Spans; 8] {
    std::array::from_fn(|bits| Spans([0, 1, 2].map(|dim| bits >> dim & 1 == 1)))
}

fn len(spans: Spans, dims: [usize; 3]) -> usize {
    (0..3).map(|dim| if spans[dim] { dims[dim] } else { 1 }).product()
}

/// Where the point at `flat` of the whole space is in a buffer with these spans.
fn place(spans: Spans, dims: [usize; 3], flat: usize) -> usize {
    let point = [flat / dims[2] / dims[1], flat / dims[2] % dims[1], flat % dims[2]];
    (0..3).filter(|&dim| spans[dim]).fold(0, |at, dim| at * dims[dim] + point[dim])
}

/// Adds up a broadcast of each kind, stores that, and reduces it in each way along each set of dimensions.
fn check_space(dims: [usize; 3]) {
    let inputs = every_spans().map(|spans| numbers(len(spans, dims) as u64, len(spans, dims)));
    let sum_at =
        |flat| every_spans().iter().zip(&inputs).map(|(&spans, input)| input[place(spans, dims, flat)]).sum();
    let sums: Vec<f64> = (0..len(Spans::ALL, dims)).map(sum_at).collect();

    let ways: [(_, _, Formula); 3] = [
        (Reduction::Sum, 0.0, &|a, b| a + b),
        (Reduction::Max, f64::MIN, &f64::max),
        (Reduction::Min, f64::MAX, &f64::min),
    ];
    let (mut reductions, mut want) = (Vec::new(), vec![sums.clone()]);
    for (how, neutral, combine) in ways {
        for &spans in &every_spans()[..7] {
            let totals = want.push_mut(vec![neutral; len(spans, dims)]);
            for (flat, &sum) in sums.iter().enumerate() {
                totals[place(spans, dims, flat)] = combine(totals[place(spans, dims, flat)], sum);
            }
            reductions.push((how, spans));
        }
    }

    let lens: Vec<usize> = want.iter().map(Vec::len).collect();
    for target in targets() {
        let got = run(target, &inputs.each_ref().map(Vec::as_slice), &lens, |builder, from, to| {
            let mut sources =
                from.iter().zip(every_spans()).map(|(&slot, spans)| Source::Buffer(slot, spans));
            let mut code = vec![Instruction::Load(sources.next().unwrap())];
            code.extend(sources.map(|source| Instruction::Binary(Binary::Add, source)));
            code.push(Instruction::Store(to[0]));
            code.extend(
                reductions
                    .iter()
                    .zip(&to[1..])
                    .map(|(&(how, spans), &to)| Instruction::Reduce(how, to, spans)),
            );
            builder.map(target.1, dims, &code);
        });
        got.iter()
            .zip(&want)
            .enumerate()
            .for_each(|(at, (got, want))| assert_same(got, want, (target, dims, at)));
    }
}

#[test]
fn broadcasts_and_reductions_at_every_tile_boundary() {
    for columns in (1..=18).chain(around(&[24, 32, 48, 64, 96, 128, 192, 256, 320])) {
        for rows in [1, 2, 3, 4, 5, 7, 8, 9, 13] {
            check_space([1 + (rows + columns) % 2, rows, columns]);
        }
    }
}

#[test]
fn broadcasts_and_reductions_across_blocks() {
    for dims in [[1, 1, 16_385], [1, 513, 33], [1, 65, 2049], [513, 2, 17], [65, 70, 5], [2, 1100, 1]] {
        check_space(dims);
    }
}

#[test]
fn each_instruction_keeps_nan_and_infinity_where_they_belong() {
    let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, 1.0, -2.0, 4.0];
    let bit = |holds: bool| f64::from(u8::from(holds));
    let or_nan = |a: f64, b: f64, result: f64| if a.is_nan() || b.is_nan() { f64::NAN } else { result };
    let binary: [(Binary, Formula); 13] = [
        (Binary::Add, &|a, b| a + b),
        (Binary::Sub, &|a, b| a - b),
        (Binary::Mul, &|a, b| a * b),
        (Binary::Div, &|a, b| a / b),
        (Binary::Pow, &f64::powf),
        (Binary::Max, &|a, b| or_nan(a, b, a.max(b))),
        (Binary::Min, &|a, b| or_nan(a, b, a.min(b))),
        (Binary::MulOrZero, &|a, b| if a == 0.0 { 0.0 } else { a * b }),
        (Binary::Gate, &|a, b| if b > 0.0 { a } else { 0.0 }),
        (Binary::Equal, &|a, b| bit(a == b)),
        (Binary::NotEqual, &|a, b| bit(a != b)),
        (Binary::Less, &|a, b| bit(a < b)),
        (Binary::LessEqual, &|a, b| bit(a <= b)),
    ];
    let (across, count) = (special.repeat(7), 49);
    let down: Vec<f64> = special.iter().flat_map(|&x| [x; 7]).collect();
    for (target, (op, formula)) in float_targets().flat_map(|target| binary.map(|op| (target, op))) {
        let got = run(target, &[&across, &down, &special], &[count; 5], |builder, from, to| {
            let (a, mut code) = (Source::full(from[0]), Vec::new());
            let operands = [Source::full(from[1]), Source::Buffer(from[2], Spans([true, true, false]))];
            let forms =
                operands.into_iter().flat_map(|b| [Instruction::Binary(op, b), Instruction::Reversed(op, b)]);
            for (form, &to) in forms.zip(to) {
                code.extend([Instruction::Load(a), form, Instruction::Store(to)]);
            }
            code.extend([Instruction::Load(a), Instruction::Save(3), Instruction::Unary(Unary::Relu)]);
            code.extend([Instruction::Select(operands[1], Source::Temp(3)), Instruction::Store(to[4])]);
            builder.map(target.1, [1, 7, 7], &code);
        });
        let each = |f: &dyn Fn(f64, f64) -> f64| {
            across.iter().zip(&down).map(|(&a, &b)| f(a, b)).collect::<Vec<_>>()
        };
        for pair in got[..4].chunks(2) {
            assert_same(&pair[0], &each(formula), (target, op));
            assert_same(&pair[1], &each(&|a, b| formula(b, a)), (target, op, "reversed"));
        }
        assert_same(&got[4], &each(&|a, b| if a <= 0.0 { a } else { b }), (target, "select"));
    }
}

#[test]
fn bools_at_every_tile_boundary() {
    let spaces = (1..=18)
        .chain(around(&[32, 48, 64, 128, 256, 320]))
        .flat_map(|columns| [1, 4, 13].map(|rows| [rows, columns]));
    for ([rows, columns], (isa, elem)) in
        spaces.chain([[300, 130]]).flat_map(|space| targets().into_iter().map(move |target| (space, target)))
    {
        let (values, mut builder) = (numbers(1, rows * columns), Builder::new(isa));
        let (from, to) = (builder.input(elem, values.len()), builder.flags(values.len()));
        builder.map(
            elem,
            [1, rows, columns],
            &[Instruction::Load(Source::full(from)), Instruction::StoreFlags(to)],
        );
        let program = builder.finish();
        for side in [Side::Start, Side::End] {
            let mut flags = Guarded::flags(values.len(), side);
            with_elem!(elem, T => {
                let mut input = Guarded::<T>::new(&values, side);
                let to = &mut [SliceMut::Flags(flags.elements())];
                program.run(&mut Workspace::default(), &mut [], &[T::erase(input.elements())], to).unwrap();
            });
            assert!(
                flags.elements().iter().copied().eq(values.iter().map(|&x| x != 0.0)),
                "{rows}×{columns} {elem} {isa}"
            );
        }
    }
}

#[test]
fn sequences_that_become_one_op_round_as_they_do_apart() {
    use Instruction::{Binary as With, Reversed};
    for [rows, columns] in [[1, 1], [3, 17], [4, 64], [9, 321]] {
        let ninths = |seed, len| Vec::from_iter(numbers(seed, len).iter().map(|x| x * 7.0 / 9.0));
        let (xs, ys, column) = (ninths(1, rows * columns), ninths(2, rows * columns), ninths(3, rows));
        for target in targets() {
            let got = run(target, &[&xs, &ys, &column, &[3.3]], &[xs.len(); 12], |builder, from, to| {
                let scale = With(Binary::Mul, Source::Buffer(from[3], Spans([false; 3])));
                let (mut code, mut to) = (Vec::new(), to.iter());
                for y in [Source::full(from[1]), Source::Buffer(from[2], Spans([true, true, false]))] {
                    let add = With(Binary::Add, y);
                    for sequence in [
                        &[With(Binary::Sub, y), scale, add][..],
                        &[scale, add],
                        &[scale, Reversed(Binary::Sub, y)],
                    ] {
                        for between in [None, Some(Instruction::Save(0))] {
                            code.push(Instruction::Load(Source::full(from[0])));
                            code.extend(
                                sequence
                                    .iter()
                                    .flat_map(|&instruction| [Some(instruction), between])
                                    .flatten(),
                            );
                            code.push(Instruction::Store(*to.next().unwrap()));
                        }
                    }
                }
                builder.map(target.1, [1, rows, columns], &code);
            });
            got.chunks(2).for_each(|pair| assert_same(&pair[0], &pair[1], (target, rows, columns)));
        }
    }
}
