//! Convolution and pooling through lists of each window's pixels, for what ONNX's own ops cannot do:
//! f64, gradients, and some paddings that depend on the images' size.

use gradflow_graph::{ConvInput, Expr, Graph, Padding, Pooling, Sliding, Window, keep};

use super::composed::range;

/// The windows over some images. Pixels, windows and taps are each numbered row by row.
struct Windows<'a> {
    graph: &'a Graph,
    images: Expr,
    /// How many windows there are, down and across.
    counts: [Expr; 2],
    /// `[windows, taps]`: the pixel under each tap, or the nearest one for a tap in the padding.
    pixels: Expr,
    /// `[windows, taps, 1]`: whether the tap is on the image.
    inside: Expr,
}

/// Rounds down. gradflow divides only floats.
fn quotient(number: Expr, divisor: usize) -> Expr {
    (number.cast::<f64>() / divisor as f64).floor().cast::<i64>()
}

/// `[windows, taps]`: where each tap falls along one axis of this size.
fn positions(sliding: Sliding, axis: usize, size: Expr, taps: Expr) -> Expr {
    let (stride, dilation) = (sliding.stride[axis], sliding.dilation[axis] as i64);
    let reach = (taps - 1) * dilation + 1;
    let (count, before) = match sliding.padding {
        Padding::Valid => (quotient(size - reach, stride) + 1, size.operand(0)),
        Padding::Same => {
            let last = quotient(size - 1, stride);
            (last + 1, quotient((last * stride as i64 + reach - size).maximum(0), 2))
        }
    };
    range(count).expand_dims(1) * stride as i64 + (range(taps) * dilation - before)
}

impl<'a> Windows<'a> {
    fn new(graph: &'a Graph, images: Expr, taps: [Expr; 2], sliding: Sliding) -> Self {
        let (height, width) = (images.count(1), images.count(2));
        let down = positions(sliding, 0, height, taps[0]).expand_dims(1).expand_dims(3);
        let across = positions(sliding, 1, width, taps[1]).expand_dims(0).expand_dims(2);
        let (row, column) = (down.clip(0, height - 1), across.clip(0, width - 1));
        let counts = [down.count(0), across.count(1)];
        let sizes = graph.stack([counts[0] * counts[1], taps[0] * taps[1]], 0);
        let pixels = (row * width + column).reshape_to(sizes);
        let inside = (row.equal(down) & column.equal(across)).reshape_to(sizes).expand_dims(2);
        Self { graph, images, counts, pixels, inside }
    }

    fn of_filters(graph: &'a Graph, images: Expr, filters: Expr, sliding: Sliding) -> Self {
        Self::new(graph, images, [filters.count(0), filters.count(1)], sliding)
    }

    fn of_pool(graph: &'a Graph, images: Expr, window: Window) -> Self {
        Self::new(graph, images, window.size.map(|side| graph.constant::<i64>(side as i64)), window.sliding())
    }

    /// `[batch, pixels or windows, channels]`
    fn listed(&self, x: Expr) -> Expr {
        x.reshape_to(self.graph.stack([x.count(0), x.count([1, 2]), x.count(3)], 0))
    }

    /// The reverse of [`listed`](Self::listed), for a value of each window.
    fn arranged(&self, x: Expr) -> Expr {
        x.reshape_to(self.graph.stack([x.count(0), self.counts[0], self.counts[1], x.count(-1)], 0))
    }

    /// `[batch, windows, taps, channels]`, with zeros in the padding.
    fn gathered(&self, x: Expr) -> Expr {
        self.inside.select(self.listed(x).gather(self.pixels, 1), 0)
    }

    /// The adjoint of [`gathered`](Self::gathered).
    fn spread(&self, taps: Expr) -> Expr {
        self.zeros().scatter_add(self.pixels, self.inside.select(taps, 0), 1).reshape_like(self.images)
    }

    fn zeros(&self) -> Expr {
        self.listed(self.images.zeros_like())
    }

    /// `[batch, windows, taps × channels]`
    fn rows(&self) -> Expr {
        let taps = self.gathered(self.images);
        taps.reshape_to(self.graph.stack([taps.count(0), taps.count(1), taps.count([2, 3])], 0))
    }

    /// `[windows, 1]`: how many taps of each are on the image.
    fn areas(&self) -> Expr {
        self.inside.cast_like(self.images).sum_over(1)
    }

    /// `[batch, windows, channels]`: the first pixel where the images are largest.
    fn winners(&self) -> Expr {
        let candidates = self.listed(self.images).gather(self.pixels, 1);
        let first_taps = range(self.pixels.count(0)) * self.pixels.count(1);
        self.pixels.reshape([-1]).gather(candidates.argmax(2) + first_taps.expand_dims(1), 0)
    }
}

/// `[taps × input channels, output channels]`
fn matrix(graph: &Graph, filters: Expr) -> Expr {
    filters.reshape_to(graph.stack([filters.count([0, 1, 2]), filters.count(3)], 0))
}

pub(super) fn conv(graph: &Graph, sliding: Sliding, images: Expr, filters: Expr) -> Expr {
    let windows = Windows::of_filters(graph, images, filters, sliding);
    windows.arranged(windows.rows().matmul(matrix(graph, filters)))
}

pub(super) fn conv_gradient(graph: &Graph, of: ConvInput, sliding: Sliding, operands: [Expr; 3]) -> Expr {
    let [images, filters, gradient] = operands;
    let windows = Windows::of_filters(graph, images, filters, sliding);
    let gradient = windows.listed(gradient);
    match of {
        ConvInput::Filters => windows.rows().t().matmul(gradient).sum_over(keep(0)).reshape_like(filters),
        ConvInput::Images => {
            let sizes = [images.count(0), gradient.count(1), filters.count([0, 1]), filters.count(2)];
            windows.spread(gradient.matmul(matrix(graph, filters).t()).reshape_to(graph.stack(sizes, 0)))
        }
    }
}

pub(super) fn pool(graph: &Graph, pooling: Pooling, window: Window, x: Expr, guide: Expr) -> Expr {
    let windows = Windows::of_pool(graph, guide, window);
    windows.arranged(match pooling {
        Pooling::Max => windows.listed(x).take_along(windows.winners(), 1),
        Pooling::Mean => windows.gathered(x).sum_over(2) / windows.areas(),
    })
}

pub(super) fn unpool(graph: &Graph, pooling: Pooling, window: Window, pooled: Expr, guide: Expr) -> Expr {
    let windows = Windows::of_pool(graph, guide, window);
    let pooled = windows.listed(pooled);
    match pooling {
        Pooling::Max => windows.zeros().scatter_add_along(windows.winners(), pooled, 1).reshape_like(guide),
        Pooling::Mean => windows.spread((pooled / windows.areas()).expand_dims(2)),
    }
}
