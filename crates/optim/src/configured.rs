use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use gradflow_graph::{Expr, Graph, Variable};

use crate::clip::Clip;
use crate::optimizer::gradients_of;
use crate::step::build_step;
use crate::{Gradient, OptimError, Optimizer, UpdateRule};

type SharedRule = Arc<dyn UpdateRule + Send + Sync>;

/// A rule with clipping, frozen variables or groups, as [`Optimizer`]'s methods add them.
///
/// Its step has one backward pass and one step counter, and keeps all state in the first rule's scope.
///
/// ```
/// use gradflow_graph::Graph;
/// use gradflow_optim::{AdamW, Cosine, Optimizer};
///
/// let graph = Graph::new();
/// let [base, weight, bias] = ["base", "weight", "bias"].map(|name| graph.variable::<f32>(name, 1.0));
/// let rate = Cosine::new(0.01, 1000);
/// let train = AdamW::new(rate)
///     .group([bias], AdamW::new(rate).weight_decay(0.0))
///     .freeze([base])
///     .clip_norm(1.0)
///     .minimize((base * weight + bias).square())?;
/// assert!(graph.find("adamw/bias/mean").is_some() && graph.find("adamw/base/mean").is_none());
/// # Ok::<(), gradflow_optim::OptimError>(())
/// ```
#[derive(Clone)]
pub struct Configured {
    rule: SharedRule,
    groups: Vec<(Vec<Variable>, SharedRule)>,
    frozen: Vec<Vec<Variable>>,
    clips: Vec<Clip>,
}

impl<R: UpdateRule + Send + Sync + 'static> From<R> for Configured {
    fn from(rule: R) -> Self {
        Self { rule: Arc::new(rule), groups: Vec::new(), frozen: Vec::new(), clips: Vec::new() }
    }
}

impl Configured {
    pub(crate) fn with_clip(mut self, clip: Clip) -> Self {
        self.clips.push(clip);
        self
    }

    pub(crate) fn with_frozen(mut self, variables: Vec<Variable>) -> Self {
        self.frozen.push(variables);
        self
    }

    pub(crate) fn with_group(mut self, variables: Vec<Variable>, rule: SharedRule) -> Self {
        self.groups.push((variables, rule));
        self
    }

    fn frozen_in(&self, graph: &Graph) -> Result<HashSet<Variable>, OptimError> {
        self.frozen.iter().try_for_each(|list| check_list("freeze", graph, list))?;
        Ok(self.frozen.iter().flatten().copied().collect())
    }

    /// For each variable in a group, that group's number, from 1.
    fn group_numbers(&self, graph: &Graph) -> Result<HashMap<Variable, usize>, OptimError> {
        let mut numbers = HashMap::new();
        for (number, (variables, _)) in (1..).zip(&self.groups) {
            check_list("group", graph, variables)?;
            for &variable in variables {
                if numbers.insert(variable, number).is_some() {
                    return Err(OptimError::Repeated(variable.name()?));
                }
            }
        }
        Ok(numbers)
    }
}

/// A list that cannot match any gradient would be ignored in silence.
fn check_list(method: &'static str, graph: &Graph, variables: &[Variable]) -> Result<(), OptimError> {
    if variables.is_empty() {
        return Err(OptimError::EmptyList(method));
    }
    Ok(variables.iter().try_for_each(|&variable| graph.resolve(*variable).map(drop))?)
}

impl Optimizer for Configured {
    fn compute_gradients_over(
        &self,
        loss: Expr,
        variables: impl IntoIterator<Item = Variable>,
    ) -> Result<Vec<Gradient>, OptimError> {
        let frozen = self.frozen_in(&loss.graph()?)?;
        gradients_of(loss, variables.into_iter().filter(|variable| !frozen.contains(variable)).collect())
    }

    fn apply_gradients(&self, gradients: impl IntoIterator<Item = Gradient>) -> Result<Expr, OptimError> {
        let mut gradients = gradients.into_iter().peekable();
        let graph = gradients.peek().ok_or(OptimError::NoVariables)?.variable.graph()?;
        let (frozen, numbers) = (self.frozen_in(&graph)?, self.group_numbers(&graph)?);
        let gradients = gradients
            .filter(|gradient| !frozen.contains(&gradient.variable))
            .map(|gradient| (gradient, numbers.get(&gradient.variable).copied().unwrap_or(0)));
        let rules: Vec<_> =
            [&*self.rule].into_iter().chain(self.groups.iter().map(|(_, rule)| &**rule)).collect();
        build_step(self.rule.name(), &rules, &self.clips, gradients.collect())
    }
}

impl fmt::Debug for Configured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups: Vec<_> = self.groups.iter().map(|(variables, rule)| (variables, rule.name())).collect();
        f.debug_struct("Configured")
            .field("rule", &self.rule.name())
            .field("groups", &groups)
            .field("frozen", &self.frozen)
            .field("clips", &self.clips)
            .finish()
    }
}
