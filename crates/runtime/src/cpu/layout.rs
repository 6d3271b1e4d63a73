//! Transposes loops over tall, narrow matrices, such as a batch of a few class scores.
//!
//! Row by row they would fill only a few lanes of each vector, and reduce across lanes. Transposed,
//! the batch lies along the lanes. Matrix products on either side absorb the transpositions.

use gradflow_kernels::Axis;

use super::sets::Sets;
use crate::ir::{Breaks, Id, Ir, Kind, MatMul, Roots, Value};

/// Rows shorter than this waste too much of a vector.
const NARROW: usize = 16;

/// What is known of loops that are connected by their full-sized operands.
#[derive(Clone, Copy)]
struct Region {
    /// `None` once they cannot all be seen as one matrix.
    breaks: Option<Breaks>,
    ops: usize,
    /// Operands and results that would need a real transposition.
    copies: usize,
}

/// For each value, the number of columns of its loop, if that is to be transposed.
fn columns_to_turn(ir: &Ir, live: &[Id], roots: &Roots) -> Vec<Option<usize>> {
    // A reduction's result is smaller than its loop, so it has a second place, as an operand.
    let as_operand = |id: Id| id.index() + if ir[id].kind.is_elementwise() { 0 } else { ir.len() };
    let full_operands = |id: Id| ir[id].inputs.iter().copied().filter(|&input| ir.pattern(input).is_none());
    let loops = || live.iter().copied().filter(|&id| ir[id].kind.is_loop());
    let mut sets = Sets::new(2 * ir.len());
    for id in loops() {
        full_operands(id).for_each(|input| sets.join(id.index(), as_operand(input)));
    }

    let mut regions = vec![Region { breaks: Some(Breaks::default()), ops: 0, copies: 0 }; 2 * ir.len()];
    for &id in live {
        let region = &mut regions[sets.leader(as_operand(id))];
        match ir[id].kind {
            // A variable would have to be transposed and back in every step.
            Kind::State(_) => region.breaks = None,
            Kind::Flags => regions[sets.leader(id.index())].breaks = None,
            Kind::MatMul(_) => region.ops += 3,
            ref kind => region.copies += usize::from(!kind.is_elementwise()),
        }
        if ir[id].kind.is_loop() {
            let region = &mut regions[sets.leader(id.index())];
            region.breaks = region.breaks.and_then(|breaks| breaks.and(ir.breaks(id)));
            region.ops += if ir[id].kind.is_elementwise() { 1 } else { 3 };
        }
    }
    let needs_rows =
        |id: &&Id| !ir[**id].kind.is_loop() && !matches!(ir[**id].kind, Kind::MatMul(_) | Kind::Expand(_));
    let read = live.iter().filter(needs_rows).flat_map(|&id| &ir[id].inputs);
    let written = roots.row_assignments.iter().map(|assignment| &assignment.rows);
    for &result in
        read.chain(written).chain(&roots.outputs).filter(|&&result| ir[result].kind.is_elementwise())
    {
        regions[sets.leader(result.index())].copies += 1;
    }

    let mut turned = vec![None; ir.len()];
    for id in loops() {
        let region = regions[sets.leader(id.index())];
        if let Some([1, rows, columns]) = region.breaks.map(|breaks| breaks.dims(ir.loop_len(id))) {
            turned[id.index()] =
                (columns < NARROW && rows >= NARROW && region.ops > 3 * region.copies).then_some(columns);
        }
    }
    turned
}

pub(super) fn turn_narrow_loops(ir: Ir, roots: &mut Roots) -> Ir {
    let live = ir.live(roots);
    let turned = columns_to_turn(&ir, &live, roots);
    if turned.iter().all(Option::is_none) {
        return ir;
    }
    // Each value is rebuilt in its old layout; transpositions that meet cancel as they are added.
    let (mut new, mut moved) = (ir.blank(), vec![None; ir.len()]);
    for id in live {
        let Value { kind, inputs, elem, len } = ir[id].clone();
        let mut inputs: Vec<Id> = inputs.iter().filter_map(|input| moved[input.index()]).collect();
        new.origin = ir.origin_of(id);
        moved[id.index()] = Some(match (turned[id.index()], kind) {
            (None, kind) => new.add(kind, &inputs, elem, len),
            (Some(columns), kind) => {
                let rows = ir.loop_len(id) / columns;
                inputs.iter_mut().for_each(|input| *input = turn(&mut new, *input, rows));
                new.origin = ir.origin_of(id);
                if let Kind::Reduce(reduction, Axis { outer, size, inner }) = kind {
                    new.reduce(reduction, inputs[0], Axis { outer: inner, size, inner: outer })
                } else {
                    let result = new.add(kind, &inputs, elem, len);
                    new.transpose(result, columns)
                }
            }
        });
    }
    roots.ids_mut().for_each(|root| *root = moved[root.index()].expect("roots are live"));
    new
}

/// The transpose of a matrix with this many rows. A product is computed that way round in the first place.
fn turn(ir: &mut Ir, id: Id, rows: usize) -> Id {
    match ir[id].clone() {
        Value { kind: Kind::MatMul(product), inputs, elem, len }
            if product.batch == 1 && product.rows == rows =>
        {
            let transposed = [!product.transposed[1], !product.transposed[0]];
            let mirrored = MatMul { rows: product.columns, columns: rows, transposed, ..product };
            ir.origin = ir.origin_of(id);
            ir.add(Kind::MatMul(mirrored), &[inputs[1], inputs[0]], elem, len)
        }
        _ => ir.transpose(id, rows),
    }
}
