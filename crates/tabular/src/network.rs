//! Runs a table model's graph on rows of values.

use gradflow_runtime::{Model, Values};

use crate::Result;
use crate::encoding::Encoding;

pub(crate) const FEATURES: &str = "features";
pub(crate) const CODES: &str = "codes";
pub(crate) const OUTPUT: &str = "output";

/// The graph's inputs for some rows.
#[derive(Default)]
pub(crate) struct Batch {
    features: Vec<f32>,
    codes: Vec<i32>,
    /// The rows, and each one's features and codes.
    sizes: [usize; 3],
}

impl Batch {
    /// `width` is one of the encoding's two.
    pub(crate) fn fill<'a>(
        &mut self,
        encoding: &Encoding,
        width: usize,
        rows: impl ExactSizeIterator<Item = &'a [f64]>,
    ) {
        let codes = encoding.embedded.len();
        self.sizes = [rows.len(), width, codes];
        self.features.resize(rows.len() * width, 0.0);
        self.codes.resize(rows.len() * codes, 0);
        for (at, row) in rows.enumerate() {
            encoding.encode(
                row,
                &mut self.features[at * width..][..width],
                &mut self.codes[at * codes..][..codes],
            );
        }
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
impl crate::encoding::Rows {
    /// A graph's `outputs` numbers for each row, computed in batches.
    pub(crate) fn predict(&self, graph: &Model, encoding: &Encoding, outputs: usize) -> Result<Vec<f32>> {
        const BATCH: usize = 256;
        let (mut batch, mut results) = (Batch::default(), vec![0.0; self.len() * outputs]);
        for (rows, results) in self.values.chunks(BATCH * self.width).zip(results.chunks_mut(BATCH * outputs))
        {
            batch.fill(encoding, encoding.width(), rows.chunks(self.width));
            batch.predict(graph, results)?;
        }
        Ok(results)
    }
}
