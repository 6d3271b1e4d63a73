//! Limits on the size of gradients. Both leave a zero at zero, so rows stay rows.

use gradflow_graph::{Expr, Graph, Op};

use crate::hyper::Allowed;
use crate::step::Pending;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Clip {
    Value(f64),
    Norm(f64),
}

impl Clip {
    pub(crate) fn apply(self, graph: &Graph, pending: &mut [Pending]) -> Result<(), String> {
        match self {
            Self::Value(limit) => {
                Allowed::Positive.check("the limit of `clip_value`", limit)?;
                pending.iter_mut().for_each(|one| one.gradient = one.gradient.clip(-limit, limit));
            }
            Self::Norm(limit) => {
                Allowed::Positive.check("the limit of `clip_norm`", limit)?;
                let squares =
                    pending.iter().fold(graph.constant::<f64>(0), |sum, one| sum + sum_of_squares(one));
                let norm = squares.sqrt().named("gradient_norm");
                let scale = norm.greater(limit).select(limit / norm, 1);
                pending
                    .iter_mut()
                    .for_each(|one| one.gradient = one.gradient * scale.cast_like(one.gradient));
            }
        }
        Ok(())
    }
}

/// In f64, because the gradients that need clipping most are those whose squares overflow f32.
fn sum_of_squares(pending: &Pending) -> Expr {
    let squares = pending.gradient.cast::<f64>().square();
    let repeats = |rows: Expr| rows.primitive(Op::SumDuplicates, &[squares.ones_like()]);
    pending.rows.map_or(squares, |rows| squares / repeats(rows)).sum()
}
