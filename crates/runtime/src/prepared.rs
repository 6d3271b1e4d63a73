use std::sync::Arc;

use gradflow_graph::{Feed, Mode};

use crate::machine::Few;
use crate::plan::{Call, Purpose};
use crate::{Fetch, Plan, RunError, Session, fetch};

/// A call that holds on to its plan, and so skips even the search for it.
///
/// Once it has run, a step allocates nothing as long as the feeds keep their sizes and each fetch
/// has at most four elements. Feeds of other sizes still work.
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_runtime::Session;
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_]);
/// let total = graph.variable::<f32>("total", 0);
///
/// let mut session = Session::new(&graph);
/// let mut step = session.prepare(total.assign_add(x.sum()))?;
/// for batch in [1f32, 2., 3., 4., 5.].chunks(2) {
///     step.run(&mut session, [x.feed(batch)])?;
/// }
/// assert_eq!(session.get(total)?.item::<f32>()?, 15.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Prepared<F> {
    fetches: F,
    plan: Option<Arc<Plan>>,
}

impl Session {
    /// Checks these fetches, for running many times.
    pub fn prepare<F: Fetch>(&self, fetches: F) -> Result<Prepared<F>, RunError> {
        for id in fetch::ids(self.graph(), &fetches)? {
            self.graph().resolve(self.graph().expr(id))?;
        }
        Ok(Prepared { fetches, plan: None })
    }
}

impl<F: Fetch> Prepared<F> {
    /// The same as [`Session::run`] with its fetches.
    pub fn run<'a>(
        &mut self,
        session: &mut Session,
        feeds: impl AsRef<[Feed<'a>]>,
    ) -> Result<F::Output, RunError> {
        let (feeds, mut results) = (feeds.as_ref(), Few::new());
        let plan = match &self.plan {
            Some(plan) if plan.compiler == session.compiler.id && plan.takes(feeds) => plan,
            _ => {
                let fetches = fetch::ids(session.graph(), &self.fetches)?;
                self.plan.insert(session.plan_for(&Call {
                    fetches: &fetches,
                    feeds,
                    mode: Mode::Auto,
                    purpose: Purpose::Run,
                })?)
            }
        };
        session.machine.run(&session.compiler, plan, feeds, &mut results, None)?;
        Ok(fetch::output(&self.fetches, &mut results))
    }
}
