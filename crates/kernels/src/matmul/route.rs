//! How a product is cut up and computed, as far as its shape decides that.

use super::scratch::{TILE_BYTES, TILE_SIDE};
use super::{Product, dense, transpose_cost};
use crate::program::SMALL_BATCH_BYTES;
use crate::split::Split;
use crate::{Elem, Isa};

/// Cycles below which a second thread costs more than it saves. A bare product moves less memory.
const WORTH_SHARING: usize = 24_000;
const WORTH_SHARING_BARE: usize = 9_000;
/// Cycles below which looking for zeros costs more than it can save.
const WORTH_SAMPLING: usize = 8_000;
/// Up to this many rows do not pay for packing the right factor, and looking at them costs less.
const FEW_ROWS: usize = 4;
const WORTH_SAMPLING_FEW: usize = 1_000;
/// A right factor of this many bytes stays in L2 beside a tile.
const RESIDENT_BYTES: usize = 320 * 1024;
/// The rate at which a batch comes from main memory.
const BYTES_PER_CYCLE: usize = 6;
/// Cycles of work that justify each further pair of partial results.
const PER_DEPTH_PAIR: usize = 2_000_000;

#[derive(Clone, Copy)]
pub(crate) struct Route {
    /// Whether the dense kernel computes the transposed product, with rows along its vector lanes.
    pub(super) mirrored: bool,
    pub(crate) rows: Split,
    pub(crate) columns: Split,
    /// With more than one part, each gives a partial result, and a second round adds them up.
    pub(crate) depth: Split,
    /// Members of the batch in one task.
    pub(super) members: Split,
    pub(super) shared: bool,
    pub(super) sampled: bool,
    /// Whether the sparse kernel reads the right factor where it lies.
    pub(super) in_place: bool,
}

/// The dimension of a layer's product that runs over the batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Samples {
    Rows,
    Depth,
    Columns,
    Unknown,
}

impl Route {
    /// `map_cost` is that of the attached map, if any, in cycles a vector. `fed` says which factors are inputs.
    ///
    /// Threads divide the longest of the three dimensions. That moves the least data between their
    /// caches, and gives a thread the same part of a layer in its forward and backward products.
    /// Samples count double, since a thread that keeps its own hands no activations to another.
    pub(crate) fn plan(
        isa: Isa,
        elem: Elem,
        product: &Product,
        map_cost: Option<usize>,
        samples: Samples,
        fed: [bool; 2],
    ) -> Self {
        let Product { batch, rows, depth, columns, left, right, convolution, right_is_finite } = *product;
        let lanes = isa.lanes(elem);
        // Transposing a large batch waits for memory, where reading it in place fetches the next meanwhile.
        let waiting = |is_turned_batch: bool, side: usize| {
            let bytes = depth.saturating_mul(side * elem.size());
            if is_turned_batch && bytes > SMALL_BATCH_BYTES { bytes / BYTES_PER_CYCLE } else { 0 }
        };
        let straight = dense::cost(lanes, [rows, depth, columns], right.transposed)
            + waiting(fed[1] && right.transposed, columns);
        let mirrored = match convolution {
            None => {
                dense::cost(lanes, [columns, depth, rows], !left.transposed)
                    + transpose_cost(lanes, rows, columns)
                    + waiting(fed[0] && !left.transposed, rows)
            }
            // Windows can only be read element by element.
            Some(_) => usize::MAX,
        };
        let rivals = convolution.map_or(1, |convolution| convolution.pooled[0] * convolution.pooled[1]);
        let in_place = right_is_finite && !right.transposed && rows <= FEW_ROWS;
        let each = straight.min(mirrored).saturating_mul(rivals)
            + map_cost.unwrap_or(0) * (rows * columns).div_ceil(lanes);
        let mut route = Self {
            mirrored: mirrored < straight,
            rows: Split::whole(rows),
            columns: Split::whole(columns),
            depth: Split::whole(depth),
            members: Split::by_size(batch, 1, WORTH_SHARING / 2 / each.max(1)),
            shared: each.saturating_mul(batch) >= WORTH_SHARING
                || straight.min(mirrored) >= WORTH_SHARING_BARE,
            sampled: each >= if in_place { WORTH_SAMPLING_FEW } else { WORTH_SAMPLING },
            in_place,
        };
        if !(route.mirrored || route.sampled || map_cost.is_some() || convolution.is_some()) {
            return route;
        }

        // Whole rows make a block one stretch of memory, but then every block reads all of the right factor.
        let (tile, padded) = (TILE_BYTES / elem.size(), columns.next_multiple_of(lanes));
        let whole_rows =
            rows * padded <= tile || (depth * columns * elem.size() <= RESIDENT_BYTES && padded * 64 <= tile);
        route.columns = Split::by_size(
            columns,
            lanes,
            if whole_rows {
                padded
            } else {
                (tile / TILE_SIDE).max(tile / rows.next_multiple_of(16) / lanes * lanes)
            },
        );
        let tallest = (tile / route.columns.part(0).len().next_multiple_of(lanes)).min(TILE_SIDE) / 16 * 16;
        let row_unit = if route.mirrored { lanes } else { 8 };
        route.rows = Split::by_size(rows, row_unit, tallest.max(16));
        route.columns = Split::by_size(columns, lanes, route.columns.part(0).len().min(tile / 16));

        let blocks = route.rows.parts * route.columns.parts;
        let [tall, deep, wide] =
            [(rows, Samples::Rows), (depth, Samples::Depth), (columns, Samples::Columns)]
                .map(|(size, dimension)| if dimension == samples { 2 * size } else { size });
        // Constant weights can lie in both caches at once, so partial results pay only if they are small beside the depth.
        let shares_weights = right_is_finite && rows >= 64 && depth < 4 * columns;
        if batch > 1 || !route.shared {
            // The members, if anything, keep the threads busy.
        } else if 4 * deep > 5 * tall.max(wide) && blocks <= 2 && rivals == 1 && !shares_weights {
            route.depth = Split::into_parts(depth, 16, 2 * (each / PER_DEPTH_PAIR).clamp(1, 8));
        } else if blocks % 2 == 1 {
            // An even number of blocks keeps two threads equally busy.
            if 2 * tall >= wide && rows > row_unit {
                route.rows = Split::into_parts(rows, row_unit, route.rows.parts + 1);
            } else {
                route.columns = Split::into_parts(columns, lanes, route.columns.parts + 1);
            }
        }
        let (height, width) = (route.rows.part(0).len(), route.columns.part(0).len());
        let room = (height * width.next_multiple_of(lanes)).max(width * height.next_multiple_of(lanes));
        assert!(room <= tile && height <= TILE_SIDE, "a block of {product:?} does not fit a scratch tile");
        route
    }

    /// The rows of the blocks that are handed on: those of the second round, if there is one.
    pub(crate) fn finished_rows(&self) -> Split {
        if self.depth.parts > 1 {
            Split::into_parts(self.rows.len, 2, 2 * self.rows.parts)
        } else {
            self.rows
        }
    }

    pub(super) fn tasks(&self) -> usize {
        self.members.parts * self.depth.parts * self.rows.parts * self.columns.parts
    }

    /// A task's members, depth, rows and columns. Neighbouring tasks go to one thread.
    pub(super) fn task(&self, task: usize) -> [usize; 4] {
        let blocks = self.rows.parts * self.columns.parts;
        let (outer, block) = (task / blocks, task % blocks);
        let [row, column] = match 2 * self.rows.len >= self.columns.len {
            true => [block / self.columns.parts, block % self.columns.parts],
            false => [block % self.rows.parts, block / self.rows.parts],
        };
        [outer / self.depth.parts, outer % self.depth.parts, row, column]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Factor, Slot, mix};

    #[test]
    fn the_blocks_of_any_product_fit_a_scratch_tile_and_cover_it() {
        for case in 0..300_000 {
            let random = |what: u64| mix(mix(case, 0), what) as usize;
            let [rows, depth, columns] =
                [0, 1, 2].map(|what| 1 + random(what) % (2 << (random(what + 3) % 17)));
            let [left, right] = [6, 7].map(|what| Factor {
                slot: Slot::NOWHERE,
                transposed: random(what) % 2 == 0,
                batched: false,
            });
            let product = Product {
                batch: 1,
                rows,
                depth,
                columns,
                left,
                right,
                convolution: None,
                right_is_finite: false,
            };
            let (isa, elem) =
                ([Isa::PORTABLE, Isa::best()][random(8) % 2], [Elem::F32, Elem::F64][random(9) % 2]);
            let route = Route::plan(
                isa,
                elem,
                &product,
                Some(5),
                [Samples::Unknown, Samples::Depth][random(10) % 2],
                [false, random(11) % 2 == 0],
            );
            let [_, deep, row, column] = route.task(route.tasks() - 1);
            let ends = [route.rows.part(row), route.depth.part(deep), route.columns.part(column)]
                .map(|part| part.end);
            assert_eq!(ends, [rows, depth, columns]);
        }
    }
}
