use std::fmt;
use std::time::{Duration, Instant};

use gradflow_graph::Feed;

use crate::machine::Few;
use crate::{Epoch, Fetch, Kernel, Plan, RunError, Session, fetch};

/// The time that each kernel of a call takes. Print it for a table; `{:#}` lists every graph node.
///
/// Reading the clock adds some tens of nanoseconds to each kernel.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Profile {
    /// The kernels in the order in which they run, each with its median time.
    pub kernels: Vec<(Kernel, Duration)>,
}

impl Session {
    /// Times each kernel of a call, by repeating it for a moment on a clone. The session does not change.
    ///
    /// ```
    /// use gradflow_graph::Graph;
    /// use gradflow_runtime::Session;
    ///
    /// let graph = Graph::new();
    /// let x = graph.placeholder::<f32>("x", [64, 64]);
    /// let profile = Session::new(&graph).profile(x.matmul(x).tanh(), [x.feed([[0.1; 64]; 64])])?;
    /// assert!(profile.kernels[0].0.nodes.contains(&"matmul_1".to_owned()));
    /// println!("{profile}");
    /// # Ok::<(), gradflow_runtime::RunError>(())
    /// ```
    pub fn profile<'a>(
        &self,
        fetches: impl Fetch,
        feeds: impl AsRef<[Feed<'a>]>,
    ) -> Result<Profile, RunError> {
        const RUNS: std::ops::Range<usize> = 3..200;
        const BUDGET: Duration = Duration::from_millis(300);
        let (mut clone, feeds) = (self.clone(), feeds.as_ref());
        let plan = clone.plan(fetches, feeds)?;
        let (mut clock, began) = (Clock::default(), Instant::now());
        while clock.runs.len() < RUNS.start || (clock.runs.len() < RUNS.end && began.elapsed() < BUDGET) {
            clone.machine.run(&clone.compiler, &plan, feeds, &mut Few::new(), Some(clock.next_run(&plan)))?;
        }
        Ok(clock.into_profile())
    }

    /// Times each kernel over the full batches of an epoch, on a clone. Unlike one repeated batch, this
    /// includes the cost of fetching new data and of branches that it makes unpredictable.
    pub fn profile_epoch<'a>(
        &self,
        fetches: impl Fetch,
        feeds: impl AsRef<[Feed<'a>]>,
        epoch: &Epoch,
    ) -> Result<Profile, RunError> {
        let mut clock = Clock::default();
        self.clone().epoch(&fetch::ids(self.graph(), &fetches)?, feeds.as_ref(), epoch, Some(&mut clock))?;
        Ok(clock.into_profile())
    }
}

/// The time of each kernel in each run of one plan.
#[derive(Default)]
pub(crate) struct Clock {
    kernels: Vec<Kernel>,
    runs: Vec<Vec<Duration>>,
}

impl Clock {
    pub(crate) fn next_run(&mut self, plan: &Plan) -> &mut [Duration] {
        if self.runs.is_empty() {
            self.kernels = plan.kernels();
        }
        self.runs.push_mut(vec![Duration::ZERO; self.kernels.len()])
    }

    fn into_profile(self) -> Profile {
        let Self { kernels, runs } = self;
        let median = |step: usize| {
            *runs.iter().map(|times| times[step]).collect::<Vec<_>>().select_nth_unstable(runs.len() / 2).1
        };
        Profile {
            kernels: kernels.into_iter().enumerate().map(|(step, kernel)| (kernel, median(step))).collect(),
        }
    }
}

impl Profile {
    /// The time of all kernels together.
    pub fn total(&self) -> Duration {
        self.kernels.iter().map(|(_, time)| *time).sum()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (micros, listed) =
            (|time: Duration| time.as_secs_f64() * 1e6, if f.alternate() { usize::MAX } else { 3 });
        writeln!(f, "{:>10}  share  kernel ← graph nodes", "µs")?;
        for (Kernel { summary, nodes, .. }, time) in &self.kernels {
            let share = 100.0 * time.div_duration_f64(self.total().max(Duration::from_nanos(1)));
            let more = if nodes.len() > listed { ", ..." } else { "" };
            writeln!(
                f,
                "{:>10.2}  {share:>4.0}%  {summary} ← {}{more}",
                micros(*time),
                nodes[..nodes.len().min(listed)].join(", ")
            )?;
        }
        writeln!(f, "{:>10.2}  in all", micros(self.total()))
    }
}
