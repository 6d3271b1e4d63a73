//! Models whose ONNX exports other runtimes must agree on: rten in `cargo test`, and ONNX Runtime in
//! `cargo xtask onnx`.

mod images;
mod ops;
mod random;

use anyhow::{Result, ensure};
use gradflow::datasets::RandomState;
use gradflow::prelude::*;
pub use images::image_cases;
pub use ops::op_cases;
pub use random::random_case;

/// The largest difference allowed, as a share of an output's scale.
pub const TOLERANCE: f64 = 1e-5;

/// A model and inputs to call it with.
pub struct Case {
    /// Names it in reports.
    pub name: String,
    /// What is exported.
    pub model: Model,
    /// Each call's inputs, in the model's order.
    pub calls: Vec<Vec<Tensor>>,
    /// An output's scale is its largest finite element, or this if it is more.
    pub least_scale: f64,
}

impl Case {
    /// A case whose model has these inputs and one output for each of `outputs`.
    pub fn new(
        name: impl Into<String>,
        session: &mut Session,
        inputs: &[Expr],
        outputs: &[Expr],
        calls: Vec<Vec<Tensor>>,
    ) -> Result<Self> {
        let names = |side: &str, count| (0..count).map(|at| format!("{side} {at}")).collect::<Vec<_>>();
        let (input_names, output_names) = (names("input", inputs.len()), names("output", outputs.len()));
        let model = Model::new(
            session,
            input_names.iter().map(String::as_str).zip(inputs.iter().copied()),
            output_names.iter().map(String::as_str).zip(outputs.iter().copied()),
        )?;
        Ok(Self { name: name.into(), model, calls, least_scale: 0.0 })
    }

    /// What gradflow predicts, or `None` if it refuses these inputs.
    pub fn expected(&self, inputs: &[Tensor]) -> Option<Vec<Tensor>> {
        let names = self.model.inputs().iter().map(|port| &port.name);
        self.model.predict(names.zip(inputs), self.model.outputs()).ok()
    }
}

/// The largest difference as a share of the output's scale, or an error if it is past [`TOLERANCE`].
/// NaN and the infinities match only themselves.
pub fn difference(got: &[f64], want: &[f64], least_scale: f64) -> Result<f64> {
    ensure!(got.len() == want.len(), "got {} elements, want {}", got.len(), want.len());
    let scale = want.iter().filter(|x| x.is_finite()).fold(least_scale, |scale, x| scale.max(x.abs()));
    let mut largest = 0.0;
    for (at, (&got, &want)) in got.iter().zip(want).enumerate() {
        let is_same = got == want || got.is_nan() && want.is_nan();
        let share = if is_same { 0.0 } else { (got - want).abs() / scale };
        ensure!(
            share <= TOLERANCE,
            "element {at} is {got:e}, but should be {want:e} (the scale is {scale:e})"
        );
        largest = share.max(largest);
    }
    Ok(largest)
}

/// Normal draws; or for the other dtypes, small integers or even odds.
pub fn draw(random: &mut RandomState, dtype: DType, dims: &[usize]) -> Result<Tensor> {
    let values = random.standard_normal(dims).mapv(|x| match dtype {
        DType::F32 | DType::F64 => x,
        DType::I32 | DType::I64 => (x * 20.0).round(),
        DType::Bool => f64::from(x > 0.0),
    });
    Ok(Tensor::from(values).convert(dtype)?)
}
