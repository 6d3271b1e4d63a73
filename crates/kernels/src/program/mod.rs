//! A checked list of kernels over numbered buffers, and the memory that runs it.

mod arena;
mod builder;
mod frame;
mod routine;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use builder::Builder;
pub(crate) use builder::product_of;
pub(crate) use frame::Frame;
pub use routine::{HostFn, Routine};

use crate::buffer::prefer_huge_pages;
use crate::map::Map;
use crate::matmul::MatMul;
use crate::pace::Pace;
use crate::team::Team;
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
    elem: Elem,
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

/// The temporaries and helper threads of one caller. It serves any program, one at a time.
#[derive(Default)]
pub struct Workspace {
    arena: Buffer,
    /// The start of each buffer of the program that ran last.
    starts: Vec<*mut u8>,
    program: Option<u64>,
    team: Team,
    threads: Threads,
    /// For the last few programs that have shared steps.
    paces: [(Option<u64>, Pace); 4],
}

// SAFETY: the pointers are followed only inside `Program::run`, which holds the workspace exclusively,
// keeps the program's constants alive, and has just renewed every pointer into its arguments.
unsafe impl Send for Workspace {}
// SAFETY: `&Workspace` gives no access to them.
unsafe impl Sync for Workspace {}

impl Workspace {
    /// An empty workspace, which grows to the largest program that it serves.
    pub fn new() -> Self {
        Self::default()
    }

    /// Which threads its runs may use.
    pub fn threads(&self) -> Threads {
        self.threads
    }

    /// Chooses which threads its runs may use.
    pub fn set_threads(&mut self, threads: Threads) {
        self.threads = threads;
    }

    #[cold]
    fn adopt(&mut self, program: &Program) -> Result<(), OutOfMemory> {
        self.program = None;
        if self.arena.len() * 4 < program.arena_bytes {
            self.arena = Buffer::default();
            self.arena = Buffer::zeros(Elem::I32, program.arena_bytes.div_ceil(4))?;
        }
        self.starts.clear();
        self.starts.extend(program.slots.iter().map(|slot| match &slot.home {
            Home::Constant(buffer) => buffer.start(),
            Home::Arena(offset) => self.arena.start().wrapping_add(*offset),
            Home::Nowhere | Home::Input | Home::Output | Home::State => std::ptr::null_mut(),
        }));
        if program.has_shared_steps {
            let known = self.paces.iter().position(|(id, _)| *id == Some(program.id));
            self.paces[..=known.unwrap_or(3)].rotate_right(1);
            if known.is_none() {
                self.paces[0] = (Some(program.id), Pace::default());
            }
        }
        self.program = Some(program.id);
        Ok(())
    }

    #[inline(always)]
    fn bind(&mut self, binding: &Binding, (elem, start, len): (Elem, *const u8, usize)) {
        assert!(
            elem == binding.elem && len == binding.len,
            "a buffer differs from what the program declared"
        );
        self.starts[binding.slot.index()] = start.cast_mut();
    }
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
            workspace.bind(binding, input.parts());
        }
        for (binding, output) in self.outputs.iter().zip(outputs) {
            let (elem, start, len) = output.parts();
            workspace.bind(binding, (elem, start, len));
            if len >= 1 << 19 {
                prefer_huge_pages(start, len * elem.size());
            }
        }
        for (index, binding) in &self.state {
            let buffer = &state[*index];
            workspace.bind(binding, (buffer.elem(), buffer.start(), buffer.len()));
        }

        let began = (self.has_shared_steps && workspace.threads == Threads::Pool).then(Instant::now);
        workspace.team.threads =
            if began.is_some() { workspace.paces[0].1.threads() } else { Threads::Caller };
        let unoptimized_since = cfg!(unoptimized).then(Instant::now);
        let (frame, team) = (Frame::new(&workspace.starts, &self.slots), &mut workspace.team);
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
