//! Fused elementwise loops, with broadcasts as their inputs and reductions as their outputs.
//!
//! A map runs a short program for every point of a space of `[layers, rows, columns]`. The program
//! has one running value, which the interpreter keeps in up to eight vector registers.

mod code;
mod interpret;

use std::ops::Range;

pub use code::{Binary, Instruction, MAX_TEMPS, Reduction, Source, Spans, Unary};
use code::{Compiled, Opcode, Place};
use fearless_simd::Simd;

use crate::isa::dispatch;
use crate::program::{Frame, Slot};
use crate::split::Split;
use crate::team::Team;
use crate::{Elem, Isa, Number, with_elem};

/// Elements in one task: enough to hide its overhead, and few enough to balance threads.
const BLOCK: usize = 16 * 1024;
/// The most terms added one after another. Longer sums are cut up and added as a tree.
const LONGEST_RUN: usize = 512;
/// Vector instructions below which a second thread costs more than it saves.
const WORTH_SHARING: usize = 30_000;

pub(crate) struct Map {
    isa: Isa,
    elem: Elem,
    /// How each dimension is cut into blocks. It depends on the shapes alone, and so do the bits.
    blocks: [Split; 3],
    code: Box<[Compiled]>,
    totals: Box<[Total]>,
    shared: bool,
}

/// A reduction's result. Where blocks share it, each fills a copy, and the copies are then combined.
struct Total {
    reduction: Reduction,
    target: Slot,
    len: usize,
    copies: usize,
    partials: Slot,
    /// How far a step along each dimension of blocks moves through the copies.
    block_strides: [usize; 3],
}

/// The block of a matrix product that a map is applied to, while it is still in the cache.
#[derive(Clone, Copy)]
pub(crate) struct Fresh {
    /// Where element (0, 0) of the whole product would be.
    pub(crate) origin: *mut u8,
    pub(crate) row_stride: usize,
}

impl Fresh {
    const NOTHING: Self = Self { origin: std::ptr::null_mut(), row_stride: 0 };
}

pub(crate) struct Block {
    index: [usize; 3],
    ranges: [Range<usize>; 3],
    fresh: Fresh,
}

impl Map {
    /// Cuts a space into blocks that suit this code.
    pub(crate) fn blocks_for(
        isa: Isa,
        elem: Elem,
        [layers, rows, columns]: [usize; 3],
        code: &[Instruction],
    ) -> [Split; 3] {
        // Along a reduced dimension, a block is short enough for precision but, where each block
        // writes whole rows of partial results, long enough that these stay few.
        let reductions = || {
            code.iter()
                .filter_map(|i| if let Instruction::Reduce(_, _, spans) = i { Some(spans) } else { None })
        };
        let limits = [0, 1].map(|dim| {
            let across = || reductions().filter(|spans| !spans[dim]);
            (
                if across().any(|spans| spans[2]) { 64 } else { 1 },
                if across().count() > 0 { LONGEST_RUN } else { BLOCK },
            )
        });
        let widest = if limits[0].0.max(limits[1].0) > 1 { BLOCK / 8 } else { BLOCK };
        let width = columns.clamp(1, widest);
        let height = (BLOCK / width).clamp(limits[1].0, limits[1].1);
        let depth = (BLOCK / (width * height.min(rows).max(1))).clamp(limits[0].0, limits[0].1);
        let row_unit = if height >= 8 { 8 } else { 1 };
        [
            Split::by_size(layers, 1, depth),
            Split::by_size(rows, row_unit, height),
            Split::by_size(columns, 8 * isa.lanes(elem), width),
        ]
    }

    /// `scratch` gives a temporary of a length, for partial results.
    pub(crate) fn new(
        isa: Isa,
        elem: Elem,
        blocks: [Split; 3],
        code: &[Instruction],
        mut scratch: impl FnMut(usize) -> Slot,
    ) -> Self {
        let dims = blocks.map(|split| split.len);
        let (mut compiled, mut totals) = (Vec::with_capacity(code.len()), Vec::new());
        for instruction in code {
            if let Instruction::Reduce(reduction, target, spans) = *instruction {
                let (mut block_strides, len, mut copies) = ([0; 3], spans.len(dims), 1);
                for dim in (0..3).filter(|&dim| !spans[dim]) {
                    block_strides[dim] = copies * len;
                    copies *= blocks[dim].parts;
                }
                let partials = if copies > 1 { scratch(copies * len) } else { target };
                let place = Place::Total { index: totals.len() as u32 };
                compiled.push(Compiled {
                    opcode: Opcode::reduce(reduction),
                    place,
                    strides: spans.strides(dims),
                });
                totals.push(Total { reduction, target, len, copies, partials, block_strides });
            } else {
                instruction.compile(dims, &mut compiled);
            }
        }
        let vectors = dims[0] * dims[1] * dims[2].div_ceil(isa.lanes(elem));
        let shared = vectors.saturating_mul(code.iter().map(Instruction::cost).sum()) >= WORTH_SHARING;
        Self { isa, elem, blocks, code: compiled.into(), totals: totals.into(), shared }
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.shared && self.blocks.iter().any(|split| split.parts > 1)
    }

    /// # Safety
    /// `frame` must hold the buffers that the builder checked this map against.
    #[inline]
    pub(crate) unsafe fn run(&self, frame: Frame<'_>, team: &mut Team) {
        let [layers, rows, columns] = self.blocks.map(|split| split.parts);
        // SAFETY: by this function's contract; different blocks write different elements.
        unsafe {
            if layers * rows * columns == 1 {
                return self.run_block(frame, [0; 3], Fresh::NOTHING);
            }
            let task = |task: usize| {
                self.run_block(
                    frame,
                    [task / columns / rows, task / columns % rows, task % columns],
                    Fresh::NOTHING,
                )
            };
            if self.shared {
                team.run(layers * rows * columns, &task)
            } else {
                (0..layers * rows * columns).for_each(task)
            }
            self.finish(frame);
        }
    }

    /// # Safety
    /// As for `run`; `fresh` must hold this block if the code reads the product, and no other thread
    /// may be running the same block.
    #[inline]
    pub(crate) unsafe fn run_block(&self, frame: Frame<'_>, index: [usize; 3], fresh: Fresh) {
        let ranges =
            [self.blocks[0].part(index[0]), self.blocks[1].part(index[1]), self.blocks[2].part(index[2])];
        let block = Block { index, ranges, fresh };
        // SAFETY: by this function's contract.
        dispatch!(self.isa, self.elem, s, T => unsafe { self.cover::<_, T>(s, frame, &block) })
    }

    /// Covers a block with as few tiles as it can: rows of vectors where they are long enough, and
    /// columns of vectors where not.
    ///
    /// # Safety
    /// As for `run_block`.
    #[inline(always)]
    unsafe fn cover<S: Simd, T: Number>(&self, s: S, frame: Frame<'_>, block: &Block) {
        use interpret::{Direction, Region, sweep};
        let (lanes, most) =
            (crate::simd::lanes::<S, T>(), if crate::simd::has_32_registers::<S>() { 8 } else { 4 });
        let [_, rows, columns] = &block.ranges;
        let vectors = columns.len().div_ceil(lanes);
        let (in_long_tiles, left_over) = (vectors / most * most, vectors % most);
        let tiles_for = |count: usize| count / most + (count % most).count_ones() as usize;
        let down = left_over * tiles_for(rows.len()) < rows.len() * tiles_for(left_over);

        // Peels tiles of 8, 4, 2 and 1 vectors off `count` units, starting at `start`.
        let peel = |count: usize, mut start: usize, unit: usize, region: &dyn Fn(Range<usize>) -> Region| {
            let mut left = count;
            macro_rules! tiles {
                ($($size:literal)*) => {$(if $size <= most && left >= $size {
                    let end = start + left / $size * $size * unit;
                    // SAFETY: the region is within the block, and a whole number of these tiles.
                    unsafe { sweep::<S, T, $size>(s, self, frame, block, region(start..end)) };
                    (start, left) = (end, left % $size);
                })*};
            }
            tiles!(8 4 2 1);
            let _ = (start, left);
        };
        let across = |part: Range<usize>| Region {
            rows: rows.clone(),
            columns: part.start..part.end.min(columns.end),
            direction: Direction::Across,
        };
        peel(if down { in_long_tiles } else { vectors }, columns.start, lanes, &across);
        if down {
            let rest = columns.start + in_long_tiles * lanes..columns.end;
            peel(rows.len(), rows.start, 1, &|rows| Region {
                rows,
                columns: rest.clone(),
                direction: Direction::Down,
            });
        }
    }

    /// Combines the blocks' partial results, pairwise, so that rounding grows only with the log of their number.
    ///
    /// # Safety
    /// As for `run`, after every block has run.
    pub(crate) unsafe fn finish(&self, frame: Frame<'_>) {
        for total in self.totals.iter().filter(|total| total.copies > 1) {
            with_elem!(self.elem, T => {
                // SAFETY: the partials are a temporary of this step alone, apart from the target.
                let (partials, target) = unsafe { (frame.write::<T>(total.partials), frame.write::<T>(total.target)) };
                let mut copies = total.copies;
                while copies > 1 {
                    let (kept, folded) = partials[..copies * total.len].split_at_mut(copies.div_ceil(2) * total.len);
                    kept.iter_mut().zip(folded).for_each(|(kept, folded)| *kept = total.reduction.combine(*kept, *folded));
                    copies = copies.div_ceil(2);
                }
                target.copy_from_slice(&partials[..total.len]);
            });
        }
    }
}
