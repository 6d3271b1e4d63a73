//! Ops that take integer indices. An index out of range fails the call, naming it and its row.

use gradflow_tensor::{DType, Element, Shape};

use crate::infer::{
    Checked, Inferred, agree_beside, along, integer, merge, number, same_as, same_dtype, size_along,
    with_size,
};
use crate::{Expr, Indexing, Op, Operand, TensorType};

impl Expr {
    /// A literal as an i64 constant of this expression's graph; an expression as it is.
    #[track_caller]
    pub fn indices(self, indices: impl Operand) -> Self {
        let Ok(graph) = self.graph() else { return self };
        indices.into_expr(&graph, DType::I64)
    }

    /// The slices at `indices` along `axis`, which the dimensions of `indices` replace.
    ///
    /// ```
    /// use gradflow_runtime::{Graph, Session, tensor};
    ///
    /// let graph = Graph::new();
    /// let table = graph.constant::<i32>([[1, 2], [3, 4], [5, 6]]);
    /// assert_eq!(Session::new(&graph).eval(table.gather([2, 0], 0), [])?, tensor![[5, 6], [1, 2]]);
    /// # Ok::<(), gradflow_runtime::RunError>(())
    /// ```
    #[track_caller]
    pub fn gather(self, indices: impl Operand, axis: isize) -> Self {
        self.primitive(Op::Gather(axis, Indexing::Slices), &[self.indices(indices)])
    }

    /// One element along `axis` for each of `indices`, whose other dimensions are this tensor's.
    #[track_caller]
    pub fn take_along(self, indices: impl Operand, axis: isize) -> Self {
        self.primitive(Op::Gather(axis, Indexing::Elements), &[self.indices(indices)])
    }

    /// One element of each row, such as the value of the action taken: `indices` has this shape without its
    /// last axis, and so has the result.
    ///
    /// ```
    /// use gradflow_graph::{Graph, shape};
    ///
    /// let graph = Graph::new();
    /// let values = graph.placeholder::<f32>("values", shape![_, 4]);
    /// let actions = graph.placeholder::<i64>("actions", shape![_]);
    /// assert_eq!(values.pick(actions).shape()?, shape![_]);
    /// # Ok::<(), gradflow_graph::GraphError>(())
    /// ```
    #[track_caller]
    pub fn pick(self, indices: impl Operand) -> Self {
        self.compose("pick", |_, node| {
            let (indices, shape) = (self.indices(indices), &node.output.shape);
            match (indices.shape(), shape.rank()) {
                (Ok(given), Some(rank)) if given.rank().is_some_and(|given| given + 1 != rank) => {
                    Err(format!("needs one index for each row of {shape}, not {given}"))
                }
                _ => Ok(self.take_along(indices.expand_dims(-1), -1).squeeze(-1)),
            }
        })
    }

    /// The positions of the `count` largest elements of each row, largest first, as i64.
    ///
    /// Ties and NaN rank as in [`argmax`](Self::argmax), and [`take_along`](Self::take_along) gives the
    /// values. It takes a pass over the row for each position, so `count` is at most 1,000.
    ///
    /// ```
    /// use gradflow_graph::{Graph, shape};
    ///
    /// let graph = Graph::new();
    /// let scores = graph.placeholder::<f32>("scores", shape![_, 500]);
    /// assert_eq!(scores.top_k(10).shape()?, shape![_, 10]);
    /// # Ok::<(), gradflow_graph::GraphError>(())
    /// ```
    #[track_caller]
    pub fn top_k(self, count: usize) -> Self {
        const MOST: usize = 1000;
        self.compose("top_k", |graph, node| {
            let most = node.output.shape.last().map_or(MOST, |columns| columns.min(MOST));
            if !(1..=most).contains(&count) {
                return Err(format!("the count must be from 1 to {most}, not {count}"));
            }
            // Minus infinity marks what is taken, so the elements themselves must stay above it.
            let mut rest = match node.output.dtype {
                DType::F32 => self.maximum(f32::MIN),
                _ => self.cast::<f64>().maximum(f64::MIN),
            };
            if node.output.shape.last().is_none() {
                let message = format!("a row has fewer than {count} elements");
                rest = rest.assert(self.count(-1).greater_equal(count), message);
            }
            let take_largest = |_| {
                let largest = rest.argmax(-1);
                rest = largest.one_hot_like(rest).greater(0).select(f64::NEG_INFINITY, rest);
                largest
            };
            Ok(graph.stack((0..count).map(take_largest), -1))
        })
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

pub(super) fn infer(op: &Op, inputs: &[&TensorType]) -> Inferred {
    Ok(Some(match (op, inputs) {
        (&Op::Gather(axis, indexing), &[x, indices]) => (x.dtype, gathered(x, indices, axis, indexing)?),
        (&Op::ScatterAdd(axis, indexing), &[base, indices, updates]) => {
            merge(&updates.shape, &gathered(base, indices, axis, indexing)?)?;
            (number(base).and(same_dtype(base, updates))?, base.shape.clone())
        }
        (Op::SumDuplicates, &[indices, rows]) => {
            integer(indices)?;
            if let (Some(listed), Some(sizes)) = (indices.shape.dims(), rows.shape.dims()) {
                merge(&indices.shape, &sizes.iter().copied().take(listed.len()).collect())?;
            }
            (number(rows)?, rows.shape.clone())
        }
        (Op::OneHot, &[labels, like]) => {
            let rows = along(&like.shape, -1, |sizes, _| {
                sizes.pop();
                Ok(())
            })?;
            rows.merge(&labels.shape).map_err(|_| misshapen_labels(&labels.shape, &like.shape, &rows))?;
            integer(labels).map(|_| same_as(like))?
        }
        _ => return Ok(None),
    }))
}

pub(super) fn gathered(
    x: &TensorType,
    indices: &TensorType,
    axis: isize,
    indexing: Indexing,
) -> Checked<Shape> {
    integer(indices)?;
    match (indexing, indices.shape.dims()) {
        (Indexing::Elements, Some(listed)) if x.shape.rank().is_some_and(|rank| rank != listed.len()) => {
            Err(format!(
                "the indices {} need the rank of {}; `pick` takes one index for each row",
                indices.shape, x.shape
            ))
        }
        (Indexing::Elements, _) => {
            with_size(&agree_beside(axis, &x.shape, &indices.shape)?, axis, size_along(&indices.shape, axis))
        }
        (Indexing::Slices, None) => Ok(Shape::unknown()),
        (Indexing::Slices, Some(listed)) => along(&x.shape, axis, |sizes, axis| {
            sizes.splice(axis..=axis, listed.iter().copied());
            Ok(())
        }),
    }
}

fn misshapen_labels(labels: &Shape, scores: &Shape, rows: &Shape) -> String {
    let advice = match labels.last() {
        Some(1) if labels.rank() == scores.rank() => "remove their last axis with `.squeeze(-1)`",
        _ if labels.rank() == scores.rank() => {
            "one-hot rows take a loss without `sparse_` in its name, or `.argmax(-1)`"
        }
        _ => "give one class number for each row",
    };
    format!("the labels are {labels}, but scores of {scores} need {rows}; {advice}")
}
