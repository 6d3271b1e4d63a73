//! One hidden layer bends the boundary that logistic regression had to keep straight.

use gradflow::Result;
use gradflow::datasets::ToySet;
use gradflow::plot::{Animation, Colormap, Legend, Plot};
use gradflow::prelude::*;
use gradflow_examples::Output;

/// Returns the test errors on moons and on circles.
pub fn run(seed: u64, out: &mut Output) -> Result<[f64; 2]> {
    let (moons_error, moons) = learn(ToySet::Moons, seed, out)?;
    let (circles_error, circles) = learn(ToySet::Circles, seed, out)?;
    plot::panels([moons, circles]).save(out.file("toy-sets.png"))?;
    Ok([moons_error, circles_error])
}

/// Trains on one set, films the boundary as it learns, and returns the test error and the last frame.
fn learn(set: ToySet, seed: u64, out: &mut Output) -> Result<(f64, Plot)> {
    let (train, test) = set.generate().split_at(600)?;

    let graph = Graph::with_seed(seed);
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let y = graph.placeholder::<i64>("y", shape![_]);
    let logits = x.apply(Dense::new(32)).tanh().apply(Dense::new(2));
    let loss = logits.sparse_softmax_cross_entropy(y).mean();
    let step = Adam::new(0.03).minimize(loss)?;
    let predicted = logits.argmax(1);
    let error = predicted.not_equal(y).cast::<f64>().mean();

    let draw = |session: &mut Session| {
        plot::decision_regions(&train.features, &train.targets, |grid| {
            session.eval(predicted, [x.feed(grid)])
        })
        .map(|regions| regions.palette(Colormap::Spectral).legend(Legend::Hidden))
    };

    let mut session = Session::new(&graph);
    let mut film = Animation::new();
    let feeds = [x.feed(&train.features), y.feed(&train.targets)];
    for epoch in 0..300_usize {
        // Frames at 0, 1, 4, 9, ... are densest where the boundary moves fastest.
        if epoch.isqrt().pow(2) == epoch {
            film.push(draw(&mut session)?.title(format!("{set}: epoch {epoch}")).size(480, 360))?;
        }
        session.run(step, &feeds)?;
    }
    film.frame_time(std::time::Duration::from_millis(200)).save(out.file(format!("{set}.gif")))?;

    let train_error: f64 = session.eval(error, &feeds)?.item()?;
    let test_error: f64 = session.eval(error, [x.feed(&test.features), y.feed(&test.targets)])?.item()?;
    writeln!(out, "{set}: train error {train_error:.6}, test error {test_error:.6}")?;

    let regions = draw(&mut session)?.title(format!("{set}: {:.1}% test error", 100.0 * test_error));
    regions.save(out.file(format!("{set}.png")))?;
    Ok((test_error, regions))
}

fn main() -> Result<()> {
    run(0, &mut Output::terminal("mlp-toy-sets")?).map(drop)
}
