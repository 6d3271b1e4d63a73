//! Ops that decide what runs.

use crate::{Expr, Graph, Op, Operand, composite};

impl Graph {
    /// A bool scalar: true in a call that runs an optimizer step, unless the call says otherwise.
    #[track_caller]
    pub fn training(&self) -> Expr {
        self.done().if_training(false)
    }

    /// One node that runs all the `effects`, such as assignments. Its value is `true`.
    #[track_caller]
    pub fn group(&self, effects: impl IntoIterator<Item = Expr>) -> Expr {
        self.done().after(effects)
    }

    /// A [`group`](Self::group) of updates that makes any call that runs it a training call.
    #[track_caller]
    pub fn step(&self, updates: impl IntoIterator<Item = Expr>) -> Expr {
        self.add(Op::Step, &updates.into_iter().collect::<Vec<_>>())
    }
}

impl Expr {
    /// This in a training call, and `otherwise` in any other. Only the chosen one runs or needs feeds.
    #[track_caller]
    pub fn if_training(self, otherwise: impl Operand) -> Self {
        self.primitive(Op::IfTraining, &[self.operand(otherwise)])
    }

    /// The same value; a call that needs it also runs the `effects`.
    #[track_caller]
    pub fn after(self, effects: impl IntoIterator<Item = Self>) -> Self {
        self.primitive(Op::After, &effects.into_iter().collect::<Vec<_>>())
    }

    /// The same value; a call that needs it fails with `message` unless all of `condition` is true.
    #[track_caller]
    pub fn assert(self, condition: Self, message: impl Into<String>) -> Self {
        composite("assert", || self.primitive(Op::Assert(message.into()), &[condition]))
    }
}
