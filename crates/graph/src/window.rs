//! How a filter or a pooling window moves over images of shape `[batch, height, width, channels]`.

use gradflow_tensor::Shape;

use crate::Padding;
use crate::wire::wire_by_field;

/// The largest stride, dilation or side of a window.
const LIMIT: usize = 4096;

/// A height and a width. One number stands for both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sides(pub [usize; 2]);

impl From<usize> for Sides {
    fn from(side: usize) -> Self {
        Self([side; 2])
    }
}

impl From<[usize; 2]> for Sides {
    fn from(sides: [usize; 2]) -> Self {
        Self(sides)
    }
}

/// How a convolution's filter moves. A [`Padding`] converts to one with no gaps.
///
/// ```
/// use gradflow_graph::{Graph, Sliding, shape};
///
/// let graph = Graph::new();
/// let images = graph.placeholder::<f32>("images", shape![_, 28, 28, 1]);
/// let filters = graph.zeros::<f32>([3, 3, 1, 8]);
/// assert_eq!(images.conv2d(filters, Sliding::same().stride(2)).shape()?, shape![_, 14, 14, 8]);
/// assert_eq!(images.conv2d(filters, Sliding::valid().dilation([1, 2])).shape()?, shape![_, 26, 24, 8]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sliding {
    /// The distance from one window to the next, down and across.
    pub stride: [usize; 2],
    /// The distance from one of a window's taps to the next.
    pub dilation: [usize; 2],
    /// What happens at the edges.
    pub padding: Padding,
}

wire_by_field!(Sliding { stride, dilation, padding });

/// Where the windows lie along one axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Placement {
    /// How many there are.
    pub count: usize,
    /// How far the first one starts before the image.
    pub before: usize,
}

impl From<Padding> for Sliding {
    fn from(padding: Padding) -> Self {
        Self { stride: [1; 2], dilation: [1; 2], padding }
    }
}

impl Sliding {
    /// Steps of 1, with [`Padding::Same`].
    pub fn same() -> Self {
        Padding::Same.into()
    }

    /// Steps of 1, with [`Padding::Valid`].
    pub fn valid() -> Self {
        Padding::Valid.into()
    }

    /// Sets the distance from one window to the next.
    pub fn stride(self, stride: impl Into<Sides>) -> Self {
        Self { stride: stride.into().0, ..self }
    }

    /// Sets the distance from one tap to the next.
    pub fn dilation(self, dilation: impl Into<Sides>) -> Self {
        Self { dilation: dilation.into().0, ..self }
    }

    /// Places windows of `taps` along the height (axis 0) or the width (axis 1) of an image of `size`.
    pub fn place(self, axis: usize, size: usize, taps: usize) -> Result<Placement, String> {
        let reach = self.reach(axis, taps)?;
        let stride = self.stride[axis];
        match self.padding {
            Padding::Valid if size < reach => Err(format!(
                "a window spans {reach} pixels, but the {} is only {size}; use a smaller one, or same padding",
                ["height", "width"][axis]
            )),
            Padding::Valid => Ok(Placement { count: (size - reach) / stride + 1, before: 0 }),
            Padding::Same => {
                let last_stretch = size.saturating_sub(1) % stride + 1;
                Ok(Placement { count: size.div_ceil(stride), before: reach.saturating_sub(last_stretch) / 2 })
            }
        }
    }

    fn reach(self, axis: usize, taps: usize) -> Result<usize, String> {
        let settings =
            [("stride", self.stride[axis]), ("dilation", self.dilation[axis]), ("window's side", taps)];
        match settings.iter().find(|(_, value)| !(1..=LIMIT).contains(value)) {
            Some((what, value)) => Err(format!("the {what} must be from 1 to {LIMIT}, not {value}")),
            None => Ok((taps - 1) * self.dilation[axis] + 1),
        }
    }

    /// The sizes of `images`, with a pixel for each window.
    fn output(self, images: &Shape, taps: [Option<usize>; 2]) -> Result<[Option<usize>; 4], String> {
        let mut sizes = of_rank_four(images, "the images must be [batch, height, width, channels]")?;
        for axis in 0..2 {
            self.reach(axis, taps[axis].unwrap_or(1))?;
            let known = sizes[axis + 1].zip(taps[axis]);
            sizes[axis + 1] =
                known.map(|(size, taps)| self.place(axis, size, taps).map(|it| it.count)).transpose()?;
        }
        Ok(sizes)
    }

    pub(crate) fn convolved(self, images: &Shape, filters: &Shape) -> Result<Shape, String> {
        let [down, across, inputs, outputs] =
            of_rank_four(filters, "the filters must be [height, width, inputs, outputs]")?;
        let [batch, height, width, channels] = self.output(images, [down, across])?;
        if channels.zip(inputs).is_some_and(|(channels, inputs)| channels != inputs) {
            return Err(format!(
                "the last size of the images {images} must be the third of the filters {filters}"
            ));
        }
        Ok([batch, height, width, outputs].into_iter().collect())
    }
}

fn of_rank_four(shape: &Shape, rule: &str) -> Result<[Option<usize>; 4], String> {
    let sizes = shape.dims().unwrap_or(&[None; 4]);
    sizes.try_into().map_err(|_| format!("{rule}, not {shape}; `reshape` gives them that form"))
}

/// A pooling window. A size converts to windows that lie side by side.
///
/// ```
/// use gradflow_graph::{Graph, Window, shape};
///
/// let graph = Graph::new();
/// let images = graph.placeholder::<f32>("images", shape![_, 28, 28, 8]);
/// assert_eq!(images.max_pool(2).shape()?, shape![_, 14, 14, 8]);
/// assert_eq!(images.avg_pool(Window::new(3).stride(1).same()).shape()?, shape![_, 28, 28, 8]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    /// Its height and width.
    pub size: [usize; 2],
    /// The distance from one window to the next, down and across.
    pub stride: [usize; 2],
    /// What happens at the edges. Padding never counts in a maximum or a mean.
    pub padding: Padding,
}

wire_by_field!(Window { size, stride, padding });

impl<Size: Into<Sides>> From<Size> for Window {
    fn from(size: Size) -> Self {
        Self::new(size)
    }
}

impl Window {
    /// Windows of this size that lie side by side, with [`Padding::Valid`].
    pub fn new(size: impl Into<Sides>) -> Self {
        let Sides(size) = size.into();
        Self { size, stride: size, padding: Padding::Valid }
    }

    /// Sets the distance from one window to the next.
    pub fn stride(self, stride: impl Into<Sides>) -> Self {
        Self { stride: stride.into().0, ..self }
    }

    /// Uses [`Padding::Same`].
    pub fn same(self) -> Self {
        Self { padding: Padding::Same, ..self }
    }

    /// How it moves.
    pub fn sliding(self) -> Sliding {
        Sliding::from(self.padding).stride(self.stride)
    }

    pub(crate) fn pooled(self, images: &Shape) -> Result<Shape, String> {
        Ok(self.sliding().output(images, self.size.map(Some))?.into_iter().collect())
    }
}
