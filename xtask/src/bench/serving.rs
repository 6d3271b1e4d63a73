//! The time of a prediction through a loaded 20-64-64-3 model. A test in gradflow-runtime counts its
//! allocations.

use std::hint::black_box;
use std::time::Duration;

use anyhow::Result;
use gradflow::datasets::RandomState;
use gradflow::prelude::*;

use super::interleaved::Rounds;

const FEATURES: usize = 20;
const CLASSES: usize = 3;
const ROWS: usize = 1024;
const BATCH: usize = 32;

fn loaded(activation: fn(Expr) -> Expr) -> Result<Model> {
    let graph = Graph::with_seed(0);
    let x = graph.placeholder::<f32>("x", shape![_, FEATURES]);
    // A bias of zeros would be folded away, which a trained one cannot be.
    let dense = |units| Dense::new(units).bias(Init::Uniform(-0.1, 0.1));
    let hidden = activation(activation(x.apply(dense(64))).apply(dense(64)));
    let model =
        Model::new(&mut Session::new(&graph), [("x", x)], [("p", hidden.apply(dense(CLASSES)).softmax())])?;
    Ok(Model::from_bytes(&model.to_bytes())?)
}

pub fn run() -> Result<()> {
    let mut random = RandomState::new(0);
    let rows: Vec<[f32; FEATURES]> =
        (0..ROWS).map(|_| std::array::from_fn(|_| random.next_normal() as f32)).collect();
    println!(
        "{:<12}{:>16}{:>12}{:>20}",
        "ns a row",
        "predict_into",
        "predict",
        format!("in batches of {BATCH}")
    );
    for (name, activation) in [("tanh", Expr::tanh as fn(Expr) -> Expr), ("relu", Expr::relu)] {
        let (model, mut room) = (loaded(activation)?, [0f32; BATCH * CLASSES]);
        let rounds = Rounds::<3>::run(Duration::from_secs(2), |task| {
            for batch in rows.chunks(if task == 2 { BATCH } else { 1 }) {
                if task == 1 {
                    black_box(model.predict([("x", batch)], "p")?);
                } else {
                    model.predict_into(
                        [("x", batch)],
                        [("p", black_box(&mut room[..batch.len() * CLASSES]))],
                    )?;
                }
            }
            Ok(())
        })?;
        let [into, tensor, batched] = [0, 1, 2].map(|task| rounds.seconds(task) * 1e9 / ROWS as f64);
        println!("{name:<12}{into:>16.0}{tensor:>12.0}{batched:>20.0}");
    }
    Ok(())
}
