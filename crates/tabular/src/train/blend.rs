//! Weights the families by their outputs for held-out rows. The sum of the weights is free, so for
//! classes this is also temperature scaling.

use gradflow_runtime::ndarray::{Array1, Array2};

use super::objective::Objective;

/// How strongly the weights are drawn to equal shares, and their sum to 1, against the summed loss.
/// On a few rows, the best family is mostly the luckiest.
const TO_EQUAL: f64 = 5.0;
const TO_ONE: f64 = 2.0;
const NEWTON_STEPS: usize = 12;
const SWEEPS: usize = 100;

struct Blend<'a> {
    objective: &'a Objective,
    rows: &'a [usize],
    families: &'a [&'a [f32]],
}

pub(super) fn mixed(families: &[&[f32]], weights: &[f64]) -> Vec<f32> {
    let mix =
        |at: usize| families.iter().zip(weights).map(|(outputs, weight)| outputs[at] * *weight as f32).sum();
    (0..families[0].len()).map(mix).collect()
}

/// A weight for each family, none negative and not all zero. Each has a row of outputs for each of `rows`.
pub(super) fn weights(objective: &Objective, rows: &[usize], families: &[&[f32]]) -> Vec<f64> {
    let (blend, count) = (Blend { objective, rows, families }, families.len());
    let equal = Array1::from_elem(count, 1.0 / count as f64);
    let pull = (Array2::eye(count) - 1.0 / count as f64) * TO_EQUAL + TO_ONE;
    let cost = |weights: &Array1<f64>| {
        blend.cost(weights) + 0.5 * (weights - &equal).dot(&pull.dot(&(weights - &equal)))
    };

    let mut weights = equal.clone();
    for _ in 0..NEWTON_STEPS {
        let (slope, curvature) = blend.derivatives(&weights);
        let (slope, curvature) = (slope + pull.dot(&(&weights - &equal)), curvature + &pull);
        let mut goal = weights.clone();
        for at in (0..count).cycle().take(SWEEPS * count) {
            goal[at] = (goal[at]
                - (slope[at] + curvature.row(at).dot(&(&goal - &weights))) / curvature[[at, at]])
            .max(0.0);
        }
        let now = cost(&weights);
        let mut tries = (0..8).map(|halvings| &weights + (&goal - &weights) * 0.5f64.powi(halvings));
        match tries.find(|next| next.sum() > 0.0 && cost(next) < now - 1e-3) {
            Some(better) => weights = better,
            None => break,
        }
    }
    weights.to_vec()
}

impl Blend<'_> {
    fn mean_loss(&self, weights: &Array1<f64>) -> f64 {
        self.objective.loss(self.rows, &mixed(self.families, &weights.to_vec())).max(1e-12)
    }

    /// The negative log-likelihood. A regression's noise is whatever its errors are.
    fn cost(&self, weights: &Array1<f64>) -> f64 {
        let loss = self.mean_loss(weights);
        self.rows.len() as f64 * if self.objective.has_classes() { loss } else { 0.5 * loss.ln() }
    }

    fn derivatives(&self, weights: &Array1<f64>) -> (Array1<f64>, Array2<f64>) {
        let Self { objective, rows, families } = *self;
        let (count, width, loss) = (families.len(), objective.outputs(), self.mean_loss(weights));
        let mut predicted = mixed(families, &weights.to_vec());
        objective.finish(&mut predicted);
        let (mut slope, mut curvature) = (Array1::zeros(count), Array2::zeros((count, count)));
        for (at, (&row, predicted)) in rows.iter().zip(predicted.chunks(width)).enumerate() {
            let output = |family: usize, class: usize| f64::from(families[family][at * width + class]);
            let expected = |of: &dyn Fn(usize) -> f64| {
                (0..width).map(|class| f64::from(predicted[class]) * of(class)).sum::<f64>()
            };
            let target = objective.targets[row];
            for a in 0..count {
                let mean = expected(&|class| output(a, class));
                slope[a] += match objective.has_classes() {
                    true => objective.weight(row) * (mean - output(a, target as usize)),
                    false => f64::from(predicted[0] - target) * output(a, 0) / loss,
                };
                for b in 0..count {
                    curvature[[a, b]] += match objective.has_classes() {
                        true => {
                            objective.weight(row)
                                * expected(&|class| (output(a, class) - mean) * output(b, class))
                        }
                        false => output(a, 0) * output(b, 0) / loss,
                    };
                }
            }
        }
        (slope, curvature)
    }
}
