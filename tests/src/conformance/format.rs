//! One line of a case file.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use gradflow::graph::Element;
use gradflow::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Precision {
    Single,
    Double,
}

impl Precision {
    pub(super) fn float(self) -> DType {
        if self == Self::Single { DType::F32 } else { DType::F64 }
    }

    pub(super) fn integer(self) -> DType {
        if self == Self::Single { DType::I32 } else { DType::I64 }
    }

    /// The dtype that stands for `dtype`'s kind in this precision.
    pub(super) fn of(self, dtype: DType) -> DType {
        match dtype {
            DType::F32 | DType::F64 => self.float(),
            DType::I32 | DType::I64 => self.integer(),
            DType::Bool => dtype,
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Float,
    Int,
    Bool,
}

impl Kind {
    pub(super) fn widest(self) -> DType {
        match self {
            Self::Float => DType::F64,
            Self::Int => DType::I64,
            Self::Bool => DType::Bool,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Recorded {
    dtype: Kind,
    shape: Vec<usize>,
    data: Vec<Value>,
}

impl Recorded {
    /// In the widest dtype of its kind.
    pub(super) fn to_tensor(&self) -> Result<Tensor> {
        match self.dtype {
            Kind::Float => self.read(|value| value.as_f64().or_else(|| value.as_str()?.parse().ok())),
            Kind::Int => self.read(Value::as_i64),
            Kind::Bool => self.read(Value::as_bool),
        }
    }

    pub(super) fn to_input(&self, precision: Precision) -> Result<Tensor> {
        Ok(self.to_tensor()?.convert(precision.of(self.dtype.widest()))?)
    }

    fn read<T: Element>(&self, element: impl Fn(&Value) -> Option<T>) -> Result<Tensor> {
        let read = |value| element(value).with_context(|| format!("{value} is not of type {}", T::DTYPE));
        Ok(Tensor::new(&self.shape, self.data.iter().map(read).collect::<Result<_>>()?)?)
    }
}

/// An op's attributes or an optimizer's config. Reading takes them out, so that none is ignored.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Settings(Option<Map<String, Value>>);

impl Settings {
    pub(super) fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.0.as_mut().and_then(|map| map.remove(key)).unwrap_or_default();
        serde_json::from_value(value).with_context(|| format!("the setting `{key}`"))
    }

    pub(super) fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T> {
        self.optional(key)?.with_context(|| format!("the setting `{key}` is missing"))
    }

    pub(super) fn finish(self) -> Result<()> {
        match self.0.unwrap_or_default().keys().next() {
            Some(key) => bail!("unknown setting `{key}`"),
            None => Ok(()),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Node {
    pub(super) id: String,
    pub(super) op: String,
    pub(super) args: Vec<String>,
    #[serde(default)]
    pub(super) attrs: Settings,
}

#[derive(Deserialize)]
pub(super) struct GraphCase {
    pub(super) inputs: BTreeMap<String, Recorded>,
    pub(super) nodes: Vec<Node>,
    pub(super) value: Recorded,
    pub(super) upstream: Option<Recorded>,
    #[serde(default)]
    pub(super) grads: BTreeMap<String, Recorded>,
    #[serde(default)]
    pub(super) second_grads: BTreeMap<String, Recorded>,
}

#[derive(Deserialize)]
pub(super) struct OptimizerCase {
    pub(super) optimizer: String,
    pub(super) config: Settings,
    pub(super) start: Recorded,
    pub(super) gradients: Recorded,
    pub(super) after_each_step: Recorded,
}

pub(super) enum Case {
    Graph(GraphCase),
    Optimizer(OptimizerCase),
}

/// The case's name, and the case.
pub(super) fn parse(line: &str) -> Result<(String, Case)> {
    let json: Value = serde_json::from_str(&quote_non_finite(line)).context("this line is not JSON")?;
    let name = json["name"].as_str().unwrap_or("an unnamed case").to_owned();
    let case = match json.get("optimizer") {
        Some(_) => serde_json::from_value(json).map(Case::Optimizer),
        None => serde_json::from_value(json).map(Case::Graph),
    };
    let case = case.with_context(|| format!("{name} is malformed"))?;
    Ok((name, case))
}

/// Python writes `NaN` and `Infinity` bare, which JSON does not allow.
fn quote_non_finite(line: &str) -> String {
    let quote = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.replace("NaN", "\"NaN\"").replace("-Infinity", "\"-inf\"").replace("Infinity", "\"inf\""),
        _ => piece.to_owned(),
    };
    line.split('"').enumerate().map(quote).collect::<Vec<_>>().join("\"")
}
