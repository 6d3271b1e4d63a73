//! Turns data into a model's feeds.

use gradflow_graph::{DType, Expr, Feed, Values, with_dtype};
use gradflow_runtime::Epoch;

use crate::error::{invalid, require};
use crate::{Data, Result, Task, Trainer};

/// Data that is checked and bound to placeholders.
pub(crate) struct Bound<'a> {
    /// The features come first.
    pub(crate) feeds: Vec<Feed<'a>>,
    pub(crate) rows: Vec<usize>,
    /// Whether `rows` is every row in order. Batches then need no list, and can be borrowed.
    is_whole: bool,
}

impl Bound<'_> {
    /// A pass over its rows, in the order that `shuffle` gives or else in their own.
    pub(crate) fn batches(&self, size: usize, shuffle: Option<u64>) -> Epoch {
        let plain = Epoch::batches_of(size);
        let pass = if let Some(seed) = shuffle { plain.shuffled(seed) } else { plain };
        if self.is_whole {
            return pass;
        }
        let listed = pass.order(self.rows.len()).into_iter().map(|at| self.rows[at]).collect();
        pass.rows(listed)
    }

    /// Its feeds, with other features.
    pub(crate) fn feeds_with<'b>(&'b self, features: Values<'b>) -> Vec<Feed<'b>> {
        let others = self.feeds[1..].iter().map(|feed| feed.target.feed(&feed.values));
        [self.feeds[0].target.feed(features)].into_iter().chain(others).collect()
    }
}

impl Trainer {
    /// Scales the weights to a mean of 1 over `rows`, so that their size does not act as a learning rate.
    pub(crate) fn bind<'a>(
        &self,
        data: &'a Data<'_>,
        rows: Vec<usize>,
        weights: Option<Vec<f64>>,
    ) -> Result<Bound<'a>> {
        let Task { input, targets, .. } = self.task;
        let mut feeds = vec![feed_for_epochs(input, &data.features)];
        if targets != input {
            require!(
                !matches!(data.targets.dims(), [_, 0]),
                "the data has no targets, but this task needs them; give them with `Data::new`"
            );
            let reshaped = one_column_feed(targets, &data.targets);
            feeds.push(reshaped.unwrap_or_else(|| feed_for_epochs(targets, &data.targets)));
        }
        feeds.extend(data.extra.iter().map(|feed| feed_for_epochs(feed.target, &feed.values)));
        if let Some(weights) = weights {
            let node = self.weights.ok_or_else(|| {
                invalid!("weights need a loss for each row; give `Task::new` the losses without `.mean()`")
            })?;
            let mean: f64 = rows.iter().map(|&row| weights[row] / rows.len() as f64).sum();
            require!(mean > 0.0, "the weights of all {} rows are 0", rows.len());
            let scaled: Vec<f64> = weights.iter().map(|weight| weight / mean).collect();
            feeds.push(node.feed(Values::from(scaled).to_tensor(node.dtype()?)?));
        }
        let is_whole = rows.iter().copied().eq(0..data.stored_rows());
        Ok(Bound { feeds, rows, is_whole })
    }
}

/// Converts narrow rows, such as labels, once: a step would convert each shuffled row by itself. Wide rows
/// stay as they are, since for them that is cheap and a copy is large.
fn feed_for_epochs<'a>(node: Expr, values: &'a Values<'_>) -> Feed<'a> {
    const WIDEST_CONVERTED: usize = 128;
    let is_narrow = values.dims().iter().skip(1).product::<usize>() <= WIDEST_CONVERTED;
    let is_foreign = |&dtype: &DType| with_dtype!(dtype, T => values.as_slice::<T>().is_none());
    let wanted = node.dtype().ok().filter(|dtype| is_narrow && is_foreign(dtype));
    // A value that does not convert is left for its step to report, as its row may never be taken.
    match wanted.and_then(|dtype| values.to_tensor(dtype).ok()) {
        Some(converted) => node.feed(converted),
        None => node.feed(values),
    }
}

/// Lets `[N]` targets feed a `[N, 1]` placeholder, and the reverse.
fn one_column_feed<'a>(node: Expr, values: &Values<'_>) -> Option<Feed<'a>> {
    let dims = match (values.dims(), node.shape().ok()?.dims()?) {
        (&[rows], [_, Some(1)]) => vec![rows, 1],
        (&[rows, 1], [_]) => vec![rows],
        _ => return None,
    };
    let converted = values.to_tensor(node.dtype().ok()?).or_else(|_| values.to_tensor(DType::F64));
    Some(node.feed(converted.ok()?.reshape(&dims).ok()?))
}
