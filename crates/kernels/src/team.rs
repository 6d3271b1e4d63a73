//! Shares a kernel's tasks between the calling thread and helpers borrowed from the rayon pool.
//!
//! A training step has many kernels of a few microseconds each, too short for a rayon join apiece.
//! So helpers are spawned once, serve kernel after kernel, and go back to the pool when none comes
//! for a moment. The caller never waits for a helper to arrive: it runs whatever is unclaimed.
//! Each seat starts on the same share of the tasks every time, which keeps its data in its cache.

use std::cell::UnsafeCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::abort;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Which threads a call may use. The results are the same bits either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Threads {
    /// The calling thread and, for large kernels, the current rayon pool.
    #[default]
    Pool,
    /// Only the calling thread.
    Caller,
}

const SPINS_BEFORE_YIELDING: u32 = 256;
const PATIENCE: Duration = Duration::from_micros(300);

type Task<'a> = dyn Fn(usize) + Sync + 'a;

/// Keeps values that different threads write out of each other's cache lines.
#[repr(align(128))]
#[derive(Default)]
struct Alone<T>(T);

struct Board {
    /// Odd while a job is open to helpers.
    round: AtomicUsize,
    job: UnsafeCell<Option<(*const Task<'static>, usize)>>,
    dismissed: AtomicBool,
}

#[derive(Default)]
struct Seat {
    /// How many tasks of this seat's share are claimed.
    claimed: AtomicUsize,
    /// Whether its helper may be using the job.
    working: AtomicBool,
}

struct Shared {
    board: Alone<Board>,
    seats: Box<[Alone<Seat>]>,
    taken: Box<[AtomicBool]>,
}

// SAFETY: `job` is written only while the round is closed and no helper is working, and it points to
// a `Sync` closure.
unsafe impl Sync for Shared {}
// SAFETY: as for `Sync`.
unsafe impl Send for Shared {}

#[derive(Default)]
pub(crate) struct Team {
    pub(crate) threads: Threads,
    shared: Option<Arc<Shared>>,
}

impl Team {
    /// Runs `task(0)` to `task(count - 1)`, each once, and returns when all are done.
    pub(crate) fn run(&mut self, count: usize, task: &Task<'_>) {
        static CORES: OnceLock<usize> = OnceLock::new();
        let seats = match self.threads {
            Threads::Pool if count > 1 => {
                // Helpers beyond the cores would only take turns with the ones doing the work.
                let cores = CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from));
                rayon::current_num_threads().min(*cores)
            }
            _ => 1,
        };
        self.run_on(seats, count, task);
    }

    /// Runs a task for each piece of `elements`, with the piece's position. All but the last have `len`.
    pub(crate) fn run_pieces<T: Send>(
        &mut self,
        elements: &mut [T],
        len: usize,
        task: &(dyn Fn(usize, &mut [T]) + Sync),
    ) {
        if elements.len() <= len {
            return task(0, elements);
        }
        let (start, total) = (AtomicPtr::new(elements.as_mut_ptr()), elements.len());
        self.run(total.div_ceil(len), &|piece| {
            // SAFETY: each piece is run once, and the pieces divide a slice that is borrowed exclusively.
            task(piece, unsafe {
                std::slice::from_raw_parts_mut(
                    start.load(Relaxed).add(piece * len),
                    len.min(total - piece * len),
                )
            });
        });
    }

    fn run_on(&mut self, seats: usize, count: usize, task: &Task<'_>) {
        if seats == 1 {
            return (0..count).for_each(task);
        }
        if self.shared.as_ref().is_some_and(|shared| shared.seats.len() != seats) {
            self.dismiss();
        }
        let shared = self.shared.get_or_insert_with(|| Shared::new(seats));
        for seat in &shared.seats {
            seat.0.claimed.store(0, Relaxed);
        }
        // SAFETY: no helper reads the job between rounds. The lifetime is erased only until `Close`
        // has seen every helper leave, which happens before this function returns or unwinds.
        unsafe {
            *shared.board.0.job.get() =
                Some((std::mem::transmute::<&Task<'_>, *const Task<'static>>(task), count))
        };
        shared.board.0.round.fetch_add(1, Release);
        let _close = Close(shared);

        for seat in 1..seats.min(count) {
            if !shared.taken[seat].load(Relaxed) {
                shared.taken[seat].store(true, Relaxed);
                let shared = shared.clone();
                rayon::spawn(move || shared.help(seat));
            }
        }
        shared.work(0, count, task);
    }

    fn dismiss(&mut self) {
        if let Some(shared) = self.shared.take() {
            shared.board.0.dismissed.store(true, Relaxed);
        }
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.dismiss();
    }
}

/// Ends a round, and waits for the helpers that joined it.
struct Close<'a>(&'a Shared);

impl Drop for Close<'_> {
    fn drop(&mut self) {
        self.0.board.0.round.fetch_add(1, SeqCst);
        for seat in &self.0.seats[1..] {
            while !wait_briefly(|| !seat.0.working.load(SeqCst)) {
                std::thread::sleep(Duration::from_micros(20));
            }
        }
    }
}

/// Spins, then yields, until `ready` or until patience runs out.
fn wait_briefly(mut ready: impl FnMut() -> bool) -> bool {
    let mut began = None;
    loop {
        for _ in 0..SPINS_BEFORE_YIELDING {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        if began.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return false;
        }
        std::thread::yield_now();
    }
}

impl Shared {
    fn new(seats: usize) -> Arc<Self> {
        Arc::new(Self {
            board: Alone(Board { round: 0.into(), job: None.into(), dismissed: false.into() }),
            seats: (0..seats).map(|_| Alone::default()).collect(),
            taken: (0..seats).map(|_| false.into()).collect(),
        })
    }

    /// Runs this seat's share of the tasks, then what is left of the others'.
    fn work(&self, own: usize, count: usize, task: &Task<'_>) {
        let seats = self.seats.len().min(count);
        for seat in (own..seats).chain(0..own.min(seats)) {
            let (start, end) = (seat * count / seats, (seat + 1) * count / seats);
            let claimed = &self.seats[seat].0.claimed;
            while start + claimed.load(Relaxed) < end {
                let index = start + claimed.fetch_add(1, Relaxed);
                if index < end {
                    task(index);
                }
            }
        }
    }

    fn help(&self, seat: usize) {
        let (board, working) = (&self.board.0, &self.seats[seat].0.working);
        let mut served = 0;
        loop {
            let mut round = 0;
            let called = wait_briefly(|| {
                round = board.round.load(Acquire);
                (round % 2 == 1 && round != served) || board.dismissed.load(Relaxed)
            });
            if !called || board.dismissed.load(Relaxed) {
                return self.taken[seat].store(false, Relaxed);
            }
            // Either the caller sees this flag and waits, or this thread sees the round closed.
            working.store(true, SeqCst);
            if board.round.load(SeqCst) == round {
                // SAFETY: the round is open, and the caller keeps the job alive until `working` is false.
                let job = unsafe { (*board.job.get()).map(|(task, count)| (&*task, count)) };
                if let Some((task, count)) = job {
                    // A task panics only at a bug, and the caller could neither finish its kernel nor stop waiting.
                    catch_unwind(AssertUnwindSafe(|| self.work(seat, count, task)))
                        .unwrap_or_else(|_| abort());
                }
            }
            working.store(false, Release);
            served = round;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_runs_once_at_any_number_of_seats() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
        pool.install(|| {
            let mut team = Team::default();
            for round in 0..3000 {
                let (seats, count) = (1 + round / 600, round % 23);
                let runs: Vec<AtomicUsize> = (0..count).map(|_| 0.into()).collect();
                team.run_on(seats, count, &|index| {
                    runs[index].fetch_add(1, Relaxed);
                });
                assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1), "{seats} seats, {count} tasks");
            }
        });
    }

    #[test]
    fn idle_helpers_go_back_to_the_pool() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let mut team = Team::default();
        pool.install(|| team.run_on(2, 8, &|_| {}));
        // A broadcast finishes only once every worker is free.
        assert_eq!(pool.broadcast(|context| context.index()), [0, 1]);
    }
}
