//! Matrix products.
//!
//! The result is cut into blocks, by its shape alone. Each block is computed by one thread, by the
//! dense kernel or, if a factor is mostly zeros, by the sparse one. An attached [`Map`] then
//! consumes the block while it is in the cache.

mod dense;
mod scratch;
mod sparse;
mod view;

use fearless_simd::Simd;
use scratch::{Scratch, TILE_ROW_BYTES, TILE_ROWS};
use view::{Target, View};

use crate::isa::dispatch;
use crate::map::{Fresh, Map};
use crate::program::{Frame, Slot};
use crate::simd::{lanes, transpose};
use crate::split::Split;
use crate::team::Team;
use crate::{Elem, Isa, Number};

/// Cycles below which a second thread costs more than it saves.
const WORTH_SHARING: usize = 16_000;
/// Cycles below which looking for zeros costs more than it can save.
const WORTH_SAMPLING: usize = 4_000;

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
}

impl Product {
    /// Whether attaching a map to a product with this result is faster than running it afterwards.
    pub fn suits_a_map(isa: Isa, elem: Elem, [batch, rows, columns]: [usize; 3]) -> bool {
        batch == 1 && columns >= 2 * isa.lanes(elem) && rows * columns >= 4096
    }
}

pub(crate) enum Sink {
    Buffer(Slot),
    Map(Map),
}

pub(crate) struct MatMul {
    isa: Isa,
    elem: Elem,
    product: Product,
    route: Route,
    pub(crate) sink: Sink,
}

/// How a product is computed, as far as its shape decides that.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    /// Whether the dense kernel computes the transposed product, with rows along its vector lanes.
    mirrored: bool,
    pub(crate) rows: Split,
    pub(crate) columns: Split,
    /// Members of the batch in one task.
    members: Split,
    shared: bool,
    sampled: bool,
}

impl Route {
    /// `map_cost` is that of the attached map, if any, in cycles a vector.
    pub(crate) fn plan(isa: Isa, elem: Elem, product: &Product, map_cost: Option<usize>) -> Self {
        let Product { batch, rows, depth, columns, left, right } = *product;
        let lanes = isa.lanes(elem);
        let straight = dense::cost(lanes, [rows, depth, columns], right.transposed);
        let mirrored = dense::cost(lanes, [columns, depth, rows], !left.transposed)
            + transpose_cost(lanes, rows, columns);
        let each = straight.min(mirrored) + map_cost.unwrap_or(0) * rows * columns.div_ceil(lanes);
        let (mirrored, sampled) = (mirrored < straight, each >= WORTH_SAMPLING);

        let (mut row_split, mut column_split) = (Split::whole(rows), Split::whole(columns));
        if mirrored || sampled || map_cost.is_some() {
            let row_unit = if mirrored { lanes } else { 8 };
            row_split = Split::by_size(rows, row_unit, TILE_ROWS);
            column_split = Split::by_size(columns, lanes, TILE_ROW_BYTES / elem.size());
            // An even number of blocks keeps two threads equally busy.
            if batch == 1 && each >= WORTH_SHARING && row_split.parts * column_split.parts % 2 == 1 {
                if rows / row_split.parts >= columns / column_split.parts {
                    row_split = Split::into_parts(rows, row_unit, row_split.parts + 1);
                } else {
                    column_split = Split::into_parts(columns, lanes, column_split.parts + 1);
                }
            }
        }
        let members = Split::by_size(batch, 1, WORTH_SHARING / 2 / each.max(1));
        let shared = each.saturating_mul(batch) >= WORTH_SHARING;
        Self { mirrored, rows: row_split, columns: column_split, members, shared, sampled }
    }

    fn tasks(&self) -> usize {
        self.members.parts * self.rows.parts * self.columns.parts
    }
}

/// Roughly, in cycles.
fn transpose_cost(lanes: usize, rows: usize, columns: usize) -> usize {
    30 + (rows * columns).min(rows.div_ceil(lanes) * columns.div_ceil(lanes) * lanes * 3)
}

impl MatMul {
    pub(crate) fn new(isa: Isa, elem: Elem, product: Product, route: Route, sink: Sink) -> Self {
        Self { isa, elem, product, route, sink }
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.route.shared && self.route.tasks() > 1
    }

    /// # Safety
    /// `frame` must hold the buffers that the builder checked this product against.
    #[inline]
    pub(crate) unsafe fn run(&self, frame: Frame<'_>, team: &mut Team) {
        let Route { rows, columns, .. } = self.route;
        // SAFETY: by this function's contract; different tasks write different blocks.
        unsafe {
            if self.route.tasks() == 1 {
                return self.run_task(frame, [0; 3]);
            }
            let task = |task: usize| {
                let (members, block) =
                    (task / (rows.parts * columns.parts), task % (rows.parts * columns.parts));
                // Neighbouring tasks go to one thread, so they share the larger factor.
                let [row, column] = match rows.len >= columns.len {
                    true => [block / columns.parts, block % columns.parts],
                    false => [block % rows.parts, block / rows.parts],
                };
                self.run_task(frame, [members, row, column]);
            };
            if self.route.shared {
                team.run(self.route.tasks(), &task)
            } else {
                (0..self.route.tasks()).for_each(task)
            }
            if let Sink::Map(map) = &self.sink {
                map.finish(frame);
            }
        }
    }

    /// # Safety
    /// As for `run`, and no other thread may be running the same task.
    #[inline]
    unsafe fn run_task(&self, frame: Frame<'_>, task: [usize; 3]) {
        // SAFETY: by this function's contract.
        dispatch!(self.isa, self.elem, s, T => unsafe { self.run_task_as::<_, T>(s, frame, task) })
    }

    /// # Safety
    /// As for `run_task`.
    unsafe fn run_task_as<S: Simd, T: Number>(&self, s: S, frame: Frame<'_>, task: [usize; 3]) {
        let Product { rows, depth, columns, left, right, .. } = self.product;
        let (row_range, column_range) = (self.route.rows.part(task[1]), self.route.columns.part(task[2]));
        let scratch = Scratch::of_this_thread();
        for member in self.route.members.part(task[0]) {
            // SAFETY: the ranges lie within the matrices, and a block that goes to a map fits the scratch tile.
            unsafe {
                let a = View::<T>::of(frame, left, member, [rows, depth]).part(row_range.clone(), 0..depth);
                let b = View::<T>::of(frame, right, member, [depth, columns])
                    .part(0..depth, column_range.clone());
                match &self.sink {
                    Sink::Buffer(slot) => {
                        let corner = (member * rows + row_range.start) * columns + column_range.start;
                        self.multiply(
                            s,
                            a,
                            b,
                            Target { start: frame.start::<T>(*slot).add(corner), stride: columns },
                            scratch,
                        );
                    }
                    Sink::Map(map) => {
                        let tile = Target {
                            start: scratch.tile(),
                            stride: b.columns.next_multiple_of(lanes::<S, T>()),
                        };
                        self.multiply(s, a, b, tile, scratch);
                        let origin = tile
                            .start
                            .wrapping_sub(row_range.start * tile.stride + column_range.start)
                            .cast();
                        map.run_block(
                            frame,
                            [0, task[1], task[2]],
                            Fresh { origin, row_stride: tile.stride },
                        );
                    }
                }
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
        // SAFETY: by this function's contract.
        unsafe {
            if self.route.sampled && T::ELEM.is_float() {
                let turning = transpose_cost(lanes, a.rows, b.columns);
                let sides = [(false, a, b, 0), (true, b.transposed(), a.transposed(), turning)];
                let (_, left, right, extra) = sides[usize::from(mirrored)];
                let mut best = extra
                    + dense::cost(lanes, [left.rows, left.columns, right.columns], !right.has_rows_in_line());
                for (side, left, right, extra) in sides {
                    if let Some(cost) = sparse::cost_if_below(s, left, right, best.saturating_sub(extra)) {
                        (best, mirrored, skip_zeros) = (cost + extra, side, true);
                    }
                }
            }
            let kernel = if skip_zeros { sparse::multiply::<S, T> } else { dense::multiply::<S, T> };
            if mirrored {
                let turned = Target { start: scratch.second_tile(), stride: a.rows.next_multiple_of(lanes) };
                kernel(s, b.transposed(), a.transposed(), turned, scratch);
                transpose(s, (turned.start, turned.stride), (c.start, c.stride), [b.columns, a.rows]);
            } else {
                kernel(s, a, b, c, scratch);
            }
        }
    }
}
