use std::collections::HashSet;

use gradflow_autograd::{connected_gradients, trainable_inputs};
use gradflow_graph::{Expr, Op, Variable, composite};

use crate::rows::as_rows;
use crate::update::StepUnderWay;
use crate::{OptimError, Update, UpdateRule};

/// A variable and the gradient of a loss for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gradient {
    /// The variable.
    pub variable: Variable,
    /// The gradient, in the variable's shape.
    pub value: Expr,
}

/// Builds training steps. Every [`UpdateRule`] has these methods.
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
pub trait Optimizer: UpdateRule {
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
        let shape = loss.shape()?;
        if shape.dims().is_some_and(|sizes| sizes.iter().any(|&size| size != Some(1))) {
            return Err(OptimError::NotScalar(shape));
        }
        let variables: Vec<Variable> = variables.into_iter().collect();
        let found =
            connected_gradients(loss, &variables.iter().map(|&variable| *variable).collect::<Vec<_>>())?;
        let pair = |(variable, value): (Variable, Option<Expr>)| match value {
            Some(value) => Ok(Gradient { variable, value }),
            None => Err(OptimError::NoGradient(variable.name()?)),
        };
        variables.into_iter().zip(found).map(pair).collect()
    }

    /// The step that applies these gradients. Each call of this makes its own optimizer state.
    #[track_caller]
    fn apply_gradients(&self, gradients: impl IntoIterator<Item = Gradient>) -> Result<Expr, OptimError> {
        let gradients: Vec<Gradient> = gradients.into_iter().collect();
        let graph = gradients.first().ok_or(OptimError::NoVariables)?.variable.graph()?;
        let mut seen = HashSet::new();
        if let Some(repeated) = gradients.iter().find(|gradient| !seen.insert(gradient.variable)) {
            return Err(OptimError::Repeated(repeated.variable.name()?));
        }
        let mut step =
            StepUnderWay { graph: graph.clone(), powers: Default::default(), assignments: Vec::new() };
        let build = || {
            gradients.iter().for_each(|&gradient| update_variable(self, gradient, &mut step));
            graph.step(step.assignments)
        };
        Ok(composite(self.name(), || graph.fresh_scope(self.name(), build)).check()?)
    }
}

impl<R: UpdateRule + ?Sized> Optimizer for R {}

fn update_variable(rule: &(impl UpdateRule + ?Sized), gradient: Gradient, step: &mut StepUnderWay) {
    let Gradient { variable, value: dense } = gradient;
    let fits = dense.shape().is_ok() && dense.shape() == variable.shape();
    let assignment =
        match (fits && rule.skips_zero_gradients()).then(|| as_rows(&step.graph, dense)).flatten() {
            Some(rows) => {
                // Every repeat of an index gets the same total, so all of them write the same row.
                let gradient = rows.indices.primitive(Op::SumDuplicates, &[rows.values]);
                let value = variable.gather(rows.indices, 0);
                let decrement =
                    rule.decrement(&mut Update { value, gradient, variable, rows: Some(rows.indices), step });
                variable.assign_rows(rows.indices, value - decrement)
            }
            None => {
                let gradient = dense.same_shape_as(*variable);
                variable.assign_sub(rule.decrement(&mut Update {
                    value: *variable,
                    gradient,
                    variable,
                    rows: None,
                    step,
                }))
            }
        };
    step.assignments.push(assignment);
}
