use std::sync::Arc;

use gradflow_autograd::{connected_gradients, trainable_inputs};
use gradflow_graph::{Expr, Variable};

use crate::clip::Clip;
use crate::step::build_step;
use crate::{Configured, OptimError, UpdateRule};

/// A variable and the gradient of a loss for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gradient {
    /// The variable.
    pub variable: Variable,
    /// The gradient, in the variable's shape.
    pub value: Expr,
}

/// Builds training steps. Every [`UpdateRule`] has these methods, and so has [`Configured`].
///
/// ```
/// use gradflow_graph::Graph;
/// use gradflow_optim::{Adam, Optimizer};
///
/// let graph = Graph::new();
/// let loss = graph.variable::<f32>("w", [3, 4]).norm();
///
/// // `minimize` in two halves, with a change to the gradients between them.
/// let adam = Adam::new(0.01);
/// let mut gradients = adam.compute_gradients(loss)?;
/// gradients[0].value = gradients[0].value.clip(-0.1, 0.1);
/// let train = adam.apply_gradients(gradients)?;
/// # Ok::<(), gradflow_optim::OptimError>(())
/// ```
pub trait Optimizer {
    /// The step that lowers `loss`, over every trainable variable that it reads. Run it to train.
    #[track_caller]
    fn minimize(&self, loss: Expr) -> Result<Expr, OptimError> {
        self.apply_gradients(self.compute_gradients(loss)?)
    }

    /// [`minimize`](Self::minimize) over these variables only.
    #[track_caller]
    fn minimize_over(
        &self,
        loss: Expr,
        variables: impl IntoIterator<Item = Variable>,
    ) -> Result<Expr, OptimError> {
        self.apply_gradients(self.compute_gradients_over(loss, variables)?)
    }

    /// The gradient of `loss` for every trainable variable that it reads.
    #[track_caller]
    fn compute_gradients(&self, loss: Expr) -> Result<Vec<Gradient>, OptimError> {
        self.compute_gradients_over(loss, trainable_inputs(loss)?)
    }

    /// The gradient of `loss` for each of these variables. One that gets none is an error.
    #[track_caller]
    fn compute_gradients_over(
        &self,
        loss: Expr,
        variables: impl IntoIterator<Item = Variable>,
    ) -> Result<Vec<Gradient>, OptimError> {
        gradients_of(loss, variables.into_iter().collect())
    }

    /// The step that applies these gradients. Each call of this makes its own optimizer state.
    #[track_caller]
    fn apply_gradients(&self, gradients: impl IntoIterator<Item = Gradient>) -> Result<Expr, OptimError>;

    /// Holds each element of each gradient within `-limit..=limit`.
    fn clip_value(self, limit: f64) -> Configured
    where
        Self: Into<Configured>,
    {
        self.into().with_clip(Clip::Value(limit))
    }

    /// Scales all gradients by one factor, so that their norm taken together is at most `limit`.
    /// The norm before that is the node `rule/gradient_norm`.
    fn clip_norm(self, limit: f64) -> Configured
    where
        Self: Into<Configured>,
    {
        self.into().with_clip(Clip::Norm(limit))
    }

    /// Leaves these variables as they are, even if they are in a group. They get no gradient and no slots.
    fn freeze(self, variables: impl IntoIterator<Item = Variable>) -> Configured
    where
        Self: Into<Configured>,
    {
        self.into().with_frozen(variables.into_iter().collect())
    }

    /// Updates these variables by another rule, such as the same one at another rate.
    fn group(
        self,
        variables: impl IntoIterator<Item = Variable>,
        rule: impl UpdateRule + Send + Sync + 'static,
    ) -> Configured
    where
        Self: Into<Configured>,
    {
        self.into().with_group(variables.into_iter().collect(), Arc::new(rule))
    }
}

impl<R: UpdateRule + ?Sized> Optimizer for R {
    fn apply_gradients(&self, gradients: impl IntoIterator<Item = Gradient>) -> Result<Expr, OptimError> {
        build_step(self.name(), &[self], &[], gradients.into_iter().map(|gradient| (gradient, 0)).collect())
    }
}

#[track_caller]
pub(crate) fn gradients_of(loss: Expr, variables: Vec<Variable>) -> Result<Vec<Gradient>, OptimError> {
    let shape = loss.shape()?;
    if shape.dims().is_some_and(|sizes| sizes.iter().any(|&size| size != Some(1))) {
        return Err(OptimError::NotScalar(shape, loss.node()?.place));
    }
    let found = connected_gradients(loss, &variables.iter().map(|&variable| *variable).collect::<Vec<_>>())?;
    let pair = |(variable, value): (Variable, Option<Expr>)| match value {
        Some(value) => Ok(Gradient { variable, value }),
        None => Err(OptimError::NoGradient(variable.name()?, variable.node()?.place)),
    };
    variables.into_iter().zip(found).map(pair).collect()
}
