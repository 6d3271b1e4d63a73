//! The ops that ONNX lacks, or that runtimes lack for a dtype, in terms of those that they have.

use gradflow_graph::{
    BinaryOp, DType, Expr, Graph, GraphError, Indexing, Op, Span, UnaryOp, keep, resolve_axis,
};

use super::{Translated, windows};

pub(super) fn compose(graph: &Graph, op: &Op, operands: &[Expr]) -> Translated<Expr> {
    Ok(match (op, operands) {
        (Op::Unary(op), &[x]) => unary(*op, x)?,
        (Op::Binary(BinaryOp::Sub), &[left, right]) => left + -right,
        (Op::Binary(BinaryOp::MulOrZero), &[left, right]) => left.equal(0).select(0, left * right),
        (Op::Cast(DType::Bool), &[x]) => x.not_equal(0),

        // Bools, by way of integers.
        (Op::Binary(BinaryOp::Less | BinaryOp::LessEqual) | Op::ArgMax(_) | Op::Pad { .. }, _) => {
            let result = graph.add(op.clone(), &Vec::from_iter(operands.iter().map(|x| x.cast::<i32>())));
            if matches!(op, Op::ArgMax(_)) { result } else { result.cast::<bool>() }
        }
        (Op::Select, &[condition, a, b]) => (condition & a) | (!condition & b),

        (Op::SumLike, &[x, like]) => sum_like(x, like),
        (Op::Unslice(span), &[x, like]) => unslice(*span, x, like)?,
        (&Op::Part { axis, index }, [whole, parts @ ..]) => part(*whole, &parts[..=index], axis),
        (Op::ScatterAdd(axis, Indexing::Slices), &[base, indices, updates]) => {
            scatter_add(graph, base, indices, updates, *axis)?
        }
        (Op::SumDuplicates, &[indices, rows]) => {
            let listed = indices.reshape([-1]);
            let first = listed.expand_dims(1).equal(listed).argmax(1).reshape_like(indices);
            let each_row = rows.dims().slice(0, sizes(indices).len() as isize..);
            let zeros = rows.operand(0).broadcast_to(graph.concat([listed.dims(), each_row], 0));
            zeros.scatter_add(first, rows, 0).gather(first, 0)
        }
        (Op::OneHot, &[labels, like]) => {
            let classes = range(like.count(-1));
            // The gather fails on a label that is out of range.
            classes.gather(labels, 0).expand_dims(-1).equal(classes).cast_like(like)
        }
        (Op::Assert(_), &[x, condition]) => only_if_zero(x, (!condition).cast::<i32>().sum()),
        (Op::After, [x, checks @ ..]) => {
            checks.iter().fold(*x, |x, check| only_if_zero(x, check.count_nonzero().minimum(0)))
        }

        (Op::Conv(sliding), &[images, filters]) => windows::conv(graph, *sliding, images, filters),
        (&Op::ConvGradient(of, sliding), &[images, filters, gradient]) => {
            windows::conv_gradient(graph, of, sliding, [images, filters, gradient])
        }
        (&Op::Pool(pooling, window), &[x, guide]) => windows::pool(graph, pooling, window, x, guide),
        (&Op::Unpool(pooling, window), &[x, guide]) => windows::unpool(graph, pooling, window, x, guide),
        _ => return Err(NO_RULE.into()),
    })
}

const NO_RULE: &str = "compose it from other ops, or make its result one of the model's inputs";

fn unary(op: UnaryOp, x: Expr) -> Translated<Expr> {
    Ok(match op {
        UnaryOp::Relu => x.maximum(0),
        // Near 0, `exp(x) - 1` and `log(1 + x)` lose the digits that these forms keep.
        UnaryOp::Expm1 => (x * 0.5).tanh() * (x.exp() + 1),
        UnaryOp::Log1p => {
            let sum = x + 1;
            let added = sum - 1;
            added.equal(0).select(x, sum.log() * added.equal(x).select(1, x / added))
        }
        UnaryOp::Softplus => x.relu() + (-x.abs()).exp().log1p(),
        UnaryOp::Erf => x.cast::<f32>().erf().cast_like(x),
        UnaryOp::FlushSubnormal => {
            let is_single = x.dtype() == Ok::<_, GraphError>(DType::F32);
            x.abs().less(if is_single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }).select(0, x)
        }
        _ => return Err(NO_RULE.into()),
    })
}

/// The sizes of an operand, whose rank is always known.
fn sizes(x: Expr) -> Vec<Option<usize>> {
    x.shape().ok().and_then(|shape| Some(shape.dims()?.to_vec())).unwrap_or_default()
}

fn size(x: Expr, axis: isize) -> Option<usize> {
    let sizes = sizes(x);
    sizes[resolve_axis(axis, sizes.len()).ok()?]
}

/// 0, 1, and so on below `count`.
pub(super) fn range(count: Expr) -> Expr {
    count.operand(1).broadcast_to(count.expand_dims(0)).cumsum(0) - 1
}

/// ONNX has no way to fail on purpose, but an index out of range does.
fn only_if_zero(x: Expr, number: Expr) -> Expr {
    x.expand_dims(0).gather(number, 0)
}

fn sum_like(x: Expr, like: Expr) -> Expr {
    let wanted = sizes(like);
    let leading = Vec::from_iter(0..(sizes(x).len() - wanted.len()) as isize);
    (0..).zip(wanted).fold(x.sum_over(&leading[..]), |x, (axis, wanted)| match wanted {
        Some(1) => x.sum_over(keep(axis)),
        None if size(x, axis) != Some(1) => {
            let count = like.count(axis);
            count.equal(1).select(x.sum_over(keep(axis)), x).gather(range(count), axis)
        }
        _ => x,
    })
}

fn unslice(span: Span, x: Expr, like: Expr) -> Translated<Expr> {
    let axis = span.axis;
    if let Some(size) = size(like, axis) {
        let filled = span.range(size)?;
        return Ok(x.pad(axis, filled.start, size - filled.end));
    }
    let (whole, filled) = (like.count(axis), x.count(axis));
    let start = if span.start < 0 { whole + span.start as i64 } else { whole.operand(span.start as i64) };
    Ok(x.pad(axis, 1, 1).gather((range(whole) - start).clip(-1, filled) + 1, axis))
}

/// The stretch of `whole` that the last of `parts` takes, when they come first in it.
fn part(whole: Expr, parts: &[Expr], axis: isize) -> Expr {
    let (earlier, last) = (&parts[..parts.len() - 1], parts[parts.len() - 1]);
    let start = earlier.iter().map(|&part| size(part, axis)).sum::<Option<usize>>();
    match start.zip(size(last, axis)) {
        Some((start, len)) => whole.slice(axis, start as isize..(start + len) as isize),
        None => {
            whole.gather(earlier.iter().fold(range(last.count(axis)), |at, part| at + part.count(axis)), axis)
        }
    }
}

/// Gives each element of the updates its own index.
fn scatter_add(graph: &Graph, base: Expr, indices: Expr, updates: Expr, axis: isize) -> Translated<Expr> {
    let rank = sizes(base).len() as isize;
    let axis = resolve_axis(axis, rank as usize)? as isize;
    let listed = |other| if other == axis { indices.count(..) } else { base.count(other) };
    let updates = updates.reshape_to(graph.stack((0..rank).map(listed), 0));
    let indices = (axis + 1..rank).fold(indices.reshape([-1]), |indices, _| indices.expand_dims(-1));
    Ok(base.scatter_add_along(indices.broadcast_like(updates), updates, axis))
}
