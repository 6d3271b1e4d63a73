//! The gradient of each primitive op.

use gradflow_graph::{
    AssignMode, BinaryOp, ConvInput, Direction, Expr, Graph, Op, Permutation, Reduction, Sliding, Span,
    UnaryOp, keep,
};

/// The gradient for `inputs[at]` of the node `y`, given the gradient `g` for `y`.
///
/// It is asked only for float inputs whose values the op reads. `None` means that none flows.
pub(crate) fn rule(graph: &Graph, op: &Op, inputs: &[Expr], at: usize, y: Expr, g: Expr) -> Option<Expr> {
    let x = inputs[at];
    Some(match (op, at) {
        (Op::Identity | Op::SameShape | Op::Assert(_) | Op::After | Op::Rewritten | Op::IfTraining, _) => g,
        (Op::Unary(op), _) => unary(*op, x, y, g)?,
        (Op::Binary(op), _) => unbroadcast(binary(*op, inputs[0], inputs[1], at, y, g)?, x),
        (Op::Select, 1) => unbroadcast(inputs[0].select(g, 0), x),
        (Op::Select, _) => unbroadcast(inputs[0].select(0, g), x),
        (Op::Cast(_), _) => g.cast_like(x),
        (Op::Reduce(Reduction::Sum, _) | Op::SumLike, _) => g.broadcast_like(x),
        (Op::Reduce(_, axes), _) => {
            let winners = x.equal(y).cast_like(x);
            winners * (g / winners.sum_over(keep(axes.clone())))
        }
        (Op::CumSum(axis, Direction::Forward), _) => g.cumsum_reverse(*axis),
        (Op::CumSum(axis, Direction::Backward), _) => g.cumsum(*axis),
        (Op::Softmax(axis), _) => y * (g - (g * y).sum_over(keep(*axis))),
        (Op::LogSoftmax(axis), _) => g - x.softmax_over(*axis) * g.sum_over(keep(*axis)),
        (Op::MatMul, 0) => unbroadcast(g.matmul(inputs[1].t()), x),
        (Op::MatMul, _) => right_factor(inputs[0], x, g),
        (&Op::Conv(sliding), _) => conv(sliding, [inputs[0], inputs[1], g], at),
        (&Op::ConvGradient(of, sliding), _) => {
            let mut three = [inputs[0], inputs[1], inputs[2]];
            three[of.position()] = g;
            conv(sliding, three, at)
        }
        (&Op::Pool(pooling, window), 0) => g.primitive(Op::Unpool(pooling, window), &[inputs[1]]),
        (&Op::Unpool(pooling, window), 0) => g.primitive(Op::Pool(pooling, window), &[inputs[1]]),
        (Op::Pool(..) | Op::Unpool(..), _) => return None,
        (&Op::Pad { axis, before, after }, _) => {
            let end = (after > 0).then_some(-(after as isize));
            g.primitive(Op::Slice(Span { axis, start: before as isize, end }), &[])
        }
        (Op::Reshape(_) | Op::Squeeze(_) | Op::ExpandDims(_), _) => g.reshape_like(x),
        (Op::Broadcast(_), _) => g.sum_like(x),
        (Op::Transpose(Permutation::LastTwo), _) => g.t(),
        (Op::Transpose(Permutation::Order(order)), _) => g.transpose(inverse(order)),
        (Op::Slice(span), _) => g.primitive(Op::Unslice(*span), &[x]),
        (Op::Unslice(span), _) => g.primitive(Op::Slice(*span), &[]),
        (Op::Flip(axis), _) => g.flip(*axis),
        (Op::Concat(axis), _) => g.primitive(Op::Part { axis: *axis, index: at }, inputs),
        (Op::Part { axis, index }, _) => {
            let parts = inputs[1..].iter().enumerate();
            graph.concat(parts.map(|(i, part)| if i == *index { g } else { part.zeros_like() }), *axis)
        }
        (Op::Gather(axis, indexing), _) => {
            x.zeros_like().primitive(Op::ScatterAdd(*axis, *indexing), &[inputs[1], g])
        }
        (Op::ScatterAdd(..), 0) => g,
        (Op::ScatterAdd(axis, indexing), _) => g.primitive(Op::Gather(*axis, *indexing), &[inputs[1]]),
        (Op::SumDuplicates, _) => inputs[0].primitive(Op::SumDuplicates, &[g]),
        (Op::Assign(AssignMode::Set), 0) => return None,
        (Op::Assign(AssignMode::Sub), 1) => unbroadcast(-g, x),
        (Op::Assign(_), _) => unbroadcast(g, x),
        (Op::Custom(op), _) => match op.gradient(at, inputs, y, g) {
            Some(gradient) => gradient.same_shape_as(x).cast_like(x),
            None => graph.invalid(
                op.name(),
                format!("has no gradient for input {at}; write one, or use `stop_gradient`"),
            ),
        },
        // Listed one by one, so that a new op does not compile until it has a rule.
        (Op::Placeholder | Op::Variable { .. } | Op::Constant(_) | Op::Random { .. } | Op::Invalid(_), _)
        | (Op::StopGradient | Op::ArgMax(_) | Op::OneHot | Op::Dims | Op::Count(_), _)
        | (Op::AssignRows | Op::Step, _) => return None,
    })
}

fn unary(op: UnaryOp, x: Expr, y: Expr, g: Expr) -> Option<Expr> {
    Some(match op {
        UnaryOp::Neg => -g,
        UnaryOp::Abs => g * x.sign(),
        UnaryOp::Relu => y.greater(0).select(g, 0),
        UnaryOp::Floor => return None,
        UnaryOp::Sqrt => 0.5 * g / y,
        UnaryOp::Exp => g * y,
        UnaryOp::Expm1 => g * (y + 1.0),
        // A term that a zero label switches off must not become 0 / 0.
        UnaryOp::Log => g.mul_or_zero(1.0 / x),
        UnaryOp::Log1p => g / (1.0 + x),
        UnaryOp::Sin => g * x.cos(),
        UnaryOp::Cos => -(g * x.sin()),
        UnaryOp::Tanh => g * (1.0 - y * y),
        UnaryOp::Sigmoid => g * (y * (1.0 - y)),
        UnaryOp::Softplus => g * x.sigmoid(),
        UnaryOp::Erf => g * (-x.square()).exp() * std::f64::consts::FRAC_2_SQRT_PI,
        UnaryOp::FlushSubnormal => g,
    })
}

fn binary(op: BinaryOp, a: Expr, b: Expr, at: usize, y: Expr, g: Expr) -> Option<Expr> {
    Some(match (op, at) {
        (BinaryOp::Add, _) | (BinaryOp::Sub, 0) => g,
        (BinaryOp::Sub, _) => -g,
        (BinaryOp::Mul, 0) => g * b,
        (BinaryOp::Mul, _) => g * a,
        (BinaryOp::MulOrZero, 0) => g.mul_or_zero(b),
        (BinaryOp::MulOrZero, _) => a.mul_or_zero(g),
        (BinaryOp::Div, 0) => g / b,
        (BinaryOp::Div, _) => -(g * y / b),
        (BinaryOp::Pow, 0) => g * b.mul_or_zero(a.pow(b - 1.0)),
        (BinaryOp::Pow, _) => g * a.greater(0).select(a, 1).log().mul_or_zero(y),
        (BinaryOp::Maximum, 0) => a.less(b).select(0, g),
        (BinaryOp::Maximum, _) => a.less(b).select(g, 0),
        (BinaryOp::Minimum, 0) => b.less(a).select(0, g),
        (BinaryOp::Minimum, _) => b.less(a).select(g, 0),
        (BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::Less | BinaryOp::LessEqual, _) => return None,
    })
}

/// `sum(conv(images, filters) * results)` is linear in each of the three. This is its gradient for one.
fn conv(sliding: Sliding, [images, filters, results]: [Expr; 3], at: usize) -> Expr {
    match ConvInput::ALL.get(at) {
        Some(&of) => images.primitive(Op::ConvGradient(of, sliding), &[filters, results]),
        None => images.conv2d(filters, sliding),
    }
}

/// Sums `g` over the axes along which `x` was broadcast.
fn unbroadcast(g: Expr, x: Expr) -> Expr {
    let known = |expr: Expr| expr.shape().ok()?.known();
    if known(x).is_some() && known(x) == known(g) { g } else { g.sum_like(x) }
}

/// One matrix shared by a batch gets one product over all rows, not a product for each member and a sum.
fn right_factor(left: Expr, right: Expr, g: Expr) -> Expr {
    let batched = left.shape().is_ok_and(|shape| shape.rank() != Some(2));
    match right.shape().ok().and_then(|shape| shape.known()).as_deref() {
        Some(&[depth, columns]) if batched && depth > 0 && columns > 0 => {
            left.reshape([-1, depth as i64]).t().matmul(g.reshape([-1, columns as i64]))
        }
        _ => unbroadcast(left.t().matmul(g), right),
    }
}

fn inverse(order: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; order.len()];
    for (position, &axis) in order.iter().enumerate() {
        inverse[axis] = position;
    }
    inverse
}
