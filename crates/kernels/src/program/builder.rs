//! Builds a program, checking everything that its kernels' `unsafe` code relies on.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::arena::{Lifetime, lay_out};
use super::{Binding, Declared, Home, Program, Routine, Slot, Step};
use crate::map::Map;
use crate::matmul::{MatMul, Route, Samples, Sink};
use crate::split::Split;
use crate::{Buffer, Elem, Instruction, Isa, MAX_TEMPS, Product, Source, Spans};

/// Declares buffers and adds steps.
///
/// # Panics
/// A step that does not fit its buffers is a bug in the caller, and panics when it is added.
pub struct Builder {
    program: Program,
    /// For each slot, the first and last steps that use it.
    uses: Vec<Option<(usize, usize)>>,
    state_indices: HashSet<usize>,
}

pub(crate) fn product_of(sizes: &[usize]) -> usize {
    let product = sizes.iter().try_fold(1usize, |product, &size| product.checked_mul(size));
    product.filter(|&product| product > 0).expect("a step's sizes must be above 0 and not overflow")
}

impl Builder {
    /// An empty program for this instruction set.
    pub fn new(isa: Isa) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let (slots, inputs, outputs, state, steps) = Default::default();
        let program = Program {
            id,
            isa,
            slots,
            inputs,
            outputs,
            state,
            steps,
            arena_bytes: 0,
            has_shared_steps: false,
        };
        let mut builder = Self { program, uses: Vec::new(), state_indices: HashSet::new() };
        builder.declare(Elem::F32, 0, Home::Nowhere);
        builder
    }

    fn declare(&mut self, elem: Elem, len: usize, home: Home) -> Binding {
        let is_number = !matches!(home, Home::Flags);
        let slot = Slot(self.uses.len().try_into().expect("too many buffers"));
        self.program.slots.push(Declared { elem, len, home });
        self.uses.push(None);
        Binding { slot, elem: is_number.then_some(elem), len }
    }

    /// The next of the inputs that each run supplies.
    pub fn input(&mut self, elem: Elem, len: usize) -> Slot {
        let binding = self.declare(elem, len, Home::Input);
        self.program.inputs.push_mut(binding).slot
    }

    /// The next of the outputs that each run supplies.
    pub fn output(&mut self, elem: Elem, len: usize) -> Slot {
        let binding = self.declare(elem, len, Home::Output);
        self.program.outputs.push_mut(binding).slot
    }

    /// The next of the outputs, as bools. Only [`Instruction::StoreFlags`] can use it.
    pub fn flags(&mut self, len: usize) -> Slot {
        let binding = self.declare(Elem::F32, len, Home::Flags);
        self.program.outputs.push_mut(binding).slot
    }

    /// The buffer at `index` of the state that each run supplies, to read and to write.
    pub fn state(&mut self, index: usize, elem: Elem, len: usize) -> Slot {
        assert!(self.state_indices.insert(index), "state {index} is declared twice");
        let binding = self.declare(elem, len, Home::State);
        self.program.state.push_mut((index, binding)).1.slot
    }

    /// Fixed values.
    pub fn constant(&mut self, values: Arc<Buffer>) -> Slot {
        self.declare(values.elem(), values.len(), Home::Constant(values)).slot
    }

    /// Memory that lasts from the first step that uses it to the last.
    pub fn temporary(&mut self, elem: Elem, len: usize) -> Slot {
        self.declare(elem, len, Home::Arena(0)).slot
    }

    /// The number of steps so far.
    pub fn step_count(&self) -> usize {
        self.program.steps.len()
    }

    pub(super) fn describe(&self, slot: Slot) -> (Elem, usize) {
        let declared = &self.program.slots[slot.index()];
        assert!(!matches!(declared.home, Home::Flags), "a step takes bools for numbers");
        (declared.elem, declared.len)
    }

    /// Notes that the next step uses `slot`, which must be of this type and length.
    pub(super) fn reads(&mut self, slot: Slot, elem: Elem, len: usize) {
        assert_eq!(self.describe(slot), (elem, len), "a step does not fit its buffer");
        let step = self.step_count();
        self.uses[slot.index()].get_or_insert((step, step)).1 = step;
    }

    pub(super) fn writes(&mut self, slot: Slot, elem: Elem, len: usize) {
        self.reads(slot, elem, len);
        let home = &self.program.slots[slot.index()].home;
        assert!(!matches!(home, Home::Input | Home::Constant(_)), "a step writes a read-only buffer");
    }

    /// Adds a fused loop over a space of `[layers, rows, columns]`, none of them 0.
    ///
    /// The code may store to a buffer that it also reads in full; it then sees its own stores.
    pub fn map(&mut self, elem: Elem, dims: [usize; 3], code: &[Instruction]) {
        assert!(
            code.iter().flat_map(Instruction::sources).all(|source| source != Source::Product),
            "no product to read"
        );
        product_of(&dims);
        let map = self.checked_map(elem, Map::blocks_for(self.program.isa, elem, dims, code), code, &[]);
        self.program.steps.push(Step::Map(map));
    }

    fn checked_map(
        &mut self,
        elem: Elem,
        blocks: [Split; 3],
        code: &[Instruction],
        read_elsewhere: &[Slot],
    ) -> Map {
        let dims = blocks.map(|split| split.len);
        // Another thread may be at any element of these, so the code must not write them.
        let mut spread: HashSet<Slot> = read_elsewhere.iter().copied().collect();
        let (mut touched, mut saved) = (spread.clone(), [false; MAX_TEMPS]);
        for instruction in code {
            assert!(elem.is_float() || !instruction.needs_floats(), "{instruction:?} needs floats");
            for source in instruction.sources() {
                match source {
                    Source::Buffer(slot, spans) => {
                        self.reads(slot, elem, spans.len(dims));
                        touched.insert(slot);
                        spread.extend((spans.len(dims) < Spans::ALL.len(dims)).then_some(slot));
                    }
                    Source::Temp(index) => assert!(saved[index], "a temp is read before it is saved"),
                    Source::Product => {}
                }
            }
            match *instruction {
                Instruction::Save(index) => saved[index] = true,
                Instruction::Store(slot) => _ = touched.insert(slot),
                _ => {}
            }
        }
        for instruction in code {
            match *instruction {
                Instruction::Store(slot) => {
                    assert!(
                        !spread.contains(&slot),
                        "a map stores to a buffer that it broadcasts or multiplies"
                    );
                    self.writes(slot, elem, Spans::ALL.len(dims));
                }
                Instruction::StoreFlags(slot) => {
                    let Declared { home, len, .. } = &self.program.slots[slot.index()];
                    assert!(
                        matches!(home, Home::Flags) && *len == Spans::ALL.len(dims),
                        "the bools do not fit"
                    );
                }
                Instruction::Reduce(_, slot, spans) => {
                    assert!(touched.insert(slot), "a map reduces into a buffer that it also uses");
                    self.writes(slot, elem, spans.len(dims));
                }
                _ => {}
            }
        }
        Map::new(self.program.isa, elem, blocks, code, |len| self.scratch(elem, len))
    }

    fn reads_factors(&mut self, product: &Product) -> Elem {
        let Product { batch, rows, depth, columns, left, right, convolution, .. } = *product;
        let elem = self.describe(left.slot).0;
        let left_len = match convolution {
            Some(convolution) => {
                let stored = if left.transposed { [depth, rows] } else { [rows, depth] };
                assert!(convolution.matrix() == stored && elem.is_float(), "the windows do not fit");
                product_of(&convolution.windows.image_dims())
            }
            None => product_of(&[if left.batched { batch } else { 1 }, rows, depth]),
        };
        self.reads(left.slot, elem, left_len);
        self.reads(right.slot, elem, product_of(&[if right.batched { batch } else { 1 }, depth, columns]));
        elem
    }

    /// Adds a matrix product, written to `to`.
    pub fn matmul(&mut self, product: Product, to: Slot) {
        let elem = self.reads_factors(&product);
        assert!(to != product.left.slot && to != product.right.slot, "a product overwrites a factor");
        self.writes(to, elem, product_of(&[product.batch, product.rows, product.columns]));
        self.push_product(elem, product, self.route(elem, &product, None), Sink::Buffer(to));
    }

    /// Adds one matrix product that is never stored: a map over `[1, rows, columns]` reads each
    /// block of it as [`Source::Product`].
    pub fn matmul_then_map(&mut self, product: Product, code: &[Instruction]) {
        let elem = self.reads_factors(&product);
        assert_eq!(product.batch, 1, "only a single product takes a map");
        product_of(&[product.rows, product.columns]);
        let route = self.route(elem, &product, Some(code));
        let (rows, factors) = (route.finished_rows(), [product.left.slot, product.right.slot]);
        let sink = if route.columns.parts == 1 && !code.iter().any(Instruction::follows_rows) {
            Sink::FlatMap(self.checked_map(
                elem,
                [Split::whole(1), Split::whole(1), rows.times(product.columns)],
                code,
                &factors,
            ))
        } else {
            Sink::Map(self.checked_map(elem, [Split::whole(1), rows, route.columns], code, &factors))
        };
        self.push_product(elem, product, route, sink);
    }

    fn route(&self, elem: Elem, product: &Product, code: Option<&[Instruction]>) -> Route {
        let map_cost = code.map(|code| code.iter().map(Instruction::cost).sum());
        let fed = [product.left, product.right]
            .map(|factor| matches!(self.program.slots[factor.slot.index()].home, Home::Input));
        Route::plan(
            self.program.isa,
            elem,
            product,
            map_cost,
            self.samples(product, code.unwrap_or_default()),
            fed,
        )
    }

    /// State is what a layer learns, so the samples are the one dimension that it lacks.
    fn samples(&self, product: &Product, code: &[Instruction]) -> Samples {
        let is_state = |slot: Slot| matches!(self.program.slots[slot.index()].home, Home::State);
        let updates =
            code.iter().any(|instruction| matches!(*instruction, Instruction::Store(slot) if is_state(slot)));
        match (is_state(product.left.slot), is_state(product.right.slot)) {
            (_, true) => Samples::Rows,
            (true, _) => Samples::Columns,
            _ if updates => Samples::Depth,
            _ => Samples::Unknown,
        }
    }

    fn push_product(&mut self, elem: Elem, product: Product, route: Route, sink: Sink) {
        let partials = (route.depth.parts > 1)
            .then(|| self.scratch(elem, product_of(&[route.depth.parts, product.rows, product.columns])));
        let windows = product.convolution.map(|convolution| convolution.layout(product.left.transposed));
        let product = MatMul { isa: self.program.isa, elem, product, windows, route, partials, sink };
        self.program.steps.push(Step::MatMul(Box::new(product)));
    }

    /// A temporary of the next step alone.
    fn scratch(&mut self, elem: Elem, len: usize) -> Slot {
        let slot = self.temporary(elem, len);
        self.writes(slot, elem, len);
        slot
    }

    /// Adds any other kernel.
    pub fn routine(&mut self, routine: Routine) {
        let routine = routine.checked(self);
        self.program.steps.push(Step::Routine(routine));
    }

    /// Plans the memory of the temporaries.
    pub fn finish(mut self) -> Program {
        let used = self.program.slots.iter_mut().zip(self.uses).filter_map(|(slot, uses)| {
            let (Home::Arena(offset), Some((first, last))) = (&mut slot.home, uses) else { return None };
            Some((offset, Lifetime { bytes: slot.len.saturating_mul(slot.elem.size()), first, last }))
        });
        let (homes, lifetimes): (Vec<_>, Vec<_>) = used.unzip();
        let (offsets, total) = lay_out(&lifetimes);
        homes.into_iter().zip(offsets).for_each(|(home, offset)| *home = offset);
        let has_shared_steps = (0..self.program.step_count()).any(|step| self.program.is_shared(step));
        Program { arena_bytes: total, has_shared_steps, ..self.program }
    }
}
