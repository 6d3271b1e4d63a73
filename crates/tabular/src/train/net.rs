//! One network, as it predicts.

use gradflow_graph::Expr;
use gradflow_nn::{Activations, Apply, Dropout};

use super::recipe::{Activation, Design};

/// The parameters of a network: expressions in a graph, or their values.
#[derive(Debug, Clone)]
pub(super) struct Net<T> {
    /// The weights and the bias of each layer.
    pub(super) layers: Vec<[T; 2]>,
    /// The feature that each wave reads, its frequency and its phase, and the weights into the first layer.
    pub(super) waves: Option<(Vec<i32>, [T; 3])>,
    /// The table, and the weights into the first layer.
    pub(super) embeddings: Option<[T; 2]>,
}

impl<T> Net<T> {
    pub(super) fn parameters(&self) -> impl Iterator<Item = &T> {
        let waves = self.waves.iter().flat_map(|(_, parts)| parts);
        self.layers.iter().flatten().chain(waves).chain(self.embeddings.iter().flatten())
    }

    /// Goes through the parameters in the order of [`parameters`](Self::parameters).
    pub(super) fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> Net<U> {
        Net {
            layers: self.layers.iter().map(|layer| layer.each_ref().map(&mut change)).collect(),
            waves: self.waves.as_ref().map(|(read, parts)| (read.clone(), parts.each_ref().map(&mut change))),
            embeddings: self.embeddings.as_ref().map(|parts| parts.each_ref().map(&mut change)),
        }
    }
}

impl Net<Expr> {
    /// Logits, or a standardized number.
    pub(super) fn outputs(&self, design: &Design, features: Expr, codes: Expr) -> Expr {
        let [weights, bias] = self.layers[0];
        let mut sums = features.matmul(weights) + bias;
        if let Some((read, [frequencies, phases, weights])) = &self.waves {
            sums = sums + (features.gather(read, 1) * *frequencies + *phases).sin().matmul(*weights);
        }
        if let Some([table, weights]) = self.embeddings {
            sums = sums + table.gather(codes, 0).flatten().matmul(weights);
        }
        self.layers[1..].iter().fold(sums, |sums, &[weights, bias]| {
            let units = match design.activation {
                Activation::Relu => sums.relu(),
                Activation::Silu => sums.silu(),
            };
            units.apply(Dropout::rate(design.dropout)).matmul(weights) + bias
        })
    }
}
