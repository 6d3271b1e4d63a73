//! Logistic and softmax regression on points in the plane.

use anyhow::Result;
use gradflow::datasets::Points;
use gradflow_examples::{Output, Weights, logistic, tumours};

use crate::reproduce::examples;
use crate::reproduce::reference::{self, published, recorded};
use crate::reproduce::trial::{Checks, Tolerance, Trial, beside};

pub fn moons(trial: &mut Trial) -> Result<()> {
    let trace = examples::logistic_moons::run("moons", &mut trial.out)?;
    against_recorded_table(trial, "logistic-moons", &trace)
}

pub fn circles(trial: &mut Trial) -> Result<()> {
    let trace = examples::logistic_circles::run(&mut trial.out)?;
    against_recorded_table(trial, "logistic-circles", &trace)
}

pub fn linear(trial: &mut Trial) -> Result<()> {
    let trace = examples::logistic_linear::run(&mut trial.out)?;
    against_recorded_table(trial, "logistic-linear", &trace)
}

pub fn as_published(trial: &mut Trial) -> Result<()> {
    let trace = examples::logistic_moons_as_published::run(&mut trial.out)?;
    same_points(&mut trial.checks, "logistic-moons", &trace.points)?;
    against_table(trial, &trace, "published", |column| published(&format!("logistic-moons/{column}")))
}

fn against_recorded_table(trial: &mut Trial, name: &str, trace: &logistic::Trace) -> Result<()> {
    same_points(&mut trial.checks, name, &trace.points)?;
    against_table(trial, trace, "TensorFlow", |column| recorded(name, column))
}

fn against_table(
    trial: &mut Trial,
    trace: &logistic::Trace,
    source: &str,
    column: impl Fn(&str) -> Result<Vec<f64>>,
) -> Result<()> {
    let (train, test) = (column("train_error")?, column("test_error")?);
    same_lines(&mut trial.checks, [&trace.train_error, &trace.test_error], [&train, &test]);
    trial.chart([
        beside(0..100, (source, &train), &[("gradflow", &trace.train_error)]).title("Train error"),
        beside(0..100, (source, &test), &[("gradflow", &trace.test_error)]).title("Test error"),
    ])
}

/// Two lines print the same exactly when they count the same numbers of wrong samples.
fn same_lines(checks: &mut Checks, ours: [&[f64]; 2], expected: [&[f64]; 2]) {
    let samples_off = |column: usize, samples: f64| {
        let pairs = ours[column].iter().zip(expected[column]);
        pairs.map(move |(ours, expected)| ((ours - expected) * samples).abs().round())
    };
    let lines = samples_off(0, 600.0).zip(samples_off(1, 200.0));
    let off: Vec<f64> = lines.map(|(train, test)| std::cmp::max_by(train, test, f64::total_cmp)).collect();
    let worst = off.iter().copied().max_by(f64::total_cmp).unwrap_or(f64::NAN);
    checks.equal("lines", ours[0].len(), 100);
    checks.at_least("identical lines", off.iter().filter(|&&off| off == 0.0).count() as f64, 98.0);
    checks.add("samples by which the worst line is off", worst, "at most 1", worst <= 1.0);
}

fn same_points(checks: &mut Checks, name: &str, points: &Points) -> Result<()> {
    let (features, labels) = reference::points(name)?;
    let ours: Vec<f64> = points.features.iter().copied().collect();
    checks.close("generated points, against NumPy's", &ours, &features, Tolerance::Absolute(1e-9));
    let same = points.targets.iter().zip(&labels).filter(|(ours, theirs)| ours == theirs).count();
    checks.equal("labels equal to NumPy's", same, labels.len());
    Ok(())
}

pub fn tumour_binary(trial: &mut Trial) -> Result<()> {
    tumour(trial, "tumour-binary", examples::tumour_binary::run).map(drop)
}

pub fn tumour_multiclass(trial: &mut Trial) -> Result<()> {
    let points = tumour(trial, "tumour-multiclass", examples::tumour_multiclass::run)?;
    let features: Vec<f64> = points.features.iter().copied().collect();
    let labels: Vec<f64> = points.targets.iter().map(|&label| label as f64).collect();
    for (part, ours) in [
        ("first_rows", &features[..6]),
        ("last_rows", &features[features.len() - 6..]),
        ("first_labels", &labels[..3]),
        ("last_labels", &labels[labels.len() - 3..]),
    ] {
        let what = format!("{}, against the published", part.replace('_', " "));
        // They were printed with eight decimals.
        trial.checks.close(
            &what,
            ours,
            &published(&format!("tumour-multiclass/{part}"))?,
            Tolerance::Absolute(5e-9),
        );
    }
    Ok(())
}

type Recipe = fn(u64, &Weights, &mut Output) -> gradflow::Result<tumours::Trace>;

fn tumour(trial: &mut Trial, name: &str, run: Recipe) -> Result<Points> {
    let random = run(trial.seed, &[], &mut trial.out)?;
    let replay = run(trial.seed, &reference::start(name)?, &mut trial.replay_output()?)?;
    let (cost, err) = (recorded(name, "last_batch_loss")?, recorded(name, "err")?);

    let tolerance = Tolerance::Relative(1e-3);
    same_points(&mut trial.checks, name, &random.points)?;
    trial.checks.close("replay: losses", &replay.history.cost, &cost, tolerance);
    trial.checks.close("replay: final W", &replay.w.to_vec()?, &recorded(name, "w")?, tolerance);
    trial.checks.close("replay: final b", &replay.b.to_vec()?, &recorded(name, "b")?, tolerance);

    let (replayed, fresh) = (&replay.history, &random.history);
    trial.chart([
        beside(1..=50, ("TensorFlow", &cost), &[("replay", &replayed.cost), ("random start", &fresh.cost)])
            .title("cost"),
        beside(1..=50, ("TensorFlow", &err), &[("replay", &replayed.err), ("random start", &fresh.err)])
            .title("err"),
    ])?;
    Ok(random.points)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_may_have_two_lines_off_by_one_sample() {
        let passes = |lines: usize, samples: f64| {
            let expected = [0.2; 100];
            let mut test = expected;
            test[..lines].fill(0.2 + samples / 200.0);
            let mut checks = Checks::default();
            same_lines(&mut checks, [&expected, &test], [&expected, &expected]);
            checks.0.iter().all(|check| check.passed)
        };
        assert!(passes(0, 0.0) && passes(2, 1.0));
        assert!(!passes(3, 1.0) && !passes(1, 2.0) && !passes(1, f64::NAN));
    }
}
