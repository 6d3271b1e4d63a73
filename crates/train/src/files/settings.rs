//! Describes a run, so that a checkpoint is not resumed as another.

use std::collections::BTreeMap;

use crc32fast::Hasher;
use gradflow_graph::{Op, Values};

use crate::bound::Bound;
use crate::data::numbers;
use crate::run::Run;
use crate::{Callback, Result, Trainer};

/// Each setting's name, and its value in words.
pub(super) type Settings = BTreeMap<String, String>;

/// All that decides the course of a run, but for its length.
pub(super) fn describe(
    run: &Run<'_>,
    trainer: &Trainer,
    callbacks: &[Box<dyn Callback + '_>],
) -> Result<Settings> {
    let list = |names: Vec<String>| if names.is_empty() { "none".into() } else { names.join(", ") };
    let changes = run.augmentation.map(|changes| format!(", changed by {changes:?}")).unwrap_or_default();
    let settings = [
        ("seed", trainer.session.seed().to_string()),
        ("batch size", run.batch_size.to_string()),
        ("order of rows", if run.shuffles { "shuffled" } else { "as given" }.into()),
        ("training data", describe_data(&run.training)? + &changes),
        ("validation data", run.validation.as_ref().map_or(Ok("none".into()), describe_data)?),
        ("metrics", list(trainer.task.metrics.iter().map(|metric| metric.name()).collect())),
        ("callbacks", list(callbacks.iter().filter_map(|callback| Some(callback.save()?.name)).collect())),
        ("model, loss and optimizer", describe_step(trainer)?),
    ];
    Ok(settings.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

fn add_values(crc: &mut Hasher, values: &Values<'_>) -> Result<()> {
    crc.update(numbers(values)?.into_iter().map(f64::to_le_bytes).collect::<Vec<_>>().as_flattened());
    Ok(())
}

fn describe_data(data: &Bound<'_>) -> Result<String> {
    let mut crc = Hasher::new();
    for values in data.feeds.iter().map(|feed| &feed.values) {
        if values.dims().is_empty() {
            add_values(&mut crc, values)?;
        }
        for row in data.rows.iter().filter_map(|&row| values.rows(row..row + 1)) {
            add_values(&mut crc, &row)?;
        }
    }
    Ok(format!("{} rows with checksum {:08x}", data.rows.len(), crc.finalize()))
}

/// Sums up each node with its inputs' sums, so that nodes which the step does not read have no part in it.
fn describe_step(trainer: &Trainer) -> Result<String> {
    let (graph, mut sums) = (trainer.session.graph(), Vec::<u32>::new());
    for node in &graph.nodes()[..=graph.id_of(trainer.step)?.index()] {
        let mut crc = Hasher::new();
        crc.update(node.output.to_string().as_bytes());
        match &node.op {
            Op::Constant(value) => add_values(&mut crc, &value.into())?,
            Op::Variable { .. } => crc.update(node.name().as_bytes()),
            op => crc.update(format!("{op:?}").as_bytes()),
        }
        node.inputs.iter().for_each(|input| crc.update(&sums[input.index()].to_le_bytes()));
        sums.push(crc.finalize());
    }
    Ok(format!("a graph with checksum {:08x}", sums[sums.len() - 1]))
}
