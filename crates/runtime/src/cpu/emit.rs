//! Turns a schedule into a program of kernels.

use std::sync::Arc;

use gradflow_graph::NodeId;
use gradflow_kernels::{
    Buffer, Builder, Convolution, CopyAxis, Elem, Factor, Flow, Isa, Number, Product, Program, Routine, Slot,
    Spread, Strided, duplicates_scratch_len, with_elem,
};
use rustc_hash::FxHashMap;

use super::fuse::{Schedule, Step};
use super::loops;
use crate::ir::{Id, Ir, Kind, MatMul, Roots, State, Value};

pub(crate) struct Compiled {
    pub(crate) program: Program,
    /// For each of the program's inputs, the position of its feed.
    pub(crate) inputs: Vec<usize>,
    /// The state that it uses, with each piece's index.
    pub(crate) state: Vec<(usize, State)>,
    pub(crate) steps: Vec<StepInfo>,
}

/// What a step is, for messages and profiles.
pub(crate) struct StepInfo {
    pub(crate) summary: String,
    pub(crate) origins: Vec<NodeId>,
    /// For a check of indices, their rows and how many make one.
    pub(crate) checked: [usize; 2],
}

pub(super) struct Emitter<'a> {
    pub(super) ir: &'a Ir,
    pub(super) schedule: &'a Schedule,
    pub(super) builder: Builder,
    /// New state that is written over the old, with that old state.
    pub(super) in_place: FxHashMap<Id, Id>,
    slots: Vec<Option<Slot>>,
    position: usize,
    state_index: &'a mut dyn FnMut(State) -> usize,
    inputs: Vec<usize>,
    state: Vec<(usize, State)>,
    steps: Vec<StepInfo>,
}

pub(super) fn emit(
    ir: &Ir,
    roots: &Roots,
    schedule: &Schedule,
    isa: Isa,
    mut state_index: impl FnMut(State) -> usize,
) -> Compiled {
    let last_check = schedule.steps.iter().rposition(|step| ir[step.members[0]].kind.can_fail());
    let in_place = roots
        .assignments
        .iter()
        .filter(|&&(state, value)| can_overwrite(ir, schedule, last_check, state, value));
    let mut emitter = Emitter {
        ir,
        schedule,
        builder: Builder::new(isa),
        in_place: in_place.map(|&(state, value)| (value, state)).collect(),
        slots: vec![None; ir.len()],
        position: 0,
        state_index: &mut state_index,
        inputs: Vec::new(),
        state: Vec::new(),
        steps: Vec::new(),
    };
    for &output in &roots.outputs {
        let Value { ref kind, elem, len, .. } = ir[output];
        let slot =
            if *kind == Kind::Flags { emitter.builder.flags(len) } else { emitter.builder.output(elem, len) };
        emitter.slots[output.index()] = Some(slot);
    }
    for (position, step) in schedule.steps.iter().enumerate() {
        emitter.position = position;
        let summary = if ir[step.members[0]].kind.is_loop() {
            emitter.fused_loop(step)
        } else {
            emitter.single(step.members[0])
        };
        emitter.describe(summary, step.product.iter().chain(&step.members).copied());
    }

    // Nothing reads the old state any more, and nothing can fail.
    for &(state, value) in &roots.assignments {
        if !emitter.in_place.contains_key(&value) {
            emitter.copy_whole(value, state);
            emitter.describe(format!("assign [{}]", ir[value].len), [value]);
        }
    }
    for rows in &roots.row_assignments {
        let (from, indices, to) =
            (emitter.slot(rows.rows), emitter.slot(rows.indices), emitter.slot(rows.state));
        emitter.builder.routine(Routine::ScatterSet { from, indices, to, picks: rows.picks });
        emitter.describe(format!("assign rows [{}]", ir[rows.rows].len), [rows.rows]);
    }
    let Emitter { builder, inputs, state, steps, .. } = emitter;
    Compiled { program: builder.finish(), inputs, state, steps }
}

/// Whether the step that makes `value` may write it over `state`: no later step may read that or
/// fail, and the step itself may read it only element by element.
fn can_overwrite(ir: &Ir, schedule: &Schedule, last_check: Option<usize>, state: Id, value: Id) -> bool {
    let writer = schedule.step_of[value.index()];
    writer > last_check
        && schedule.users[state.index()].iter().all(|usage| {
            let reader = schedule.step_of[usage.by.index()];
            reader < writer || (reader == writer && usage.in_line && ir[value].kind.is_elementwise())
        })
}

impl Emitter<'_> {
    pub(super) fn slot(&mut self, id: Id) -> Slot {
        if let Some(slot) = self.slots[id.index()] {
            return slot;
        }
        let (elem, len) = (self.ir[id].elem, self.ir[id].len);
        let slot = match (&self.ir[id].kind, self.in_place.get(&id)) {
            (_, Some(&state)) => self.slot(state),
            (&Kind::Input(position), _) => {
                self.inputs.push(position);
                self.builder.input(elem, len)
            }
            (&Kind::State(state), _) => {
                let &mut (index, _) = self.state.push_mut(((self.state_index)(state), state));
                self.builder.state(index, elem, len)
            }
            (&Kind::Number(bits), _) => {
                let buffer = with_elem!(elem, T => {
                    let number: T = if elem.is_float() { f64::from_bits(bits).cast() } else { (bits as i64).cast() };
                    Buffer::copy_of(T::erase(&[number]))
                });
                self.builder.constant(Arc::new(buffer.expect("one number fits in memory")))
            }
            (Kind::Constant(buffer), _) => self.builder.constant(buffer.0.clone()),
            _ => self.builder.temporary(elem, len),
        };
        *self.slots[id.index()].insert(slot)
    }

    pub(super) fn is_in_current_step(&self, id: Id) -> bool {
        self.schedule.step_of[id.index()] == Some(self.position)
    }

    pub(super) fn is_needed_outside(&self, id: Id) -> bool {
        self.schedule.is_root[id.index()]
            || self.schedule.users[id.index()].iter().any(|usage| !self.is_in_current_step(usage.by))
    }

    /// Labels the kernels added since the last call.
    fn describe(&mut self, summary: String, members: impl IntoIterator<Item = Id>) {
        let (mut origins, mut checked) = (Vec::new(), [0, 1]);
        for member in members {
            origins.extend(self.ir.origin_of(member));
            if let Kind::CheckIndices { per_row, .. } = self.ir[member].kind {
                checked = [self.ir[member].len / per_row, per_row];
            }
        }
        origins.sort_unstable();
        origins.dedup();
        while self.steps.len() < self.builder.step_count() {
            self.steps.push(StepInfo { summary: summary.clone(), origins: origins.clone(), checked });
        }
    }

    fn product(&mut self, id: Id, product: MatMul) -> (Product, String) {
        let MatMul { batch, rows, depth, columns, transposed, batched } = product;
        let [left, right] = [0, 1].map(|side| Factor {
            slot: self.slot(self.ir[id].inputs[side]),
            transposed: transposed[side],
            batched: batched[side],
        });
        let [left_mark, right_mark] = transposed.map(|transposed| if transposed { "ᵀ" } else { "" });
        let convolution =
            if let Kind::WindowProduct(_, windows) = &self.ir[id].kind { Some(**windows) } else { None };
        let right_is_finite = match &self.ir[self.ir[id].inputs[1]].kind {
            Kind::Constant(values) => with_elem!(values.0.elem(), T => {
                let values = values.0.as_slice().get::<T>().unwrap_or_default();
                values.iter().fold(true, |all, value| all & value.cast::<f32>().is_finite())
            }),
            _ => false,
        };
        let what = match convolution {
            Some(Convolution { pooled: [1, 1], .. }) => "windows ".into(),
            Some(_) => "pooled windows ".into(),
            None if batch > 1 => format!("{batch} of "),
            None => String::new(),
        };
        (
            Product { batch, rows, depth, columns, left, right, convolution, right_is_finite },
            format!("matmul {what}[{rows}×{depth}]{left_mark} [{depth}×{columns}]{right_mark}"),
        )
    }

    fn fused_loop(&mut self, step: &Step) -> String {
        const NAMED: usize = 32;
        let (ir, first) = (self.ir, step.members[0]);
        let name = |member: &Id| match ir[*member].kind {
            Kind::Unary(op) => format!("{op:?}").to_lowercase(),
            Kind::Binary(op) => format!("{op:?}").to_lowercase(),
            Kind::Reduce(how, _) => format!("reduce-{how:?}").to_lowercase(),
            Kind::Flags => "bools".into(),
            _ => "select".into(),
        };
        let mut ops: Vec<String> = step.members.iter().take(NAMED).map(name).collect();
        ops.extend((step.members.len() > NAMED).then(|| format!("and {} more", step.members.len() - NAMED)));

        if let Some((id, product)) = step.product.and_then(|id| Some((id, ir[id].kind.product()?))) {
            let (product, summary) = self.product(id, product);
            let code = loops::code_for(self, step, [1, product.rows, product.columns]);
            self.builder.matmul_then_map(product, &code);
            return format!("{summary}, then {}", ops.join(" "));
        }
        let dims = step.breaks.dims(ir.loop_len(first));
        let code = loops::code_for(self, step, dims);
        self.builder.map(ir[first].elem, dims, &code);
        let sizes: Vec<String> = dims[dims.iter().position(|&size| size > 1).unwrap_or(2)..]
            .iter()
            .map(usize::to_string)
            .collect();
        format!("loop [{}] {}", sizes.join("×"), ops.join(" "))
    }

    fn copy_whole(&mut self, from: Id, to: Id) {
        let layout = Strided::whole(self.ir[to].len);
        let (from, to) = (self.slot(from), self.slot(to));
        self.builder.routine(Routine::Copy { parts: vec![(from, layout)], to });
    }

    /// Everything but loops.
    fn single(&mut self, id: Id) -> String {
        let (value, to) = (&self.ir[id], self.slot(id));
        let inputs: Vec<Slot> = value.inputs.iter().map(|&input| self.slot(input)).collect();
        let from = inputs.first().copied().unwrap_or(to);
        let (name, routine) = match value.kind {
            Kind::MatMul(product) | Kind::WindowProduct(product, _) => {
                let (product, summary) = self.product(id, product);
                self.builder.matmul(product, to);
                return summary;
            }
            Kind::Assemble(ref layouts) => (
                "copy",
                Routine::Copy { parts: inputs.into_iter().zip(layouts.iter().cloned()).collect(), to },
            ),
            Kind::Transpose { rows } => {
                let columns = value.len / rows;
                let axes = vec![
                    CopyAxis { size: columns, from: 1, to: rows },
                    CopyAxis { size: rows, from: columns, to: 1 },
                ];
                (
                    "transpose",
                    Routine::Copy { parts: vec![(from, Strided { from_start: 0, to_start: 0, axes })], to },
                )
            }
            Kind::Pool(ref pool) => {
                let name = if pool.flow == Flow::Gather { "pool" } else { "unpool" };
                (name, Routine::Pool { from, guide: inputs.get(1).copied(), to, pool: Box::new(**pool) })
            }
            Kind::Spread(ref windows) => {
                let spread =
                    Arc::new(Spread::new(**windows, self.ir[value.inputs[0]].len / windows.matrix()[0]));
                ("spread windows", Routine::Spread { left: from, right: inputs[1], to, spread })
            }
            Kind::Cast => ("cast", Routine::Cast { from, to }),
            Kind::CheckIndices { bound, .. } => ("check indices", Routine::CheckIndices { from, to, bound }),
            Kind::CheckAll => ("check", Routine::CheckAll { from, to }),
            Kind::Gather(picks) => ("gather", Routine::Gather { from, indices: inputs[1], to, picks }),
            Kind::ScatterAdd(picks) => {
                self.copy_whole(value.inputs[0], id);
                ("scatter", Routine::ScatterAdd { from: inputs[2], indices: inputs[1], to, picks })
            }
            Kind::SumDuplicates => {
                let scratch =
                    self.builder.temporary(Elem::I64, duplicates_scratch_len(self.ir[value.inputs[0]].len));
                ("sum duplicates", Routine::SumDuplicates { from: inputs[1], indices: from, scratch, to })
            }
            Kind::ArgMax(axis) => ("argmax", Routine::ArgMax { from, to, axis }),
            Kind::CumSum { axis, backward } => ("cumsum", Routine::CumSum { from, to, axis, backward }),
            Kind::Random { key, draw } => {
                ("random", Routine::Random { seed: from, counter: inputs[1], to, key, draw })
            }
            Kind::Host(ref function) => {
                ("custom", Routine::Host { from: inputs, to, function: Arc::clone(&function.0) })
            }
            _ => unreachable!("loops and given values are not single steps"),
        };
        self.builder.routine(routine);
        format!("{name} [{}]", value.len)
    }
}
