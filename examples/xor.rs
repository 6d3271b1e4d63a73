//! XOR needs a hidden layer. The published network has the smallest that can work, and nearly always
//! gets stuck; more units and a larger rate cure that.

use gradflow::Result;
use gradflow::prelude::*;
use gradflow_examples::{Output, Weights};
use rayon::prelude::*;

const INPUTS: [[f32; 2]; 4] = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
const LABELS: [[i16; 1]; 4] = [[0], [1], [1], [0]];

/// The published network from one start, and both networks from many.
pub struct Trace {
    /// The start that was asked for.
    pub training: Training,
    /// How many of 100 random starts the published network solves.
    pub solved_as_published: usize,
    /// How many the wider one solves.
    pub solved_when_wider: usize,
}

/// The outcome of 10,000 steps.
pub struct Training {
    /// The loss at every thousandth step.
    pub losses: Vec<f64>,
    /// The output for each of the four rows.
    pub prediction: Tensor,
    /// The hidden layer's activations for them.
    pub hidden: Tensor,
    /// Whether every output is within 0.3 of its label.
    pub solved: bool,
}

/// A graph, in the form of a session that has not run yet, and the nodes to feed and fetch.
pub struct Network {
    untrained: Session,
    x: Expr,
    y: Expr,
    hidden: Expr,
    prediction: Expr,
    loss: Expr,
    solved: Expr,
    step: Expr,
}

impl Network {
    /// Two hidden units, and Adam at 0.0001.
    pub fn as_published() -> Result<Self> {
        Self::new(2, 1e-4)
    }

    fn new(units: usize, rate: f64) -> Result<Self> {
        let graph = Graph::new();
        let x = graph.placeholder::<f32>("x", shape![_, 2]);
        let y = graph.placeholder::<f32>("y", shape![_, 1]);
        let w1 = graph.variable::<f32>("w1", 0.1 * graph.truncated_normal::<f32>([2, units]));
        let b1 = graph.variable::<f32>("b1", graph.zeros::<f32>([units]));
        let w2 = graph.variable::<f32>("w2", 0.1 * graph.truncated_normal::<f32>([units, 1]));
        let b2 = graph.variable::<f32>("b2", [0]);

        let hidden = (x.matmul(w1) + b1).relu();
        let prediction = (hidden.matmul(w2) + b2).tanh();
        let loss = (prediction - y).square().mean();
        let solved = (prediction - y).abs().less(0.3).all();
        let step = Adam::new(rate).minimize(loss)?;
        Ok(Self { untrained: Session::new(&graph), x, y, hidden, prediction, loss, solved, step })
    }

    /// Trains from the random start that `seed` gives, or from `start`.
    pub fn train(&self, seed: u64, start: &Weights) -> Result<Training> {
        // A clone has variables of its own and shares the compiled plans.
        let mut session = self.untrained.clone();
        session.reset(seed);
        for (name, value) in start {
            session.set(name, value)?;
        }
        let feeds = [self.x.feed(INPUTS), self.y.feed(LABELS)];
        let mut step = session.prepare(self.step)?;
        let mut losses = Vec::new();
        for _ in 0..10 {
            losses.push(session.eval(self.loss, &feeds)?.item()?);
            for _ in 0..1000 {
                step.run(&mut session, &feeds)?;
            }
        }
        let (prediction, hidden, solved) =
            session.eval((self.prediction, self.hidden, self.solved), &feeds)?;
        Ok(Training { losses, prediction, hidden, solved: solved.item()? })
    }

    fn solved_of_100(&self, seed: u64) -> Result<usize> {
        let seeds = (0..100).into_par_iter().map(|start| seed.wrapping_mul(100).wrapping_add(start));
        seeds.map(|seed| Ok(usize::from(self.train(seed, &[])?.solved))).sum()
    }
}

/// Trains the published network once, then counts how often each network succeeds.
pub fn run(seed: u64, start: &Weights, out: &mut Output) -> Result<Trace> {
    let published = Network::as_published()?;
    let training = published.train(seed, start)?;
    writeln!(out, "predictions\n{:.6}\nhidden layer\n{:.6}", training.prediction, training.hidden)?;

    let solved_as_published = published.solved_of_100(seed)?;
    writeln!(out, "2 hidden units at rate 0.0001 solve XOR from {solved_as_published} of 100 starts")?;
    let solved_when_wider = Network::new(64, 0.01)?.solved_of_100(seed)?;
    writeln!(out, "64 hidden units at rate 0.01 solve XOR from {solved_when_wider} of 100 starts")?;
    Ok(Trace { training, solved_as_published, solved_when_wider })
}

fn main() -> Result<()> {
    run(0, &[], &mut Output::terminal("xor")?).map(drop)
}
