//! A checked list of kernels over numbered buffers.

mod arena;
mod builder;
mod frame;
mod routine;
mod workspace;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use builder::Builder;
pub(crate) use builder::product_of;
pub(crate) use frame::Frame;
pub use routine::{HostFn, Routine};
pub(crate) use workspace::SMALL_BATCH_BYTES;
pub use workspace::Workspace;

use crate::buffer::prefer_huge_pages;
use crate::map::Map;
use crate::matmul::MatMul;
use crate::{Buffer, Elem, Isa, OutOfMemory, Slice, SliceMut, Threads};

/// One of a program's buffers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot(u32);

impl Slot {
    /// The first slot of every program. Its address is 0, so an offset into it is an address itself.
    pub(crate) const NOWHERE: Self = Self(0);

    #[inline(always)]
    fn index(self) -> usize {
        self.0 as usize
    }
}

enum Home {
    Nowhere,
    Input,
    Output,
    /// An output of bools.
    Flags,
    State,
    Constant(Arc<Buffer>),
    /// A temporary, at this many bytes into the arena.
    Arena(usize),
}

struct Declared {
    elem: Elem,
    len: usize,
    home: Home,
}

/// A buffer that each run supplies, with what it must be.
struct Binding {
    slot: Slot,
    /// `None` for bools.
    elem: Option<Elem>,
    len: usize,
}

enum Step {
    Map(Map),
    MatMul(Box<MatMul>),
    Routine(Routine),
}

/// Why a step failed.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// An index is outside `0..bound`.
    #[error("the index {value} at position {position} is outside 0..{bound}")]
    #[allow(missing_docs, reason = "the message names each field")]
    OutOfRange { position: usize, value: i64, bound: usize },
    /// An element that must not be zero is.
    #[error("a condition is false")]
    Zero,
    /// A host function gave this error.
    #[error(transparent)]
    Host(Box<dyn std::error::Error + Send + Sync>),
    /// The temporaries could not be allocated.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

/// A run that stopped at a step. The steps before it have run, and none after.
#[derive(Debug, thiserror::Error)]
#[error("step {step}: {cause}")]
pub struct Failure {
    /// The step, counted in the order in which they were added.
    pub step: usize,
    /// What went wrong.
    pub cause: Cause,
}

/// Kernels in a fixed order, with planned memory. It is immutable, so threads can share it.
pub struct Program {
    id: u64,
    isa: Isa,
    slots: Vec<Declared>,
    inputs: Vec<Binding>,
    outputs: Vec<Binding>,
    state: Vec<(usize, Binding)>,
    steps: Vec<Step>,
    arena_bytes: usize,
    has_shared_steps: bool,
}

impl Program {
    /// Runs every step. Once the workspace has served this program, that allocates nothing.
    ///
    /// # Panics
    /// If the buffers differ in number, type or length from those declared to the [`Builder`].
    pub fn run(
        &self,
        workspace: &mut Workspace,
        state: &mut [Buffer],
        inputs: &[Slice<'_>],
        outputs: &mut [SliceMut<'_>],
    ) -> Result<(), Failure> {
        self.run_with(workspace, state, inputs, outputs, |_| {})
    }

    /// Like [`run`](Self::run), and adds the time of each step to its entry of `times`.
    pub fn run_timed(
        &self,
        workspace: &mut Workspace,
        state: &mut [Buffer],
        inputs: &[Slice<'_>],
        outputs: &mut [SliceMut<'_>],
        times: &mut [Duration],
    ) -> Result<(), Failure> {
        let mut began = Instant::now();
        self.run_with(workspace, state, inputs, outputs, |step| {
            let now = Instant::now();
            times[step] += now - std::mem::replace(&mut began, now);
        })
    }

    #[inline(always)]
    fn run_with(
        &self,
        workspace: &mut Workspace,
        state: &mut [Buffer],
        inputs: &[Slice<'_>],
        outputs: &mut [SliceMut<'_>],
        mut after_step: impl FnMut(usize),
    ) -> Result<(), Failure> {
        if workspace.program != Some(self.id) {
            workspace.adopt(self).map_err(|error| Failure { step: 0, cause: error.into() })?;
        }
        assert!(
            inputs.len() == self.inputs.len() && outputs.len() == self.outputs.len(),
            "wrong number of buffers"
        );
        for (binding, input) in self.inputs.iter().zip(inputs) {
            workspace.bind_input(binding, *input);
        }
        for (binding, output) in self.outputs.iter().zip(outputs) {
            let (elem, start, len) = output.parts();
            workspace.bind(binding, (elem, start, len));
            if len >= 1 << 19 {
                prefer_huge_pages(start, len * elem.map_or(1, Elem::size));
            }
        }
        for (index, binding) in &self.state {
            let buffer = &state[*index];
            workspace.bind(binding, (Some(buffer.elem()), buffer.start(), buffer.len()));
        }

        let began = (self.has_shared_steps && workspace.threads == Threads::Pool).then(Instant::now);
        workspace.team.threads =
            if began.is_some() { workspace.paces[0].1.threads() } else { Threads::Caller };
        let unoptimized_since = cfg!(unoptimized).then(Instant::now);
        let (frame, team) =
            (Frame::new(&workspace.starts, &workspace.strides, &self.slots), &mut workspace.team);
        for (index, step) in self.steps.iter().enumerate() {
            // SAFETY: each slot now points to memory of its declared type and length, which is
            // exclusive if the slot is writable, and the builder has checked each step against that.
            unsafe {
                match step {
                    Step::Map(map) => map.run(frame, team),
                    Step::MatMul(product) => product.run(frame, team),
                    Step::Routine(routine) => {
                        routine.run(self.isa, frame, team).map_err(|cause| Failure { step: index, cause })?
                    }
                }
            }
            after_step(index);
        }
        if let Some(began) = began {
            workspace.paces[0].1.record(began.elapsed());
        }
        if let Some(since) = unoptimized_since {
            crate::slow_build::count(since.elapsed());
        }
        Ok(())
    }

    /// The number of steps.
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// Whether a step is large enough to be shared between threads.
    pub fn is_shared(&self, step: usize) -> bool {
        match &self.steps[step] {
            Step::Map(map) => map.is_shared(),
            Step::MatMul(product) => product.is_shared(),
            Step::Routine(routine) => routine.is_shared(|slot| self.slots[slot.index()].len),
        }
    }

    /// The bytes that its temporaries take together.
    pub fn arena_bytes(&self) -> usize {
        self.arena_bytes
    }
}
