//! Adds values, sharing equal ones and folding constants.

use std::sync::Arc;

use gradflow_kernels::{Axis, Binary, Buffer, Elem, Number, Reduction, Strided, Unary, with_elem};
use smallvec::SmallVec;

use super::{Breaks, Id, Ir, Kind, Pattern, Same, Value};
use crate::Optimization;

/// A constant may grow to this many elements by folding. Beyond that, computing it is better than keeping it.
const FOLDED_LEN: usize = 4096;

impl Ir {
    pub(crate) fn optimizes(&self) -> bool {
        self.optimization == Optimization::Full
    }

    /// Adds a value, or finds an equal or simpler one.
    pub(crate) fn add(&mut self, kind: Kind, inputs: &[Id], elem: Elem, len: usize) -> Id {
        if len == 0 {
            return self.constant(Arc::new(Buffer::zeros(elem, 0).unwrap_or_default()));
        }
        let mut value = Value { kind, inputs: inputs.into(), elem, len };
        if let Some(simpler) = self.optimizes().then(|| self.simpler(&mut value)).flatten() {
            return simpler;
        }
        self.store_what_cannot_stay_broadcast(&mut value);
        if !self.optimizes() && !value.inputs.is_empty() {
            return self.append(value);
        }
        if let Some(&id) = self.known.get(&value) {
            return id;
        }
        let added = self.append(value.clone());
        let id = self.folded(added).unwrap_or(added);
        self.known.insert(value, id);
        id
    }

    fn folded(&mut self, id: Id) -> Option<Id> {
        let value = &self[id];
        let sources = || value.inputs.iter().map(|&input| &self[self.source(input)]);
        let is_constant = sources().all(|source| matches!(source.kind, Kind::Number(_) | Kind::Constant(_)));
        let worthwhile = value.len <= FOLDED_LEN.max(sources().map(|source| source.len).sum());
        let buffer = (!value.kind.is_given() && value.kind != Kind::Flags && is_constant && worthwhile)
            .then(|| self.constant_value(id, usize::MAX))??;
        Some(self.constant(Arc::new(buffer)))
    }

    fn store_what_cannot_stay_broadcast(&mut self, value: &mut Value) {
        let mut breaks = match value.kind {
            Kind::Reduce(_, axis) => Breaks::default().and_pattern(&axis.into()),
            _ => value.kind.is_loop().then(Breaks::default),
        };
        for input in &mut value.inputs {
            if let Kind::Expand(pattern) = &self[*input].kind {
                match breaks.and_then(|breaks| breaks.and_pattern(pattern)) {
                    Some(more) => breaks = Some(more),
                    None => *input = self.stored(*input),
                }
            }
        }
    }

    /// The breaks that one loop value brings to its loop.
    pub(crate) fn breaks(&self, id: Id) -> Breaks {
        let reduced =
            if let Kind::Reduce(_, axis) = self[id].kind { Some(Pattern::from(axis)) } else { None };
        let operands = self[id].inputs.iter().filter_map(|&input| self.pattern(input));
        let breaks = reduced.iter().chain(operands).try_fold(Breaks::default(), Breaks::and_pattern);
        breaks.expect("`add` stores the operands that do not fit")
    }

    pub(crate) fn pattern(&self, id: Id) -> Option<&Pattern> {
        if let Kind::Expand(pattern) = &self[id].kind { Some(pattern) } else { None }
    }

    /// The same elements in memory, if they were only a broadcast.
    pub(crate) fn stored(&mut self, id: Id) -> Id {
        let Some(pattern) = self.pattern(id) else { return id };
        self.add(Kind::Assemble([pattern.as_copy()].into()), &[self.source(id)], self[id].elem, self[id].len)
    }

    /// A new value that is a copy of `id`, and never merged with another.
    pub(crate) fn copy_of(&mut self, id: Id) -> Id {
        let Value { elem, len, .. } = self[id];
        let layout = self.pattern(id).map_or_else(|| Strided::whole(len), Pattern::as_copy);
        self.origin = self.origin_of(id);
        self.append(Value {
            kind: Kind::Assemble([layout].into()),
            inputs: [self.source(id)][..].into(),
            elem,
            len,
        })
    }

    pub(crate) fn constant(&mut self, buffer: Arc<Buffer>) -> Id {
        let (elem, len) = (buffer.elem(), buffer.len());
        let bits = with_elem!(elem, T => match buffer.as_slice().get::<T>() {
            Some(&[only]) => Some(if elem.is_float() { only.cast::<f64>().to_bits() } else { only.cast::<i64>() as u64 }),
            _ => None,
        });
        match bits {
            Some(bits) => self.add(Kind::Number(bits), &[], elem, 1),
            None if len > 0 => self.add(Kind::Constant(Same(buffer)), &[], elem, len),
            None => {
                self.append(Value { kind: Kind::Constant(Same(buffer)), inputs: SmallVec::new(), elem, len })
            }
        }
    }

    /// `len` times a number.
    pub(crate) fn filled(&mut self, number: f64, elem: Elem, len: usize) -> Id {
        let bits = match elem {
            Elem::F32 => f64::from(number as f32).to_bits(),
            Elem::F64 => number.to_bits(),
            Elem::I32 | Elem::I64 => number as i64 as u64,
        };
        let number = self.add(Kind::Number(bits), &[], elem, 1);
        self.expand(number, &[(len, true)].into_iter().collect())
    }

    /// The number that every element is, if that is known.
    pub(super) fn number(&self, id: Id) -> Option<f64> {
        let source = &self[self.source(id)];
        let Kind::Number(bits) = source.kind else { return None };
        Some(if source.elem.is_float() { f64::from_bits(bits) } else { bits as i64 as f64 })
    }

    pub(crate) fn expand(&mut self, id: Id, pattern: &Pattern) -> Id {
        if pattern.runs().iter().all(|run| !run.repeated) {
            return id;
        }
        match self.pattern(id).and_then(|first| pattern.after(first)) {
            Some(both) => self.expand(self.source(id), &both),
            None => self.add(Kind::Expand(pattern.clone()), &[id], self[id].elem, pattern.len()),
        }
    }

    /// A value of the type and length of its last input.
    pub(crate) fn elementwise(&mut self, kind: Kind, inputs: &[Id]) -> Id {
        let Value { elem, len, .. } = self[inputs[inputs.len() - 1]];
        self.add(kind, inputs, elem, len)
    }

    pub(crate) fn unary(&mut self, op: Unary, x: Id) -> Id {
        self.elementwise(Kind::Unary(op), &[x])
    }

    pub(crate) fn binary(&mut self, op: Binary, left: Id, right: Id) -> Id {
        self.elementwise(Kind::Binary(op), &[left, right])
    }

    pub(crate) fn cast(&mut self, x: Id, elem: Elem) -> Id {
        if self[x].elem == elem { x } else { self.add(Kind::Cast, &[x], elem, self[x].len) }
    }

    pub(crate) fn reduce(&mut self, reduction: Reduction, x: Id, axis: Axis) -> Id {
        match axis.size {
            0 => self.filled(0.0, self[x].elem, axis.outer * axis.inner),
            1 => x,
            _ => self.add(Kind::Reduce(reduction, axis), &[x], self[x].elem, axis.outer * axis.inner),
        }
    }

    /// Reduces the repeated runs of a pattern, the innermost first.
    pub(crate) fn reduce_pattern(&mut self, reduction: Reduction, mut x: Id, pattern: &Pattern) -> Id {
        let mut sizes: Vec<usize> = pattern.runs().iter().map(|run| run.size).collect();
        for at in (0..sizes.len()).rev().filter(|&at| pattern.runs()[at].repeated) {
            x = self.reduce(reduction, x, Axis::of(&sizes, at));
            sizes[at] = 1;
        }
        x
    }

    pub(crate) fn transpose(&mut self, x: Id, rows: usize) -> Id {
        let Value { elem, len, .. } = self[x];
        if rows <= 1 || rows >= len { x } else { self.add(Kind::Transpose { rows }, &[x], elem, len) }
    }
}
