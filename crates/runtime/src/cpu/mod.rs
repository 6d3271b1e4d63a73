//! Lowers the optimized graph to CPU kernels: chooses layouts, fuses loops, orders the steps and
//! decides which assignments can be made in place.

mod emit;
mod fuse;
mod layout;
mod loops;
mod sets;

use std::sync::Arc;

pub(crate) use emit::{Compiled, StepInfo};
use gradflow_kernels::{Buffer, Isa, Threads, Workspace};
use rustc_hash::FxHashSet;

use crate::Optimization;
use crate::ir::{Evaluate, Id, Ir, Kind, Roots, State};

/// `state_index` says where in a session's state each piece is kept.
pub(crate) fn compile(
    mut ir: Ir,
    mut roots: Roots,
    isa: Isa,
    state_index: impl FnMut(State) -> usize,
) -> Compiled {
    if ir.optimization == Optimization::Full {
        ir = layout::turn_narrow_loops(ir, &mut roots);
    }
    give_each_result_its_own_value(&mut ir, &mut roots);
    let schedule = fuse::schedule(&ir, &mut roots, isa);
    emit::emit(&ir, &roots, &schedule, isa, state_index)
}

/// After this, each output and each new state is written by some step, straight to its place.
fn give_each_result_its_own_value(ir: &mut Ir, roots: &mut Roots) {
    roots.assignments.retain(|(state, value)| state != value);
    let mut taken = FxHashSet::<Id>::default();
    for result in roots.assignments.iter_mut().map(|(_, value)| value).chain(&mut roots.outputs) {
        if ir[*result].kind.is_given() || !taken.insert(*result) {
            *result = if ir[*result].kind == Kind::Flags {
                ir.append(ir[*result].clone())
            } else {
                ir.copy_of(*result)
            };
        }
    }
    // Rows are written last, when other state has already changed.
    for assignment in &mut roots.row_assignments {
        if matches!(ir[assignment.rows].kind, Kind::State(_) | Kind::Expand(_)) {
            assignment.rows = ir.copy_of(assignment.rows);
        }
    }
}

/// Folds constants by running them, so that folding and running give the same bits.
pub(crate) fn evaluator(isa: Isa) -> Evaluate {
    Arc::new(move |ir, id| {
        let mut result = Buffer::zeros(ir[id].elem, ir[id].len).ok()?;
        let compiled = compile(ir, Roots { outputs: vec![id], ..Roots::default() }, isa, |_| 0);
        let mut workspace = Workspace::new(Threads::Caller);
        compiled.program.run(&mut workspace, &mut [], &[], &mut [result.as_mut_slice()]).ok()?;
        Some(result)
    })
}
