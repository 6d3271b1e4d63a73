//! What an update rule sees of one variable.

use std::ops::Deref;

use gradflow_graph::{DType, Expr, Operand, Variable};

use crate::Hyper;
use crate::hyper::Allowed;
use crate::step::StepUnderWay;

/// How a gradient changes a variable. Every rule is an [`Optimizer`](crate::Optimizer).
///
/// ```
/// use gradflow_graph::{Expr, Graph};
/// use gradflow_optim::{Optimizer, Update, UpdateRule};
///
/// /// Steps by the sign of a running mean of gradients.
/// struct Signum(f64);
///
/// impl UpdateRule for Signum {
///     fn name(&self) -> &'static str {
///         "signum"
///     }
///     fn decrement(&self, update: &mut Update) -> Expr {
///         let mean = update.average("mean", 0.0, update.gradient, 0.9);
///         self.0 * mean.sign()
///     }
/// }
///
/// let graph = Graph::new();
/// Signum(0.01).minimize(graph.variable::<f32>("w", 1.0).square())?;
/// assert!(graph.find("signum/w/mean").is_some());
/// # Ok::<(), gradflow_optim::OptimError>(())
/// ```
pub trait UpdateRule {
    /// The name scope of the rule's state, and its name in messages.
    fn name(&self) -> &'static str;

    /// The amount to subtract from the variable.
    fn decrement(&self, update: &mut Update) -> Expr;

    /// Whether rows that have no gradient may be left as they are, slots and all. If so, a variable that
    /// is read only through `gather` has just the gathered rows updated.
    fn skips_zero_gradients(&self) -> bool {
        false
    }
}

/// One variable's share of an optimizer step. [`UpdateRule`] shows it.
pub struct Update<'a> {
    /// The variable's value before the step, or the rows of it that are being updated.
    pub value: Expr,
    /// The gradient, in the shape of `value`.
    pub gradient: Expr,
    pub(crate) variable: Variable,
    pub(crate) rows: Option<Expr>,
    pub(crate) step: &'a mut StepUnderWay,
}

/// State that a rule keeps for each element of a variable. It reads as its value before the step.
#[derive(Debug, Clone, Copy)]
pub struct Slot {
    variable: Variable,
    value: Expr,
}

impl Deref for Slot {
    type Target = Expr;

    fn deref(&self) -> &Expr {
        &self.value
    }
}

impl Update<'_> {
    /// Declares a slot, named `rule/variable/name`, whose elements all begin at `start`.
    pub fn slot(&mut self, name: &str, start: f64) -> Slot {
        let name = format!("{}/{name}", self.variable.name().unwrap_or_default());
        let variable = self.step.graph.state_from(&name, self.variable.full_like(start));
        Slot { variable, value: self.rows.map_or(*variable, |rows| variable.gather(rows, 0)) }
    }

    /// Gives a slot its next value, and returns that. Subnormals become 0: state that decays
    /// would otherwise end among them, where CPUs are many times slower.
    pub fn set(&mut self, slot: Slot, value: Expr) -> Expr {
        let value = value.flush_subnormal();
        self.step.assignments.push(match self.rows {
            Some(rows) => slot.variable.assign_rows(rows, value),
            None => slot.variable.assign(value),
        });
        value
    }

    /// Keeps an exponential moving average of `sample` in a slot, and returns its next value.
    pub fn average(&mut self, name: &str, start: f64, sample: Expr, decay: impl Operand) -> Expr {
        let slot = self.slot(name, start);
        self.blend(slot, sample, decay)
    }

    /// Moves a slot toward `sample`, keeping the share `decay` of it, and returns its next value.
    pub fn blend(&mut self, slot: Slot, sample: Expr, decay: impl Operand) -> Expr {
        let share = 1.0 - decay.into_expr(&self.step.graph, DType::F64);
        self.set(slot, (sample - *slot) * share.cast_like(sample) + *slot)
    }

    /// A rate, an epsilon or the like, as an f64 scalar. A number must be finite and not negative.
    pub fn size(&self, name: &str, hyper: &Hyper) -> Expr {
        self.step.setting(name, hyper, Allowed::Size)
    }

    /// A momentum or a decay, as an f64 scalar. A number must be at least 0 and below 1.
    pub fn fraction(&self, name: &str, hyper: &Hyper) -> Expr {
        self.step.setting(name, hyper, Allowed::Fraction)
    }

    /// A scalar in the variable's dtype. Work on hyperparameters in f64, then narrow them once.
    pub fn narrow(&self, scalar: Expr) -> Expr {
        scalar.cast_like(self.value)
    }

    /// `base` to the power of this step's number, from 1, as an f64 scalar that the rule's variables share.
    /// If `base` changes between steps, it is the product of its values.
    pub fn power(&mut self, name: &'static str, base: Expr) -> Expr {
        let StepUnderWay { graph, powers, assignments, .. } = &mut *self.step;
        *powers.entry(name).or_insert_with(|| {
            let power = graph.state::<f64>(&format!("{name}_power"), 1);
            *assignments.push_mut(power.assign((power * base).flush_subnormal()))
        })
    }
}
