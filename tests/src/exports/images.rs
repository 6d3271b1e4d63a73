//! Convolution and pooling in each setting, with their gradients, on images of fixed and of any size.

use anyhow::Result;
use gradflow::datasets::RandomState;
use gradflow::graph::TensorType;
use gradflow::prelude::*;

use super::{Case, draw};

const CHANNELS: usize = 3;

type Build = Box<dyn Fn(Expr) -> Expr>;

fn conv(taps: [usize; 2], sliding: Sliding) -> Build {
    Box::new(move |x| {
        let layer = match x.shape().ok().and_then(|shape| shape.rank()) {
            Some(3) => Conv::sequence(2, taps[1]),
            _ => Conv::new(2, taps),
        };
        let layer = layer.stride(sliding.stride).dilation(sliding.dilation).bias(Init::Uniform(-1.0, 1.0));
        x.apply(if sliding.padding == Padding::Valid { layer.valid() } else { layer })
    })
}

fn layers() -> Vec<(String, Build)> {
    let mut layers = Vec::new();
    for padding in [Padding::Valid, Padding::Same] {
        for (taps, stride) in [([3, 3], [1, 1]), ([2, 3], [2, 2]), ([4, 2], [3, 1]), ([1, 2], [2, 3])] {
            let (setting, window) = (format!("{taps:?} by {stride:?} {padding:?}"), Window::new(taps));
            let window = Window { padding, ..window.stride(stride) };
            layers.push((format!("conv {setting}"), conv(taps, window.sliding())));
            layers.push((format!("dilated conv {setting}"), conv(taps, window.sliding().dilation([2, 3]))));
            layers.push((format!("max_pool {setting}"), Box::new(move |x: Expr| x.max_pool(window))));
            layers.push((format!("avg_pool {setting}"), Box::new(move |x: Expr| x.avg_pool(window))));
        }
    }
    layers.push(("global_max_pool".into(), Box::new(Expr::global_max_pool)));
    layers.push(("global_avg_pool".into(), Box::new(Expr::global_avg_pool)));
    layers
}

/// Each layer alone, and its first and second gradients.
pub fn image_cases() -> Result<Vec<Case>> {
    let (mut cases, random) = (Vec::new(), &mut RandomState::new(1));
    let (images, sequences) = ([[2, 9, 8], [1, 8, 11]].map(Vec::from), [[2, 9], [1, 10]].map(Vec::from));
    let inputs = [
        (shape![_, 9, 8, CHANNELS], DType::F32, &images[..1]),
        (shape![_, _, _, CHANNELS], DType::F32, &images[..]),
        (shape![_, _, _, CHANNELS], DType::F64, &images[..]),
        (shape![_, 9, CHANNELS], DType::F32, &sequences[..1]),
        (shape![_, _, CHANNELS], DType::F32, &sequences[..]),
    ];
    for (shape, dtype, sizes) in inputs {
        let calls =
            sizes.iter().map(|sizes| Ok(vec![draw(random, dtype, &[sizes, &[CHANNELS][..]].concat())?]));
        let (calls, of_type) = (calls.collect::<Result<Vec<_>>>()?, TensorType { dtype, shape });
        for (name, build) in layers() {
            let graph = Graph::with_seed(0);
            let x = graph.placeholder_of("x", of_type.clone());
            let (y, mut session) = (build(x), Session::new(&graph));
            let name = format!("{name} ({of_type})");
            cases.push(Case::new(&name, &mut session, &[x], &[y], calls.clone())?);
            if of_type.shape.rank() == Some(4) && dtype == DType::F32 {
                let sources = graph.variables().into_iter().map(Expr::from).chain([x]);
                let mut slopes = gradients(y.sin().sum(), sources.collect::<Vec<_>>())?;
                slopes.push(gradient(slopes[slopes.len() - 1].square().sum(), x)?);
                cases.push(Case::new(
                    format!("gradients of {name}"),
                    &mut session,
                    &[x],
                    &slopes,
                    calls.clone(),
                )?);
            }
        }
    }
    Ok(cases)
}
