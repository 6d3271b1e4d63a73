//! Single convolutions on dense random data, alone and with their gradients, beside PyTorch.

use std::time::Duration;

use anyhow::Result;
use gradflow::datasets::RandomState;
use gradflow::prelude::*;

use super::interleaved::Rounds;
use super::{Args, peers};

/// The batch, the image's side, input and output channels, the filter's side, stride and dilation.
const LAYERS: [[usize; 7]; 12] = [
    [64, 28, 1, 32, 5, 1, 1],
    [32, 32, 3, 32, 3, 1, 1],
    [32, 32, 32, 64, 3, 1, 1],
    [32, 16, 64, 128, 3, 2, 1],
    [32, 8, 128, 128, 3, 1, 1],
    [16, 7, 256, 256, 3, 1, 1],
    [8, 128, 3, 16, 7, 2, 1],
    [16, 27, 13, 21, 5, 1, 1],
    [16, 33, 24, 40, 3, 1, 2],
    [32, 20, 64, 32, 1, 1, 1],
    [16, 48, 8, 3, 3, 1, 1],
    [1, 64, 16, 16, 3, 1, 1],
];

fn seconds([batch, side, inputs, outputs, size, stride, dilation]: [usize; 7]) -> Result<[f64; 2]> {
    let (graph, mut random, result_side) = (Graph::new(), RandomState::new(0), side.div_ceil(stride));
    let dims = [
        [batch, side, side, inputs],
        [size, size, inputs, outputs],
        [batch, result_side, result_side, outputs],
    ];
    let [x, w, upstream] = dims.map(|dims| graph.variable::<f32>("v", random.standard_normal(dims)));
    let y = x.conv2d(w, Sliding::same().stride(stride).dilation(dilation));
    // Assigned rather than fetched, as in a network, whose layers allocate nothing.
    let kept = |value: Expr, dims| graph.variable::<f32>("kept", graph.zeros::<f32>(dims)).assign(value);
    let slopes = gradients((y * upstream).sum(), [x, w])?;
    let mut all = vec![kept(y, dims[2]), kept(slopes[1], dims[1])];
    // Grey and colour images are a network's input, which needs no gradient.
    all.extend((inputs > 3).then(|| kept(slopes[0], dims[0])));
    let (tasks, mut session) = ([graph.group([all[0]]), graph.group(all)], Session::new(&graph));
    let [alone, both] = tasks
        .map(|task| Rounds::<1>::run(Duration::from_millis(200), |_| Ok(session.run(task, []).map(drop)?)));
    Ok([alone?.seconds(0), both?.seconds(0)])
}

pub fn run(args: &Args) -> Result<()> {
    println!("µs, and with --peers PyTorch's time ÷ ours");
    println!("{:<60}{:>18}{:>18}", "images, filters", "forward", "with gradients");
    for layer @ [batch, side, inputs, outputs, size, stride, dilation] in LAYERS {
        let mut theirs: Vec<f64> = Vec::new();
        if args.peers {
            let (python, numbers) =
                (peers::Environment::Conda.python(&args.cache)?, layer.map(|number| number.to_string()));
            theirs = peers::script(&python, "torch_convolutions.py", &numbers.each_ref().map(AsRef::as_ref))?;
        }
        print!(
            "{:<60}",
            format!(
                "{batch}×{side}×{side}×{inputs}, {outputs} of {size}×{size}, stride {stride}, dilation {dilation}"
            )
        );
        for (at, ours) in seconds(layer)?.into_iter().enumerate() {
            let ratio = theirs.get(at).map_or(String::new(), |theirs| format!("{:.2}×", theirs / ours));
            print!("{:>10.0}{ratio:>8}", ours * 1e6);
        }
        println!();
    }
    Ok(())
}
