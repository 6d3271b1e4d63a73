//! The options of `gradflow train` that the library takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gradflow_tabular::{ColumnType, Optimizer, Options, Task, Threshold, Validation};

const TASKS: &[(&str, Task)] = &[("classification", Task::Classification), ("regression", Task::Regression)];

const TYPES: &[(&str, ColumnType)] = &[
    ("number", ColumnType::Number),
    ("category", ColumnType::Category),
    ("code", ColumnType::Code),
    ("boolean", ColumnType::Boolean),
    ("date", ColumnType::Date),
    ("ignored", ColumnType::Ignored),
];

const OPTIMIZERS: &[(&str, Optimizer)] = &[
    ("adamw", Optimizer::AdamW),
    ("adam", Optimizer::Adam),
    ("rmsprop", Optimizer::RmsProp),
    ("adagrad", Optimizer::Adagrad),
    ("adadelta", Optimizer::Adadelta),
    ("momentum", Optimizer::Momentum),
    ("sgd", Optimizer::Sgd),
];

#[derive(clap::Args)]
pub struct Settings {
    /// What to predict [default: classes for text, two values, or at most ten whole numbers]
    #[arg(long, ignore_case = true, value_parser = one_of(TASKS))]
    task: Option<Task>,
    /// The same table, options and seed give the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Leave these columns out
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',', help_heading = "Columns")]
    ignore: Vec<String>,
    /// Read a column as number, category, code (letter case matters), boolean or date; may be repeated
    #[arg(long = "type", value_name = "COLUMN=TYPE", value_parser = column_type, help_heading = "Columns")]
    types: Vec<(String, ColumnType)>,
    /// Take the target, the task and the columns' types from an earlier model
    #[arg(long, value_name = "MODEL", help_heading = "Columns")]
    pub like: Option<PathBuf>,

    /// Hold out the rows of this file [default: each network holds out another fold]
    #[arg(long, value_name = "FILE", group = "split", help_heading = "Held-out rows")]
    pub validation: Option<PathBuf>,
    /// Keep rows with the same value of this column in the same fold
    #[arg(long, value_name = "COLUMN", group = "split", help_heading = "Held-out rows")]
    split_by_group: Option<String>,
    /// Hold out the latest fifth of the rows by this column
    #[arg(long, value_name = "COLUMN", group = "split", help_heading = "Held-out rows")]
    split_by_time: Option<String>,

    /// Weight the rows so that each class counts the same
    #[arg(long, help_heading = "Training")]
    balance_classes: bool,
    /// Predict the second of two classes, or CLASS, from this probability on
    #[arg(long, value_name = "[CLASS=]P", value_parser = threshold, help_heading = "Training")]
    threshold: Option<Threshold>,
    /// The hidden layers, such as 128,64; `none` is logistic or linear regression [default: a blend]
    #[arg(long, value_name = "WIDTH,...", value_parser = layers, help_heading = "Training")]
    layers: Option<Layers>,
    /// The rule of the updates
    #[arg(long, ignore_case = true, default_value = "adamw", value_parser = one_of(OPTIMIZERS), help_heading = "Training")]
    optimizer: Optimizer,
    /// The peak learning rate [default: one that suits the optimizer]
    #[arg(long, allow_negative_numbers = true, help_heading = "Training")]
    rate: Option<f64>,
    /// The most passes over the rows [default: by the size of the table]
    #[arg(long, value_name = "N", help_heading = "Training")]
    epochs: Option<usize>,
    /// Stop after this long, such as 90, 90s, 5m or 1h, with the best model so far
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Training")]
    time_limit: Option<Duration>,
}

#[derive(Clone)]
struct Layers(Vec<usize>);

impl Settings {
    /// All but those that take a file.
    pub fn options(&self) -> Options {
        let ignored = self.ignore.iter().map(|name| (name.clone(), ColumnType::Ignored));
        let (by_group, by_time) = (self.split_by_group.clone(), self.split_by_time.clone());
        Options {
            task: self.task,
            seed: self.seed,
            types: self.types.iter().cloned().chain(ignored).collect(),
            like: None,
            validation: by_group
                .map(Validation::Groups)
                .or(by_time.map(Validation::Latest))
                .unwrap_or_default(),
            balance_classes: self.balance_classes,
            threshold: self.threshold.clone(),
            layers: self.layers.clone().map(|Layers(widths)| widths),
            optimizer: self.optimizer,
            rate: self.rate,
            epochs: self.epochs,
            time_limit: self.time_limit,
        }
    }
}

fn named<T: Copy>(choices: &[(&str, T)], name: &str) -> Result<T, String> {
    let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    found.map(|&(_, value)| value).ok_or_else(|| format!("`{name}` is not one of {}", names()))
}

fn one_of<T: Copy + Send + Sync>(choices: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name)).try_map(|name| named(choices, &name))
}

fn column_type(text: &str) -> Result<(String, ColumnType), String> {
    let (column, name) = text.rsplit_once('=').ok_or("give a column and its type, as in zip=category")?;
    Ok((column.into(), named(TYPES, name)?))
}

pub fn threshold(text: &str) -> Result<Threshold, &'static str> {
    let (class, number) =
        text.rsplit_once('=').map_or((None, text), |(class, number)| (Some(class.into()), number));
    Ok(Threshold {
        class,
        probability: number.trim().parse().map_err(|_| "give a probability, as in 0.3 or yes=0.3")?,
    })
}

fn layers(text: &str) -> Result<Layers, &'static str> {
    if matches!(text.trim().to_lowercase().as_str(), "none" | "") {
        return Ok(Layers(Vec::new()));
    }
    let widths = text.split([',', '-']).map(|width| width.trim().parse()).collect::<Result<_, _>>();
    widths.map(Layers).map_err(|_| "give widths, as in 128,64, or `none`")
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0), ("", 1.0)];
    let seconds = units
        .into_iter()
        .find_map(|(unit, size)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size));
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("give a time above zero, as in 90s, 5m or 1h")
}
