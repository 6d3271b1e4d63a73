use gradflow_graph::Values;
use gradflow_graph::ndarray::Array2;

use super::columns::Decisions;
use crate::Result;
use crate::error::require;

const MAX_CLASSES: usize = 4096;

/// How often each class was taken for each other.
///
/// ```
/// use gradflow_graph::ndarray::array;
/// use gradflow_train::metrics::ConfusionMatrix;
///
/// let matrix = ConfusionMatrix::new([0, 0, 1, 1], [0.1, 0.8, 0.7, 0.9])?;
/// assert_eq!(matrix.counts, array![[1, 1], [0, 2]]);
/// # Ok::<(), gradflow_train::TrainError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConfusionMatrix {
    /// A row for each actual class and a column for each predicted one. An absent class keeps its place.
    pub counts: Array2<usize>,
}

impl ConfusionMatrix {
    /// Counts the rows, for at most 4,096 classes.
    pub fn new<'a>(targets: impl Into<Values<'a>>, predictions: impl Into<Values<'a>>) -> Result<Self> {
        let Decisions { pairs, classes } = Decisions::read(&targets.into(), &predictions.into())?;
        require!(
            classes <= MAX_CLASSES,
            "a confusion matrix takes at most {MAX_CLASSES} classes, not {classes}"
        );
        let mut counts = Array2::zeros((classes, classes));
        pairs.into_iter().for_each(|pair| counts[pair] += 1);
        Ok(Self { counts })
    }

    /// A heat map of the counts, given a name for each class, such as `0..10`.
    #[cfg(feature = "plot")]
    pub fn plot(&self, class_names: impl IntoIterator<Item: ToString>) -> gradflow_plot::Plot {
        gradflow_plot::confusion_matrix(&self.counts, class_names)
    }
}
