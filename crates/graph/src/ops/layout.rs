//! Ops that rearrange, cut or join elements.

use std::ops::{Bound, RangeBounds};

use gradflow_tensor::{DType, Shape};

use crate::infer::{
    Checked, Inferred, agree_beside, along, edited, merge, same_dtype, size_along, with_axis, with_size,
};
use crate::{Expr, Graph, Op, Permutation, Span, TensorType, composite};

impl Expr {
    /// Swaps the last two dimensions.
    #[track_caller]
    pub fn t(self) -> Self {
        self.primitive(Op::Transpose(Permutation::LastTwo), &[])
    }

    /// Reorders the dimensions: dimension `i` of the result is dimension `order[i]`.
    #[track_caller]
    pub fn transpose(self, order: impl AsRef<[usize]>) -> Self {
        self.primitive(Op::Transpose(Permutation::Order(order.as_ref().into())), &[])
    }

    /// A stretch of one axis, such as `1..3`, `2..` or `..-1`. Negative positions count from the end.
    #[track_caller]
    pub fn slice(self, axis: isize, range: impl RangeBounds<isize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(-1) | Bound::Unbounded => None,
            Bound::Included(&last) => Some(last.saturating_add(1)),
            Bound::Excluded(&end) => Some(end),
        };
        self.primitive(Op::Slice(Span { axis, start, end }), &[])
    }

    /// Adds zeros before and after the elements along one axis.
    #[track_caller]
    pub fn pad(self, axis: isize, before: usize, after: usize) -> Self {
        self.primitive(Op::Pad { axis, before, after }, &[])
    }

    /// Reverses the order along one axis, as to mirror images or to read sequences from their end.
    ///
    /// ```
    /// use gradflow_runtime::{Graph, Session, tensor};
    ///
    /// let graph = Graph::new();
    /// let x = graph.constant::<i32>([[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(Session::new(&graph).eval(x.flip(-1), [])?, tensor![[3, 2, 1], [6, 5, 4]]);
    /// # Ok::<(), gradflow_runtime::RunError>(())
    /// ```
    #[track_caller]
    pub fn flip(self, axis: isize) -> Self {
        self.primitive(Op::Flip(axis), &[])
    }
}

impl Graph {
    /// Joins tensors along an axis that they have.
    #[track_caller]
    pub fn concat(&self, parts: impl IntoIterator<Item = impl Into<Expr>>, axis: isize) -> Expr {
        self.add(Op::Concat(axis), &parts.into_iter().map(Into::into).collect::<Vec<_>>())
    }

    /// Joins tensors of one shape along a new axis.
    #[track_caller]
    pub fn stack(&self, parts: impl IntoIterator<Item = impl Into<Expr>>, axis: isize) -> Expr {
        composite("stack", || self.concat(parts.into_iter().map(|part| part.into().expand_dims(axis)), axis))
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    Ok(Some(match (op, inputs) {
        (Op::Transpose(permutation), &[x]) => (x.dtype, transposed(&x.shape, permutation)?),
        (Op::Slice(span), &[x]) => (x.dtype, sliced(&x.shape, *span)?),
        (Op::Unslice(span), &[x, like]) => {
            merge(&x.shape, &sliced(&like.shape, *span)?)?;
            (x.dtype, like.shape.clone())
        }
        (&Op::Pad { axis, before, after }, &[x]) => {
            let padded =
                size_along(&x.shape, axis).map(|size| size.saturating_add(before).saturating_add(after));
            (x.dtype, with_size(&x.shape, axis, padded)?)
        }
        (Op::Flip(axis), &[x]) => (x.dtype, with_axis(&x.shape, *axis)?),
        (Op::Concat(axis), [_, ..]) => joined(inputs, *axis)?,
        (&Op::Part { axis, index }, [whole, parts @ ..]) if index < parts.len() => {
            merge(&whole.shape, &joined(parts, axis)?.1)?;
            (whole.dtype, parts[index].shape.clone())
        }
        _ => return Ok(None),
    }))
}

fn transposed(shape: &Shape, permutation: &Permutation) -> Checked<Shape> {
    edited(shape, |sizes| {
        *sizes = permutation.order(sizes.len())?.iter().map(|&axis| sizes[axis]).collect();
        Ok(())
    })
}

fn sliced(shape: &Shape, span: Span) -> Checked<Shape> {
    along(shape, span.axis, |sizes, axis| {
        sizes[axis] = match sizes[axis] {
            Some(size) => Some(span.range(size)?.len()),
            None if span.start < 0 && span.end.is_none() => Some(span.start.unsigned_abs()),
            None => span
                .end
                .filter(|&end| (end < 0) == (span.start < 0))
                .and_then(|end| (end - span.start).try_into().ok()),
        };
        Ok(())
    })
}

fn joined(parts: &[&TensorType], axis: isize) -> Checked<(DType, Shape)> {
    let (mut shape, mut total) = (parts[0].shape.clone(), Some(0usize));
    for part in parts {
        same_dtype(parts[0], part)?;
        agree_beside(axis, &parts[0].shape, &part.shape)?;
        shape = agree_beside(axis, &shape, &part.shape)?;
        total = total.zip(size_along(&part.shape, axis)).map(|(total, size)| total.saturating_add(size));
    }
    Ok((parts[0].dtype, with_size(&shape, axis, total)?))
}
