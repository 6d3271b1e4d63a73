//! The kernels other than maps and products. Each writes one buffer, as a plain slice.

use std::sync::Arc;

use fearless_simd::Simd;

use super::builder::product_of;
use super::{Builder, Cause, Frame, Slot};
use crate::isa::{dispatch, with_token};
use crate::split::{PIECE, per_piece};
use crate::team::Team;
use crate::{
    Axis, Draw, Elem, Flow, Isa, Number, Picks, Pool, Slice, SliceMut, Spread, Strided, index, mix, with_elem,
};

/// A function of the caller's, from some buffers to one.
pub type HostFn = Arc<
    dyn Fn(&[Slice<'_>], SliceMut<'_>) -> Result<(), Box<dyn std::error::Error + Send + Sync>> + Send + Sync,
>;

/// A kernel that reads some buffers and writes `to`, which must be none of them. No buffer may be empty.
#[derive(Clone)]
#[allow(missing_docs, reason = "each variant's doc names its fields")]
pub enum Routine {
    /// Copies a box of elements from each of the `parts` in turn, and leaves the rest of `to` as it is.
    Copy { parts: Vec<(Slot, Strided)>, to: Slot },
    /// Converts each element, as Rust's `as` does.
    Cast { from: Slot, to: Slot },
    /// Like `Cast`, but fails unless each of these integers is in `0..bound`.
    CheckIndices { from: Slot, to: Slot, bound: usize },
    /// Fails if any element of `from` is zero; else writes a 1.
    CheckAll { from: Slot, to: Slot },
    /// Picks elements of a table by i64 indices. One out of range is a bug in the caller, which panics
    /// or, on a helper thread, aborts.
    Gather { from: Slot, indices: Slot, to: Slot, picks: Picks },
    /// Adds `from` to the picked elements of the table `to`.
    ScatterAdd { from: Slot, indices: Slot, to: Slot, picks: Picks },
    /// Overwrites the picked elements of the table `to`.
    ScatterSet { from: Slot, indices: Slot, to: Slot, picks: Picks },
    /// Gives each row the sum of all rows with its index. The i64 `scratch` has a
    /// [length of its own](crate::duplicates_scratch_len).
    SumDuplicates { from: Slot, indices: Slot, scratch: Slot, to: Slot },
    /// The i64 position of the largest element along an axis.
    ArgMax { from: Slot, to: Slot, axis: Axis },
    /// Running sums along an axis.
    CumSum { from: Slot, to: Slot, axis: Axis, backward: bool },
    /// Pools or unpools floats. Each window stands for the tap where the images `guide` are first
    /// largest or, with no guide, for the mean of its taps.
    Pool { from: Slot, guide: Option<Slot>, to: Slot, pool: Box<Pool> },
    /// Spreads the product of the floats `left` and `right` over the images `to`.
    Spread { left: Slot, right: Slot, to: Slot, spread: Arc<Spread> },
    /// Random floats that depend only on an i64 `seed`, the `key` and an i64 `counter`.
    Random { seed: Slot, counter: Slot, to: Slot, key: u64, draw: Draw },
    /// Calls back to the caller.
    Host { from: Vec<Slot>, to: Slot, function: HostFn },
}

impl Routine {
    /// Checks the types, lengths and distinctness that `run` relies on.
    pub(super) fn checked(mut self, builder: &mut Builder) -> Self {
        let as_it_is = |slot: Slot| (slot, builder.describe(slot).0, builder.describe(slot).1);
        let shaped = |slot: Slot, like: Slot, len: usize| (slot, builder.describe(like).0, len);
        let len = |slot: Slot| builder.describe(slot).1;
        let (reads, writes) = match &mut self {
            Self::Copy { parts, to } => {
                assert!(
                    parts.iter().all(|(from, layout)| layout.fits(len(*from), len(*to))),
                    "a copy does not fit its buffers"
                );
                if !run_together(parts) {
                    parts.iter_mut().for_each(|(_, layout)| *layout = layout.clone().simplified());
                }
                (parts.iter().map(|&(from, _)| shaped(from, *to, len(from))).collect(), vec![as_it_is(*to)])
            }
            &mut (Self::Cast { from, to } | Self::CheckIndices { from, to, .. }) => {
                (vec![as_it_is(from)], vec![shaped(to, to, len(from))])
            }
            &mut Self::CheckAll { from, to } => (vec![as_it_is(from)], vec![shaped(to, to, 1)]),
            &mut Self::Gather { from, indices, to, picks } => (
                vec![shaped(from, from, picks.table.len()), (indices, Elem::I64, picks.index_count())],
                vec![shaped(to, from, picks.picked_len())],
            ),
            &mut (Self::ScatterAdd { from, indices, to, picks }
            | Self::ScatterSet { from, indices, to, picks }) => (
                vec![shaped(from, from, picks.picked_len()), (indices, Elem::I64, picks.index_count())],
                vec![shaped(to, from, picks.table.len())],
            ),
            &mut Self::SumDuplicates { from, indices, scratch, to } => (
                vec![as_it_is(from), (indices, Elem::I64, len(indices))],
                vec![
                    shaped(to, from, len(from)),
                    (scratch, Elem::I64, index::duplicates_scratch_len(len(indices))),
                ],
            ),
            &mut Self::ArgMax { from, to, axis } => {
                (vec![shaped(from, from, axis.len())], vec![(to, Elem::I64, axis.outer * axis.inner)])
            }
            &mut Self::CumSum { from, to, axis, .. } => {
                (vec![shaped(from, from, axis.len())], vec![shaped(to, from, axis.len())])
            }
            &mut Self::Pool { from, guide, to, ref pool } => {
                assert!(pool.is_sound() && builder.describe(from).0.is_float(), "cannot pool these");
                let [images, windows] =
                    [pool.windows.image_dims(), pool.windows.window_dims()].map(|dims| product_of(&dims));
                let (read, written) =
                    if pool.flow == Flow::Gather { (images, windows) } else { (windows, images) };
                let guide = guide.map(|guide| shaped(guide, from, images));
                (
                    [shaped(from, from, read)].into_iter().chain(guide).collect(),
                    vec![shaped(to, from, written)],
                )
            }
            &mut Self::Spread { left, right, to, ref spread } => {
                assert!(builder.describe(to).0.is_float(), "cannot spread these");
                let [lefts, rights] = spread.windows.matrix().map(|side| product_of(&[side, spread.depth]));
                (
                    vec![shaped(left, to, lefts), shaped(right, to, rights)],
                    vec![shaped(to, to, product_of(&spread.windows.image_dims()))],
                )
            }
            &mut Self::Random { seed, counter, to, .. } => {
                (vec![(seed, Elem::I64, 1), (counter, Elem::I64, 1)], vec![as_it_is(to)])
            }
            Self::Host { from, to, .. } => {
                (from.iter().map(|&slot| as_it_is(slot)).collect(), vec![as_it_is(*to)])
            }
        };
        for (position, &(slot, elem, len)) in writes.iter().enumerate() {
            assert!(
                reads.iter().chain(&writes[..position]).all(|other| other.0 != slot),
                "a routine overwrites its input"
            );
            builder.writes(slot, elem, len);
        }
        reads.into_iter().for_each(|(slot, elem, len)| builder.reads(slot, elem, len));
        self
    }

    /// Whether it may be large enough to share between threads.
    pub(super) fn is_shared(&self, len: impl Fn(Slot) -> usize) -> bool {
        match *self {
            Self::Copy { to, .. } | Self::Cast { to, .. } | Self::Gather { to, .. } => len(to) > PIECE,
            Self::ArgMax { axis, .. } => axis.outer > per_piece(axis.size * axis.inner),
            Self::Pool { ref pool, .. } => pool.tasks().parts > 1,
            Self::Spread { ref spread, .. } => spread.tasks().parts > 1,
            _ => false,
        }
    }

    /// # Safety
    /// `frame` must hold the buffers that this routine was checked against.
    pub(super) unsafe fn run(&self, isa: Isa, frame: Frame<'_>, team: &mut Team) -> Result<(), Cause> {
        /// Compiles plain loops for the chosen instruction set.
        macro_rules! vectorized {
            ($body:expr) => {
                with_token!(isa, s => s.vectorize(#[inline(always)] || $body))
            };
        }
        // SAFETY: `checked` saw that each slot has the type it is read as here, and that a written
        // one is writable and differs from all the others.
        unsafe {
            match *self {
                Self::Copy { ref parts, to } => dispatch!(isa, frame.elem(to), s, T => {
                    let sources = parts.iter().map(|(from, layout)| (frame.read::<T>(*from), layout));
                    if run_together(parts) {
                        Strided::run_together(s, sources, frame.write(to), team);
                    } else {
                        sources.for_each(|(from, layout)| layout.run(s, from, frame.write(to), team));
                    }
                }),
                Self::Cast { from, to } | Self::CheckIndices { from, to, .. } => {
                    with_elem!(frame.elem(from), T => {
                        let from = frame.read::<T>(from);
                        if let Self::CheckIndices { bound, .. } = *self
                            && !T::ELEM.is_float()
                            && let Some((position, value)) = vectorized!(index::first_out_of_range(from, bound))
                        {
                            return Err(Cause::OutOfRange { position, value, bound });
                        }
                        with_elem!(frame.elem(to), U => team.run_pieces(frame.write::<U>(to), PIECE, &|piece, to| {
                            vectorized!(cast(&from[piece * PIECE..], to));
                        }));
                    })
                }
                Self::CheckAll { from, to } => {
                    if with_elem!(frame.elem(from), T => frame.read::<T>(from).contains(&0.cast())) {
                        return Err(Cause::Zero);
                    }
                    with_elem!(frame.elem(to), T => frame.write::<T>(to).fill(1.cast()));
                }
                Self::Gather { from, indices, to, picks } => {
                    with_elem!(frame.elem(to), T => picks.gather::<T>(frame.read(from), frame.read(indices), frame.write(to), team));
                }
                Self::ScatterAdd { from, indices, to, picks } => with_elem!(frame.elem(to), T => {
                    picks.scatter::<T>(frame.write(to), frame.read(indices), frame.read(from), crate::simd::Lane::plus);
                }),
                Self::ScatterSet { from, indices, to, picks } => with_elem!(frame.elem(to), T => {
                    picks.scatter::<T>(frame.write(to), frame.read(indices), frame.read(from), |_, new| new);
                }),
                Self::SumDuplicates { from, indices, scratch, to } => with_elem!(frame.elem(to), T => {
                    index::sum_duplicates::<T>(frame.read(indices), frame.read(from), frame.write(scratch), frame.write(to));
                }),
                Self::ArgMax { from, to, axis } => dispatch!(isa, frame.elem(from), s, T => {
                    let (from, layer) = (frame.read::<T>(from), axis.size * axis.inner);
                    let layers = per_piece(layer);
                    team.run_pieces(frame.write(to), layers * axis.inner, &|piece, to| {
                        s.vectorize(#[inline(always)] || axis.argmax(s, &from[piece * layers * layer..], to));
                    });
                }),
                Self::CumSum { from, to, axis, backward } => with_elem!(frame.elem(to), T => {
                    let run = if T::ELEM.is_float() { Axis::cumsum::<T, f64> } else { Axis::cumsum::<T, i64> };
                    run(axis, frame.read(from), frame.write(to), backward);
                }),
                Self::Pool { from, guide, to, ref pool } => {
                    let tasks = pool.tasks();
                    team.run(tasks.parts, &|task| dispatch!(isa, frame.elem(to), s, T => if const { T::ELEM.is_float() } {
                        let guide = guide.map(|guide| frame.start::<T>(guide).cast_const());
                        pool.run::<_, T>(s, tasks.part(task), (frame.start(from), guide, frame.start(to)));
                    }));
                }
                Self::Spread { left, right, to, ref spread } => {
                    let tasks = spread.tasks();
                    team.run(tasks.parts, &|task| {
                        dispatch!(isa, frame.elem(to), s, T => if const { T::ELEM.is_float() } {
                            let factors = [left, right].map(|slot| frame.start::<T>(slot).cast_const());
                            spread.run::<_, T>(s, tasks.part(task), factors, frame.start(to));
                        })
                    });
                }
                Self::Random { seed, counter, to, key, draw } => {
                    let [seed, counter] = [seed, counter].map(|slot| frame.read::<i64>(slot)[0] as u64);
                    let stream = mix(mix(mix(seed, 0), key), counter);
                    dispatch!(isa, frame.elem(to), s, T => s.vectorize(#[inline(always)] || draw.fill::<T>(stream, frame.write(to))));
                }
                Self::Host { ref from, to, ref function } => {
                    let inputs: Vec<_> = from
                        .iter()
                        .map(|&slot| with_elem!(frame.elem(slot), T => T::erase(frame.read(slot))))
                        .collect();
                    function(&inputs, with_elem!(frame.elem(to), T => T::erase_mut(frame.write(to))))
                        .map_err(Cause::Host)?;
                }
            }
        }
        Ok(())
    }
}

fn run_together(parts: &[(Slot, Strided)]) -> bool {
    parts.len() > 1 && Strided::fill_the_same_steps(parts.iter().map(|(_, layout)| layout))
}

#[inline(always)]
fn cast<T: Number, U: Number>(from: &[T], to: &mut [U]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = from.cast();
    }
}
