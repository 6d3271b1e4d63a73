//! Matrix products.
//!
//! The result is cut into blocks, by its shape alone. Each block is computed by one thread, by the
//! dense kernel or, if a factor is mostly zeros, by the sparse one. An attached [`Map`] then
//! consumes the block while it is in the cache.

mod blanks;
mod convolution;
mod dense;
mod panels;
mod route;
mod scratch;
mod sparse;
mod spread;
mod view;

pub use convolution::Convolution;
use convolution::Layout;
use fearless_simd::Simd;
pub(crate) use route::{Route, Samples};
use scratch::Scratch;
use sparse::Right;
pub use spread::Spread;
use view::{Target, View};

use crate::isa::dispatch;
use crate::map::{Fresh, Map};
use crate::program::{Frame, Slot};
use crate::simd::{lanes, transpose};
use crate::team::Team;
use crate::{Elem, Isa, Number};

/// One side of a [`Product`]: row-major matrices, back to back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Factor {
    /// The buffer.
    pub slot: Slot,
    /// Whether the buffer holds the transposes of the matrices to multiply.
    pub transposed: bool,
    /// Whether there is a matrix for each member of the batch, rather than one for all.
    pub batched: bool,
}

/// `batch` products of a `rows × depth` matrix and a `depth × columns` one. No size may be 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the type's doc names each field")]
pub struct Product {
    pub batch: usize,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    pub left: Factor,
    pub right: Factor,
    /// Makes the left factor a matrix of windows over its buffer, which must hold floats.
    pub convolution: Option<Convolution>,
    /// Promises that the right factor holds no NaN or infinity, so that zeros can be skipped without looking.
    pub right_is_finite: bool,
}

impl Product {
    /// Whether attaching a map to a product with this result is faster than running it afterwards.
    /// A map that broadcasts or reduces along rows or columns has to follow them, so they must not be short.
    pub fn suits_a_map(isa: Isa, elem: Elem, [batch, rows, columns]: [usize; 3], follows_rows: bool) -> bool {
        // Shorter rows will do where the result would not stay in L2 for a second pass.
        let shortest = if rows * columns >= 1 << 17 { 1 } else { 2 } * isa.lanes(elem);
        batch == 1 && rows * columns >= 4096 && (!follows_rows || columns >= shortest)
    }
}

pub(crate) enum Sink {
    Buffer(Slot),
    /// A map over rows and columns.
    Map(Map),
    /// A map that sees the product as one long row.
    FlatMap(Map),
}

pub(crate) struct MatMul {
    pub(crate) isa: Isa,
    pub(crate) elem: Elem,
    pub(crate) product: Product,
    pub(crate) windows: Option<Layout>,
    pub(crate) route: Route,
    /// A whole result for each part of the depth, if that is split.
    pub(crate) partials: Option<Slot>,
    pub(crate) sink: Sink,
}

/// Roughly, in cycles.
fn transpose_cost(lanes: usize, rows: usize, columns: usize) -> usize {
    30 + (rows * columns).min(rows.div_ceil(lanes) * columns.div_ceil(lanes) * lanes * 3)
}

impl MatMul {
    pub(crate) fn is_shared(&self) -> bool {
        self.route.shared && self.route.tasks() > 1
    }

    /// # Safety
    /// `frame` must hold the buffers that the builder checked this product against.
    #[inline]
    pub(crate) unsafe fn run(&self, frame: Frame<'_>, team: &mut Team) {
        let route = &self.route;
        let mut run_all = |count: usize, task: &(dyn Fn(usize) + Sync)| {
            if route.shared { team.run(count, task) } else { (0..count).for_each(task) }
        };
        // SAFETY: by this function's contract; different tasks write different blocks.
        unsafe {
            if route.tasks() == 1 {
                return self.run_task(frame, [0; 4]);
            }
            run_all(route.tasks(), &|task| self.run_task(frame, route.task(task)));
            if let Some(partials) = self.partials {
                let (blocks, across) =
                    (route.finished_rows().parts * route.columns.parts, route.columns.parts);
                run_all(
                    blocks,
                    &|block| dispatch!(self.isa, self.elem, s, T => self.add_up::<_, T>(s, frame, partials, [block / across, block % across])),
                );
            }
            if let Sink::Map(map) | Sink::FlatMap(map) = &self.sink {
                map.finish(frame);
            }
        }
    }

    /// # Safety
    /// As for `run`, and no other thread may be running the same task.
    #[inline]
    unsafe fn run_task(&self, frame: Frame<'_>, task: [usize; 4]) {
        // SAFETY: by this function's contract.
        dispatch!(self.isa, self.elem, s, T => unsafe { self.run_task_as::<_, T>(s, frame, task) })
    }

    /// # Safety
    /// As for `run_task`.
    unsafe fn run_task_as<S: Simd, T: Number>(
        &self,
        s: S,
        frame: Frame<'_>,
        [members, deep, row, column]: [usize; 4],
    ) {
        let Product { rows, depth, columns, left, right, .. } = self.product;
        let (row_range, depth_range, column_range) =
            (self.route.rows.part(row), self.route.depth.part(deep), self.route.columns.part(column));
        let scratch = Scratch::of_this_thread();
        let in_buffer = |slot: Slot, matrix: usize| {
            Target { start: frame.start::<T>(slot), stride: columns }
                .at(matrix * rows + row_range.start, column_range.start)
        };
        for member in self.route.members.part(members) {
            let a = View::<T>::of(frame, left, member, [rows, depth])
                .part(row_range.clone(), depth_range.clone());
            let b = View::<T>::of(frame, right, member, [depth, columns])
                .part(depth_range.clone(), column_range.clone());
            let c = match (self.partials, &self.sink) {
                (Some(partials), _) => in_buffer(partials, deep),
                (None, Sink::Buffer(slot)) => in_buffer(*slot, member),
                (None, Sink::Map(_)) => {
                    Target { start: scratch.tile(), stride: b.columns.next_multiple_of(lanes::<S, T>()) }
                }
                (None, Sink::FlatMap(_)) => Target { start: scratch.tile(), stride: columns },
            };
            // SAFETY: the ranges lie within the matrices, and the route's blocks fit a scratch tile.
            unsafe {
                match &self.windows {
                    Some(windows) if const { T::ELEM.is_float() } => {
                        let part = [row_range.clone(), depth_range.clone()];
                        windows.multiply(s, (frame.start(left.slot), part), b, c, scratch);
                    }
                    _ => self.multiply(s, a, b, c, scratch),
                }
                if self.partials.is_none() {
                    self.hand_on(frame, c, [row, column], [row_range.start, column_range.start]);
                }
            }
        }
    }

    /// Adds up one block of the partial results.
    ///
    /// # Safety
    /// As for `run_task`, after every task of the first round.
    unsafe fn add_up<S: Simd, T: Number>(
        &self,
        s: S,
        frame: Frame<'_>,
        partials: Slot,
        [row, column]: [usize; 2],
    ) {
        let (Product { rows, columns, .. }, parts) = (self.product, self.route.depth.parts);
        let (row_range, column_range) =
            (self.route.finished_rows().part(row), self.route.columns.part(column));
        let first = Target { start: frame.start::<T>(partials), stride: columns }
            .at(row_range.start, column_range.start);
        let sums = match self.sink {
            Sink::Buffer(slot) => Target { start: frame.start::<T>(slot), stride: columns }
                .at(row_range.start, column_range.start),
            _ => Target { start: Scratch::of_this_thread().tile(), stride: column_range.len() },
        };
        // Whole rows are one run.
        let (runs, len) = if column_range.len() == columns {
            (1, row_range.len() * columns)
        } else {
            (row_range.len(), column_range.len())
        };
        // SAFETY: the block lies within each partial result, and only this task writes its sums.
        s.vectorize(
            #[inline(always)]
            || unsafe {
                for run in 0..runs {
                    let part =
                        |part: usize| std::slice::from_raw_parts(first.at(part * rows + run, 0).start, len);
                    let sums = std::slice::from_raw_parts_mut(sums.at(run, 0).start, len);
                    for ((sum, &a), &b) in sums.iter_mut().zip(part(0)).zip(part(1)) {
                        *sum = a.plus(b);
                    }
                    for later in 2..parts {
                        for (sum, &more) in sums.iter_mut().zip(part(later)) {
                            *sum = sum.plus(more);
                        }
                    }
                }
            },
        );
        // SAFETY: the block is whole now.
        unsafe { self.hand_on(frame, sums, [row, column], [row_range.start, column_range.start]) };
    }

    /// Runs the attached map, if any, on a finished block with this index and this first element.
    ///
    /// # Safety
    /// As for `run_task`.
    #[inline(always)]
    unsafe fn hand_on<T>(&self, frame: Frame<'_>, block: Target<T>, index: [usize; 2], corner: [usize; 2]) {
        let fresh = Fresh {
            origin: block.start.wrapping_sub(corner[0] * block.stride + corner[1]).cast(),
            row_stride: block.stride,
        };
        // SAFETY: the map's blocks are the route's.
        unsafe {
            match &self.sink {
                Sink::Buffer(_) => {}
                Sink::Map(map) => map.run_block(frame, [0, index[0], index[1]], fresh),
                Sink::FlatMap(map) => map.run_block(frame, [0, 0, index[0]], fresh),
            }
        }
    }

    /// Computes one block by the cheapest way for its shape and its share of zeros.
    ///
    /// # Safety
    /// The views and the target must be valid. If the route mirrors or samples, the block must fit a scratch tile.
    #[inline(always)]
    unsafe fn multiply<S: Simd, T: Number>(
        &self,
        s: S,
        a: View<T>,
        b: View<T>,
        c: Target<T>,
        scratch: Scratch,
    ) {
        let (lanes, mut mirrored, mut skip_zeros) = (lanes::<S, T>(), self.route.mirrored, false);
        let right = |mirrored: bool| {
            if self.route.in_place && !mirrored { Right::FiniteInPlace } else { Right::Packed }
        };
        // SAFETY: by this function's contract.
        unsafe {
            if const { T::ELEM.is_float() } && self.route.sampled {
                let turning = transpose_cost(lanes, a.rows, b.columns);
                let sides = [(false, a, b, 0), (true, b.transposed(), a.transposed(), turning)];
                let (_, a, b, extra) = sides[usize::from(mirrored)];
                let mut best =
                    extra + dense::cost(lanes, [a.rows, a.columns, b.columns], !b.has_rows_in_line());
                for (side, a, b, extra) in sides {
                    if let Some(cost) =
                        sparse::cost_if_below(s, a, (b, right(side)), best.saturating_sub(extra))
                    {
                        (best, mirrored, skip_zeros) = (cost + extra, side, true);
                    }
                }
            }
            let kernel = |a, b, c| {
                if const { T::ELEM.is_float() } && skip_zeros {
                    sparse::multiply(s, a, (b, right(mirrored)), c, scratch);
                } else {
                    dense::multiply(s, dense::Left { a, offsets: None, blanks: None }, b, c, scratch);
                }
            };
            if mirrored {
                let turned = Target { start: scratch.second_tile(), stride: a.rows.next_multiple_of(lanes) };
                kernel(b.transposed(), a.transposed(), turned);
                transpose(s, (turned.start, turned.stride), (c.start, c.stride), [b.columns, a.rows]);
            } else {
                kernel(a, b, c);
            }
        }
    }
}
