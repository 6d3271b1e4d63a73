//! Ops that read or change a shape, and leave the elements in their order.

use gradflow_tensor::{DType, Shape, element_count};

use crate::infer::{Checked, Inferred, edited, integer, merge, stretches_to};
use crate::{Axes, Expr, Op, Target, TensorType, resolve_axis};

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

    /// Itself, provided that it has exactly the shape of `like`, with no broadcasting.
    #[track_caller]
    pub fn same_shape_as(self, like: Self) -> Self {
        self.primitive(Op::SameShape, &[like])
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    Ok(Some(match (op, inputs) {
        (Op::Dims, &[x]) => (DType::I64, Shape::from_iter([x.shape.rank()])),
        (Op::Count(axes), &[x]) => {
            edited(&x.shape, |sizes| axes.mask(sizes.len()).map(drop))?;
            (DType::I64, Shape::scalar())
        }
        (Op::Reshape(Target::Sizes(sizes)), &[x]) => (x.dtype, reshaped(&x.shape, sizes)?),
        (Op::Reshape(Target::Like), &[x, like]) => match (count(&x.shape), count(&like.shape)) {
            (Some(from), Some(to)) if from != to => return Err(cannot_reshape(&x.shape, &like.shape)),
            _ => (x.dtype, like.shape.clone()),
        },
        (Op::Broadcast(Target::Sizes(sizes)), &[x]) => {
            let target: Option<Shape> = sizes.iter().map(|&size| size.try_into().ok().map(Some)).collect();
            let target = target.ok_or_else(|| format!("{sizes:?} has a negative size"))?;
            (x.dtype, stretches_to(&x.shape, &target)?)
        }
        (Op::Broadcast(Target::Like), &[x, like]) => (x.dtype, stretches_to(&x.shape, &like.shape)?),
        (Op::Reshape(Target::Computed) | Op::Broadcast(Target::Computed), &[x, sizes]) => {
            (x.dtype, of_rank(sizes)?)
        }
        (Op::Squeeze(axes), &[x]) => (x.dtype, squeezed(&x.shape, axes)?),
        (Op::ExpandDims(axis), &[x]) => (x.dtype, expanded(&x.shape, *axis)?),
        (Op::SameShape, &[x, like]) => (x.dtype, merge(&x.shape, &like.shape)?),
        _ => return Ok(None),
    }))
}

fn count(shape: &Shape) -> Option<usize> {
    element_count(&shape.known()?)
}

fn cannot_reshape(from: &Shape, to: &dyn std::fmt::Debug) -> String {
    format!(
        "the elements of {from} do not fill {to:?} exactly; keep the product of the sizes, or let one be -1"
    )
}

fn reshaped(shape: &Shape, sizes: &[i64]) -> Checked<Shape> {
    let given: Vec<usize> = sizes.iter().filter_map(|&size| size.try_into().ok()).collect();
    if sizes.iter().any(|&size| size < -1) || given.len() + 1 < sizes.len() {
        return Err(format!("{sizes:?} may hold one -1 and no other negative size"));
    }
    let rest = match (count(shape), element_count(&given)) {
        (None, Some(_)) => None,
        (Some(total), Some(part)) if given.len() == sizes.len() && total == part => None,
        (Some(total), Some(part)) if given.len() < sizes.len() && part > 0 && total % part == 0 => {
            Some(total / part)
        }
        _ => return Err(cannot_reshape(shape, &sizes)),
    };
    Ok(sizes.iter().map(|&size| size.try_into().ok().or(rest)).collect())
}

fn of_rank(sizes: &TensorType) -> Checked<Shape> {
    const MAX_RANK: usize = 64;
    integer(sizes)?;
    match sizes.shape.dims() {
        Some(&[Some(rank)]) if rank <= MAX_RANK => Ok(std::iter::repeat_n(None, rank).collect()),
        None | Some([None]) => Ok(Shape::unknown()),
        _ => Err(format!("the sizes must be a vector of at most {MAX_RANK}, not {}", sizes.shape)),
    }
}

pub(super) fn squeezed(shape: &Shape, axes: &Axes) -> Checked<Shape> {
    if axes.listed().is_none() && shape.rank().is_none() {
        return Ok(Shape::scalar());
    }
    edited(shape, |sizes| {
        let mask = axes.mask(sizes.len())?;
        if sizes.iter().zip(&mask).any(|(size, &removed)| removed && size.is_some_and(|size| size != 1)) {
            return Err("only an axis of size 1 can be removed".into());
        }
        *sizes = sizes.iter().zip(mask).filter(|(_, removed)| !removed).map(|(size, _)| *size).collect();
        Ok(())
    })
}

fn expanded(shape: &Shape, axis: isize) -> Checked<Shape> {
    edited(shape, |sizes| {
        sizes.insert(resolve_axis(axis, sizes.len() + 1)?, Some(1));
        Ok(())
    })
}
