//! Variables, and assignments to them.

use std::ops::Deref;

use gradflow_tensor::{DType, Element, Shape};

use super::index::gathered;
use crate::infer::{Inferred, merge, number, same_as, same_dtype, stretches_to};
use crate::{AssignMode, Expr, Graph, Indexing, Op, Operand, TensorType};

/// State that a session keeps between calls. It reads as an [`Expr`]; `*w` is that expression.
///
/// Within a call every read sees the value from before the call, and assignments land together at
/// its end.
///
/// ```
/// use gradflow_runtime::{Graph, Session, tensor};
///
/// let graph = Graph::new();
/// let (a, b) = (graph.variable::<f32>("a", [1]), graph.variable::<f32>("b", [2]));
/// let mut session = Session::new(&graph);
/// session.run((a.assign(b), b.assign(a)), [])?;
/// assert_eq!(session.eval([a, b], [])?, [tensor![2f32], tensor![1f32]]);
/// # Ok::<(), gradflow_runtime::RunError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(Expr);

impl Graph {
    /// A trainable variable. `initial` is a literal, or an expression that needs no feed.
    ///
    /// There is no initialization step: a session computes `initial` when it first needs the variable.
    ///
    /// ```
    /// let graph = gradflow_graph::Graph::new();
    /// let w = graph.variable::<f32>("w", 0.01 * graph.random_normal::<f32>([784, 10]));
    /// let b = graph.variable::<f32>("b", [0; 10]);
    /// assert_eq!(graph.trainable_variables(), [w, b]);
    /// ```
    #[track_caller]
    pub fn variable<T: Element>(&self, name: &str, initial: impl Operand) -> Variable {
        self.variable_from(name, self.typed(T::DTYPE, initial))
    }

    /// A variable that optimizers leave alone, such as a counter or a running mean.
    #[track_caller]
    pub fn state<T: Element>(&self, name: &str, initial: impl Operand) -> Variable {
        self.state_from(name, self.typed(T::DTYPE, initial))
    }

    /// A [`variable`](Self::variable) of the dtype of `initial`.
    #[track_caller]
    pub fn variable_from(&self, name: &str, initial: Expr) -> Variable {
        let trainable = initial.dtype().is_ok_and(DType::is_float);
        Variable(self.add_named(Op::Variable { trainable }, &[initial], Some(name)))
    }

    /// A [`state`](Self::state) variable of the dtype of `initial`.
    #[track_caller]
    pub fn state_from(&self, name: &str, initial: Expr) -> Variable {
        Variable(self.add_named(Op::Variable { trainable: false }, &[initial], Some(name)))
    }

    #[track_caller]
    fn typed(&self, dtype: DType, initial: impl Operand) -> Expr {
        initial.into_expr(self, dtype).cast_to(dtype)
    }

    /// Every variable, optimizer slots included, in the order of creation.
    pub fn variables(&self) -> Vec<Variable> {
        self.variables_where(|_| true)
    }

    /// The variables that optimizers update by default, in the order of creation.
    pub fn trainable_variables(&self) -> Vec<Variable> {
        self.variables_where(|trainable| trainable)
    }

    fn variables_where(&self, wanted: impl Fn(bool) -> bool) -> Vec<Variable> {
        let nodes = self.nodes().into_iter();
        let chosen = nodes.filter(|node| matches!(node.op, Op::Variable { trainable } if wanted(trainable)));
        chosen.map(|node| Variable(self.expr(node.id))).collect()
    }
}

impl Expr {
    /// This node as a variable, if it is one.
    pub fn as_variable(self) -> Option<Variable> {
        matches!(self.node().ok()?.op, Op::Variable { .. }).then_some(Variable(self))
    }
}

impl Variable {
    /// Sets the variable in each call that needs the result, which is the new value.
    #[track_caller]
    pub fn assign(self, value: impl Operand) -> Expr {
        self.primitive(Op::Assign(AssignMode::Set), &[self.operand(value)])
    }

    /// Adds to the variable. All the additions and subtractions of one call take effect.
    #[track_caller]
    pub fn assign_add(self, value: impl Operand) -> Expr {
        self.primitive(Op::Assign(AssignMode::Add), &[self.operand(value)])
    }

    /// Subtracts from the variable. All the additions and subtractions of one call take effect.
    #[track_caller]
    pub fn assign_sub(self, value: impl Operand) -> Expr {
        self.primitive(Op::Assign(AssignMode::Sub), &[self.operand(value)])
    }

    /// Overwrites the rows at `indices` and touches no others. Of equal indices, the last wins.
    #[track_caller]
    pub fn assign_rows(self, indices: impl Operand, rows: impl Operand) -> Expr {
        self.primitive(Op::AssignRows, &[self.indices(indices), self.operand(rows)])
    }
}

impl Deref for Variable {
    type Target = Expr;

    fn deref(&self) -> &Expr {
        &self.0
    }
}

impl From<Variable> for Expr {
    fn from(variable: Variable) -> Self {
        variable.0
    }
}

impl Operand for Variable {
    fn into_expr(self, _: &Graph, _: DType) -> Expr {
        self.0
    }

    fn as_expr(&self) -> Option<Expr> {
        Some(self.0)
    }
}

impl std::fmt::Display for Variable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    Ok(Some(match (op, inputs) {
        (Op::Variable { .. }, &[initial]) => match initial.shape.known() {
            Some(_) => same_as(initial),
            None => return Err(format!("the starting value must have a known shape, not {}", initial.shape)),
        },
        (Op::Assign(mode), &[variable, value]) => {
            match mode {
                AssignMode::Set => merge(&variable.shape, &value.shape)?,
                _ => number(variable).and(stretches_to(&value.shape, &variable.shape))?,
            };
            (same_dtype(variable, value)?, variable.shape.clone())
        }
        (Op::AssignRows, &[variable, indices, rows]) => {
            same_dtype(variable, rows)?;
            merge(&rows.shape, &gathered(variable, indices, 0, Indexing::Slices)?)?;
            (DType::Bool, Shape::scalar())
        }
        _ => return Ok(None),
    }))
}
