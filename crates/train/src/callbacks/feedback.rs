use gradflow_graph::Expr;
use gradflow_optim::Plateau;

use crate::{Callback, Progress, Result};

/// After each epoch, feeds a score to a placeholder and runs an expression.
///
/// Whatever the expression keeps in variables is part of the session, so checkpoints hold it.
///
/// ```
/// use gradflow_graph::Graph;
/// use gradflow_train::{Feedback, Fit};
///
/// let graph = Graph::new();
/// let (score, rate) = (graph.placeholder::<f64>("score", []), graph.state::<f64>("rate", 0.1));
/// let follow_the_loss = rate.assign((0.1 * score).minimum(rate));
/// let settings = Fit::epochs(20).callback(Feedback::new(score, follow_the_loss));
/// ```
#[derive(Debug, Clone)]
#[must_use = "pass it to `Fit::callback`"]
pub struct Feedback {
    score: Expr,
    update: Expr,
    monitor: Option<String>,
}

impl Feedback {
    /// Feeds the validation loss, or the training loss if there is no validation data, to the scalar
    /// placeholder `score`, and runs `update`.
    pub fn new(score: Expr, update: Expr) -> Self {
        Self { score, update, monitor: None }
    }

    /// Feeds this series of the [`History`](crate::History) instead.
    pub fn monitor(self, series: &str) -> Self {
        Self { monitor: Some(series.into()), ..self }
    }
}

impl Callback for Feedback {
    fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        let (_, score) = progress.monitored(self.monitor.as_deref())?;
        progress.trainer.session.run(self.update, [self.score.feed(score)])?;
        Ok(())
    }
}

/// To watch another score than the loss: `Feedback::from(plateau).monitor("validation_accuracy")`.
impl From<Plateau> for Feedback {
    fn from(plateau: Plateau) -> Self {
        Self::new(plateau.metric, plateau.observe)
    }
}

/// Shows the schedule each epoch's validation loss, or its training loss if there is no validation data.
impl Callback for Plateau {
    fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        Feedback::from(*self).after_epoch(progress)
    }
}
