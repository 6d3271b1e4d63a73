//! Convolution and pooling, over images of shape `[batch, height, width, channels]` or sequences of
//! shape `[batch, length, channels]`.

use gradflow_tensor::{DType, Shape};

use crate::infer::{Checked, Inferred, float, merge, same_dtype};
use crate::{Expr, Op, Operand, Pooling, Sliding, TensorType, Window, composite};

impl Expr {
    /// Slides filters of shape `[height, width, input channels, output channels]` over the images.
    /// As in every other library, the filters are not flipped.
    ///
    /// ```
    /// use gradflow_graph::{Graph, Padding, shape};
    ///
    /// let graph = Graph::new();
    /// let images = graph.placeholder::<f32>("images", shape![_, 28, 28, 1]);
    /// let edges = images.conv2d(graph.constant::<f32>([-1, 1]).reshape([1, 2, 1, 1]), Padding::Valid);
    /// assert_eq!(edges.shape()?, shape![_, 28, 27, 1]);
    /// # Ok::<(), gradflow_graph::GraphError>(())
    /// ```
    #[track_caller]
    pub fn conv2d(self, filters: impl Operand, sliding: impl Into<Sliding>) -> Self {
        self.primitive(Op::Conv(sliding.into()), &[self.operand(filters)])
    }

    /// Slides filters of shape `[length, input channels, output channels]` along sequences.
    #[track_caller]
    pub fn conv1d(self, filters: impl Operand, sliding: impl Into<Sliding>) -> Self {
        let filters = self.operand(filters);
        self.compose("conv1d", |_, node| match node.output.shape.rank() {
            None | Some(3) => Ok(self.expand_dims(1).conv2d(filters.expand_dims(0), sliding).squeeze(1)),
            _ => Err(format!("the sequences must be [batch, length, channels], not {}", node.output.shape)),
        })
    }

    /// The largest element of each window. Among equals, the first gets the gradient.
    #[track_caller]
    pub fn max_pool(self, window: impl Into<Window>) -> Self {
        composite("max_pool", || self.pool(Pooling::Max, window.into()))
    }

    /// The mean of each window.
    #[track_caller]
    pub fn avg_pool(self, window: impl Into<Window>) -> Self {
        composite("avg_pool", || self.pool(Pooling::Mean, window.into()))
    }

    /// Each channel's largest element over a whole image or sequence: `[batch, channels]`.
    #[track_caller]
    pub fn global_max_pool(self) -> Self {
        self.over_pixels("global_max_pool", |axes| self.max_over(axes))
    }

    /// Each channel's mean over a whole image or sequence: `[batch, channels]`.
    #[track_caller]
    pub fn global_avg_pool(self) -> Self {
        self.over_pixels("global_avg_pool", |axes| self.mean_over(axes))
    }

    fn pool(self, pooling: Pooling, window: Window) -> Self {
        if self.shape().is_ok_and(|shape| shape.rank() == Some(3)) {
            return self
                .expand_dims(1)
                .pool(pooling, Window { size: [1, window.size[1]], ..window })
                .squeeze(1);
        }
        self.primitive(Op::Pool(pooling, window), &[self])
    }

    #[track_caller]
    fn over_pixels(self, name: &'static str, reduce: impl FnOnce(&[isize]) -> Self) -> Self {
        self.compose(name, |_, node| match node.output.shape.rank() {
            Some(3) => Ok(reduce(&[1])),
            Some(4) => Ok(reduce(&[1, 2])),
            _ => Err(format!(
                "needs [batch, height, width, channels] or [batch, length, channels], not {}",
                node.output.shape
            )),
        })
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    Ok(Some(match (op, inputs) {
        (&Op::Conv(sliding), &[images, filters]) => convolved(sliding, images, filters)?,
        (&Op::ConvGradient(of, sliding), &[images, filters, gradient]) => {
            let (dtype, shape) = convolved(sliding, images, filters)?;
            merge(&shape, &gradient.shape)?;
            (same_dtype(&TensorType { dtype, shape }, gradient)?, inputs[of.position()].shape.clone())
        }
        (Op::Pool(_, window), &[x, guide]) => {
            (float(x).and(same_dtype(x, guide))?, window.pooled(&merge(&x.shape, &guide.shape)?)?)
        }
        (Op::Unpool(_, window), &[pooled, guide]) => {
            merge(&pooled.shape, &window.pooled(&guide.shape)?)?;
            (float(pooled).and(same_dtype(pooled, guide))?, guide.shape.clone())
        }
        _ => return Ok(None),
    }))
}

fn convolved(sliding: Sliding, images: &TensorType, filters: &TensorType) -> Checked<(DType, Shape)> {
    Ok((float(images).and(same_dtype(images, filters))?, sliding.convolved(&images.shape, &filters.shape)?))
}
