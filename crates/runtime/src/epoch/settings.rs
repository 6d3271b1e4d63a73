//! Which rows an epoch takes, and in what batches.

use gradflow_graph::{Expr, Feed, Mode};
use gradflow_kernels::mix;

/// How [`Session::run_epoch`](crate::Session::run_epoch) cuts its feeds into batches.
///
/// ```
/// use gradflow_runtime::{Epoch, Graph, Session, shape, tensor};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<i32>("x", shape![_]);
/// let epoch = Epoch::batches_of(2).rows(vec![2, 0, 1]).drop_remainder();
/// assert_eq!(Session::new(&graph).run_epoch(x, [x.feed([10, 20, 30])], &epoch)?, tensor![30, 10]);
/// # Ok::<(), gradflow_runtime::RunError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Epoch {
    pub(super) batch_size: usize,
    order: Order,
    pub(super) keeps_remainder: bool,
    pub(super) mode: Mode,
    whole: Vec<Expr>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Order {
    AsFed,
    Shuffled(u64),
    Listed(Vec<usize>),
}

impl Epoch {
    /// Batches of this many rows, in order. The last may be shorter.
    pub fn batches_of(batch_size: usize) -> Self {
        Self { batch_size, order: Order::AsFed, keeps_remainder: true, mode: Mode::Auto, whole: Vec::new() }
    }

    /// Takes the rows in the random order that `seed` gives. Pass another seed in each epoch.
    pub fn shuffled(self, seed: u64) -> Self {
        Self { order: Order::Shuffled(seed), ..self }
    }

    /// Takes exactly these rows, in this order.
    pub fn rows(self, rows: Vec<usize>) -> Self {
        Self { order: Order::Listed(rows), ..self }
    }

    /// Leaves out a short last batch.
    pub fn drop_remainder(self) -> Self {
        Self { keeps_remainder: false, ..self }
    }

    /// Overrides whether layers such as dropout behave as in training.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Gives each step the whole feed of this node, as it does every scalar feed.
    pub fn unbatched(mut self, node: impl Into<Expr>) -> Self {
        self.whole.push(node.into());
        self
    }

    /// The rows that it takes from feeds of `count` rows, in order.
    pub fn order(&self, count: usize) -> Vec<usize> {
        if let Order::Listed(rows) = &self.order {
            return rows.clone();
        }
        let mut rows: Vec<usize> = (0..count).collect();
        if let Order::Shuffled(seed) = self.order {
            let stream = mix(seed, 0);
            for last in (1..count).rev() {
                rows.swap(last, ((u128::from(mix(stream, last as u64)) * (last as u128 + 1)) >> 64) as usize);
            }
        }
        rows
    }

    pub(super) fn is_as_fed(&self) -> bool {
        self.order == Order::AsFed
    }

    pub(super) fn cuts(&self, feed: &Feed<'_>) -> bool {
        !feed.values.dims().is_empty() && !self.whole.contains(&feed.target)
    }

    /// The number of rows that the feeds to be cut all have.
    pub(super) fn row_count(&self, feeds: &[Feed<'_>]) -> Result<usize, String> {
        let mut cut =
            feeds.iter().filter(|feed| self.cuts(feed)).map(|feed| (feed.target, feed.values.dims()[0]));
        let (first, count) = cut.next().ok_or("no feed has rows")?;
        if let Some((other, rows)) = cut.find(|&(_, rows)| rows != count) {
            let [first, other] = [first, other].map(|node| node.name().unwrap_or_default());
            return Err(format!(
                "`{first}` has {count} rows but `{other}` has {rows}; give each a row for every sample, \
                 or mark one that is not cut with `Epoch::unbatched`"
            ));
        }
        match &self.order {
            _ if self.batch_size == 0 => Err("the batch size is 0, but must be at least 1".into()),
            Order::Listed(rows) if rows.iter().any(|&row| row >= count) => {
                Err(format!("a listed row is outside 0..{count}"))
            }
            _ => Ok(count),
        }
    }
}
