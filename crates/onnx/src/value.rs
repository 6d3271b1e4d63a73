//! A gradflow value, as an ONNX tensor whose axes may be in another order and may lack those of size 1.
//!
//! Axes are moved only when an op needs them elsewhere. So images that a convolution leaves with their
//! channels first stay that way through activations, normalization and pooling.

use std::rc::Rc;

use gradflow_graph::{DType, Tensor, TensorType, with_dtype};

use crate::proto::Attribute;
use crate::writer::{Wire, Writer};

#[derive(Clone, PartialEq)]
enum Data {
    Wire(Wire),
    /// Written, under this label, once it is known in which order its axes are wanted.
    Constant(Rc<Tensor>, Rc<str>),
}

#[derive(Clone, PartialEq)]
pub struct Value {
    data: Data,
    pub dtype: DType,
    /// As gradflow sees them.
    pub sizes: Vec<Option<usize>>,
    /// For each axis of the ONNX tensor, which of gradflow's it is.
    pub order: Vec<usize>,
    /// Whether more than one op reads it.
    pub is_shared: bool,
}

pub fn plain_order(rank: usize) -> Vec<usize> {
    (0..rank).collect()
}

pub fn position(order: &[usize], axis: usize) -> Option<usize> {
    order.iter().position(|&other| other == axis)
}

impl Value {
    pub fn new(wire: Wire, dtype: DType, sizes: &[Option<usize>], order: Vec<usize>) -> Self {
        Self { data: Data::Wire(wire), dtype, sizes: sizes.into(), order, is_shared: false }
    }

    pub fn constant(tensor: Tensor, label: Rc<str>) -> Self {
        Self {
            dtype: tensor.dtype(),
            sizes: tensor.dims().iter().copied().map(Some).collect(),
            order: plain_order(tensor.dims().len()),
            is_shared: false,
            data: Data::Constant(tensor.into(), label),
        }
    }

    pub fn rank(&self) -> usize {
        self.sizes.len()
    }

    pub fn tensor_type(&self) -> TensorType {
        TensorType { dtype: self.dtype, shape: self.sizes.iter().copied().collect() }
    }

    /// The number of its elements, if it is a constant.
    pub fn constant_len(&self) -> Option<usize> {
        if let Data::Constant(tensor, _) = &self.data { Some(tensor.len()) } else { None }
    }

    /// Whether each axis that `order` leaves out has size 1.
    pub fn fits(&self, order: &[usize]) -> bool {
        self.sizes.iter().enumerate().all(|(axis, &size)| size == Some(1) || order.contains(&axis))
    }

    /// The same elements, with `sources[i]` as axis `i`, or a new one of size 1 for `None`.
    pub fn with_axes(&self, sources: &[Option<usize>]) -> Self {
        let moved = |&axis: &usize| sources.iter().position(|&source| source == Some(axis));
        Self {
            sizes: sources.iter().map(|source| source.map_or(Some(1), |axis| self.sizes[axis])).collect(),
            order: self.order.iter().filter_map(moved).collect(),
            ..self.clone()
        }
    }

    /// With leading axes of size 1, as broadcasting adds them.
    pub fn with_rank(&self, rank: usize) -> Self {
        self.with_axes(&Vec::from_iter((0..rank).map(|axis| (axis + self.rank()).checked_sub(rank))))
    }

    /// Without the axes of size 1 that `mask` marks.
    pub fn without(&self, writer: &mut Writer, mask: &[bool]) -> Self {
        let order: Vec<usize> = self.order.iter().copied().filter(|&axis| !mask[axis]).collect();
        let data = Data::Wire(self.arranged(writer, &order));
        let kept = (0..self.rank()).filter(|&axis| !mask[axis]).map(Some);
        Self { data, order, ..self.clone() }.with_axes(&Vec::from_iter(kept))
    }

    /// A constant's elements, with its axes in this order.
    pub fn elements(&self, order: &[usize]) -> Option<Tensor> {
        let Data::Constant(tensor, _) = &self.data else { return None };
        let mut moves = plain_order(self.order.len());
        moves.sort_by_key(|&at| position(order, self.order[at]));
        let moved = with_dtype!(self.dtype, T => Tensor::from(tensor.view::<T>().ok()?.permuted_axes(moves).to_owned()));
        moved.reshape(&order.iter().map(|&axis| self.sizes[axis]).collect::<Option<Vec<_>>>()?).ok()
    }

    /// The ONNX tensor with its axes in this order, which it must [fit](Self::fits).
    pub fn arranged(&self, writer: &mut Writer, order: &[usize]) -> Wire {
        let wire = match &self.data {
            Data::Wire(wire) => *wire,
            Data::Constant(_, label) => {
                let elements = self.elements(order).expect("the axes that are left out have size 1");
                return writer.constant(&elements, label.clone());
            }
        };
        let mut wire = unit_axes(writer, "Squeeze", wire, &self.order, order);
        let kept: Vec<usize> = self.order.iter().copied().filter(|axis| order.contains(axis)).collect();
        let moves: Vec<usize> = order.iter().filter_map(|&axis| position(&kept, axis)).collect();
        if !moves.is_sorted() {
            wire = writer.node("Transpose", &[wire], &[Attribute::of_sizes("perm", moves)]);
        }
        unit_axes(writer, "Unsqueeze", wire, order, &kept)
    }

    /// The ONNX tensor as it is.
    pub fn stored(&self, writer: &mut Writer) -> Wire {
        self.arranged(writer, &self.order)
    }

    /// The ONNX tensor in the shape that gradflow sees.
    pub fn plain(&self, writer: &mut Writer) -> Wire {
        self.arranged(writer, &plain_order(self.rank()))
    }

    /// The sizes of some of its axes, as a vector.
    pub fn sizes_of(&self, writer: &mut Writer, axes: &[usize]) -> Wire {
        if let Some(known) = axes.iter().map(|&axis| self.sizes[axis]).collect::<Option<Vec<_>>>() {
            return writer.positions(known);
        }
        let parts = axes.iter().map(|&axis| match (self.sizes[axis], position(&self.order, axis)) {
            (None, Some(at)) => {
                let span = [Attribute::of_int("start", at as i64), Attribute::of_int("end", at as i64 + 1)];
                let stored = self.stored(writer);
                writer.node("Shape", &[stored], &span)
            }
            (size, _) => writer.positions([size.unwrap_or(1)]),
        });
        match parts.collect::<Vec<_>>()[..] {
            [only] => only,
            ref parts => writer.node("Concat", parts, &[Attribute::of_int("axis", 0)]),
        }
    }
}

/// Squeezes or unsqueezes the axes that are in `longer` and not in `shorter`.
fn unit_axes(writer: &mut Writer, op: &'static str, wire: Wire, longer: &[usize], shorter: &[usize]) -> Wire {
    let extra: Vec<usize> = (0..longer.len()).filter(|&at| !shorter.contains(&longer[at])).collect();
    if extra.is_empty() {
        return wire;
    }
    let axes = writer.positions(extra);
    writer.node(op, &[wire, axes], &[])
}

/// An order that suits all of these values of one rank, and has `axis` in it: if possible, one of theirs.
pub fn common_order(values: &[Value], axis: Option<usize>) -> Vec<usize> {
    let computed = values.iter().filter(|value| value.constant_len().is_none());
    let leader = computed.map(|value| &value.order).max_by_key(|order| (order.len(), !order.is_sorted()));
    leader
        .filter(|order| values.iter().all(|value| value.fits(order)))
        .filter(|order| axis.is_none_or(|axis| order.contains(&axis)))
        .map_or_else(|| plain_order(values[0].rank()), Vec::clone)
}
