use gradflow_graph::{DType, Expr, Variable};

use crate::{Init, Initializer, Layer, Mode, Weights};

/// A learned vector for each integer id, along a new last axis. An id out of range fails the call.
///
/// Its variable is `embedding/table`. Gradient descent, Adagrad and lazy Adam update only the rows that a
/// batch uses, so their steps cost the same at any table size; other rules update every row.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Embedding};
///
/// let graph = Graph::new();
/// let words = graph.placeholder::<i32>("words", shape![_, 20]);
/// assert_eq!(words.apply(Embedding::new(50_000, 64)).shape()?, shape![_, 20, 64]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub struct Embedding {
    dims: [usize; 2],
    dtype: DType,
    start: Box<dyn Initializer>,
    variables: Weights,
}

impl Embedding {
    /// Vectors of `width` numbers for the ids `0..ids`.
    pub fn new(ids: usize, width: usize) -> Self {
        let start = Box::new(Init::Uniform(-0.05, 0.05));
        Self { dims: [ids, width], dtype: DType::F32, start, variables: Weights::default() }
    }

    /// Sets the name scope of its table.
    pub fn named(self, name: &str) -> Self {
        Self { variables: Weights::named(name), ..self }
    }

    /// Sets how the table starts. By default uniform within ±0.05.
    pub fn table(self, start: impl Initializer + 'static) -> Self {
        Self { start: Box::new(start), ..self }
    }

    /// Sets the dtype of the vectors. By default f32.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }
}

impl Layer for Embedding {
    #[track_caller]
    fn build(&self, ids: Expr, mode: Mode) -> Expr {
        self.variables.build("embedding", ids, mode, |layer| {
            if !self.dtype.is_float() {
                return Err(format!("the table must hold floats, not {}", self.dtype));
            }
            layer.set_dtype(self.dtype);
            Ok(layer.weight("table", self.dims, &*self.start)?.gather(ids, 0))
        })
    }

    fn variables(&self) -> Vec<Variable> {
        self.variables.to_vec()
    }
}
