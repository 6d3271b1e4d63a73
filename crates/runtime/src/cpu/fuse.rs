//! Groups values into steps, and orders the steps.
//!
//! Three passes, each linear in the graph: every elementwise value sinks into its first users;
//! whole loops then rise into an earlier loop of the same size where they can; and a product that
//! only one loop reads moves into that loop.

use gradflow_kernels::{Elem, Isa, Product};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sets::Sets;
use crate::Optimization;
use crate::ir::{Breaks, Id, Ir, Roots};

/// Up to this size, a loop's overhead outweighs its memory traffic, so even unrelated ones merge.
const SMALL_LOOP: usize = 2048;

#[derive(Default)]
pub(super) struct Step {
    /// In order. More than one only in a loop.
    pub(super) members: Vec<Id>,
    pub(super) breaks: Breaks,
    /// A product that the loop consumes block by block.
    pub(super) product: Option<Id>,
}

pub(super) struct Schedule {
    pub(super) steps: Vec<Step>,
    /// For each value that takes work, the position of its step.
    pub(super) step_of: Vec<Option<usize>>,
    pub(super) users: Vec<SmallVec<[Use; 2]>>,
    /// Whether the call needs the value for more than computing others.
    pub(super) is_root: Vec<bool>,
}

#[derive(Clone, Copy)]
pub(super) struct Use {
    pub(super) by: Id,
    /// Whether a loop reads each element at that element's own place.
    pub(super) in_line: bool,
}

struct Fuser<'a> {
    ir: &'a Ir,
    users: Vec<SmallVec<[Use; 2]>>,
    is_new_state: Vec<bool>,
}

pub(super) fn schedule(ir: &Ir, roots: &mut Roots, isa: Isa) -> Schedule {
    let mut work = ir.live(roots);
    work.retain(|&id| !ir[id].kind.is_given());
    let mut fuser = Fuser { ir, users: vec![SmallVec::new(); ir.len()], is_new_state: vec![false; ir.len()] };
    for &by in &work {
        for &input in &ir[by].inputs {
            fuser.users[ir.source(input).index()]
                .push(Use { by, in_line: ir[by].kind.is_loop() && ir.source(input) == input });
        }
    }
    let mut is_root = vec![false; ir.len()];
    roots.ids_mut().for_each(|root| is_root[root.index()] = true);
    roots.assignments.iter().for_each(|(_, value)| fuser.is_new_state[value.index()] = true);

    let mut steps = fuser.sink(&work);
    if ir.optimization == Optimization::Full {
        steps = fuser.raise(steps);
        steps = fuser.attach_products(steps, &is_root, isa);
    }
    Schedule { step_of: positions(ir, &steps), steps, users: fuser.users, is_root }
}

fn positions(ir: &Ir, steps: &[Step]) -> Vec<Option<usize>> {
    let mut step_of = vec![None; ir.len()];
    for (position, step) in steps.iter().enumerate() {
        step.members.iter().chain(&step.product).for_each(|member| step_of[member.index()] = Some(position));
    }
    step_of
}

impl Fuser<'_> {
    /// Whether a use can take a value straight from the registers of the same loop.
    fn fuses(&self, id: Id, usage: Use) -> bool {
        usage.in_line && self.ir[id].kind.is_elementwise() && self.ir.optimization == Optimization::Full
    }

    fn writes_state(&self, step: &Step) -> bool {
        step.members.iter().any(|member| self.is_new_state[member.index()])
    }

    /// Places each value as late as it can be. Its depth counts the steps between it and the end, so
    /// values of one depth can share a step without making a cycle.
    fn sink(&self, work: &[Id]) -> Vec<Step> {
        let ir = self.ir;
        let (mut depth, mut breaks) = (vec![0; ir.len()], vec![Breaks::default(); ir.len()]);
        let (mut sets, mut before_a_check) = (Sets::new(ir.len()), vec![false; ir.len()]);
        for &id in work.iter().rev() {
            let (at, users) = (id.index(), &self.users[id.index()]);
            depth[at] = users
                .iter()
                .map(|&usage| depth[usage.by.index()] + usize::from(!self.fuses(id, usage)))
                .max()
                .unwrap_or(0);
            before_a_check[at] =
                ir[id].kind.can_fail() || users.iter().any(|usage| before_a_check[usage.by.index()]);
            if !ir[id].kind.is_loop() {
                continue;
            }
            let first_users =
                || users.iter().map(|usage| usage.by.index()).filter(|&user| depth[user] == depth[at]);
            breaks[at] = ir.breaks(id);
            match first_users().try_fold(breaks[at], |all, user| all.and(breaks[sets.leader(user)])) {
                Some(all) => {
                    first_users().for_each(|user| sets.join(user, at));
                    breaks[at] = all;
                }
                None => depth[at] += 1,
            }
        }

        let mut groups = FxHashMap::<usize, Step>::default();
        for &id in work {
            let leader = sets.leader(id.index());
            groups
                .entry(leader)
                .or_insert_with(|| Step { breaks: breaks[leader], ..Step::default() })
                .members
                .push(id);
        }
        let mut steps: Vec<Step> = groups.into_values().collect();
        steps.sort_by_cached_key(|step| {
            (std::cmp::Reverse(depth[step.members[0].index()]), self.writes_state(step), step.members[0])
        });

        // Whatever can fail goes first, with all that it needs, so that state can then change in place.
        let (step_of, mut early) = (positions(ir, &steps), vec![false; steps.len()]);
        for (position, step) in steps.iter().enumerate().rev() {
            let mut users = step.members.iter().flat_map(|member| &self.users[member.index()]);
            early[position] = step.members.iter().any(|member| before_a_check[member.index()])
                || users.any(|usage| step_of[usage.by.index()].is_some_and(|user| early[user]));
        }
        let (early, late): (Vec<_>, Vec<_>) = steps.into_iter().zip(early).partition(|(_, early)| *early);
        early.into_iter().chain(late).map(|(step, _)| step).collect()
    }

    /// Merges each loop into the loop that makes its last input or, if small, into the last of its size.
    fn raise(&self, steps: Vec<Step>) -> Vec<Step> {
        let ir = self.ir;
        let space = |step: &Step| {
            ir[step.members[0]]
                .kind
                .is_loop()
                .then(|| (ir[step.members[0]].elem, ir.loop_len(step.members[0])))
        };
        let (mut raised, mut step_of) = (Vec::<Step>::new(), vec![None; ir.len()]);
        let mut last_of_size = FxHashMap::<((Elem, usize), bool), usize>::default();
        for step in steps {
            // The latest steps that it may join, and that it must follow.
            let (mut may_join, mut must_follow) = (None, None);
            for &by in &step.members {
                for &input in &ir[by].inputs {
                    let source = ir.source(input);
                    let latest = if self.fuses(source, Use { by, in_line: source == input }) {
                        &mut may_join
                    } else {
                        &mut must_follow
                    };
                    *latest = step_of[source.index()].max(*latest);
                }
            }
            let size = space(&step).map(|space| (space, self.writes_state(&step)));
            let unrelated = size
                .filter(|((_, len), _)| *len <= SMALL_LOOP)
                .and_then(|size| last_of_size.get(&size).copied());
            let host = [may_join, unrelated].into_iter().flatten().find_map(|host| {
                let fits = Some(host) >= may_join
                    && Some(host) > must_follow
                    && size.is_some()
                    && space(&raised[host]) == space(&step);
                Some((host, raised[host].breaks.and(step.breaks).filter(|_| fits)?))
            });
            let position = host.map_or(raised.len(), |(host, _)| host);
            step.members.iter().for_each(|member| step_of[member.index()] = Some(position));
            match host {
                Some((host, breaks)) => {
                    raised[host].members.extend(step.members);
                    raised[host].breaks = breaks;
                }
                None => {
                    last_of_size.extend(size.map(|size| (size, position)));
                    raised.push(step);
                }
            }
        }
        raised.iter_mut().for_each(|step| step.members.sort_unstable());
        raised
    }

    fn attach_products(&self, mut steps: Vec<Step>, is_root: &[bool], isa: Isa) -> Vec<Step> {
        let step_of = positions(self.ir, &steps);
        for position in 0..steps.len() {
            let id = steps[position].members[0];
            let (Some(product), users) = (self.ir[id].kind.product(), &self.users[id.index()]) else {
                continue;
            };
            let Some(host) = users.first().and_then(|usage| step_of[usage.by.index()]) else { continue };
            if users.iter().all(|usage| usage.in_line && step_of[usage.by.index()] == Some(host))
                && !is_root[id.index()]
                && steps[host].product.is_none()
                && steps[host].breaks.fit_rows_of(product.columns)
                && Product::suits_a_map(
                    isa,
                    self.ir[id].elem,
                    [product.batch, product.rows, product.columns],
                    steps[host].breaks != Breaks::default(),
                )
            {
                steps[host].product = steps[position].members.pop();
            }
        }
        steps.retain(|step| !step.members.is_empty());
        steps
    }
}
