//! The optimized graph: flat arrays of known length, and the few kinds of work between them.
//!
//! Values have no shape, so a reshape is nothing at all and never stands between two ops that could
//! fuse. Whatever needs dimensions carries its own. Nothing here knows about the CPU.

mod build;
mod pattern;
mod simplify;

use std::hash::{Hash, Hasher};
use std::ops::Index;
use std::sync::Arc;

use gradflow_graph::NodeId;
use gradflow_kernels::{
    Axis, Binary, Buffer, Convolution, Draw, Elem, HostFn, Picks, Pool, Reduction, Strided, Unary, Windows,
};
pub(crate) use pattern::{Breaks, Pattern};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Optimization;

/// A value's position. Inputs come before their users.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(u32);

impl Id {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A piece of a session's state.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum State {
    Seed,
    Variable(NodeId),
    /// How often the random op with this key has drawn.
    Draws(u64),
}

/// Equal only to itself.
pub(crate) struct Same<T: ?Sized>(pub(crate) Arc<T>);

impl<T: ?Sized> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: ?Sized> Eq for Same<T> {}

impl<T: ?Sized> Hash for Same<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Arc::as_ptr(&self.0).cast::<u8>().hash(hasher);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MatMul {
    pub(crate) batch: usize,
    pub(crate) rows: usize,
    pub(crate) depth: usize,
    pub(crate) columns: usize,
    /// For the left and the right factor.
    pub(crate) transposed: [bool; 2],
    pub(crate) batched: [bool; 2],
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// The feed at this position.
    Input(usize),
    State(State),
    /// One number: the bits of an f64, or of an i64.
    Number(u64),
    Constant(Same<Buffer>),
    /// A broadcast. It is never stored: only the five kinds below may read it, as an operand.
    Expand(Pattern),
    Unary(Unary),
    Binary(Binary),
    Select,
    Reduce(Reduction, Axis),
    /// An output of bools, from elements of this value's type.
    Flags,
    MatMul(MatMul),
    /// A product whose left factor is a matrix of windows over its first input.
    WindowProduct(MatMul, Arc<Convolution>),
    /// A product that is a matrix of windows, each added to its place in the images. Its left factor is mostly zeros.
    Spread(Arc<Windows>),
    /// A second input, if any, guides it to each window's largest tap.
    Pool(Arc<Pool>),
    /// Of a matrix with this many rows.
    Transpose {
        rows: usize,
    },
    /// Each input is copied to its place, in order.
    Assemble(Arc<[Strided]>),
    Cast,
    /// Converts indices, or fails. `per_row` of them make a row, for the message.
    CheckIndices {
        bound: usize,
        per_row: usize,
    },
    CheckAll,
    Gather(Picks),
    ScatterAdd(Picks),
    SumDuplicates,
    ArgMax(Axis),
    CumSum {
        axis: Axis,
        backward: bool,
    },
    Random {
        key: u64,
        draw: Draw,
    },
    Host(Same<HostFn>),
}

impl Kind {
    pub(crate) fn is_elementwise(&self) -> bool {
        matches!(self, Self::Unary(_) | Self::Binary(_) | Self::Select)
    }

    /// Whether it can be part of a fused loop.
    pub(crate) fn is_loop(&self) -> bool {
        self.is_elementwise() || matches!(self, Self::Reduce(..) | Self::Flags)
    }

    pub(crate) fn product(&self) -> Option<MatMul> {
        if let Self::MatMul(product) | Self::WindowProduct(product, _) = *self { Some(product) } else { None }
    }

    /// Whether it takes no work.
    pub(crate) fn is_given(&self) -> bool {
        matches!(
            self,
            Self::Input(_) | Self::State(_) | Self::Number(_) | Self::Constant(_) | Self::Expand(_)
        )
    }

    pub(crate) fn can_fail(&self) -> bool {
        matches!(self, Self::CheckIndices { .. } | Self::CheckAll | Self::Host(_))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    pub(crate) kind: Kind,
    pub(crate) inputs: SmallVec<[Id; 3]>,
    pub(crate) elem: Elem,
    pub(crate) len: usize,
}

/// Computes a value that depends only on constants. It is the back end's, so both agree on the bits.
pub(crate) type Evaluate = Arc<dyn Fn(Ir, Id) -> Option<Buffer>>;

pub(crate) struct Ir {
    values: Vec<Value>,
    origins: Vec<Option<NodeId>>,
    known: FxHashMap<Value, Id>,
    /// The graph node that new values are attributed to.
    pub(crate) origin: Option<NodeId>,
    pub(crate) optimization: Optimization,
    evaluate: Evaluate,
}

/// What a call must produce.
#[derive(Default)]
pub(crate) struct Roots {
    pub(crate) outputs: Vec<Id>,
    pub(crate) assignments: Vec<(Id, Id)>,
    pub(crate) row_assignments: Vec<RowAssignment>,
    pub(crate) checks: Vec<Id>,
}

pub(crate) struct RowAssignment {
    pub(crate) state: Id,
    pub(crate) indices: Id,
    pub(crate) rows: Id,
    pub(crate) picks: Picks,
}

impl Roots {
    pub(crate) fn ids_mut(&mut self) -> impl Iterator<Item = &mut Id> {
        let assignments = self.assignments.iter_mut().flat_map(|(state, value)| [state, value]);
        let rows =
            self.row_assignments.iter_mut().flat_map(|row| [&mut row.state, &mut row.indices, &mut row.rows]);
        self.outputs.iter_mut().chain(assignments).chain(rows).chain(&mut self.checks)
    }
}

impl Index<Id> for Ir {
    type Output = Value;

    fn index(&self, id: Id) -> &Value {
        &self.values[id.index()]
    }
}

impl Ir {
    pub(crate) fn new(optimization: Optimization, evaluate: Evaluate) -> Self {
        Self {
            values: Vec::new(),
            origins: Vec::new(),
            known: FxHashMap::default(),
            origin: None,
            optimization,
            evaluate,
        }
    }

    /// An empty graph with the same settings.
    pub(crate) fn blank(&self) -> Self {
        Self::new(self.optimization, self.evaluate.clone())
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn origin_of(&self, id: Id) -> Option<NodeId> {
        self.origins[id.index()]
    }

    /// Adds a value as it is, even if an equal one exists.
    pub(crate) fn append(&mut self, value: Value) -> Id {
        self.values.push(value);
        self.origins.push(self.origin);
        Id(self.values.len() as u32 - 1)
    }

    /// The values that the roots need, in order.
    pub(crate) fn live(&self, roots: &mut Roots) -> Vec<Id> {
        let mut needed = vec![false; self.len()];
        roots.ids_mut().for_each(|root| needed[root.index()] = true);
        for (index, value) in self.values.iter().enumerate().rev() {
            if needed[index] {
                value.inputs.iter().for_each(|input| needed[input.index()] = true);
            }
        }
        (0..self.len() as u32).map(Id).filter(|id| needed[id.index()]).collect()
    }

    /// The stored value behind an operand: itself, or what it broadcasts.
    pub(crate) fn source(&self, id: Id) -> Id {
        if let Kind::Expand(_) = self[id].kind { self[id].inputs[0] } else { id }
    }

    /// The number of elements that a loop runs over.
    pub(crate) fn loop_len(&self, id: Id) -> usize {
        self[self[id].inputs[0]].len
    }

    /// The elements of `id`, if it depends only on constants, and on no computed value longer than `longest`.
    pub(crate) fn constant_value(&self, id: Id, longest: usize) -> Option<Buffer> {
        let (mut needed, mut pending) = (std::collections::BTreeMap::from([(id, id)]), vec![id]);
        while let Some(next) = pending.pop() {
            let Value { kind, len, .. } = &self[next];
            if matches!(kind, Kind::Input(_) | Kind::State(_) | Kind::Host(_))
                || (*len > longest && !matches!(kind, Kind::Constant(_)))
            {
                return None;
            }
            pending.extend(self[next].inputs.iter().filter(|&&input| needed.insert(input, input).is_none()));
        }
        let mut part = Self::new(Optimization::None, self.evaluate.clone());
        for old in needed.keys().copied().collect::<Vec<_>>() {
            let inputs = self[old].inputs.iter().map(|input| needed[input]).collect();
            needed.insert(old, part.append(Value { inputs, ..self[old].clone() }));
        }
        (self.evaluate)(part, needed[&id])
    }
}
