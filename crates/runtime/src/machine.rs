//! What is a session's own: its state and its working memory.

use std::time::Duration;

use gradflow_graph::{Feed, Node, Tensor, TensorError, Values};
use gradflow_kernels::{Buffer, Elem, Slice, SliceMut, Threads, Workspace};
use smallvec::SmallVec;

use crate::RunError;
use crate::compiler::Compiler;
use crate::host::{self, elem_of};
use crate::ir::State;
use crate::plan::{Input, Plan};

/// Room for the fetches or feeds of an ordinary call, without allocating.
pub(crate) type Few<T> = SmallVec<[T; 6]>;

pub(crate) struct Machine {
    pub(crate) seed: u64,
    /// By the compiler's numbering. A piece that has not been needed yet is empty.
    pub(crate) state: Vec<Buffer>,
    pub(crate) workspace: Workspace,
    /// For each input of a plan, room to convert or gather it.
    pub(crate) staging: Vec<Buffer>,
}

impl Clone for Machine {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), ..Self::new(self.seed, self.workspace.threads()) }
    }
}

pub(crate) fn wrong_value(node: &Node, cause: TensorError) -> RunError {
    RunError::WrongValue { name: node.name(), place: node.place, cause }
}

/// The start of `buffer`, grown if need be to hold this input.
#[inline]
pub(crate) fn staged<'a>(buffer: &'a mut Buffer, input: &Input) -> Result<SliceMut<'a>, RunError> {
    if buffer.elem() != elem_of(input.dtype) || buffer.len() < input.len {
        *buffer = Buffer::zeros(elem_of(input.dtype), input.len)?;
    }
    Ok(buffer.as_mut_slice().part(0..input.len))
}

/// The values as the kernels read them: borrowed if they are of the right type, else converted in `buffer`.
#[inline]
pub(crate) fn bound<'a>(
    values: &'a Values<'_>,
    input: &Input,
    buffer: &'a mut Buffer,
) -> Result<Slice<'a>, RunError> {
    if let Some(slice) = host::borrow(values, input.dtype) {
        return Ok(slice);
    }
    host::convert(values, input.dtype, staged(buffer, input)?)
        .map_err(|cause| wrong_value(&input.node, cause))?;
    Ok(buffer.as_slice().part(0..input.len))
}

impl Machine {
    pub(crate) fn new(seed: u64, threads: Threads) -> Self {
        Self { seed, state: Vec::new(), workspace: Workspace::new(threads), staging: Vec::new() }
    }

    /// Makes the state that a plan uses, where it has not been needed before.
    #[inline]
    pub(crate) fn get_ready(&mut self, compiler: &Compiler, plan: &Plan) -> Result<(), RunError> {
        for &(index, state) in &plan.state {
            if self.state.get(index).is_none_or(Buffer::is_empty) {
                self.initialize(compiler, index, state)?;
            }
        }
        if self.staging.len() < plan.inputs.len() {
            self.staging.resize_with(plan.inputs.len(), Buffer::default);
        }
        Ok(())
    }

    #[cold]
    pub(crate) fn initialize(
        &mut self,
        compiler: &Compiler,
        index: usize,
        state: State,
    ) -> Result<(), RunError> {
        let buffer = match state {
            State::Seed => Buffer::copy_of(Slice::I64(&[self.seed as i64]))?,
            State::Draws(_) => Buffer::zeros(Elem::I64, 1)?,
            State::Variable(variable) => {
                let plan = compiler.initializer(variable)?;
                self.get_ready(compiler, &plan)?;
                let mut buffer =
                    Buffer::zeros(elem_of(plan.outputs[0].dtype), plan.outputs[0].dims.iter().product())?;
                if !buffer.is_empty() {
                    // A workspace of its own, so that the session's does not keep this size for good.
                    let mut workspace = Workspace::new(Threads::Caller);
                    let outcome =
                        plan.program.run(&mut workspace, &mut self.state, &[], &mut [buffer.as_mut_slice()]);
                    outcome.map_err(|failure| plan.explain(failure))?;
                }
                buffer
            }
        };
        self.put(index, buffer);
        Ok(())
    }

    pub(crate) fn put(&mut self, index: usize, buffer: Buffer) {
        if self.state.len() <= index {
            self.state.resize_with(index + 1, Buffer::default);
        }
        self.state[index] = buffer;
    }

    /// Runs a plan once, and leaves a tensor for each fetch in `results`.
    pub(crate) fn run(
        &mut self,
        compiler: &Compiler,
        plan: &Plan,
        feeds: &[Feed<'_>],
        results: &mut Few<Tensor>,
        times: Option<&mut [Duration]>,
    ) -> Result<(), RunError> {
        self.get_ready(compiler, plan)?;
        let mut inputs = Few::new();
        for (input, buffer) in plan.inputs.iter().zip(&mut self.staging) {
            inputs.push(bound(&feeds[input.feed].values, input, buffer)?);
        }
        for output in &plan.outputs {
            results.push(output.fixed.clone().map_or_else(|| host::blank(output.dtype, &output.dims), Ok)?);
        }
        let mut outputs = Few::new();
        for (result, _) in results.iter_mut().zip(&plan.outputs).filter(|(_, output)| output.fixed.is_none())
        {
            outputs.push(host::elements(result));
        }
        let outcome = match times {
            Some(times) => {
                plan.program.run_timed(&mut self.workspace, &mut self.state, &inputs, &mut outputs, times)
            }
            None => plan.program.run(&mut self.workspace, &mut self.state, &inputs, &mut outputs),
        };
        outcome.map_err(|failure| plan.explain(failure))
    }
}
