//! Each kernel against plain loops, on every instruction set, at sizes around every vector and tile
//! boundary, with its buffers against pages that cannot be touched.

#![cfg(unix)]

mod copies;
mod functions;
mod guarded;
mod images;
mod maps;
mod products;
mod routines;

use gradflow_kernels::{Builder, Elem, Isa, Number, Slot, Workspace, mix, with_elem};
use guarded::{Guarded, Side};

/// Every instruction set with both floats, then the integers, which are always portable.
fn targets() -> Vec<(Isa, Elem)> {
    let floats = Isa::available().into_iter().flat_map(|isa| [(isa, Elem::F32), (isa, Elem::F64)]);
    floats.chain([Elem::I32, Elem::I64].map(|elem| (Isa::best(), elem))).collect()
}

fn float_targets() -> impl Iterator<Item = (Isa, Elem)> {
    targets().into_iter().filter(|(_, elem)| elem.is_float())
}

/// Each size and its two neighbours.
fn around(sizes: &[usize]) -> Vec<usize> {
    sizes.iter().flat_map(|size| size - 1..=size + 1).collect()
}

/// Whole numbers from -4 to 4, whose sums and products are exact in any order.
fn numbers(seed: u64, len: usize) -> Vec<f64> {
    (0..len as u64).map(|at| (mix(seed, at) % 9) as f64 - 4.0).collect()
}

/// Builds a program over these inputs and outputs, and gives the outputs.
fn run(
    (isa, elem): (Isa, Elem),
    inputs: &[&[f64]],
    output_lens: &[usize],
    build: impl FnOnce(&mut Builder, &[Slot], &[Slot]),
) -> Vec<Vec<f64>> {
    let mut builder = Builder::new(isa);
    let from: Vec<Slot> = inputs.iter().map(|input| builder.input(elem, input.len())).collect();
    let to: Vec<Slot> = output_lens.iter().map(|&len| builder.output(elem, len)).collect();
    build(&mut builder, &from, &to);
    let program = builder.finish();

    let [first, second] = [Side::End, Side::Start].map(|side| {
        with_elem!(elem, T => {
            let mut inputs: Vec<_> = inputs.iter().map(|input| Guarded::<T>::new(input, side)).collect();
            let mut outputs: Vec<_> = output_lens.iter().map(|&len| Guarded::<T>::new(&vec![77.0; len], side)).collect();
            let from: Vec<_> = inputs.iter_mut().map(|input| T::erase(input.elements())).collect();
            let mut to: Vec<_> = outputs.iter_mut().map(|output| T::erase_mut(output.elements())).collect();
            program.run(&mut Workspace::default(), &mut [], &from, &mut to).unwrap();
            let widened = |output: &mut Guarded<T>| output.elements().iter().map(|x| x.cast()).collect::<Vec<f64>>();
            outputs.iter_mut().map(widened).collect::<Vec<_>>()
        })
    });
    first.iter().zip(&second).for_each(|(first, second)| assert_same(first, second, "at another alignment"));
    first
}

#[track_caller]
fn assert_same(got: &[f64], want: &[f64], case: impl std::fmt::Debug) {
    assert_eq!(got.len(), want.len(), "{case:?}");
    if let Some(at) =
        got.iter().zip(want).position(|(got, want)| got != want && !(got.is_nan() && want.is_nan()))
    {
        panic!("got {} and want {} at {at} of {case:?}", got[at], want[at]);
    }
}
