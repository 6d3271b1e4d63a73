use gradflow_graph::Expr;
use gradflow_optim::Plateau;

use crate::error::require;
use crate::{Callback, Goal, Progress, Result};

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
    /// Which way a plateau takes for better.
    goal: Option<Goal>,
}

impl Feedback {
    /// Feeds the validation loss, or the training loss if there is no validation data, to the scalar
    /// placeholder `score`, and runs `update`.
    pub fn new(score: Expr, update: Expr) -> Self {
        Self { score, update, monitor: None, goal: None }
    }

    /// Feeds this series of the [`History`](crate::History) instead.
    pub fn monitor(self, series: &str) -> Self {
        Self { monitor: Some(series.into()), ..self }
    }
}

impl Callback for Feedback {
    fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        let (name, score) = progress.monitored(self.monitor.as_deref())?;
        require!(
            self.goal.zip(progress.goal_of(name)).is_none_or(|(assumed, real)| assumed == real),
            "the plateau would cut the rate while `{name}` improves; use `OnPlateau::maximize` only and always for \
             a score that should rise, and name that score with `Feedback::from(plateau).monitor(series)`"
        );
        progress.trainer.session.run(self.update, [self.score.feed(score)])?;
        Ok(())
    }
}

/// To watch another score than the loss: `Feedback::from(plateau).monitor("validation_accuracy")`. One that
/// should rise needs a plateau built to `maximize`, or `fit` fails.
impl From<Plateau> for Feedback {
    fn from(plateau: Plateau) -> Self {
        let goal = if plateau.maximizes { Goal::Maximize } else { Goal::Minimize };
        Self { goal: Some(goal), ..Self::new(plateau.metric, plateau.observe) }
    }
}

/// Shows the schedule each epoch's validation loss, or its training loss if there is no validation data.
impl Callback for Plateau {
    fn after_epoch(&mut self, progress: &mut Progress<'_>) -> Result<()> {
        Feedback::from(*self).after_epoch(progress)
    }
}
