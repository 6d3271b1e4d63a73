//! The ops that are one ONNX op each, or none at all.

use std::slice;

use gradflow_graph::{DType, Direction, Indexing, Op, Reduction, Target, Tensor, resolve_axis};

use super::{Step, Translated};
use crate::proto::Attribute;
use crate::value::{Value, common_order, plain_order, position};
use crate::writer::Wire;

/// Operands in one order of axes, and where in it the axis that an op works along is.
struct Along {
    wires: Vec<Wire>,
    order: Vec<usize>,
    at: usize,
}

fn axis_attribute(at: usize) -> Attribute {
    Attribute::of_int("axis", at as i64)
}

impl Step<'_> {
    /// `None` if the op must be composed of others.
    pub(super) fn direct(&mut self, op: &Op, operands: &[Value]) -> Translated<Option<Value>> {
        let is_bool = operands.last().is_some_and(|x| x.dtype == DType::Bool);
        Ok(Some(match (op, operands) {
            (Op::Unary(op), [x]) => return self.unary(*op, x),
            (Op::Binary(op), [left, right]) => return Ok(self.binary(*op, left, right)),
            (Op::Conv(sliding), [images, filters]) => return Ok(self.conv(*sliding, images, filters)),
            (Op::Pool(pooling, window), [x, guide]) => return Ok(self.pool(*pooling, *window, x, guide)),
            (Op::Identity | Op::StopGradient | Op::SameShape, [x, ..]) => x.clone(),
            (Op::Select, [condition, a, b]) if !is_bool => self.each("Where", &[condition, a, b], &[]),
            (Op::Cast(dtype), [x]) if *dtype != DType::Bool => self.cast(x)?,
            (Op::Reduce(reduction, axes), [x]) => self.reduce(*reduction, x, &axes.mask(x.rank())?),
            (Op::ArgMax(axis), [x]) if !is_bool => self.argmax(x, *axis)?,
            (Op::CumSum(axis, direction), _) => {
                let Along { wires, order, at } = self.along(operands, *axis)?;
                let at = self.writer.constant(&Tensor::scalar(at as i64), "axis".into());
                let reverse = Attribute::of_int("reverse", (*direction == Direction::Backward).into());
                let sums = self.writer.node("CumSum", &[wires[0], at], &[reverse]);
                self.result(sums, order)
            }
            (Op::Softmax(axis), _) => self.with_axis("Softmax", operands, *axis)?,
            (Op::LogSoftmax(axis), _) => self.with_axis("LogSoftmax", operands, *axis)?,
            (Op::Concat(axis), _) => self.with_axis("Concat", operands, *axis)?,
            (Op::MatMul, _) => self.plainly("MatMul", operands, &[]),
            (Op::Reshape(target), _) => self.reshape(target, operands)?,
            (Op::Broadcast(target), [x, ..]) => {
                let inputs = [x.plain(self.writer), self.target(target, operands)?];
                let stretched = self.writer.node("Expand", &inputs, &[]);
                self.plain_result(stretched)
            }
            (Op::Squeeze(axes), [x]) => x.without(self.writer, &axes.mask(x.rank())?),
            (Op::ExpandDims(axis), [x]) => {
                let mut sources: Vec<_> = (0..x.rank()).map(Some).collect();
                sources.insert(resolve_axis(*axis, x.rank() + 1)?, None);
                x.with_axes(&sources)
            }
            (Op::Transpose(permutation), [x]) => {
                x.with_axes(&Vec::from_iter(permutation.order(x.rank())?.into_iter().map(Some)))
            }
            (Op::Slice(span), _) => {
                let end = span.end.map_or(i64::MAX, |end| end as i64);
                self.slice(operands, span.axis, [span.start as i64, end, 1])?
            }
            (Op::Flip(axis), _) => self.slice(operands, *axis, [-1, i64::MIN, -1])?,
            (&Op::Pad { axis, before, after }, _) if !is_bool => {
                let Along { wires, order, at } = self.along(operands, axis)?;
                let mut pads = vec![0; 2 * order.len()];
                (pads[at], pads[order.len() + at]) = (before, after);
                let pads = self.writer.positions(pads);
                let padded = self.writer.node("Pad", &[wires[0], pads], &[]);
                self.result(padded, order)
            }
            (Op::Gather(axis, Indexing::Slices), _) => self.indexed("Gather", operands, *axis, None)?,
            (Op::Gather(axis, Indexing::Elements), _) => {
                self.indexed("GatherElements", operands, *axis, None)?
            }
            (Op::ScatterAdd(axis, Indexing::Elements), _) => self.indexed(
                "ScatterElements",
                operands,
                *axis,
                Some(Attribute::of_text("reduction", "add")),
            )?,
            (Op::Dims, [x]) => {
                let sizes = x.sizes_of(self.writer, &plain_order(x.rank()));
                self.plain_result(sizes)
            }
            (Op::Count(axes), [x]) => self.count(x, &axes.mask(x.rank())?),
            _ => return Ok(None),
        }))
    }

    fn along(&mut self, operands: &[Value], axis: isize) -> Translated<Along> {
        let axis = resolve_axis(axis, operands[0].rank())?;
        let order = common_order(operands, Some(axis));
        let wires = operands.iter().map(|operand| operand.arranged(self.writer, &order)).collect();
        Ok(Along { wires, at: position(&order, axis).unwrap_or(axis), order })
    }

    fn with_axis(&mut self, op: &'static str, operands: &[Value], axis: isize) -> Translated {
        let Along { wires, order, at } = self.along(operands, axis)?;
        let wire = self.writer.node(op, &wires, &[axis_attribute(at)]);
        Ok(self.result(wire, order))
    }

    fn plainly(&mut self, op: &'static str, operands: &[Value], attributes: &[Attribute]) -> Value {
        let wires: Vec<Wire> = operands.iter().map(|operand| operand.plain(self.writer)).collect();
        let wire = self.writer.node(op, &wires, attributes);
        self.plain_result(wire)
    }

    fn slice(&mut self, operands: &[Value], axis: isize, [start, end, step]: [i64; 3]) -> Translated {
        let Along { mut wires, order, at } = self.along(operands, axis)?;
        wires.extend([start, end, at as i64, step].map(|int| self.writer.ints([int])));
        let slice = self.writer.node("Slice", &wires, &[]);
        Ok(self.result(slice, order))
    }

    fn reduce(&mut self, reduction: Reduction, x: &Value, mask: &[bool]) -> Value {
        let axes: Vec<usize> = (0..x.order.len()).filter(|&at| mask[x.order[at]]).collect();
        if axes.is_empty() {
            return x.clone();
        }
        let wire = x.stored(self.writer);
        let reduced = match reduction {
            Reduction::Sum => {
                let axes = self.writer.positions(axes);
                self.writer.node("ReduceSum", &[wire, axes], &[])
            }
            Reduction::Max => self.writer.node("ReduceMax", &[wire], &[Attribute::of_sizes("axes", axes)]),
            Reduction::Min => self.writer.node("ReduceMin", &[wire], &[Attribute::of_sizes("axes", axes)]),
        };
        self.result(reduced, x.order.clone())
    }

    fn argmax(&mut self, x: &Value, axis: isize) -> Translated {
        let Along { wires, mut order, at } = self.along(slice::from_ref(x), axis)?;
        let wire =
            self.writer.node("ArgMax", &wires, &[axis_attribute(at), Attribute::of_int("keepdims", 0)]);
        let gone = order.remove(at);
        Ok(self.result(wire, order.into_iter().map(|axis| axis - usize::from(axis > gone)).collect()))
    }

    fn count(&mut self, x: &Value, mask: &[bool]) -> Value {
        let sizes = x.sizes_of(self.writer, &Vec::from_iter((0..x.rank()).filter(|&axis| mask[axis])));
        let product = self.writer.node("ReduceProd", &[sizes], &[Attribute::of_int("keepdims", 0)]);
        self.plain_result(product)
    }

    /// The sizes that a reshape or a broadcast gives.
    fn target(&mut self, target: &Target, operands: &[Value]) -> Translated<Wire> {
        Ok(match target {
            Target::Sizes(sizes) => self.writer.ints(sizes.iter().copied()),
            Target::Like => operands[1].sizes_of(self.writer, &plain_order(self.sizes.len())),
            Target::Computed => self.expand(operands, |_, x| Ok(x[1].cast::<i64>()))?.plain(self.writer),
        })
    }

    fn reshape(&mut self, target: &Target, operands: &[Value]) -> Translated {
        let inputs = [operands[0].plain(self.writer), self.target(target, operands)?];
        // Unless told otherwise, ONNX takes a size of 0 to mean "as it was".
        let may_hold_zero = !matches!(target, Target::Sizes(sizes) if !sizes.contains(&0));
        let allow_zero = may_hold_zero.then(|| Attribute::of_int("allowzero", 1));
        let reshaped = self.writer.node("Reshape", &inputs, allow_zero.as_slice());
        Ok(self.plain_result(reshaped))
    }

    /// An op whose second operand holds indices. ONNX would count a negative one from the end, where
    /// gradflow fails; so it becomes one that is past the end.
    fn indexed(
        &mut self,
        op: &'static str,
        operands: &[Value],
        axis: isize,
        extra: Option<Attribute>,
    ) -> Translated {
        let mut operands = operands.to_vec();
        operands[1] = self.expand(&operands, |_, x| Ok(x[1].less(0).select(i32::MAX, x[1])))?;
        let axis = axis_attribute(resolve_axis(axis, operands[0].rank())?);
        Ok(self.plainly(op, &operands, &Vec::from_iter([axis].into_iter().chain(extra))))
    }
}
