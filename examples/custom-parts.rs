//! A layer, a loss and an optimizer of your own. Together they learn the curve that 90% of some noisy
//! points lie under. The run fails unless it finds that curve.

use gradflow::datasets::RandomState;
use gradflow::graph::composite;
use gradflow::optim::{Hyper, Update, UpdateRule};
use gradflow::prelude::*;
use gradflow::{Error, Result};

const QUANTILE: f64 = 0.9;

/// Bell curves over one input, with learned centres and widths.
fn bells(count: usize) -> Custom {
    Custom::new("bells", move |x, layer| {
        let centres = layer.weight("centres", [count], Init::Uniform(-3.0, 3.0))?;
        let sharpness = layer.weight("sharpness", [count], Init::Constant(1.0))?;
        Ok((-((x - centres) * sharpness).square()).exp())
    })
}

/// The loss that is least at a quantile. `composite` puts its name and the caller's line in errors.
#[track_caller]
fn pinball(predicted: Expr, targets: Expr) -> Expr {
    composite("pinball", || {
        let miss = targets.same_shape_as(predicted) - predicted;
        (QUANTILE * miss).maximum((QUANTILE - 1.0) * miss).mean()
    })
}

/// Lion: every weight moves by the whole rate, in a direction that has momentum.
struct Lion(Hyper);

impl UpdateRule for Lion {
    fn name(&self) -> &'static str {
        "lion"
    }

    fn decrement(&self, update: &mut Update) -> Expr {
        let mean = update.slot("mean", 0.0);
        update.blend(mean, update.gradient, 0.99);
        (0.9 * *mean + 0.1 * update.gradient).sign() * update.narrow(update.size("the rate", &self.0))
    }
}

fn main() -> Result<()> {
    let graph = Graph::with_seed(0);
    let x = graph.placeholder::<f32>("x", shape![_, 1]);
    let y = graph.placeholder::<f32>("y", shape![_, 1]);
    let curve = x.apply(bells(24)).apply(Dense::new(1));
    println!("{}", Summary::of(curve)?);

    // Schedules, clipping and groups work with any rule.
    let (epochs, rows, batch) = (100, 4000, 200);
    let lion = Lion(Cosine::new(0.003, epochs * rows / batch).into());
    let train = lion.clip_norm(1.0).minimize(pinball(curve, y))?;

    // A sine, plus noise that is even between 0 and 1.
    let mut random = RandomState::new(0);
    let mut points = || {
        let inputs = random.uniform(-3.0..3.0, (rows, 1));
        let targets = inputs.sin() + random.uniform(0.0..1.0, (rows, 1));
        (inputs, targets)
    };
    let (training, test) = (points(), points());
    let mut session = Session::new(&graph);
    for epoch in 0..epochs {
        let batches = Epoch::batches_of(batch).shuffled(epoch as u64);
        session.run_epoch(train, [x.feed(&training.0), y.feed(&training.1)], &batches)?;
    }

    let checks = [y.less(curve).cast::<f32>().mean(), curve.mae(x.sin() + QUANTILE)];
    let [under, distance] = session.eval(checks, [x.feed(&test.0), y.feed(&test.1)])?;
    let (under, distance) = (under.item::<f64>()?, distance.item::<f64>()?);
    println!(
        "{:.1}% of new points lie under the curve, which is {distance:.4} from the true one",
        100.0 * under
    );
    let found = (under - QUANTILE).abs() < 0.03 && distance < 0.03;
    found.then_some(()).ok_or_else(|| Error::Other("the curve is not the 90% quantile".into()))
}
