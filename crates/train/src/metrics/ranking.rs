//! Scores of how well predictions order the rows. Rows with equal scores always move together.

use gradflow_graph::Values;

use super::columns::Columns;
use super::mean;
use crate::Result;
use crate::error::require;

/// The rows that score at least `threshold`.
#[derive(Clone, Copy)]
struct Cut {
    threshold: f64,
    positives: f64,
    negatives: f64,
}

/// One class against the rest: a cut that takes no row, then one at each distinct score, down to all rows.
struct Ranking(Vec<Cut>);

impl Ranking {
    fn new(scores: impl Iterator<Item = f64>, classes: &[usize], positive: usize) -> Self {
        let mut rows: Vec<(f64, bool)> = scores.zip(classes.iter().map(|&class| class == positive)).collect();
        rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut cut = Cut { threshold: f64::INFINITY, positives: 0.0, negatives: 0.0 };
        let mut cuts = vec![cut];
        for tied in rows.chunk_by(|a, b| a.0 == b.0) {
            let positives = tied.iter().filter(|(_, is_positive)| *is_positive).count();
            cut.threshold = tied[0].0;
            cut.positives += positives as f64;
            cut.negatives += (tied.len() - positives) as f64;
            cuts.push(cut);
        }
        Self(cuts)
    }

    /// The ranking of class 1 if there are two classes, or else of each class that occurs.
    fn each<T>(targets: Values<'_>, scores: Values<'_>, read: impl Fn(Self) -> T) -> Result<Vec<T>> {
        let (targets, scores) = Columns::pair(&targets, &scores)?;
        let classes = targets.classes_within(&scores)?;
        // One logit among several says nothing without the others.
        if scores.width > 1 {
            scores.check_probabilities()?;
        }
        if scores.width <= 2 {
            return Ok(vec![read(Self::new(scores.column(scores.width - 1), &classes, 1))]);
        }
        let present = (0..scores.width).filter(|class| classes.contains(class));
        Ok(present.map(|class| read(Self::new(scores.column(class), &classes, class))).collect())
    }

    fn all(&self) -> Cut {
        self.0[self.0.len() - 1]
    }

    fn sum_over_steps(&self, term: impl Fn(Cut, Cut) -> f64) -> f64 {
        self.0.windows(2).map(|step| term(step[0], step[1])).sum()
    }

    fn roc_area(&self) -> f64 {
        let area =
            self.sum_over_steps(|from, to| (to.negatives - from.negatives) * (to.positives + from.positives));
        area / (2.0 * self.all().positives * self.all().negatives)
    }

    fn average_precision(&self) -> f64 {
        let precision = |cut: Cut| cut.positives / (cut.positives + cut.negatives);
        self.sum_over_steps(|from, to| (to.positives - from.positives) * precision(to))
            / self.all().positives.max(1.0)
    }
}

/// The chance that a row of class 1 scores above one of class 0, where a tie counts half. NaN if the targets
/// are all of one class.
///
/// One column may hold any scores. Several must be probabilities; beyond two, the result is the mean over
/// the classes that occur, each against the rest.
///
/// ```
/// # use gradflow_train::metrics::roc_auc;
/// assert_eq!(roc_auc([0, 1, 1], [0.5, 0.9, 0.5])?, 0.75);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn roc_auc<'a>(targets: impl Into<Values<'a>>, scores: impl Into<Values<'a>>) -> Result<f64> {
    Ranking::each(targets.into(), scores.into(), |ranking| ranking.roc_area()).map(mean)
}

/// The mean, over the rows of class 1, of the precision at that row's score; 0 if there is none.
/// Scores are read as by [`roc_auc`].
///
/// ```
/// # use gradflow_train::metrics::average_precision;
/// assert_eq!(average_precision([0, 1, 0], [0.9, 0.8, 0.1])?, 0.5);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
pub fn average_precision<'a>(targets: impl Into<Values<'a>>, scores: impl Into<Values<'a>>) -> Result<f64> {
    Ranking::each(targets.into(), scores.into(), |ranking| ranking.average_precision()).map(mean)
}

/// The rates of true and false positives at each threshold, for two classes.
///
/// ```
/// use gradflow_train::metrics::RocCurve;
///
/// let curve = RocCurve::new([0, 1, 1], [0.5, 0.9, 0.5])?;
/// assert_eq!(curve.thresholds, [f64::INFINITY, 0.9, 0.5]);
/// assert_eq!((curve.true_positive_rates, curve.area), (vec![0.0, 0.5, 1.0], 0.75));
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RocCurve {
    /// Infinity, then each distinct score, falling.
    pub thresholds: Vec<f64>,
    /// The share of class 0 that scores at least each threshold.
    pub false_positive_rates: Vec<f64>,
    /// The share of class 1 that scores at least each threshold.
    pub true_positive_rates: Vec<f64>,
    /// The area under the curve: [`roc_auc`].
    pub area: f64,
}

impl RocCurve {
    /// The curve of class 1. Both classes must occur.
    pub fn new<'a>(targets: impl Into<Values<'a>>, scores: impl Into<Values<'a>>) -> Result<Self> {
        let scores = scores.into();
        let columns = scores.dims().get(1).copied().unwrap_or(1);
        require!(
            columns <= 2,
            "a ROC curve is for two classes, not {columns}; pass one class against the rest"
        );
        let ranking = Ranking::each(targets.into(), scores, |ranking| ranking)?.remove(0);
        let (all, cuts) = (ranking.all(), &ranking.0);
        require!(all.positives > 0.0 && all.negatives > 0.0, "a ROC curve needs rows of both classes");
        Ok(Self {
            thresholds: cuts.iter().map(|cut| cut.threshold).collect(),
            false_positive_rates: cuts.iter().map(|cut| cut.negatives / all.negatives).collect(),
            true_positive_rates: cuts.iter().map(|cut| cut.positives / all.positives).collect(),
            area: ranking.roc_area(),
        })
    }

    /// The curve, with its area in the legend and the diagonal of chance.
    #[cfg(feature = "plot")]
    pub fn plot(&self) -> gradflow_plot::Plot {
        use gradflow_plot::{Line, Plot};

        let curve = Line::new(&self.false_positive_rates, &self.true_positive_rates);
        Plot::new(curve.label(format!("AUC {:.3}", self.area)))
            .layer(Line::new([0, 1], [0, 1]).label("chance").dashed())
            .x_label("False positive rate")
            .y_label("True positive rate")
    }
}
