//! Random ops. Each has its own stream, which advances in every call that draws from it.

use gradflow_tensor::{Element, Shape};

use crate::infer::{Inferred, float};
use crate::{Distribution, Expr, Graph, Op, TensorType, composite};

/// FNV-1a: keys must not change between releases, which std's hashers do not promise.
fn stable_hash(text: &str) -> u64 {
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

impl Graph {
    /// Floats drawn evenly from [0, 1).
    #[track_caller]
    pub fn random_uniform<T: Element>(&self, shape: impl Into<Shape>) -> Expr {
        self.zeros::<T>(shape).random_like(Distribution::Uniform)
    }

    /// Floats drawn from the standard normal distribution.
    #[track_caller]
    pub fn random_normal<T: Element>(&self, shape: impl Into<Shape>) -> Expr {
        self.zeros::<T>(shape).random_like(Distribution::Normal)
    }

    /// Standard normal floats, redrawn where they fall beyond ±2.
    #[track_caller]
    pub fn truncated_normal<T: Element>(&self, shape: impl Into<Shape>) -> Expr {
        self.zeros::<T>(shape).random_like(Distribution::TruncatedNormal)
    }
}

impl Expr {
    /// Random floats in this expression's dtype and run-time shape.
    ///
    /// The stream follows from the seed, the name scope, the distribution and the shape. Only an
    /// earlier random op that shares all of these shifts it.
    ///
    /// ```
    /// use gradflow_graph::{Distribution, Graph, shape};
    ///
    /// let graph = Graph::new();
    /// let x = graph.placeholder::<f32>("x", shape![_, 3]);
    /// let noisy = x + 0.1 * x.random_like(Distribution::Normal);
    /// assert_eq!(noisy.shape()?, shape![_, 3]);
    /// # Ok::<(), gradflow_graph::GraphError>(())
    /// ```
    #[track_caller]
    pub fn random_like(self, distribution: Distribution) -> Self {
        self.compose(distribution.name(), |graph, node| {
            let identity =
                graph.claim_name(graph.scoped(&format!("{}{}", distribution.name(), node.output.shape)));
            Ok(self.primitive(Op::Random { distribution, key: stable_hash(&identity) }, &[]))
        })
    }

    /// One class for each row of these logits, drawn with their softmax probabilities, as i64.
    #[track_caller]
    pub fn random_categorical(self) -> Self {
        composite("random_categorical", || {
            // A draw of exactly 0 would rule its class out, even if it is the only one not masked.
            let uniform = self.random_like(Distribution::Uniform).maximum(f32::MIN_POSITIVE);
            (self - (-uniform.log()).log()).argmax(-1)
        })
    }
}

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    let (Op::Random { .. }, &[like]) = (op, inputs) else { return Ok(None) };
    Ok(Some((float(like)?, like.shape.clone())))
}
