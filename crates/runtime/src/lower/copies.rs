//! The ops that only move elements.

use gradflow_kernels::{Axis, CopyAxis, Strided};

use super::ops::{around, position};
use super::{Lowering, Sized};
use crate::host::elem_of;
use crate::ir::{Id, Kind};

/// Copies `size` positions between two tensors that differ only along their axis.
fn stretch(size: usize, (from, from_start): (Axis, usize), (to, to_start): (Axis, usize)) -> Strided {
    let Axis { outer, inner, .. } = from;
    let axes = vec![
        CopyAxis { size: outer, from: from.size * inner, to: to.size * inner },
        CopyAxis { size: size * inner, from: 1, to: 1 },
    ];
    Strided { from_start: from_start * inner, to_start: to_start * inner, axes }
}

impl Lowering<'_> {
    pub(super) fn transpose(&mut self, x: &Sized, order: &[usize]) -> Id {
        let moved: Vec<usize> = order.iter().copied().filter(|&axis| x.dims[axis] > 1).collect();
        let first = moved.iter().position(|axis| moved.iter().all(|other| axis <= other)).unwrap_or(0);
        if moved[first..].iter().chain(&moved[..first]).is_sorted() {
            // A rotation of the axes transposes one matrix.
            return self.ir.transpose(x.id(), moved[first..].iter().map(|&axis| x.dims[axis]).product());
        }
        let sizes: Vec<usize> = order.iter().map(|&axis| x.dims[axis]).collect();
        let axes = order.iter().enumerate().map(|(at, &axis)| CopyAxis {
            size: sizes[at],
            from: Axis::of(&x.dims, axis).inner,
            to: Axis::of(&sizes, at).inner,
        });
        self.ir.elementwise(
            Kind::Assemble([Strided { from_start: 0, to_start: 0, axes: axes.collect() }].into()),
            &[x.id()],
        )
    }

    pub(super) fn slice(&mut self, x: &Sized, axis: isize, start: usize, out: &Sized) -> Id {
        let (from, to) = (around(axis, &x.dims), around(axis, &out.dims));
        if from == to {
            return x.id();
        }
        self.ir.add(
            Kind::Assemble([stretch(to.size, (from, start), (to, 0))].into()),
            &[x.id()],
            self.ir[x.id()].elem,
            out.len(),
        )
    }

    pub(super) fn pad(&mut self, x: &Sized, axis: isize, before: usize, out: &Sized) -> Id {
        let at = position(axis, &out.dims);
        let [before, after] = [before, out.dims[at] - x.dims[at] - before].map(|size| {
            let mut dims = out.dims.clone();
            dims[at] = size;
            Sized {
                dtype: out.dtype,
                id: Some(self.ir.filled(0.0, elem_of(out.dtype), dims.iter().product())),
                dims,
            }
        });
        self.concat(&[&before, x, &after], axis, out)
    }

    pub(super) fn concat(&mut self, parts: &[&Sized], axis: isize, out: &Sized) -> Id {
        let (to, mut start) = (around(axis, &out.dims), 0);
        let (mut layouts, mut ids) = (Vec::new(), Vec::new());
        for part in parts.iter().filter(|part| part.len() > 0) {
            let from = around(axis, &part.dims);
            layouts.push(stretch(from.size, (from, 0), (to, start)));
            ids.push(self.plain(part));
            start += from.size;
        }
        if let [only] = ids[..] {
            only
        } else {
            self.ir.add(Kind::Assemble(layouts.into()), &ids, elem_of(out.dtype), out.len())
        }
    }
}
