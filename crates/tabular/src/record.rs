//! Reads the fields of a serde record.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::names::locate;
use crate::parse::{Parsed, in_range, lone_value};
use crate::schema::{Column, Kind, Schema};
use crate::warning::Warnings;
use crate::{Place, Problem, Result};

pub(crate) fn fields(record: &impl Serialize) -> Result<Map<String, Value>, Problem> {
    match serde_json::to_value(record).map_err(|cause| Problem::Record(cause.to_string()))? {
        Value::Object(fields) => Ok(fields),
        _ => Err(Problem::Record("this one has no named fields".into())),
    }
}

/// What a file would have in the field's place.
pub(crate) fn text_of(value: &Value) -> Result<Cow<'_, str>, Problem> {
    Ok(match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Bool(_) | Value::Number(_) => value.to_string().into(),
        Value::Array(_) | Value::Object(_) => return Err(Problem::Record("this field holds several".into())),
    })
}

fn parse(schema: &Schema, column: &Column, value: &Value) -> Result<Parsed, Problem> {
    match (&column.kind, value.as_f64()) {
        (Kind::Number(quantity), Some(number)) => Ok(in_range(quantity, number)),
        _ => lone_value(schema, column, &text_of(value)?),
    }
}

/// The value of each of `inputs`.
pub(crate) fn values<'a>(
    schema: &Schema,
    inputs: impl Iterator<Item = &'a Column> + Clone,
    record: &impl Serialize,
    warnings: &mut Warnings,
) -> Result<Vec<f64>> {
    let fields = fields(record)?;
    let found: Vec<&Value> = match inputs.clone().map(|column| fields.get(&column.name)).collect() {
        Some(exact) => exact,
        None => {
            let (names, values): (Vec<_>, Vec<_>) = fields.iter().unzip();
            let positions = locate(inputs.clone(), &names, &Place::default())?;
            positions.into_iter().map(|position| values[position]).collect()
        }
    };
    let read = |(column, value): (&Column, &Value)| {
        let place = || Place::default().column(&column.name);
        let (number, remark) = parse(schema, column, value).map_err(|problem| place().error(problem))?;
        if let Some(kind) = remark {
            warnings.add(kind, place(), &text_of(value)?, 1);
        }
        Ok(number)
    };
    inputs.zip(found).map(read).collect()
}
