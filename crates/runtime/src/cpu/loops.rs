//! Writes the code of one fused loop for the map interpreter, which has a single running value.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gradflow_kernels::{Binary, Instruction, MAX_TEMPS, Slot, Source, Unary};
use rustc_hash::FxHashMap;

use super::emit::Emitter;
use super::fuse::Step;
use crate::ir::{Id, Kind, Pattern};

pub(super) fn code_for(emitter: &mut Emitter<'_>, step: &Step, dims: [usize; 3]) -> Vec<Instruction> {
    let mut uses_left = FxHashMap::<Id, usize>::default();
    for input in step.members.iter().flat_map(|&member| &emitter.ir[member].inputs) {
        *uses_left.entry(*input).or_default() += 1;
    }
    let places = step.product.map(|product| (product, Source::Product)).into_iter().collect();
    let free_temps = (0..MAX_TEMPS).rev().collect();
    let order = chained(emitter, step);
    let mut writer = Writer { emitter, dims, code: Vec::new(), running: None, uses_left, places, free_temps };

    let mut postponed = Vec::new();
    for id in order {
        writer.compute(id);
        if !writer.emitter.ir[id].kind.is_elementwise() || !writer.emitter.is_needed_outside(id) {
            continue;
        }
        // New state must not replace the old while this loop has yet to read that.
        let replaces = writer.emitter.in_place.get(&id);
        if replaces.is_some_and(|old| writer.uses_left.get(old).is_some_and(|&left| left > 0)) {
            *writer.uses_left.entry(id).or_default() += 1;
            postponed.push(id);
        } else {
            let slot = writer.emitter.slot(id);
            writer.store(id, slot);
        }
    }
    for id in postponed {
        writer.start_from(id, &[id]);
        let slot = writer.emitter.slot(id);
        writer.code.push(Instruction::Store(slot));
    }
    writer.code
}

/// An order in which each value is followed, where possible, by one that uses it. Chains that lead to
/// the most roots and divisions start first, so that the others run while the divider is busy.
fn chained(emitter: &Emitter<'_>, step: &Step) -> Vec<Id> {
    let (ir, step_of) = (emitter.ir, &emitter.schedule.step_of);
    let is_member =
        |id: Id| step_of[id.index()] == step_of[step.members[0].index()] && Some(id) != step.product;
    let awaited = |id: Id| ir[id].inputs.iter().filter(|&&input| is_member(input)).count();
    let mut waiting: FxHashMap<Id, usize> = step.members.iter().map(|&id| (id, awaited(id))).collect();
    let mut slow_ahead = FxHashMap::<Id, usize>::default();
    for &id in step.members.iter().rev() {
        let later =
            emitter.schedule.users[id.index()].iter().filter_map(|usage| slow_ahead.get(&usage.by)).max();
        let is_slow = matches!(ir[id].kind, Kind::Unary(Unary::Sqrt) | Kind::Binary(Binary::Div));
        slow_ahead.insert(id, later.unwrap_or(&0) + usize::from(is_slow));
    }
    let ranked = |id: Id| (slow_ahead[&id], Reverse(id));
    let mut ready: BinaryHeap<_> =
        step.members.iter().filter(|id| waiting[id] == 0).map(|&id| ranked(id)).collect();

    let (mut order, mut next) = (Vec::with_capacity(step.members.len()), None);
    while let Some(id) = next.take().or_else(|| ready.pop().map(|(_, Reverse(id))| id)) {
        order.push(id);
        for user in emitter.schedule.users[id.index()].iter().map(|usage| usage.by) {
            let Some(left) = waiting.get_mut(&user) else { continue };
            *left -= 1;
            match (*left, next) {
                (1.., _) => {}
                // A reduction leaves the running value as it is.
                _ if !ir[user].kind.is_elementwise() => order.push(user),
                (_, None) => next = Some(user),
                _ => ready.push(ranked(user)),
            }
        }
    }
    order
}

struct Writer<'a, 'ir> {
    emitter: &'a mut Emitter<'ir>,
    dims: [usize; 3],
    code: Vec<Instruction>,
    running: Option<Id>,
    uses_left: FxHashMap<Id, usize>,
    /// Where this loop's own values can be read again.
    places: FxHashMap<Id, Source>,
    free_temps: Vec<usize>,
}

impl Writer<'_, '_> {
    fn compute(&mut self, id: Id) {
        let value = &self.emitter.ir[id];
        let (inputs, first) = (&value.inputs[..], value.inputs[0]);
        let instruction = match value.kind {
            Kind::Reduce(reduction, axis) => {
                self.load(first);
                self.code.push(Instruction::Reduce(
                    reduction,
                    self.emitter.slot(id),
                    Pattern::from(axis).spans(self.dims),
                ));
                return self.used(inputs);
            }
            Kind::Flags => {
                self.load(first);
                self.code.push(Instruction::StoreFlags(self.emitter.slot(id)));
                return self.used(inputs);
            }
            Kind::Binary(op) if self.running == Some(inputs[1]) => {
                self.start_from(inputs[1], inputs);
                Instruction::Reversed(op, self.source(first))
            }
            ref kind => {
                self.start_from(first, inputs);
                match *kind {
                    Kind::Unary(op) => Instruction::Unary(op),
                    Kind::Binary(op) => Instruction::Binary(op, self.source(inputs[1])),
                    _ => Instruction::Select(self.source(inputs[1]), self.source(inputs[2])),
                }
            }
        };
        self.code.push(instruction);
        self.running = Some(id);
        self.used(inputs);
    }

    /// Makes `start` the running value, for an instruction with these inputs that will replace it.
    fn start_from(&mut self, start: Id, inputs: &[Id]) {
        self.load(start);
        if self.uses_left[&start] > 1 || inputs.iter().filter(|&&input| input == start).count() > 1 {
            self.set_aside(start);
        }
    }

    fn load(&mut self, id: Id) {
        if self.running == Some(id) {
            return;
        }
        if let Some(running) =
            self.running.filter(|running| self.uses_left.get(running).is_some_and(|&left| left > 0))
        {
            self.set_aside(running);
        }
        let source = self.source(id);
        self.code.push(Instruction::Load(source));
        self.running = Some(id);
    }

    /// Makes sure that the running value `id` can be read again.
    fn set_aside(&mut self, id: Id) {
        if self.places.contains_key(&id) || !self.emitter.is_in_current_step(id) {
            return;
        }
        if let Some(temp) = self.free_temps.pop() {
            self.code.push(Instruction::Save(temp));
            self.places.insert(id, Source::Temp(temp));
        } else {
            let slot = self.emitter.builder.temporary(self.emitter.ir[id].elem, self.emitter.ir[id].len);
            self.store(id, slot);
        }
    }

    fn store(&mut self, id: Id, slot: Slot) {
        self.code.push(Instruction::Store(slot));
        self.places.insert(id, Source::full(slot));
    }

    fn source(&mut self, id: Id) -> Source {
        let ir = self.emitter.ir;
        self.places.get(&id).copied().unwrap_or_else(|| match ir.pattern(id) {
            Some(pattern) => Source::Buffer(self.emitter.slot(ir.source(id)), pattern.spans(self.dims)),
            None => Source::full(self.emitter.slot(id)),
        })
    }

    fn used(&mut self, inputs: &[Id]) {
        for input in inputs {
            let left = self.uses_left.entry(*input).or_default();
            *left -= 1;
            if let (0, Some(&Source::Temp(temp))) = (*left, self.places.get(input)) {
                self.free_temps.push(temp);
            }
        }
    }
}
