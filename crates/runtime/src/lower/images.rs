//! Convolutions, as products with a matrix of windows, and pooling.

use std::sync::Arc;

use gradflow_graph::{ConvInput, Padding, Sliding, Window, element_count};
use gradflow_kernels::{Binary, Convolution, CopyAxis, Flow, Pool, Slide, Strided, Unary, Windows};

use super::{MAX_ELEMENTS, Sized};
use crate::ir::{Id, Ir, Kind, MatMul, Pattern, Value};

/// Shape inference has accepted the ranks by now.
fn windows(images: &[usize], taps: [usize; 2], sliding: Sliding) -> Result<Windows, String> {
    let slide = |axis: usize| {
        let (size, taps) = (images[axis + 1], taps[axis]);
        sliding.place(axis, size, taps).map(|placement| Slide {
            size,
            count: placement.count,
            taps,
            offset: -(placement.before as isize),
            stride: sliding.stride[axis],
            step: sliding.dilation[axis] as isize,
        })
    };
    Ok(Windows { images: images[0], down: slide(0)?, across: slide(1)?, channels: images[3] })
}

/// With a `guide`, each window stands for the tap where that is largest; without, for its mean.
pub(super) fn pool(
    ir: &mut Ir,
    (flow, window): (Flow, Window),
    images: &[usize],
    values: Id,
    guide: Option<Id>,
) -> Result<Id, String> {
    let windows = windows(images, window.size, window.sliding())?;
    let dims = if flow == Flow::Gather { windows.window_dims() } else { windows.image_dims() };
    let inputs: Vec<Id> = [values].into_iter().chain(guide).collect();
    Ok(ir.add(Kind::Pool(Arc::new(Pool { windows, flow })), &inputs, ir[values].elem, dims.iter().product()))
}

/// The max pool of `x`, an image of `dims`, inside the convolution that makes it, if one does. A bias
/// and ReLU keep the order of numbers, so they can follow the pool.
pub(super) fn pooled_convolution(ir: &mut Ir, x: Id, dims: &[usize], window: Window) -> Option<Id> {
    let per_channel = |len: usize| Pattern::between(&dims[3..], &[len / dims[3], dims[3]]);
    let Value { kind, inputs, elem, len } = ir[x].clone();
    match kind {
        Kind::Unary(Unary::Relu) if ir[inputs[0]].kind != kind => {
            pooled_convolution(ir, inputs[0], dims, window).map(|pooled| ir.unary(Unary::Relu, pooled))
        }
        Kind::Binary(Binary::Add) => {
            let at = inputs.iter().position(|&input| ir.pattern(input) == Some(&per_channel(len)))?;
            ir[inputs[1 - at]].kind.product()?;
            let pooled = pooled_convolution(ir, inputs[1 - at], dims, window)?;
            let bias = ir.expand(ir.source(inputs[at]), &per_channel(ir[pooled].len));
            Some(ir.binary(Binary::Add, pooled, bias))
        }
        Kind::WindowProduct(product, plain) => {
            let convolution = Convolution { pooled: window.size, ..*plain };
            let is_side_by_side = |axis: usize| {
                window.stride[axis] == window.size[axis]
                    && (window.padding == Padding::Valid || dims[axis + 1].is_multiple_of(window.size[axis]))
            };
            let fits = plain.windows.window_dims()[..3] == dims[..3]
                && (plain.pooled, product.transposed[0], product.columns) == ([1; 2], false, dims[3]);
            (fits && is_side_by_side(0) && is_side_by_side(1)).then(|| {
                let product = MatMul { rows: convolution.matrix()[0], ..product };
                ir.add(
                    Kind::WindowProduct(product, Arc::new(convolution)),
                    &inputs,
                    elem,
                    product.rows * product.columns,
                )
            })
        }
        _ => None,
    }
}

/// A convolution or, given the gradient for its result, the gradient for one of its inputs.
pub(super) fn conv(
    ir: &mut Ir,
    sliding: Sliding,
    [images, filters]: [&Sized; 2],
    gradient: Option<(ConvInput, Id)>,
) -> Result<Id, String> {
    let windows = windows(&images.dims, [filters.dims[0], filters.dims[1]], sliding)?;
    let outputs = filters.dims[3];
    match gradient {
        None => product(ir, windows, false, [images.id(), filters.id()], outputs),
        Some((ConvInput::Filters, gradient)) => product(ir, windows, true, [images.id(), gradient], outputs),
        Some((ConvInput::Images, gradient)) if is_worth_spreading(ir, windows, gradient, outputs) => {
            spread(ir, windows, [gradient, filters.id()], outputs)
        }
        Some((ConvInput::Images, gradient)) => {
            gradient_for_images(ir, windows, [gradient, filters.id()], outputs)
        }
    }
}

/// The same windows, over images that are widened as far as the windows reach.
fn widened(windows: Windows) -> Result<Windows, String> {
    let [down, across] = [windows.down, windows.across].map(|slide| {
        let [before, after] = slide.margins();
        Slide { size: before + slide.size + after, offset: slide.offset + before as isize, ..slide }
    });
    let inside = Windows { down, across, ..windows };
    match inside.image_dims() {
        dims if element_count(&dims).is_some_and(|len| len <= MAX_ELEMENTS) => Ok(inside),
        dims => Err(format!(
            "with their padding the images are {dims:?}, past the limit of {MAX_ELEMENTS} elements"
        )),
    }
}

/// The images within as many zeros as the windows reach into, and the same windows over those.
fn padded(ir: &mut Ir, images: Id, windows: Windows) -> Result<(Id, Convolution), String> {
    let (inside, padding @ [[top, _], [left, _]]) =
        (widened(windows)?, [windows.down.margins(), windows.across.margins()]);
    let convolution = Convolution { padding, ..Convolution::plain(inside) };
    if inside == windows {
        return Ok((images, convolution));
    }
    let ([count, height, width, channels], dims @ [_, all_rows, all_columns, _]) =
        (windows.image_dims(), inside.image_dims());

    let (zero, line) = (ir.filled(0.0, ir[images].elem, 1), all_columns * channels);
    let rectangles = [
        (images, top..top + height, left..left + width),
        (zero, 0..top, 0..all_columns),
        (zero, top + height..all_rows, 0..all_columns),
        (zero, top..top + height, 0..left),
        (zero, top..top + height, left + width..all_columns),
    ];
    let (mut parts, mut layouts) = (Vec::new(), Vec::new());
    for (part, rows, columns) in
        rectangles.into_iter().filter(|(_, rows, columns)| rows.len() * columns.len() > 0)
    {
        let step = usize::from(parts.is_empty());
        let axes = vec![
            CopyAxis { size: count, from: step * height * width * channels, to: all_rows * line },
            CopyAxis { size: rows.len(), from: step * width * channels, to: line },
            CopyAxis { size: columns.len() * channels, from: step, to: 1 },
        ];
        layouts.push(Strided { from_start: 0, to_start: rows.start * line + columns.start * channels, axes });
        parts.push(part);
    }
    Ok((ir.add(Kind::Assemble(layouts.into()), &parts, ir[images].elem, dims.iter().product()), convolution))
}

/// The matrix of windows, or its transpose, times a matrix with this many columns.
fn product(
    ir: &mut Ir,
    windows: Windows,
    transposed: bool,
    [images, right]: [Id; 2],
    columns: usize,
) -> Result<Id, String> {
    let (images, convolution @ Convolution { windows, .. }) = padded(ir, images, windows)?;
    let [count, len] = windows.matrix();
    let (rows, depth) = if transposed { (len, count) } else { (count, len) };
    let product =
        MatMul { batch: 1, rows, depth, columns, transposed: [transposed, false], batched: [false; 2] };
    let is_each_pixel =
        |slide: Slide| (slide.taps, slide.offset, slide.stride, slide.count) == (1, 0, 1, slide.size);
    let kind = match is_each_pixel(windows.down) && is_each_pixel(windows.across) {
        true => Kind::MatMul(product),
        false => Kind::WindowProduct(product, Arc::new(convolution)),
    };
    Ok(ir.add(kind, &[images, right], ir[right].elem, rows * columns))
}

/// Whether a max pool has left at least three quarters of a gradient zero, and the layer is wide enough to gain.
fn is_worth_spreading(ir: &Ir, windows: Windows, gradient: Id, outputs: usize) -> bool {
    let Value { kind, inputs, len, .. } = &ir[gradient];
    let is_unpooled =
        matches!((kind, &inputs[..]), (Kind::Pool(_), &[pooled, _]) if 4 * ir[pooled].len <= *len);
    ir.optimizes() && is_unpooled && outputs >= 32 && windows.channels >= 8 && windows.images > 1
}

/// The gradient for the images, found from each window's own, so that a zero skips a whole filter.
fn spread(ir: &mut Ir, windows: Windows, [gradient, filters]: [Id; 2], outputs: usize) -> Result<Id, String> {
    let (inside, elem) = (widened(windows)?, ir[gradient].elem);
    let turned = ir.transpose(filters, ir[filters].len / outputs);
    let wide = ir.add(
        Kind::Spread(Arc::new(inside)),
        &[gradient, turned],
        elem,
        inside.image_dims().iter().product(),
    );
    if inside == windows {
        return Ok(wide);
    }
    let (dims @ [count, height, width, channels], line) =
        (windows.image_dims(), inside.across.size * inside.channels);
    let crop = Strided {
        from_start: windows.down.margins()[0] * line + windows.across.margins()[0] * channels,
        to_start: 0,
        axes: vec![
            CopyAxis { size: count, from: inside.down.size * line, to: height * width * channels },
            CopyAxis { size: height, from: line, to: width * channels },
            CopyAxis { size: width * channels, from: 1, to: 1 },
        ],
    };
    Ok(ir.add(Kind::Assemble([crop].into()), &[wide], elem, dims.iter().product()))
}

/// The pixels along one axis that are a whole number of strides from `first`. They all meet the same taps.
struct Phase {
    first: usize,
    first_tap: usize,
    tap_step: usize,
    /// For each of the pixels, the windows that it is in.
    backward: Slide,
}

fn phases(slide: Slide) -> impl Iterator<Item = Phase> {
    let stride = slide.stride as isize;
    (0..slide.stride.min(slide.size)).filter_map(move |first| {
        let distance = |tap: usize| first as isize - slide.position(0, tap);
        let taps: Vec<usize> = (0..slide.taps).filter(|&tap| distance(tap) % stride == 0).collect();
        let (first_tap, tap_step) = (*taps.first()?, taps.get(1).map_or(1, |second| second - taps[0]));
        let backward = Slide {
            size: slide.count,
            count: (slide.size - first).div_ceil(slide.stride),
            taps: taps.len(),
            offset: distance(first_tap) / stride,
            stride: 1,
            step: -(tap_step as isize) * slide.step / stride,
        };
        Some(Phase { first, first_tap, tap_step, backward })
    })
}

/// A convolution of the gradient for each phase, so that strides cost no multiplications by zero.
fn gradient_for_images(
    ir: &mut Ir,
    windows: Windows,
    [gradient, filters]: [Id; 2],
    outputs: usize,
) -> Result<Id, String> {
    let Windows { images, down, across, channels } = windows;
    let (elem, len, line) =
        (ir[gradient].elem, windows.image_dims().iter().product(), across.size * channels);
    let (mut parts, mut layouts) = (Vec::new(), Vec::new());
    for y in phases(down) {
        for x in phases(across) {
            let backward = Windows { images, down: y.backward, across: x.backward, channels: outputs };
            let tap = channels * outputs;
            let turn = Strided {
                from_start: (y.first_tap * across.taps + x.first_tap) * tap,
                to_start: 0,
                axes: vec![
                    CopyAxis {
                        size: y.backward.taps,
                        from: y.tap_step * across.taps * tap,
                        to: x.backward.taps * tap,
                    },
                    CopyAxis { size: x.backward.taps, from: x.tap_step * tap, to: tap },
                    CopyAxis { size: outputs, from: 1, to: channels },
                    CopyAxis { size: channels, from: outputs, to: 1 },
                ],
            };
            let turned =
                ir.add(Kind::Assemble([turn].into()), &[filters], elem, backward.matrix()[1] * channels);
            parts.push(product(ir, backward, false, [gradient, turned], channels)?);
            let part_line = x.backward.count * channels;
            layouts.push(Strided {
                from_start: 0,
                to_start: y.first * line + x.first * channels,
                axes: vec![
                    CopyAxis { size: images, from: y.backward.count * part_line, to: down.size * line },
                    CopyAxis { size: y.backward.count, from: part_line, to: down.stride * line },
                    CopyAxis { size: x.backward.count, from: channels, to: across.stride * channels },
                    CopyAxis { size: channels, from: 1, to: 1 },
                ],
            });
        }
    }
    if parts.iter().map(|&part| ir[part].len).sum::<usize>() < len {
        parts.insert(0, ir.filled(0.0, elem, 1));
        layouts.insert(
            0,
            Strided { from_start: 0, to_start: 0, axes: vec![CopyAxis { size: len, from: 0, to: 1 }] },
        );
    }
    Ok(match parts[..] {
        [only] if ir[only].len == len => only,
        _ => ir.add(Kind::Assemble(layouts.into()), &parts, elem, len),
    })
}
