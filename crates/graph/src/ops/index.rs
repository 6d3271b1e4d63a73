//! Ops that take integer indices. An index out of range fails the call, naming it and its row.

use gradflow_tensor::{DType, Element};

use crate::{Expr, Indexing, Op, Operand};

impl Expr {
    /// A literal as an i64 constant of this expression's graph; an expression as it is.
    #[track_caller]
    pub fn indices(self, indices: impl Operand) -> Self {
        let Ok(graph) = self.graph() else { return self };
        indices.into_expr(&graph, DType::I64)
    }

    /// The slices at `indices` along `axis`, which the dimensions of `indices` replace.
    #[track_caller]
    pub fn gather(self, indices: impl Operand, axis: isize) -> Self {
        self.primitive(Op::Gather(axis, Indexing::Slices), &[self.indices(indices)])
    }

    /// One element along `axis` for each of `indices`, whose other dimensions are this tensor's.
    #[track_caller]
    pub fn take_along(self, indices: impl Operand, axis: isize) -> Self {
        self.primitive(Op::Gather(axis, Indexing::Elements), &[self.indices(indices)])
    }

    /// Adds `updates` where [`gather`](Self::gather) would read. Equal indices add up.
    #[track_caller]
    pub fn scatter_add(self, indices: impl Operand, updates: impl Operand, axis: isize) -> Self {
        self.primitive(
            Op::ScatterAdd(axis, Indexing::Slices),
            &[self.indices(indices), self.operand(updates)],
        )
    }

    /// Adds `updates` where [`take_along`](Self::take_along) would read. Equal indices add up.
    #[track_caller]
    pub fn scatter_add_along(self, indices: impl Operand, updates: impl Operand, axis: isize) -> Self {
        self.primitive(
            Op::ScatterAdd(axis, Indexing::Elements),
            &[self.indices(indices), self.operand(updates)],
        )
    }

    /// These integer labels as rows of `classes` zeros with a one at the label.
    #[track_caller]
    pub fn one_hot<T: Element>(self, classes: usize) -> Self {
        self.compose("one_hot", |graph, _| {
            Ok(self.one_hot_like(self.expand_dims(-1).cast::<T>().maximum(graph.zeros::<T>([classes]))))
        })
    }

    /// [`one_hot`](Self::one_hot) in the dtype and shape of `scores`, whose last axis holds the classes.
    #[track_caller]
    pub fn one_hot_like(self, scores: Self) -> Self {
        self.primitive(Op::OneHot, &[scores])
    }
}
