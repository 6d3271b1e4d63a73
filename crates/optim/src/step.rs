//! Builds one optimizer step out of gradients and rules.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use gradflow_graph::{Expr, Graph, Op, Variable, composite};

use crate::clip::Clip;
use crate::hyper::Allowed;
use crate::rows::as_rows;
use crate::{Gradient, Hyper, OptimError, Schedule, Update, UpdateRule};

/// What the updates of one step share.
pub(crate) struct StepUnderWay {
    pub(crate) graph: Graph,
    pub(crate) powers: HashMap<&'static str, Expr>,
    pub(crate) assignments: Vec<Expr>,
    /// The steps taken, which only a schedule needs.
    counter: OnceCell<Variable>,
    scheduled: RefCell<Vec<(Arc<dyn Schedule>, Expr)>>,
}

/// A variable's gradient, in the form in which its rule takes it.
pub(crate) struct Pending {
    variable: Variable,
    /// The rows that `gradient` holds, if not all. Every repeat of an index has that row's whole
    /// gradient, so all of them write the same values.
    pub(crate) rows: Option<Expr>,
    pub(crate) gradient: Expr,
    rule: usize,
}

/// The step that clips the gradients and applies each by the rule at the position given with it.
#[track_caller]
pub(crate) fn build_step<R: UpdateRule + ?Sized>(
    name: &'static str,
    rules: &[&R],
    clips: &[Clip],
    gradients: Vec<(Gradient, usize)>,
) -> Result<Expr, OptimError> {
    let graph = gradients.first().ok_or(OptimError::NoVariables)?.0.variable.graph()?;
    let mut seen = HashSet::new();
    if let Some((repeated, _)) = gradients.iter().find(|(gradient, _)| !seen.insert(gradient.variable)) {
        return Err(OptimError::Repeated(repeated.variable.name()?));
    }
    let build = || {
        let prepare = |&(gradient, rule): &(Gradient, usize)| {
            Pending::new(&graph, gradient, rule, rules[rule].skips_zero_gradients())
        };
        let mut pending: Vec<Pending> = gradients.iter().map(prepare).collect();
        if let Err(cause) = clips.iter().try_for_each(|clip| clip.apply(&graph, &mut pending)) {
            return graph.invalid(name, cause);
        }
        let mut step = StepUnderWay::new(&graph);
        for (position, rule) in rules.iter().enumerate() {
            // Each group has its own betas.
            step.powers.clear();
            pending.iter().filter(|one| one.rule == position).for_each(|one| step.update(*rule, one));
        }
        step.assignments.extend(step.counter.get().map(|counter| counter.assign_add(1)));
        graph.step(step.assignments)
    };
    Ok(composite(name, || graph.fresh_scope(name, build)).check()?)
}

impl Pending {
    fn new(graph: &Graph, gradient: Gradient, rule: usize, rule_takes_rows: bool) -> Self {
        let Gradient { variable, value: dense } = gradient;
        let fits = dense.shape().is_ok() && dense.shape() == variable.shape();
        let (rows, gradient) = match (fits && rule_takes_rows).then(|| as_rows(graph, dense)).flatten() {
            Some(rows) => (Some(rows.indices), rows.indices.primitive(Op::SumDuplicates, &[rows.values])),
            None => (None, dense.same_shape_as(*variable)),
        };
        Self { variable, rows, gradient, rule }
    }
}

impl StepUnderWay {
    fn new(graph: &Graph) -> Self {
        Self {
            graph: graph.clone(),
            powers: HashMap::new(),
            assignments: Vec::new(),
            counter: OnceCell::new(),
            scheduled: RefCell::default(),
        }
    }

    fn update(&mut self, rule: &(impl UpdateRule + ?Sized), pending: &Pending) {
        let Pending { variable, rows, gradient, .. } = *pending;
        let value = rows.map_or(*variable, |rows| variable.gather(rows, 0));
        let decrement = rule.decrement(&mut Update { value, gradient, variable, rows, step: self });
        self.assignments.push(match rows {
            Some(rows) => variable.assign_rows(rows, value - decrement),
            None => variable.assign_sub(decrement),
        });
    }

    /// A hyperparameter's value in this step, as an f64 scalar.
    pub(crate) fn setting(&self, name: &str, hyper: &Hyper, allowed: Allowed) -> Expr {
        match hyper {
            Hyper::Number(number) => match allowed.check(name, *number) {
                Ok(number) => self.graph.constant::<f64>(number),
                Err(cause) => self.graph.invalid(name, cause),
            },
            Hyper::Expr(expr) => expr.cast::<f64>(),
            Hyper::Schedule(schedule) => self.scheduled(name.trim_start_matches("the "), schedule),
        }
    }

    /// Builds each schedule once, under a name by which its value can be fetched.
    fn scheduled(&self, name: &str, schedule: &Arc<dyn Schedule>) -> Expr {
        let mut built = self.scheduled.borrow_mut();
        if let Some(&(_, value)) = built.iter().find(|(known, _)| Arc::ptr_eq(known, schedule)) {
            return value;
        }
        let counter = self.counter.get_or_init(|| self.graph.state::<i64>("step", 0));
        let value = schedule.at(counter.cast::<f64>()).cast::<f64>().named(name);
        built.push((schedule.clone(), value));
        value
    }
}
