//! Each graph op in terms of the optimized graph.

use std::sync::Arc;

use gradflow_graph::{
    BinaryOp, CustomOp, DType, Dims, Direction, Distribution, Indexing, Node, Op, Pooling,
    Reduction as Combine, Tensor, UnaryOp, resolve_axis,
};
use gradflow_kernels::{Axis, Binary, Buffer, Draw, Elem, Flow, HostFn, Picks, Reduction, Slice, Unary};

use super::{Lowering, Sized, images};
use crate::RunError;
use crate::host::{self, elem_of};
use crate::ir::{Id, Kind, MatMul, Pattern, RowAssignment, Same, State};
use crate::plan::Purpose;

/// Shape inference has accepted every axis by now.
pub(super) fn position(axis: isize, dims: &[usize]) -> usize {
    resolve_axis(axis, dims.len()).unwrap_or_default()
}

pub(super) fn around(axis: isize, dims: &[usize]) -> Axis {
    Axis::of(dims, position(axis, dims))
}

fn unary(op: UnaryOp) -> Unary {
    macro_rules! by_name {
        ($($name:ident)*) => { match op { $(UnaryOp::$name => Unary::$name),* } };
    }
    by_name!(Neg Abs Relu Floor Sqrt Exp Expm1 Log Log1p Sin Cos Tanh Sigmoid Softplus Erf FlushSubnormal)
}

fn binary(op: BinaryOp) -> Binary {
    macro_rules! by_name {
        ($($name:ident)*) => {
            match op { BinaryOp::Maximum => Binary::Max, BinaryOp::Minimum => Binary::Min, $(BinaryOp::$name => Binary::$name),* }
        };
    }
    by_name!(Add Sub Mul Div Pow MulOrZero Equal NotEqual Less LessEqual)
}

impl Lowering<'_> {
    /// The value of `node`, whose dtype and dimensions are those of `out`.
    ///
    /// A bool keeps the element type of whatever was compared, so that masks fuse with their users.
    pub(super) fn op(&mut self, node: &Node, inputs: &[&Sized], out: &Sized) -> Result<Id, RunError> {
        let (elem, len) = (elem_of(out.dtype), out.len());
        let invalid = |cause| node.error(cause);
        Ok(match (&node.op, inputs) {
            (Op::Variable { .. }, _) => self.ir.add(Kind::State(State::Variable(node.id)), &[], elem, len),
            (Op::Constant(tensor), _) => self.constant(node, tensor)?,
            (Op::Step, _) => self.ir.filled(1.0, elem, 1),
            (Op::Assert(_), [x, condition]) => {
                let check = self.ir.add(Kind::CheckAll, &[condition.id()], Elem::F32, condition.len().min(1));
                self.effects.checks.push(check);
                x.id()
            }
            (Op::Assign(mode), [_, value]) => {
                let (variable, state) = self.target(node);
                let value = self.broadcast(value, &out.dims, elem);
                self.effects.assign(&mut self.ir, [node, &variable], *mode, state, value)?
            }
            (Op::AssignRows, [table, indices, rows]) => {
                let (variable, state) = self.target(node);
                let (indices, picks) = self.picks(table, indices, 0, Indexing::Slices);
                let rows = self.plain(rows);
                self.effects.assign_rows([node, &variable], RowAssignment { state, indices, rows, picks })?;
                self.ir.filled(1.0, elem, 1)
            }
            (Op::Gather(axis, indexing), [table, indices]) => {
                let (indices, picks) = self.picks(table, indices, *axis, *indexing);
                match self.plain(table) {
                    _ if table.len() == 0 => self.ir.filled(0.0, elem, len),
                    table => self.ir.add(Kind::Gather(picks), &[table, indices], elem, len),
                }
            }
            (Op::ScatterAdd(axis, indexing), [table, indices, updates]) => {
                match self.picks(table, indices, *axis, *indexing) {
                    _ if updates.len() == 0 => table.id(),
                    (indices, picks) => {
                        self.ir.add(Kind::ScatterAdd(picks), &[table.id(), indices, updates.id()], elem, len)
                    }
                }
            }
            (Op::OneHot, [labels, _]) => self.one_hot(labels, out)?,
            _ if len == 0 => self.ir.filled(0.0, elem, 0),

            (Op::Identity | Op::StopGradient | Op::After | Op::SameShape, [x, ..]) => x.id(),
            (Op::Reshape(_) | Op::Squeeze(_) | Op::ExpandDims(_), [x, ..]) => x.id(),
            (Op::Broadcast(_), [x, ..]) => self.broadcast(x, &out.dims, self.ir[x.id()].elem),
            (Op::Unary(op), [x]) => self.ir.unary(unary(*op), x.id()),
            (Op::Binary(op), [left, right]) => {
                let elem = self.ir[left.id()].elem;
                let (left, right) =
                    (self.broadcast(left, &out.dims, elem), self.broadcast(right, &out.dims, elem));
                self.ir.binary(binary(*op), left, right)
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                let operands = [condition, if_true, if_false].map(|x| self.broadcast(x, &out.dims, elem));
                self.ir.elementwise(Kind::Select, &operands)
            }
            (Op::Cast(DType::Bool), [x]) => {
                let zeros = self.ir.filled(0.0, self.ir[x.id()].elem, len);
                self.ir.binary(Binary::NotEqual, x.id(), zeros)
            }
            (Op::Cast(_), [x]) => self.ir.cast(x.id(), elem),
            (Op::Reduce(..) | Op::SumLike, [x, ..]) => {
                let reduction = match node.op {
                    Op::Reduce(Combine::Max, _) => Reduction::Max,
                    Op::Reduce(Combine::Min, _) => Reduction::Min,
                    _ => Reduction::Sum,
                };
                self.ir.reduce_pattern(reduction, x.id(), &Pattern::between(&out.dims, &x.dims))
            }
            (Op::ArgMax(axis), [x]) => {
                self.ir.add(Kind::ArgMax(around(*axis, &x.dims)), &[x.id()], elem, len)
            }
            (Op::CumSum(axis, direction), [x]) => {
                let kind = Kind::CumSum {
                    axis: around(*axis, &x.dims),
                    backward: *direction == Direction::Backward,
                };
                self.ir.add(kind, &[x.id()], elem, len)
            }
            (Op::Softmax(axis), [x]) => self.softmax(x.id(), around(*axis, &x.dims))[0],
            (Op::LogSoftmax(axis), [x]) => self.softmax(x.id(), around(*axis, &x.dims))[1],
            (Op::MatMul, [left, right]) => self.matmul(left, right, out),
            (Op::Conv(_) | Op::ConvGradient(..), _) if inputs.iter().any(|input| input.len() == 0) => {
                self.ir.filled(0.0, elem, len)
            }
            (&Op::Conv(sliding), &[x, filters]) => {
                images::conv(&mut self.ir, sliding, [x, filters], None).map_err(invalid)?
            }
            (&Op::ConvGradient(of, sliding), &[x, filters, gradient]) => {
                images::conv(&mut self.ir, sliding, [x, filters], Some((of, gradient.id())))
                    .map_err(invalid)?
            }
            // Training needs the convolution's own result, to find each window's largest again.
            (&Op::Pool(Pooling::Max, window), [x, guide])
                if !self.training
                    && self.ir.optimizes()
                    && x.id() == guide.id()
                    && let Some(pooled) =
                        images::pooled_convolution(&mut self.ir, x.id(), &x.dims, window) =>
            {
                pooled
            }
            (&(Op::Pool(pooling, window) | Op::Unpool(pooling, window)), [x, guide]) => {
                let flow = if matches!(node.op, Op::Pool(..)) { Flow::Gather } else { Flow::Spread };
                let chooser = (pooling == Pooling::Max).then(|| guide.id());
                images::pool(&mut self.ir, (flow, window), &guide.dims, x.id(), chooser).map_err(invalid)?
            }
            (Op::Transpose(permutation), [x]) => {
                self.transpose(x, &permutation.order(x.dims.len()).map_err(invalid)?)
            }
            (Op::Slice(span), [x]) => {
                let start = span.range(around(span.axis, &x.dims).size).map_err(invalid)?.start;
                self.slice(x, span.axis, start, out)
            }
            (Op::Part { axis, index }, [whole, parts @ ..]) => {
                let start = parts[..*index].iter().map(|part| around(*axis, &part.dims).size).sum();
                self.slice(whole, *axis, start, out)
            }
            (Op::Unslice(span), &[x, _]) => {
                let start = span.range(around(span.axis, &out.dims).size).map_err(invalid)?.start;
                self.pad(x, span.axis, start, out)
            }
            (&Op::Pad { axis, before, .. }, [x]) => self.pad(x, axis, before, out),
            (Op::Flip(axis), [x]) => {
                let table = around(*axis, &x.dims);
                let picks = Picks { table, count: table.size, elementwise: false };
                let inputs = [self.plain(x), self.integers((0..table.size).rev())?];
                self.ir.add(Kind::Gather(picks), &inputs, elem, len)
            }
            (Op::Concat(axis), parts) => self.concat(parts, *axis, out),
            (Op::SumDuplicates, [indices, rows]) => {
                let indices = self.ir.cast(indices.id(), Elem::I64);
                self.ir.add(Kind::SumDuplicates, &[indices, rows.id()], elem, len)
            }
            (Op::Dims, [x]) => self.integers(x.dims.iter().copied())?,
            (Op::Count(axes), [x]) => {
                let counted = x
                    .dims
                    .iter()
                    .zip(axes.mask(x.dims.len()).map_err(invalid)?)
                    .filter(|(_, counted)| *counted);
                self.ir.filled(counted.map(|(&size, _)| size as f64).product(), elem, 1)
            }
            (&Op::Random { distribution, key }, _) => self.random(distribution, key, elem, len),
            (Op::Custom(op), _) => self.custom(op.clone(), inputs, out),
            _ => return Err(invalid("cannot be run".into()).into()),
        })
    }

    fn constant(&mut self, node: &Node, tensor: &Tensor) -> Result<Id, RunError> {
        let buffer = match self.constants.get(&node.id) {
            Some(buffer) => buffer.clone(),
            None => Arc::new(host::to_buffer(tensor)?),
        };
        if tensor.len() > 1 {
            self.constants.insert(node.id, buffer.clone());
        }
        Ok(self.ir.constant(buffer))
    }

    fn integers(&mut self, values: impl Iterator<Item = usize>) -> Result<Id, RunError> {
        let values: Vec<i64> = values.map(|value| value as i64).collect();
        Ok(self.ir.constant(Arc::new(Buffer::copy_of(Slice::I64(&values))?)))
    }

    /// The variable that an assignment writes, and its stored value, even if the call feeds it another.
    fn target(&mut self, assignment: &Node) -> (Arc<Node>, Id) {
        let variable = self.graph.node(assignment.inputs[0]);
        let len = variable.output.shape.known().map_or(0, |dims| dims.iter().product());
        let state =
            self.ir.add(Kind::State(State::Variable(variable.id)), &[], elem_of(variable.output.dtype), len);
        (variable, state)
    }

    /// `x` in the element type that its dtype is stored as, which only changes a bool.
    pub(super) fn plain(&mut self, x: &Sized) -> Id {
        self.ir.cast(x.id(), elem_of(x.dtype))
    }

    fn broadcast(&mut self, x: &Sized, dims: &[usize], elem: Elem) -> Id {
        let id = self.ir.cast(x.id(), elem);
        self.ir.expand(id, &Pattern::between(&x.dims, dims))
    }

    fn checked(&mut self, indices: &Sized, bound: usize, elem: Elem) -> Id {
        let kind = Kind::CheckIndices { bound, per_row: indices.dims.iter().skip(1).product() };
        *self.effects.checks.push_mut(self.ir.add(kind, &[indices.id()], elem, indices.len()))
    }

    fn picks(&mut self, table: &Sized, indices: &Sized, axis: isize, indexing: Indexing) -> (Id, Picks) {
        let (table, elementwise) = (around(axis, &table.dims), indexing == Indexing::Elements);
        let count = if elementwise { around(axis, &indices.dims).size } else { indices.len() };
        (self.checked(indices, table.size, Elem::I64), Picks { table, count, elementwise })
    }

    /// A comparison with the class numbers, which fuses into the loss and is never stored.
    fn one_hot(&mut self, labels: &Sized, out: &Sized) -> Result<Id, RunError> {
        let (classes, elem) = (around(-1, &out.dims).size, elem_of(out.dtype));
        let exact = if classes <= 1 << f32::MANTISSA_DIGITS { elem } else { Elem::I64 };
        let checked = self.checked(labels, classes, exact);
        let numbers = self.integers(0..classes)?;
        let numbers = self.ir.cast(numbers, exact);
        let checked =
            self.ir.expand(checked, &[(labels.len(), false), (classes, true)].into_iter().collect());
        let numbers =
            self.ir.expand(numbers, &[(labels.len(), true), (classes, false)].into_iter().collect());
        let hot = self.ir.binary(Binary::Equal, checked, numbers);
        Ok(self.ir.cast(hot, elem))
    }

    /// The softmax and its log. They share their work, and whichever is not used is pruned.
    fn softmax(&mut self, x: Id, axis: Axis) -> [Id; 2] {
        let (ir, pattern) = (&mut self.ir, Pattern::from(axis));
        let largest = ir.reduce(Reduction::Max, x, axis);
        let largest = ir.expand(largest, &pattern);
        let shifted = ir.binary(Binary::Sub, x, largest);
        let weights = ir.unary(Unary::Exp, shifted);
        let total = ir.reduce(Reduction::Sum, weights, axis);
        let total = ir.expand(total, &pattern);
        let log_total = ir.unary(Unary::Log, total);
        [ir.binary(Binary::Div, weights, total), ir.binary(Binary::Sub, shifted, log_total)]
    }

    fn matmul(&mut self, left: &Sized, right: &Sized, out: &Sized) -> Id {
        let (batch_dims, sizes) = out.dims.split_at(out.dims.len() - 2);
        let (batch, mut rows, depth, columns) =
            (batch_dims.iter().product(), sizes[0], around(-1, &left.dims).size, sizes[1]);
        let elem = elem_of(out.dtype);
        if depth == 0 {
            return self.ir.filled(0.0, elem, out.len());
        }
        let batched = [left.len() > rows * depth, right.len() > depth * columns];
        let factors = [(left, batched[0]), (right, batched[1])].map(|(factor, batched)| {
            let dims: Dims =
                batch_dims.iter().chain(&factor.dims[factor.dims.len() - 2..]).copied().collect();
            if batched { self.broadcast(factor, &dims, elem) } else { factor.id() }
        });
        // With one right factor for all, the batch is only more rows.
        let (batch, batched) = if batched[1] { (batch, batched) } else { (1, [false; 2]) };
        rows = if batched[1] { rows } else { out.len() / columns };
        self.ir.add(
            Kind::MatMul(MatMul { batch, rows, depth, columns, transposed: [false; 2], batched }),
            &factors,
            elem,
            out.len(),
        )
    }

    fn random(&mut self, distribution: Distribution, key: u64, elem: Elem, len: usize) -> Id {
        let seed = self.ir.add(Kind::State(State::Seed), &[], Elem::I64, 1);
        let counter = match self.key.purpose {
            Purpose::Initialize => self.ir.filled(0.0, Elem::I64, 1),
            _ => *self.effects.counters.push_mut(self.ir.add(
                Kind::State(State::Draws(key)),
                &[],
                Elem::I64,
                1,
            )),
        };
        let ir = &mut self.ir;
        let mut draw = |key, draw| ir.add(Kind::Random { key, draw }, &[seed, counter], elem, len);
        let (radius, angle) = match distribution {
            Distribution::Uniform => return draw(key, Draw::Uniform),
            Distribution::TruncatedNormal => return draw(key, Draw::TruncatedNormal),
            Distribution::Normal => (draw(key, Draw::Uniform), draw(!key, Draw::Uniform)),
        };
        // Box and Muller's transform: sqrt(-2 log(1 - u)) cos(2π v).
        let [one, minus_two, turn] =
            [1.0, -2.0, std::f64::consts::TAU].map(|number| ir.filled(number, elem, len));
        let radius = ir.binary(Binary::Sub, one, radius);
        let radius = ir.unary(Unary::Log, radius);
        let radius = ir.binary(Binary::Mul, radius, minus_two);
        let radius = ir.unary(Unary::Sqrt, radius);
        let angle = ir.binary(Binary::Mul, angle, turn);
        let cosine = ir.unary(Unary::Cos, angle);
        ir.binary(Binary::Mul, radius, cosine)
    }

    fn custom(&mut self, op: Arc<dyn CustomOp>, inputs: &[&Sized], out: &Sized) -> Id {
        let ids: Vec<Id> = inputs.iter().map(|input| self.plain(input)).collect();
        let (types, expected): (Vec<Sized>, _) =
            (inputs.iter().map(|&input| input.clone()).collect(), out.tensor_type());
        let function: HostFn = Arc::new(move |inputs, to| {
            let tensors: Vec<Tensor> = inputs
                .iter()
                .zip(&types)
                .map(|(&from, like)| host::to_tensor(from, like.dtype, &like.dims))
                .collect();
            let result = op.compute(&tensors)?;
            if result.dtype() != expected.dtype || result.shape() != expected.shape {
                return Err(format!(
                    "`compute` gave {} {}, but `output` promised {expected}",
                    result.dtype(),
                    result.shape()
                )
                .into());
            }
            Ok(host::convert(&(&result).into(), expected.dtype, to)?)
        });
        self.ir.add(Kind::Host(Same(Arc::new(function))), &ids, elem_of(out.dtype), out.len())
    }
}
