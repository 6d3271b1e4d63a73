//! Collects what a call does besides computing its fetches: assignments, draws and checks.

use std::collections::BTreeMap;

use gradflow_graph::{AssignMode, GraphError, Node, NodeId};
use gradflow_kernels::{Binary, Elem};

use crate::ir::{Id, Ir, Roots, RowAssignment};
use crate::plan::Purpose;

enum Change {
    Set(Id),
    /// The value after the additions and subtractions so far.
    Shifted(Id),
    Rows(RowAssignment),
}

#[derive(Default)]
pub(super) struct Effects {
    changes: BTreeMap<NodeId, (Id, Change)>,
    pub(super) counters: Vec<Id>,
    pub(super) checks: Vec<Id>,
}

fn conflict(assignment: &Node, variable: &Node) -> GraphError {
    assignment.error(format!(
        "this call already assigns to `{}`; only additions and subtractions combine",
        variable.name()
    ))
}

impl Effects {
    /// Records an assignment, and gives its own result.
    pub(super) fn assign(
        &mut self,
        ir: &mut Ir,
        [node, variable]: [&Node; 2],
        mode: AssignMode,
        state: Id,
        value: Id,
    ) -> Result<Id, GraphError> {
        let op = if mode == AssignMode::Sub { Binary::Sub } else { Binary::Add };
        let own = if mode == AssignMode::Set { value } else { ir.binary(op, state, value) };
        let change = match (self.changes.remove(&variable.id), mode) {
            (None, AssignMode::Set) => Change::Set(own),
            (None, _) => Change::Shifted(own),
            (Some((_, Change::Shifted(so_far))), AssignMode::Add | AssignMode::Sub) => {
                Change::Shifted(ir.binary(op, so_far, value))
            }
            _ => return Err(conflict(node, variable)),
        };
        self.changes.insert(variable.id, (state, change));
        Ok(own)
    }

    pub(super) fn assign_rows(
        &mut self,
        [node, variable]: [&Node; 2],
        rows: RowAssignment,
    ) -> Result<(), GraphError> {
        self.changes
            .insert(variable.id, (rows.state, Change::Rows(rows)))
            .map_or(Ok(()), |_| Err(conflict(node, variable)))
    }

    pub(super) fn into_roots(self, ir: &mut Ir, purpose: Purpose) -> Roots {
        let mut roots = Roots { checks: self.checks, ..Roots::default() };
        roots.checks.retain(|&check| ir[check].kind.can_fail());
        if purpose != Purpose::Run {
            return roots;
        }
        for (state, change) in self.changes.into_values().filter(|(state, _)| ir[*state].len > 0) {
            match change {
                Change::Set(value) | Change::Shifted(value) => roots.assignments.push((state, value)),
                Change::Rows(rows) => roots.row_assignments.extend((rows.picks.count > 0).then_some(rows)),
            }
        }
        for counter in self.counters {
            ir.origin = ir.origin_of(counter);
            let one = ir.filled(1.0, Elem::I64, 1);
            roots.assignments.push((counter, ir.binary(Binary::Add, counter, one)));
        }
        roots
    }
}
