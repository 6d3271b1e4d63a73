//! `logistic-moons` with the original's bug, which its printed table depends on.
//!
//! To colour the plane, the original ran the training step along with the predictions, on the whole grid
//! with every label 0. So each figure changed the model. Plotting in gradflow never does; this run takes
//! that step openly. The rest of the recipe is in `src/logistic.rs`.

use gradflow::Result;
use gradflow::datasets::ToySet;
use gradflow_examples::Output;
use gradflow_examples::logistic::{self, Model};

/// Prints the published table.
pub fn run(out: &mut Output) -> Result<logistic::Trace> {
    logistic::run_with(ToySet::Moons.generate(), out, |session, Model { x, y, step }, grid| {
        let points = grid.points();
        let zeros = vec![0; points.nrows()];
        session.run(step, [x.feed(points), y.feed(zeros)])?;
        Ok(())
    })
}

fn main() -> Result<()> {
    run(&mut Output::terminal("logistic-moons-as-published")?).map(drop)
}
