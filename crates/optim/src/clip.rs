//! Limits on the size of gradients. Both leave a zero at zero, so rows stay rows.

use gradflow_graph::{DType, Expr, Graph, Op};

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

/// As an f64, because the gradients that need clipping most are those whose squares overflow f32.
///
/// Widening each element first would take three times as long as the rest of a step. So f32 squares are summed
/// twice in one loop: as they are, and scaled down for when that overflows.
fn sum_of_squares(pending: &Pending) -> Expr {
    const SHRUNK: f64 = 1.0 / (1u128 << 80) as f64;
    // Below this a shrunken square would be subnormal, which is slow, and nothing beside a sum that overflowed.
    const NEGLIGIBLE: f64 = (1 << 20) as f64;
    let gradient = pending.gradient;
    let total = |values: Expr| {
        let repeats = |rows: Expr| rows.primitive(Op::SumDuplicates, &[gradient.ones_like()]);
        pending
            .rows
            .map_or_else(|| values.square(), |rows| values.square() / repeats(rows))
            .sum()
            .cast::<f64>()
    };
    let plain = total(gradient);
    if gradient.dtype() == Ok(DType::F64) {
        return plain;
    }
    plain
        .less(f64::INFINITY)
        .select(plain, total(gradient.abs().maximum(NEGLIGIBLE) * SHRUNK) / (SHRUNK * SHRUNK))
}
