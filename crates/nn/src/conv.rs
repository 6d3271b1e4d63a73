use gradflow_graph::{Expr, Padding, Sides, Sliding, Variable};

use crate::{Init, Initializer, Layer, Mode, Weights};

/// A convolution and a bias, over images `[batch, height, width, channels]` or, as
/// [`Conv::sequence`], over sequences `[batch, length, channels]`.
///
/// It pads so that only the stride shrinks its input, unless told to be [`valid`](Self::valid). Its
/// variables are `conv/filters` (Glorot uniform) and `conv/bias` (zeros).
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Conv, Dense};
///
/// let graph = Graph::new();
/// let images = graph.placeholder::<f32>("images", shape![_, 28, 28, 1]);
/// let features = images.apply(Conv::new(16, 3)).relu().max_pool(2);
/// assert_eq!(features.shape()?, shape![_, 14, 14, 16]);
/// assert_eq!(features.flatten().apply(Dense::new(10)).shape()?, shape![_, 10]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub struct Conv {
    channels: usize,
    extent: Extent,
    sliding: Sliding,
    filters_start: Box<dyn Initializer>,
    bias_start: Option<Box<dyn Initializer>>,
    variables: Weights,
}

#[derive(Clone, Copy)]
enum Extent {
    Length(usize),
    Area([usize; 2]),
}

impl Conv {
    /// A layer over images, with this many output channels and filters of this size.
    pub fn new(channels: usize, size: impl Into<Sides>) -> Self {
        Self {
            channels,
            extent: Extent::Area(size.into().0),
            sliding: Sliding::same(),
            filters_start: Box::new(Init::GlorotUniform),
            bias_start: Some(Box::new(Init::Zeros)),
            variables: Weights::default(),
        }
    }

    /// A layer over sequences, with this many output channels and filters of this length.
    pub fn sequence(channels: usize, length: usize) -> Self {
        Self { extent: Extent::Length(length), ..Self::new(channels, 1) }
    }

    /// Sets the distance from one window to the next.
    pub fn stride(self, stride: impl Into<Sides>) -> Self {
        Self { sliding: self.sliding.stride(stride), ..self }
    }

    /// Sets the distance from one tap of a filter to the next.
    pub fn dilation(self, dilation: impl Into<Sides>) -> Self {
        Self { sliding: self.sliding.dilation(dilation), ..self }
    }

    /// Takes only the windows that lie wholly inside the input.
    pub fn valid(self) -> Self {
        Self { sliding: Sliding { padding: Padding::Valid, ..self.sliding }, ..self }
    }

    /// Sets the name scope of its variables.
    pub fn named(self, name: &str) -> Self {
        Self { variables: Weights::named(name), ..self }
    }

    /// Sets how the filters start.
    pub fn filters(self, start: impl Initializer + 'static) -> Self {
        Self { filters_start: Box::new(start), ..self }
    }

    /// Sets how the bias starts.
    pub fn bias(self, start: impl Initializer + 'static) -> Self {
        Self { bias_start: Some(Box::new(start)), ..self }
    }

    /// Leaves out the bias, as before a [`BatchNorm`](crate::BatchNorm).
    pub fn without_bias(self) -> Self {
        Self { bias_start: None, ..self }
    }
}

impl Layer for Conv {
    #[track_caller]
    fn build(&self, x: Expr, mode: Mode) -> Expr {
        self.variables.build("conv", x, mode, |layer| {
            let (inputs, outputs, start) = (layer.features()?, self.channels, &*self.filters_start);
            let sums = match self.extent {
                Extent::Length(length) => {
                    x.conv1d(layer.weight("filters", [length, inputs, outputs], start)?, self.sliding)
                }
                Extent::Area([height, width]) => {
                    x.conv2d(layer.weight("filters", [height, width, inputs, outputs], start)?, self.sliding)
                }
            };
            let Some(start) = self.bias_start.as_deref() else { return Ok(sums) };
            Ok(sums + layer.weight("bias", [outputs], start)?)
        })
    }

    fn variables(&self) -> Vec<Variable> {
        self.variables.to_vec()
    }
}
