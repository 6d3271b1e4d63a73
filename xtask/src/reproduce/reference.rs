//! Reads the published and recorded values in `xtask/reference`.

use anyhow::{Context, Result, bail};
use gradflow::tensor::{Element, Tensor};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;

fn read<T>(file: &str, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let path = crate::root().join("xtask/reference").join(file);
    let contents = std::fs::read(&path).map_err(Into::into).and_then(|bytes| parse(&bytes));
    contents.with_context(|| format!("cannot read {}", path.display()))
}

/// The numbers at `key` (such as `mnist-mlp/cost`) in `NAME.json`, in row-major order.
pub fn recorded(name: &str, key: &str) -> Result<Vec<f64>> {
    read(&format!("{name}.json"), |bytes| {
        let json: Value = serde_json::from_slice(bytes)?;
        flatten(json.pointer(&format!("/{key}")).with_context(|| format!("it has no `{key}`"))?)
    })
}

/// The numbers that a tutorial's author printed.
pub fn published(key: &str) -> Result<Vec<f64>> {
    recorded("published", key)
}

fn flatten(json: &Value) -> Result<Vec<f64>> {
    match json {
        Value::Array(items) => Ok(items.iter().map(flatten).collect::<Result<Vec<_>>>()?.concat()),
        _ => Ok(vec![json.as_f64().with_context(|| format!("{json} is not a number"))?]),
    }
}

const FEATURES: &str = "x";
const LABELS: &str = "y";

/// The weights from which TensorFlow started.
pub fn start(name: &str) -> Result<Vec<(String, Tensor)>> {
    read(&format!("{name}.safetensors"), |bytes| {
        let file = SafeTensors::deserialize(bytes)?;
        let weights = file.iter().filter(|(name, _)| ![FEATURES, LABELS].contains(name));
        weights.map(|(name, view)| Ok((name.into(), tensor(&view)?))).collect()
    })
}

/// The coordinates and the labels that NumPy and scikit-learn generated.
pub fn points(name: &str) -> Result<(Vec<f64>, Vec<i64>)> {
    read(&format!("{name}.safetensors"), |bytes| {
        let file = SafeTensors::deserialize(bytes)?;
        Ok((tensor(&file.tensor(FEATURES)?)?.to_vec()?, tensor(&file.tensor(LABELS)?)?.to_vec()?))
    })
}

fn tensor(view: &TensorView<'_>) -> Result<Tensor> {
    fn decode<T: Element, const SIZE: usize>(
        view: &TensorView<'_>,
        from: fn([u8; SIZE]) -> T,
    ) -> Result<Tensor> {
        Ok(Tensor::new(view.shape(), view.data().as_chunks().0.iter().copied().map(from).collect())?)
    }
    match view.dtype() {
        Dtype::F32 => decode(view, f32::from_le_bytes),
        Dtype::F64 => decode(view, f64::from_le_bytes),
        Dtype::I64 => decode(view, i64::from_le_bytes),
        other => bail!("unexpected dtype {other}"),
    }
}
