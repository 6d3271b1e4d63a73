//! The variables of one layer: made by its first use, and found again by later ones.

use std::collections::HashSet;
use std::sync::OnceLock;

use gradflow_graph::{DType, Expr, Graph, Mode, Shape, TensorType, Variable};

use crate::{Initializer, Layer};

/// The variables of a layer that is a type of its own. [`Custom`](crate::Custom) is the shorter way.
///
/// ```
/// use gradflow_graph::{Expr, Graph, Variable};
/// use gradflow_nn::{Apply, Init, Layer, Mode, Weights};
///
/// #[derive(Default)]
/// struct Gain(Weights);
///
/// impl Layer for Gain {
///     fn build(&self, x: Expr, mode: Mode) -> Expr {
///         self.0.build("gain", x, mode, |layer| Ok(x * layer.weight("factor", [], Init::Constant(1.0))?))
///     }
///     fn variables(&self) -> Vec<Variable> {
///         self.0.to_vec()
///     }
/// }
///
/// let graph = Graph::new();
/// let gain = Gain::default();
/// graph.placeholder::<f32>("x", [4]).apply(&gain).apply(&gain).check()?;
/// assert_eq!(graph.variables(), gain.variables());
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[derive(Debug, Default)]
pub struct Weights {
    scope: Option<String>,
    made: OnceLock<Made>,
}

#[derive(Debug, Default)]
struct Made {
    own: Vec<(String, Variable)>,
    /// Its own and those of the layers inside it.
    all: Vec<Variable>,
}

/// What a layer's code has to work with, during one use of the layer. [`Custom`](crate::Custom) shows it.
#[derive(Debug)]
pub struct Builder<'a> {
    graph: &'a Graph,
    input: TensorType,
    mode: Mode,
    /// What the first use made, if this is a later one.
    earlier: Option<&'a Made>,
    made: Made,
}

impl Weights {
    /// Variables in this name scope, in place of the layer's kind.
    pub fn named(scope: &str) -> Self {
        Self { scope: Some(scope.into()), made: OnceLock::new() }
    }

    /// Builds one use of a layer. Its mistakes carry `kind` and the user's line.
    ///
    /// The first use runs in a new name scope, such as `dense` or `dense_1`, and makes the variables.
    #[track_caller]
    pub fn build(
        &self,
        kind: &'static str,
        x: Expr,
        mode: Mode,
        body: impl FnOnce(&mut Builder) -> Result<Expr, String>,
    ) -> Expr {
        x.compose(kind, |graph, node| {
            let (input, earlier) = (node.output.clone(), self.made.get());
            let mut builder = Builder { graph, input, mode, earlier, made: Made::default() };
            if earlier.is_some() {
                return body(&mut builder);
            }
            let output = graph.fresh_scope(self.scope.as_deref().unwrap_or(kind), || body(&mut builder));
            if !builder.made.all.is_empty() && self.made.set(builder.made).is_err() {
                return Err("the layer was applied again before its first use had made its variables".into());
            }
            output
        })
    }

    /// The variables made so far, those of inner layers included.
    pub fn to_vec(&self) -> Vec<Variable> {
        distinct(self.made.get().into_iter().flat_map(|made| made.all.iter().copied()))
    }
}

/// The first of each.
pub(crate) fn distinct(variables: impl IntoIterator<Item = Variable>) -> Vec<Variable> {
    let mut seen = HashSet::new();
    variables.into_iter().filter(|&variable| seen.insert(variable)).collect()
}

impl Builder<'_> {
    /// The size of the input's last axis.
    pub fn features(&self) -> Result<usize, String> {
        let shape = &self.input.shape;
        shape.last().ok_or(format!(
            "the input's last size must be known, but its shape is {shape}; \
             declare it as in `shape![_, 784]`, or `shape![_, 1]` for one feature"
        ))
    }

    /// Whether this use trains or predicts. [`Mode::choose`] builds a form for each.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Gives variables this dtype instead of the input's, as a layer that takes integers must.
    pub fn set_dtype(&mut self, dtype: DType) {
        self.input.dtype = dtype;
    }

    /// A trainable variable in the input's dtype. One name gives one variable in all uses of the layer.
    pub fn weight(
        &mut self,
        name: &str,
        dims: impl AsRef<[usize]>,
        start: impl Initializer,
    ) -> Result<Variable, String> {
        self.find_or_make(name, dims.as_ref(), &start, Graph::variable_from)
    }

    /// Like [`weight`](Self::weight), but optimizers leave it alone.
    pub fn state(
        &mut self,
        name: &str,
        dims: impl AsRef<[usize]>,
        start: impl Initializer,
    ) -> Result<Variable, String> {
        self.find_or_make(name, dims.as_ref(), &start, Graph::state_from)
    }

    /// Applies an inner layer in this use's mode, and counts its variables among this layer's.
    pub fn apply(&mut self, x: Expr, inner: &(impl Layer + ?Sized)) -> Expr {
        let output = inner.build(x, self.mode);
        self.made.all.extend(inner.variables());
        output
    }

    fn find_or_make(
        &mut self,
        name: &str,
        dims: &[usize],
        start: &dyn Initializer,
        make: fn(&Graph, &str, Expr) -> Variable,
    ) -> Result<Variable, String> {
        let wanted = TensorType { dtype: self.input.dtype, shape: Shape::from(dims) };
        if !wanted.dtype.is_float() {
            return Err(format!("needs floats, not {}; convert with `.cast::<f32>()`", self.input));
        }
        match self.earlier.unwrap_or(&self.made).own.iter().find(|(known, _)| known == name) {
            Some(&(_, variable)) if variable.node().is_ok_and(|node| node.output != wanted) => Err(format!(
                "the layer has {variable}, but this input needs {wanted}; give it a layer of its own"
            )),
            Some(&(_, variable)) => Ok(variable),
            None if self.earlier.is_some() => Err(format!(
                "the layer's first use did not make `{name}`; ask for each variable in every use"
            )),
            None => {
                let variable = make(self.graph, name, start.initial(self.graph, wanted.dtype, dims));
                self.made.own.push((name.into(), variable));
                Ok(*self.made.all.push_mut(variable))
            }
        }
    }
}
