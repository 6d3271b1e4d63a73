//! Runs a table model's graph on rows of values.

use gradflow_runtime::{Model, Values};

use crate::Result;
use crate::encoding::Encoding;
use crate::rows::Rows;

pub(crate) const FEATURES: &str = "features";
pub(crate) const CODES: &str = "codes";
pub(crate) const OUTPUT: &str = "output";

/// The graph's inputs for some rows.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) features: Vec<f32>,
    codes: Vec<i32>,
    /// The rows, and each one's features and codes.
    sizes: [usize; 3],
}

impl Batch {
    /// `width` is one of the encoding's two.
    pub(crate) fn fill(&mut self, encoding: &Encoding, width: usize, condensed: &Rows<u32>) {
        let (rows, codes) = (condensed.len(), encoding.embedded.len());
        self.sizes = [rows, width, codes];
        self.features.resize(rows * width, 0.0);
        self.codes.resize(rows * codes, 0);
        encoding.expand(condensed, width, &mut self.features, &mut self.codes);
    }

    /// The features and the codes.
    pub(crate) fn values(&self) -> [Values<'_>; 2] {
        let [rows, width, codes] = self.sizes;
        [Values::new(&[rows, width], &self.features), Values::new(&[rows, codes], &self.codes)]
            .map(|values| values.expect("`fill` sized the buffers"))
    }

    /// Writes a row of outputs for each row.
    pub(crate) fn predict(&self, graph: &Model, outputs: &mut [f32]) -> Result<()> {
        let inputs = [FEATURES, CODES].into_iter().zip(self.values());
        Ok(graph.predict_into(inputs, [(OUTPUT, outputs)])?)
    }
}

#[cfg(feature = "train")]
impl Rows<u32> {
    /// A graph's `outputs` numbers for each condensed row, computed in batches.
    pub(crate) fn predict(&self, graph: &Model, encoding: &Encoding, outputs: usize) -> Result<Vec<f32>> {
        const BATCH: usize = 256;
        let (mut batch, mut results) = (Batch::default(), vec![0.0; self.len() * outputs]);
        for (words, results) in
            self.values.chunks(BATCH * self.width).zip(results.chunks_mut(BATCH * outputs))
        {
            batch.fill(encoding, encoding.width(), &Self { values: words.into(), width: self.width });
            batch.predict(graph, results)?;
        }
        Ok(results)
    }
}
