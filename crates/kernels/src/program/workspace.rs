//! The memory and the threads that run a program.

use super::{Binding, Home, Program};
use crate::buffer::CACHE_LINE;
use crate::index::gather_rows;
use crate::pace::Pace;
use crate::simd::prefetch;
use crate::split::PIECE;
use crate::team::Team;
use crate::{Buffer, Elem, Number, OutOfMemory, Slice, Threads};

/// This much of the next batch is requested at once. More would stall the step, so products spread the rest.
pub(crate) const SMALL_BATCH_BYTES: usize = 8 * 1024;
/// A larger batch would leave the cache again before its turn.
const LARGE_BATCH_BYTES: usize = 1 << 20;

/// The temporaries and helper threads of one caller. It serves any program, one at a time.
#[derive(Default)]
pub struct Workspace {
    arena: Buffer,
    /// The start of each buffer of the program that ran last.
    pub(super) starts: Vec<*mut u8>,
    /// For a large input that followed the last one in memory, as batches do, its size in bytes. Else 0.
    pub(super) strides: Vec<usize>,
    pub(super) program: Option<u64>,
    pub(super) team: Team,
    pub(super) threads: Threads,
    /// For the last few programs that have shared steps.
    pub(super) paces: [(Option<u64>, Pace); 4],
}

// SAFETY: the pointers are followed only inside `Program::run`, which holds the workspace exclusively,
// keeps the program's constants alive, and has just renewed every pointer into its arguments.
unsafe impl Send for Workspace {}
// SAFETY: `&Workspace` gives no access to them.
unsafe impl Sync for Workspace {}

impl Workspace {
    /// An empty workspace, which grows to the largest program that it serves.
    pub fn new(threads: Threads) -> Self {
        let mut workspace = Self::default();
        workspace.set_threads(threads);
        workspace
    }

    /// Which threads its runs may use.
    pub fn threads(&self) -> Threads {
        self.threads
    }

    /// Chooses which threads its runs may use.
    pub fn set_threads(&mut self, threads: Threads) {
        (self.threads, self.team.threads) = (threads, threads);
    }

    /// Copies the rows at `indices` of a table into `rows`, with the threads that the last run used.
    ///
    /// # Panics
    /// At an index past the table, or unless `rows` has a row for each index.
    pub fn gather_rows<T: Number>(&mut self, table: &[T], indices: &[usize], rows: &mut [T]) {
        let width = rows.len() / indices.len().max(1);
        let past_last = indices.iter().max().map_or(0, |last| last.saturating_add(1).saturating_mul(width));
        assert!(width * indices.len() == rows.len() && past_last <= table.len(), "the rows do not fit");
        let share = if rows.len() < PIECE / 2 {
            indices.len()
        } else {
            indices.len().div_ceil(2 * rows.len().div_ceil(4 * PIECE))
        };
        self.team.run_pieces(rows, share * width, &|piece, rows| {
            gather_rows(table, width, indices[piece * share..].iter().copied(), rows);
        });
    }

    #[cold]
    pub(super) fn adopt(&mut self, program: &Program) -> Result<(), OutOfMemory> {
        self.program = None;
        if self.arena.len() * 4 < program.arena_bytes {
            self.arena = Buffer::default();
            self.arena = Buffer::zeros(Elem::I32, program.arena_bytes.div_ceil(4))?;
        }
        self.starts.clear();
        self.starts.extend(program.slots.iter().map(|slot| match &slot.home {
            Home::Constant(buffer) => buffer.start(),
            Home::Arena(offset) => self.arena.start().wrapping_add(*offset),
            Home::Nowhere | Home::Input | Home::Output | Home::Flags | Home::State => std::ptr::null_mut(),
        }));
        self.strides.clear();
        self.strides.resize(program.slots.len(), 0);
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
    pub(super) fn bind(&mut self, binding: &Binding, (elem, start, len): (Option<Elem>, *const u8, usize)) {
        assert!(
            elem == binding.elem && len == binding.len,
            "a buffer differs from what the program declared"
        );
        self.starts[binding.slot.index()] = start.cast_mut();
    }

    /// Also starts to fetch the next batch, if batches have been lying back to back.
    #[inline(always)]
    pub(super) fn bind_input(&mut self, binding: &Binding, input: Slice<'_>) {
        let (at, (elem, start, len)) = (binding.slot.index(), input.parts());
        let follows = self.starts[at].wrapping_add(len * elem.size()).cast_const() == start;
        let stride = if follows { len * elem.size() } else { 0 };
        for offset in (0..stride.min(SMALL_BATCH_BYTES)).step_by(CACHE_LINE) {
            prefetch(start.wrapping_add(stride + offset));
        }
        self.strides[at] = if (SMALL_BATCH_BYTES..=LARGE_BATCH_BYTES).contains(&stride) { stride } else { 0 };
        self.bind(binding, (Some(elem), start, len));
    }
}
