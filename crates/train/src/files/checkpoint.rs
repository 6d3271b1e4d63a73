//! The layout of a checkpoint file.

use std::collections::BTreeMap;
use std::path::Path;

use gradflow_graph::Tensor;
use gradflow_runtime::Snapshot;

use super::settings::Settings;
use super::tensors::{self, CHECKSUM, Contents, Metadata, RESERVED};
use crate::{CallbackState, History, Result, TrainError};

const FORMAT_KEY: &str = "gradflow_checkpoint";
const FORMAT: u32 = 1;
const SETTING: &str = "setting/";

/// A training run at the end of an epoch.
///
/// [`Fit::checkpoint`](crate::Fit::checkpoint) writes these and resumes from them. Read one yourself to
/// look at a run, or to put its latest state into a session with `Session::restore`.
///
/// ```
/// use gradflow_train::{Checkpoint, Data, Fit};
///
/// # let graph = gradflow_graph::Graph::new();
/// # let x = graph.placeholder::<f32>("x", gradflow_graph::shape![_]);
/// # let task = gradflow_train::Task::regression(x, graph.variable::<f32>("slope", 0) * x);
/// # let mut trainer = task.minimize(gradflow_optim::Adam::new(0.1))?;
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("run.safetensors");
/// trainer.fit(Data::new([1, 2], [2, 4]), Fit::epochs(3).checkpoint(&path))?;
/// let saved = Checkpoint::read(path)?;
/// assert_eq!(saved.history.epochs(), 3);
/// assert_eq!(saved.snapshot.variables["slope"], trainer.session.get("slope")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Checkpoint {
    /// The weights, the optimizer's state and the random streams.
    pub snapshot: Snapshot,
    /// The scores of the epochs so far.
    pub history: History,
    pub(super) callbacks: Vec<CallbackState>,
    pub(super) settings: Settings,
}

impl Checkpoint {
    /// Reads a checkpoint. One that is damaged, or of a newer format, is an error.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (path, contents) = (path.as_ref(), tensors::read(path.as_ref())?);
        let format = contents.metadata.get(FORMAT_KEY).and_then(|format| format.parse::<u32>().ok());
        let parsed = match format {
            Some(FORMAT) => {
                Self::parse(contents).ok_or("it is damaged: a part is missing or malformed".into())
            }
            Some(newer) if newer > FORMAT => Err(format!(
                "it has format {newer}, and this gradflow reads up to {FORMAT}; upgrade gradflow"
            )),
            _ => Err("it is not a gradflow checkpoint; `WeightFile` loads plain weights".to_owned()),
        };
        parsed.map_err(|cause| TrainError::bad_file(path, cause))
    }

    fn parse(Contents { tensors, metadata }: Contents) -> Option<Self> {
        metadata.get(CHECKSUM)?;
        let seed = metadata.get("seed")?.parse().ok()?;
        let mut snapshot = Snapshot { seed, variables: BTreeMap::new(), draws: BTreeMap::new() };
        let mut history = History { epochs: metadata.get("epochs")?.parse().ok()?, series: Vec::new() };
        let mut callbacks: Vec<_> = (0..)
            .map_while(|at| metadata.get(&format!("callback/{at}")))
            .map(|name| CallbackState { name: name.clone(), tensors: BTreeMap::new() })
            .collect();
        let mut series = BTreeMap::<usize, _>::new();

        for (name, tensor) in tensors {
            let tensor = tensor.ok()?;
            let Some(reserved) = name.strip_prefix(RESERVED) else {
                snapshot.variables.insert(name, tensor);
                continue;
            };
            match reserved.splitn(3, '/').collect::<Vec<_>>()[..] {
                ["draws", key] => _ = snapshot.draws.insert(key.parse().ok()?, tensor.item().ok()?),
                ["history", at, name] if tensor.dims() == [history.epochs] => {
                    series.insert(at.parse().ok()?, (name.to_owned(), tensor.to_vec().ok()?));
                }
                ["callback", at, name] => {
                    callbacks.get_mut(at.parse::<usize>().ok()?)?.tensors.insert(name.into(), tensor);
                }
                _ => return None,
            }
        }
        history.series = series.into_values().collect();
        history.get("loss")?;
        let setting = |(key, value): (String, _)| Some((key.strip_prefix(SETTING)?.to_owned(), value));
        Some(Self {
            snapshot,
            history,
            callbacks,
            settings: metadata.into_iter().filter_map(setting).collect(),
        })
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        let Self { snapshot, history, callbacks, settings } = self;
        let mut metadata = Metadata::from([
            (FORMAT_KEY.into(), FORMAT.to_string()),
            ("seed".into(), snapshot.seed.to_string()),
            ("epochs".into(), history.epochs().to_string()),
        ]);
        metadata.extend(settings.iter().map(|(name, value)| (format!("{SETTING}{name}"), value.clone())));

        let draws =
            snapshot.draws.iter().map(|(key, &count)| (format!("draws/{key}"), Tensor::scalar(count)));
        let series = history.iter().enumerate();
        let series =
            series.map(|(at, (name, values))| (format!("history/{at}/{name}"), values.to_vec().into()));
        let made: Vec<(String, Tensor)> = draws.chain(series).collect();

        let mut all: Vec<_> = snapshot.variables.iter().map(|(name, value)| (name.clone(), value)).collect();
        all.extend(made.iter().map(|(name, value)| (format!("{RESERVED}{name}"), value)));
        for (at, CallbackState { name, tensors }) in callbacks.iter().enumerate() {
            metadata.insert(format!("callback/{at}"), name.clone());
            all.extend(
                tensors.iter().map(|(name, value)| (format!("{RESERVED}callback/{at}/{name}"), value)),
            );
        }
        tensors::write(path, all, metadata)
    }
}
