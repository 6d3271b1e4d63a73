//! Ops that combine elements along axes.

use gradflow_tensor::{DType, Shape};

use super::shapes::squeezed;
use crate::infer::{Checked, Inferred, edited, float, number, stretches_to, with_axis};
use crate::{Axes, Direction, Expr, Op, Reduction, TensorType, composite, keep};

macro_rules! reductions {
    ($($(#[$doc:meta])* $all:ident, $over:ident: |$x:ident, $axes:ident| $kept:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $all(self) -> Self {
            self.$over(..)
        }

        #[doc = concat!("[`", stringify!($all), "`](Self::", stringify!($all), ") over some [`Axes`].")]
        #[track_caller]
        pub fn $over(self, axes: impl Into<Axes>) -> Self {
            let axes = axes.into();
            composite(stringify!($all), || {
                let ($x, $axes) = (self, keep(axes.clone()));
                let kept = $kept;
                if axes.are_kept() { kept } else { kept.squeeze(axes) }
            })
        }
    )*};
}

impl Expr {
    reductions! {
        /// The sum of all elements.
        sum, sum_over: |x, axes| x.primitive(Op::Reduce(Reduction::Sum, axes), &[]);
        /// The largest element, or NaN if any is. Ties share the gradient.
        max, max_over: |x, axes| x.primitive(Op::Reduce(Reduction::Max, axes), &[]);
        /// The smallest element, or NaN if any is. Ties share the gradient.
        min, min_over: |x, axes| x.primitive(Op::Reduce(Reduction::Min, axes), &[]);
        /// The mean of all elements, which must be floats.
        mean, mean_over: |x, axes| x.sum_over(axes.clone()) / x.count(axes).cast_like(x);
        /// The mean squared distance from the mean.
        variance, variance_over: |x, axes| (x - x.mean_over(axes.clone())).square().mean_over(axes);
        /// The Euclidean norm. Its gradient at zero is zero.
        norm, norm_over: |x, axes| {
            let squares = x.square().sum_over(axes);
            let zero = squares.equal(0);
            zero.select(0, zero.select(1, squares).sqrt())
        };
        /// `log(sum(exp(x)))`, without overflow.
        logsumexp, logsumexp_over: |x, axes| {
            let largest = x.max_over(axes.clone()).stop_gradient();
            let shift = largest.is_finite().select(largest, 0);
            (x - shift).exp().sum_over(axes).log() + shift
        };
        /// How many elements are not 0 or `false`, as i64.
        count_nonzero, count_nonzero_over: |x, axes| x.not_equal(0).cast::<i64>().sum_over(axes);
        /// Whether any element is not 0 or `false`.
        any, any_over: |x, axes| x.count_nonzero_over(axes).greater(0);
        /// Whether no element is 0 or `false`.
        all, all_over: |x, axes| !x.equal(0).any_over(axes);
    }

    /// Sums over the axes along which `like` would broadcast to this shape.
    #[track_caller]
    pub fn sum_like(self, like: Self) -> Self {
        self.primitive(Op::SumLike, &[like])
    }

    /// The position of the largest element along `axis`, as i64: the first of equals, or of NaNs.
    #[track_caller]
    pub fn argmax(self, axis: isize) -> Self {
        self.primitive(Op::ArgMax(axis), &[])
    }

    /// The position of the smallest element along `axis`, as i64.
    #[track_caller]
    pub fn argmin(self, axis: isize) -> Self {
        self.compose("argmin", |_, node| {
            let reversed = match node.output.dtype {
                DType::F32 | DType::F64 => -self,
                // Negating the smallest integer overflows, but this does not.
                DType::I32 | DType::I64 => -1 - self,
                DType::Bool => !self,
            };
            Ok(reversed.argmax(axis))
        })
    }

    /// Running sums along `axis`.
    #[track_caller]
    pub fn cumsum(self, axis: isize) -> Self {
        self.primitive(Op::CumSum(axis, Direction::Forward), &[])
    }

    /// Running sums along `axis`, from its end.
    #[track_caller]
    pub fn cumsum_reverse(self, axis: isize) -> Self {
        self.primitive(Op::CumSum(axis, Direction::Backward), &[])
    }

    /// Probabilities from logits, over the last axis.
    #[track_caller]
    pub fn softmax(self) -> Self {
        self.softmax_over(-1)
    }

    /// [`softmax`](Self::softmax) over any axis.
    #[track_caller]
    pub fn softmax_over(self, axis: isize) -> Self {
        self.primitive(Op::Softmax(axis), &[])
    }

    /// Log-probabilities from logits, over the last axis.
    #[track_caller]
    pub fn log_softmax(self) -> Self {
        self.log_softmax_over(-1)
    }

    /// [`log_softmax`](Self::log_softmax) over any axis.
    #[track_caller]
    pub fn log_softmax_over(self, axis: isize) -> Self {
        self.primitive(Op::LogSoftmax(axis), &[])
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    Ok(Some(match (op, inputs) {
        (Op::Reduce(reduction, axes), &[x]) => (number(x)?, reduced(&x.shape, *reduction, axes)?),
        (Op::SumLike, &[x, like]) => {
            stretches_to(&like.shape, &x.shape)?;
            (number(x)?, like.shape.clone())
        }
        (Op::ArgMax(axis), &[x]) => {
            let axes = Axes::from(*axis);
            (DType::I64, squeezed(&reduced(&x.shape, Reduction::Max, &axes)?, &axes)?)
        }
        (Op::CumSum(axis, _), &[x]) => (number(x)?, with_axis(&x.shape, *axis)?),
        (Op::Softmax(axis) | Op::LogSoftmax(axis), &[x]) => (float(x)?, with_axis(&x.shape, *axis)?),
        _ => return Ok(None),
    }))
}

fn reduced(shape: &Shape, reduction: Reduction, axes: &Axes) -> Checked<Shape> {
    edited(shape, |sizes| {
        for (is_reduced, size) in axes.mask(sizes.len())?.into_iter().zip(sizes) {
            if is_reduced && size.replace(1) == Some(0) && reduction != Reduction::Sum {
                return Err("an empty axis has no largest or smallest element".into());
            }
        }
        Ok(())
    })
}
