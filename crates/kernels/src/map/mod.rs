//! Fused elementwise loops, with broadcasts as their inputs and reductions as their outputs.
//!
//! A map runs a short program for every point of a space of `[layers, rows, columns]`. The program
//! has one running value, which the interpreter keeps in up to 16 vector registers.

mod code;
mod instruction;
mod interpret;
mod tiling;

use code::Code;
pub use instruction::{Binary, Instruction, MAX_TEMPS, Reduction, Source, Spans, Unary};
use tiling::Region;

use crate::isa::dispatch;
use crate::program::{Frame, Slot};
use crate::split::Split;
use crate::team::Team;
use crate::{Elem, Isa, with_elem};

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
    code: Code,
    /// The tiles of a map that is one block, worked out in advance.
    only_block: Box<[Region]>,
    totals: Box<[Total]>,
    shared: bool,
}

/// A reduction's result that blocks share. Each fills a copy, and the copies are then combined.
struct Total {
    reduction: Reduction,
    target: Slot,
    len: usize,
    copies: usize,
    partials: Slot,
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
    start: [usize; 3],
    end_layer: usize,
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
            Split::by_size(columns, tiling::GROUPED_TILE * isa.lanes(elem), width),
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
        let mut totals = Vec::new();
        let compiled = Code::new(elem, blocks, code, |reduction, target, spans| {
            let (len, copies) =
                (spans.len(dims), (0..3).filter(|&dim| !spans[dim]).map(|dim| blocks[dim].parts).product());
            let partials = if copies > 1 { scratch(copies * len) } else { target };
            totals.extend((copies > 1).then_some(Total { reduction, target, len, copies, partials }));
            partials
        });
        let mut only_block = Vec::new();
        if blocks.iter().all(|split| split.parts == 1) {
            tiling::cover(
                isa.lanes(elem),
                isa.lanes(elem) * elem.size(),
                0..dims[1],
                0..dims[2],
                &mut |region| only_block.push(region),
            );
        }
        let vectors = dims[0] * dims[1] * dims[2].div_ceil(isa.lanes(elem));
        // Whatever is large enough to share is too large for L1.
        let cost = code.iter().map(Instruction::cost).sum::<usize>() + 3 * compiled.whole_buffers;
        let shared = vectors.saturating_mul(cost) >= WORTH_SHARING;
        Self {
            isa,
            elem,
            blocks,
            code: compiled,
            only_block: only_block.into(),
            totals: totals.into(),
            shared,
        }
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
            if !self.only_block.is_empty() {
                let block = Block {
                    index: [0; 3],
                    start: [0; 3],
                    end_layer: self.blocks[0].len,
                    fresh: Fresh::NOTHING,
                };
                return self.only_block.iter().for_each(|region| self.sweep(frame, &block, region));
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
        let [layers, rows, columns] = [0, 1, 2].map(|dim| self.blocks[dim].part(index[dim]));
        let block =
            Block { index, start: [layers.start, rows.start, columns.start], end_layer: layers.end, fresh };
        let lanes = self.isa.lanes(self.elem);
        // SAFETY: by this function's contract, and the regions cover just this block.
        tiling::cover(lanes, lanes * self.elem.size(), rows, columns, &mut |region| unsafe {
            self.sweep(frame, &block, &region)
        });
    }

    /// # Safety
    /// As for `run_block`, and the region must come from `tiling::cover` of this block.
    #[inline(always)]
    unsafe fn sweep(&self, frame: Frame<'_>, block: &Block, region: &Region) {
        // SAFETY: by this function's contract.
        dispatch!(self.isa, self.elem, s, T => unsafe { interpret::sweep::<_, T>(s, &self.code, frame, block, region) })
    }

    /// Combines the blocks' partial results, pairwise, so that rounding grows only with the log of their number.
    ///
    /// # Safety
    /// As for `run`, after every block has run.
    pub(crate) unsafe fn finish(&self, frame: Frame<'_>) {
        for total in &self.totals {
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
