//! XOR with dropout, whose keep probability is fed: 0.6 to train and 1 to predict.

use gradflow::Result;
use gradflow::prelude::*;
use gradflow_examples::Output;

/// The trained network's outputs for the four rows.
pub struct Trace {
    /// From two calls that keep every unit.
    pub keeping_all: [Tensor; 2],
    /// From two calls that keep 60% of them.
    pub dropping: [Tensor; 2],
}

/// Trains for 2,000 steps and predicts with and without dropout.
pub fn run(seed: u64, out: &mut Output) -> Result<Trace> {
    let graph = Graph::with_seed(seed);
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let y = graph.placeholder::<f32>("y", shape![_, 1]);
    let keep = graph.placeholder::<f32>("keep", shape![]);

    // A plain `.apply(Dropout::rate(0.4))` switches itself off when predicting. `Mode::Training` leaves
    // that to `keep`, as in TensorFlow 1.
    let dense = |units| Dense::new(units).weights(Init::TruncatedNormal(0.1));
    let hidden = x.apply(dense(64)).relu().apply_in(Mode::Training, Dropout::keep_probability(keep));
    let prediction = hidden.apply(dense(1)).tanh();
    let loss = prediction.mse(y);
    let step = Adam::new(0.01).minimize(loss)?;

    let inputs = [[0, 0], [0, 1], [1, 0], [1, 1]];
    let labels = [[0], [1], [1], [0]];
    let mut session = Session::new(&graph);
    for count in 0..2000 {
        let (_, loss) = session.run((step, loss), [x.feed(inputs), y.feed(labels), keep.feed(0.6)])?;
        if count % 200 == 0 {
            writeln!(out, "step {count}, loss {loss:.6}")?;
        }
    }

    let mut predict = |probability: f32| -> Result<Tensor> {
        let outputs = session.run(prediction, [x.feed(inputs), keep.feed(probability)])?;
        writeln!(out, "keeping {probability:.1}: {:.6?}", outputs.to_vec::<f32>()?)?;
        Ok(outputs)
    };
    Ok(Trace { keeping_all: [predict(1.0)?, predict(1.0)?], dropping: [predict(0.6)?, predict(0.6)?] })
}

fn main() -> Result<()> {
    run(0, &mut Output::terminal("xor-dropout")?).map(drop)
}
