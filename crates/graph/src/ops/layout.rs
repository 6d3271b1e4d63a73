//! Ops that read shapes or rearrange elements.

use std::ops::{Bound, RangeBounds};

use gradflow_tensor::Shape;

use crate::{Axes, Expr, Graph, Op, Permutation, Span, Target, composite};

impl Expr {
    /// The run-time sizes of all dimensions, as an i64 vector.
    #[track_caller]
    pub fn dims(self) -> Self {
        self.primitive(Op::Dims, &[])
    }

    /// The run-time size of one axis, or the product for several, as an i64 scalar.
    #[track_caller]
    pub fn count(self, axes: impl Into<Axes>) -> Self {
        self.primitive(Op::Count(axes.into()), &[])
    }

    /// The same elements under other sizes, of which one may be -1 for "the rest".
    #[track_caller]
    pub fn reshape(self, sizes: impl AsRef<[i64]>) -> Self {
        self.primitive(Op::Reshape(Target::Sizes(sizes.as_ref().into())), &[])
    }

    /// [`reshape`](Self::reshape) to the run-time shape of `like`.
    #[track_caller]
    pub fn reshape_like(self, like: Self) -> Self {
        self.primitive(Op::Reshape(Target::Like), &[like])
    }

    /// [`reshape`](Self::reshape) to sizes computed from [`dims`](Self::dims), [`count`](Self::count)
    /// and constants.
    #[track_caller]
    pub fn reshape_to(self, sizes: Self) -> Self {
        self.primitive(Op::Reshape(Target::Computed), &[sizes])
    }

    /// Joins all dimensions after the first, whose sizes must be known.
    #[track_caller]
    pub fn flatten(self) -> Self {
        self.compose("flatten", |_, node| {
            let shape = &node.output.shape;
            let inner = shape.dims().and_then(|sizes| sizes.get(1..));
            let width = inner
                .and_then(|sizes| sizes.iter().try_fold(1i64, |all, &size| all.checked_mul(size? as i64)));
            Ok(self
                .reshape([-1, width.ok_or(format!("the sizes after the first must be known, not {shape}"))?]))
        })
    }

    /// Repeats the elements to fill a known shape.
    #[track_caller]
    pub fn broadcast(self, shape: impl Into<Shape>) -> Self {
        let shape = shape.into();
        self.compose("broadcast", |_, _| {
            let sizes =
                shape.known().ok_or(format!("{shape} has unknown sizes; use a method ending in `_like`"))?;
            Ok(self.primitive(
                Op::Broadcast(Target::Sizes(sizes.iter().map(|&size| size as i64).collect())),
                &[],
            ))
        })
    }

    /// [`broadcast`](Self::broadcast) to the run-time shape of `like`.
    #[track_caller]
    pub fn broadcast_like(self, like: Self) -> Self {
        self.primitive(Op::Broadcast(Target::Like), &[like])
    }

    /// [`broadcast`](Self::broadcast) to sizes computed from [`dims`](Self::dims), [`count`](Self::count)
    /// and constants.
    #[track_caller]
    pub fn broadcast_to(self, sizes: Self) -> Self {
        self.primitive(Op::Broadcast(Target::Computed), &[sizes])
    }

    /// Removes axes of size 1.
    #[track_caller]
    pub fn squeeze(self, axes: impl Into<Axes>) -> Self {
        self.primitive(Op::Squeeze(axes.into()), &[])
    }

    /// Inserts an axis of size 1, which becomes `axis` of the result.
    #[track_caller]
    pub fn expand_dims(self, axis: isize) -> Self {
        self.primitive(Op::ExpandDims(axis), &[])
    }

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

    /// Itself, provided that it has exactly the shape of `like`, with no broadcasting.
    #[track_caller]
    pub fn same_shape_as(self, like: Self) -> Self {
        self.primitive(Op::SameShape, &[like])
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
