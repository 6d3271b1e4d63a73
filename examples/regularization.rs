//! A large network learns the noise in 80 points by heart. Five cures make it generalize.

use gradflow::Result;
use gradflow::datasets::moons;
use gradflow::graph::Distribution;
use gradflow::plot::{Colormap, Legend, Line, Plot};
use gradflow::prelude::*;
use gradflow_examples::Output;
use rayon::prelude::*;

const EPOCHS: usize = 400;
/// Early stopping gives up after this many epochs without a lower validation loss.
const PATIENCE: usize = 30;
const SEEDS: u64 = 5;

#[derive(Clone, Copy, PartialEq)]
enum Cure {
    None,
    EarlyStopping,
    Augmentation,
    L1,
    L2,
    Dropout,
}

const CURES: [(Cure, &str); 6] = [
    (Cure::None, "plain"),
    (Cure::EarlyStopping, "early stopping"),
    (Cure::Augmentation, "augmentation"),
    (Cure::L1, "L1"),
    (Cure::L2, "L2"),
    (Cure::Dropout, "dropout"),
];

struct Outcome {
    test_loss: f64,
    curves: Plot,
    regions: Plot,
}

fn train(cure: Cure, seed: u64) -> Result<Outcome> {
    let (known, test) = moons(580, 0.35, seed)?.split_at(80)?;
    // Early stopping pays for its validation points out of the same 80.
    let (train, validation) = known.split_at(if cure == Cure::EarlyStopping { 56 } else { 80 })?;

    let graph = Graph::with_seed(seed);
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let y = graph.placeholder::<i64>("y", shape![_]);

    // Jitter and dropout act only in a call that trains.
    let jittered = x + 0.25 * x.random_like(Distribution::Normal);
    let input = if cure == Cure::Augmentation { jittered.if_training(x) } else { x };
    let dropout = Dropout::rate(if cure == Cure::Dropout { 0.7 } else { 0.0 });
    let [first, second, last] = [64, 64, 2].map(Dense::new);
    let logits = input.apply(&first).relu().apply(dropout).apply(&second).relu().apply(dropout).apply(&last);
    let loss = logits.sparse_softmax_cross_entropy(y).mean();

    let [w1, w2, w3] = [first, second, last].map(|layer| layer.variables()[0]);
    let objective = match cure {
        Cure::L1 => loss + 0.003 * (w1.l1_loss() + w2.l1_loss() + w3.l1_loss()),
        Cure::L2 => loss + 0.01 * (w1.l2_loss() + w2.l2_loss() + w3.l2_loss()),
        _ => loss,
    };
    let step = Adam::new(0.01).minimize(objective)?;

    let [training, validating, testing] =
        [&train, &validation, &test].map(|points| [x.feed(&points.features), y.feed(&points.targets)]);
    let mut session = Session::new(&graph);
    let (mut train_losses, mut test_losses) = (Vec::<f64>::new(), Vec::<f64>::new());
    let (mut lowest, mut best_epoch, mut best) = (f64::INFINITY, 0, session.clone());
    for epoch in 1..=EPOCHS {
        session.run(step, &training)?;
        train_losses.push(session.eval(loss, &training)?.item()?);
        test_losses.push(session.eval(loss, &testing)?.item()?);
        if cure == Cure::EarlyStopping {
            let validation_loss = session.eval(loss, &validating)?.item()?;
            if validation_loss < lowest {
                (lowest, best_epoch, best) = (validation_loss, epoch, session.clone());
            } else if epoch == best_epoch + PATIENCE {
                break;
            }
        }
    }

    let mut curves = plot::loss_curves([("train", train_losses), ("test", test_losses)]);
    if cure == Cure::EarlyStopping {
        curves = curves.layer(Line::vertical(best_epoch as f64).label("weights kept"));
        session = best;
    }
    let predicted = logits.argmax(1);
    let regions = plot::decision_regions(&known.features, &known.targets, |grid| {
        session.eval(predicted, [x.feed(grid)])
    })?;
    Ok(Outcome { test_loss: session.eval(loss, &testing)?.item()?, curves, regions })
}

/// Returns the plain network's test loss and then each cure's, as means over five seeds.
pub fn run(seed: u64, out: &mut Output) -> Result<Vec<(&'static str, f64)>> {
    let (mut means, mut curves, mut regions) = (Vec::new(), Vec::new(), Vec::new());
    for (cure, name) in CURES {
        let seeds = (0..SEEDS).into_par_iter().map(|index| seed.wrapping_mul(SEEDS).wrapping_add(index));
        let outcomes: Vec<Outcome> = seeds.map(|seed| train(cure, seed)).collect::<Result<_>>()?;
        let mean = outcomes.iter().map(|outcome| outcome.test_loss).sum::<f64>() / SEEDS as f64;
        writeln!(out, "{name:14} mean test loss {mean:.4}")?;
        means.push((name, mean));

        let shown = &outcomes[0];
        let title = format!("{name}: test loss {:.2}", shown.test_loss);
        curves.push(shown.curves.clone().title(&title).x_range(0.0..=EPOCHS as f64).y_range(0.0..=2.0));
        regions.push(shown.regions.clone().title(&title).palette(Colormap::Spectral).legend(Legend::Hidden));
    }
    plot::panels(curves).save(out.file("losses.png"))?;
    plot::panels(regions).save(out.file("regions.png"))?;
    Ok(means)
}

fn main() -> Result<()> {
    run(0, &mut Output::terminal("regularization")?).map(drop)
}
