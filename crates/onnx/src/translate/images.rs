//! Convolution and pooling as ONNX's own ops, which want the channels first.

use gradflow_graph::{DType, Padding, Pooling, Sliding, Window};

use super::Step;
use crate::proto::Attribute;
use crate::value::Value;

const BATCH: usize = 0;
const CHANNELS: usize = 3;

/// How windows move, as ONNX says it.
struct Motion {
    /// Of the height (0) and the width (1), those that ONNX sees. A sequence has only a width.
    axes: &'static [usize],
    attributes: Vec<Attribute>,
}

impl Motion {
    /// `None` if the padding depends on the images' size in a way that runtimes do not work out.
    fn new(images: &Value, taps: [usize; 2], sliding: Sliding) -> Option<Self> {
        let axes: &[usize] = if images.sizes[1] == Some(1) && taps[0] == 1 { &[1] } else { &[0, 1] };
        let each = |name, sides: [usize; 2]| Attribute::of_sizes(name, axes.iter().map(|&axis| sides[axis]));
        let pads = axes.iter().map(|&axis| pads(sliding, axis, images.sizes[axis + 1], taps[axis]));
        let is_gapless = |&axis: &usize| sliding.dilation[axis] == 1 && sliding.stride[axis] <= taps[axis];
        let padding = match pads.collect::<Option<(Vec<_>, Vec<_>)>>() {
            Some((before, after)) => Attribute::of_sizes("pads", before.into_iter().chain(after)),
            None if axes.iter().all(is_gapless) => Attribute::of_text("auto_pad", "SAME_UPPER"),
            None => return None,
        };
        let mut attributes = vec![each("kernel_shape", taps), each("strides", sliding.stride), padding];
        attributes.extend((sliding.dilation != [1; 2]).then(|| each("dilations", sliding.dilation)));
        Some(Self { axes, attributes })
    }

    fn image_order(&self) -> Vec<usize> {
        [BATCH, CHANNELS].into_iter().chain(self.axes.iter().map(|axis| axis + 1)).collect()
    }
}

/// The pixels added before and after, if they are the same in every call.
fn pads(sliding: Sliding, axis: usize, size: Option<usize>, taps: usize) -> Option<(usize, usize)> {
    if sliding.padding == Padding::Valid || taps == 1 {
        return Some((0, 0));
    }
    // With steps of 1, every size is padded alike.
    let size = size.or((sliding.stride[axis] == 1).then_some(1))?;
    let placement = sliding.place(axis, size, taps).ok()?;
    let last = placement.count.saturating_sub(1) * sliding.stride[axis] + (taps - 1) * sliding.dilation[axis];
    Some((placement.before, (last + 1).saturating_sub(size + placement.before)))
}

impl Step<'_> {
    pub(super) fn conv(&mut self, sliding: Sliding, images: &Value, filters: &Value) -> Option<Value> {
        let motion = Motion::new(images, [filters.sizes[0]?, filters.sizes[1]?], sliding)?;
        (self.dtype == DType::F32).then(|| {
            let inputs = [
                images.arranged(self.writer, &motion.image_order()),
                filters.arranged(self.writer, &[&[3, 2], motion.axes].concat()),
            ];
            let sums = self.writer.node("Conv", &inputs, &motion.attributes);
            self.result(sums, motion.image_order())
        })
    }

    /// `sums + bias` as one op, if that adds a constant to each channel of a convolution.
    pub(super) fn biased_conv(&mut self, sums: &Value, bias: &Value) -> Option<Value> {
        let (&channels, len) = (sums.order.get(1)?, bias.constant_len()?);
        let bias = bias.with_rank(self.sizes.len());
        if sums.is_shared || sums.sizes != self.sizes || sums.sizes[channels] != Some(len) {
            return None;
        }
        let wire = sums.stored(self.writer);
        let is_bare = |call: &&crate::writer::Call| call.op == "Conv" && call.inputs.len() == 2;
        let mut conv = self.writer.call(wire).filter(is_bare).filter(|_| bias.fits(&[channels]))?.clone();
        conv.inputs.push(bias.arranged(self.writer, &[channels]));
        let biased = self.writer.node(conv.op, &conv.inputs, &conv.attributes);
        Some(self.result(biased, sums.order.clone()))
    }

    pub(super) fn pool(
        &mut self,
        pooling: Pooling,
        window: Window,
        x: &Value,
        guide: &Value,
    ) -> Option<Value> {
        let op = match pooling {
            Pooling::Max if x == guide => "MaxPool",
            Pooling::Mean if self.dtype == DType::F32 => "AveragePool",
            _ => return None,
        };
        let motion = Motion::new(x, window.size, window.sliding())?;
        let images = x.arranged(self.writer, &motion.image_order());
        let pooled = self.writer.node(op, &[images], &motion.attributes);
        Some(self.result(pooled, motion.image_order()))
    }
}
