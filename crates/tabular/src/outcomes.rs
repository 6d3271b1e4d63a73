//! Scores predictions against their targets.

use gradflow_runtime::ndarray::Array2;
use gradflow_train::metrics::{self, ConfusionMatrix};

use crate::schema::Schema;
use crate::{ClassScores, Metrics, Output, Result, Scores};

/// What the scores need of each row, which is the same for any number of classes.
#[derive(Debug)]
pub(crate) struct Outcomes {
    output: Output,
    pub(crate) targets: Vec<f64>,
    pub(crate) predicted: Vec<f64>,
    /// The probability given to the row's own class.
    own: Vec<f64>,
    /// That of the second class, if there are two.
    second: Vec<f32>,
}

impl Outcomes {
    /// From each row's target and the graph's outputs for it.
    pub(crate) fn new<'a>(rows: impl Iterator<Item = (f64, &'a [f32])>, output: Output) -> Self {
        let mut all = Self { output, targets: vec![], predicted: vec![], own: vec![], second: vec![] };
        for (target, outputs) in rows {
            all.targets.push(target);
            all.predicted.push(output.decide(outputs));
            if outputs.len() > 1 {
                all.own.push(outputs.get(target as usize).map_or(0.0, |&own| own.into()));
            }
            if let &[_, second] = outputs {
                all.second.push(second);
            }
        }
        all
    }

    /// Rows by actual and by predicted class, for `classes` and one more that is unknown.
    pub(crate) fn confusion(&self, classes: usize) -> Result<Array2<usize>> {
        let counts = ConfusionMatrix::new(&self.targets, &self.predicted)?.counts;
        let count = |at: (usize, usize)| counts.get(at).copied().unwrap_or(0);
        Ok(Array2::from_shape_fn((classes + 1, classes + 1), count))
    }

    pub(crate) fn scores(&self, schema: &Schema) -> Result<Scores> {
        let levels = schema.classes();
        let trained: usize = levels.iter().map(|class| class.rows).sum();
        let (guess, rule) = match self.output {
            Output::Number { .. } => (vec![0.0], self.output),
            _ => (levels.iter().map(|class| class.rows as f32 / trained as f32).collect(), Output::Likeliest),
        };
        let baseline = Self::new(self.targets.iter().map(|&target| (target, &guess[..])), rule).metrics()?;

        let mut classes = Vec::new();
        if !levels.is_empty() {
            let counts = self.confusion(levels.len())?;
            for (at, level) in levels.iter().enumerate() {
                let share = |whole: usize| (whole > 0).then(|| counts[[at, at]] as f64 / whole as f64);
                let (rows, predicted) = (counts.row(at).sum(), counts.column(at).sum());
                classes.push(ClassScores {
                    class: level.name.clone(),
                    rows,
                    recall: share(rows),
                    precision: share(predicted),
                });
            }
        }
        Ok(Scores { rows: self.targets.len(), model: self.metrics()?, baseline, classes })
    }

    fn metrics(&self) -> Result<Metrics> {
        let Self { targets, predicted, own, second, .. } = self;
        if let Output::Number { centre, scale } = self.output {
            // In scaled units, so that no square overflows or vanishes.
            let [targets, predicted] =
                [targets, predicted].map(|all| Vec::from_iter(all.iter().map(|it| (it - centre) / scale)));
            return Ok(Metrics::Regression {
                rmse: scale * metrics::rmse(&targets, &predicted)?,
                mae: scale * metrics::mae(&targets, &predicted)?,
                r2: Some(metrics::r2(&targets, &predicted)?).filter(|r2| r2.is_finite()),
            });
        }
        let occurs = |class: f64| targets.contains(&class);
        let has_curve = !second.is_empty() && occurs(0.0) && occurs(1.0) && !occurs(2.0);
        Ok(Metrics::Classification {
            // As two classes: the row's own, and all others.
            log_loss: metrics::log_loss(vec![1; own.len()], own)?,
            accuracy: metrics::accuracy(targets, predicted)?,
            balanced_accuracy: metrics::balanced_accuracy(targets, predicted)?,
            roc_auc: has_curve.then(|| metrics::roc_auc(targets, second)).transpose()?,
        })
    }
}
