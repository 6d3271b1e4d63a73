//! From the graph's output to a class or a number.

use serde::{Deserialize, Serialize};

use crate::schema::{Kind, Schema};
use crate::wording::{listed, quoted};
use crate::{Problem, Result};

/// How the graph's `output` becomes a prediction.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Output {
    /// It has the probability of each class, and the first of the highest wins.
    Likeliest,
    /// It has the probabilities of two classes, and `class` wins if its own is at least `probability`.
    Threshold { class: usize, probability: f64 },
    /// It has one number, and the prediction is `centre + scale * number`.
    Number { centre: f64, scale: f64 },
}

impl Output {
    /// The position of the predicted class, or the predicted number.
    pub(crate) fn decide(self, outputs: &[f32]) -> f64 {
        match self {
            Self::Likeliest => {
                (0..outputs.len()).rev().max_by(|&a, &b| outputs[a].total_cmp(&outputs[b])).unwrap_or(0)
                    as f64
            }
            Self::Threshold { class, probability } => {
                (if f64::from(outputs[class]) >= probability { class } else { 1 - class }) as f64
            }
            Self::Number { centre, scale } => centre + scale * f64::from(outputs[0]),
        }
    }
}

/// A probability from which one of two classes is predicted, in place of the likelier one.
///
/// ```
/// use gradflow_tabular::{TableModel, Threshold};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.gradflow");
/// let mut model = TableModel::load(path)?;
/// let order = serde_json::json!({"size": 1.5, "colour": "red", "shop": "s1", "day": "2024-03-01"});
/// assert_eq!(model.predict_record(&order)?.label, Some("small"));
/// model.set_threshold(&Threshold { class: Some("large".into()), probability: 0.0 })?;
/// assert_eq!(model.predict_record(&order)?.label, Some("large"));
/// # Ok::<(), gradflow_tabular::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Threshold {
    /// The class. By default it is the second, such as `yes`, `true` or `1`.
    pub class: Option<String>,
    /// From 0 to 1.
    pub probability: f64,
}

impl Threshold {
    pub(crate) fn output(&self, schema: &Schema) -> Result<Output> {
        let refuse = |cause: String| Err(Problem::Setting(cause).into());
        let classes = match &schema.target.kind {
            Kind::Category(classes) if classes.levels.len() == 2 => classes,
            _ => {
                return refuse(format!(
                    "a threshold needs a target with two classes, which {} is not",
                    quoted(&schema.target.name)
                ));
            }
        };
        if !(0.0..=1.0).contains(&self.probability) {
            return refuse(format!("a threshold is a probability from 0 to 1, not {}", self.probability));
        }
        let unknown = |label: &str| {
            let known = listed(&schema.class_names());
            Problem::Setting(format!("the threshold names {}, but the classes are {known}", quoted(label)))
        };
        let class = self
            .class
            .as_deref()
            .map_or(Ok(1), |label| classes.position(label).ok_or_else(|| unknown(label)))?;
        Ok(Output::Threshold { class, probability: self.probability })
    }
}
