use gradflow_graph::{Expr, Graph, GraphError, NodeId, Tensor, Variable};

use crate::machine::Few;

/// What a call can ask for: an expression, or a tuple, array, slice or `Vec` of fetches.
/// The result has the same form, with a [`Tensor`] for each expression.
///
/// ```
/// use gradflow_runtime::{Graph, Session};
///
/// let graph = Graph::new();
/// let x = graph.constant::<i32>([1, 5]);
/// let (total, [least, most]) = Session::new(&graph).eval((x.sum(), [x.min(), x.max()]), [])?;
/// assert_eq!(format!("{total} {least} {most}"), "6 1 5");
/// # Ok::<(), gradflow_runtime::RunError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a session cannot fetch `{Self}`",
    note = "fetch an expression, or a tuple, array or `Vec` of them; `minimize` gives a `Result`, which needs a `?`"
)]
pub trait Fetch {
    /// The form of the result.
    type Output;

    /// Visits each expression, in order.
    fn each(&self, visit: &mut impl FnMut(Expr));

    /// Builds the result, taking a tensor from `next` for each expression, in order.
    fn assemble(&self, next: &mut impl FnMut() -> Tensor) -> Self::Output;
}

#[inline]
pub(crate) fn ids(graph: &Graph, fetch: &impl Fetch) -> Result<Few<NodeId>, GraphError> {
    let (mut ids, mut outcome) = (Few::new(), Ok(()));
    fetch.each(&mut |expr| match graph.id_of(expr) {
        Ok(id) => ids.push(id),
        Err(error) => outcome = Err(error),
    });
    outcome.map(|()| ids)
}

#[inline]
pub(crate) fn output<F: Fetch>(fetch: &F, results: &mut Few<Tensor>) -> F::Output {
    let mut results = results.drain(..);
    fetch.assemble(&mut || results.next().expect("`each` and `assemble` visit the same expressions"))
}

macro_rules! single {
    ($($handle:ty),*) => {$(
        impl Fetch for $handle {
            type Output = Tensor;

            #[inline]
            fn each(&self, visit: &mut impl FnMut(Expr)) {
                visit((*self).into());
            }

            #[inline]
            fn assemble(&self, next: &mut impl FnMut() -> Tensor) -> Tensor {
                next()
            }
        }
    )*};
}

single!(Expr, Variable);

impl<F: Fetch + ?Sized> Fetch for &F {
    type Output = F::Output;

    fn each(&self, visit: &mut impl FnMut(Expr)) {
        F::each(self, visit);
    }

    fn assemble(&self, next: &mut impl FnMut() -> Tensor) -> F::Output {
        F::assemble(self, next)
    }
}

macro_rules! lists {
    ($([$($size:tt)*] $list:ty => $output:ty, |$fetches:ident, $one:ident| $assemble:expr;)*) => {$(
        impl<F: Fetch, $($size)*> Fetch for $list {
            type Output = $output;

            fn each(&self, visit: &mut impl FnMut(Expr)) {
                self.iter().for_each(|fetch| fetch.each(visit));
            }

            fn assemble(&self, next: &mut impl FnMut() -> Tensor) -> $output {
                let ($fetches, $one) = (self, |fetch: &F| fetch.assemble(next));
                $assemble
            }
        }
    )*};
}

lists! {
    [] [F] => Vec<F::Output>, |fetches, one| fetches.iter().map(one).collect();
    [] Vec<F> => Vec<F::Output>, |fetches, one| fetches.iter().map(one).collect();
    [const COUNT: usize] [F; COUNT] => [F::Output; COUNT], |fetches, one| fetches.each_ref().map(one);
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case, reason = "the bindings reuse the names of their types")]
        impl<$first: Fetch, $($rest: Fetch),*> Fetch for ($first, $($rest),*) {
            type Output = ($first::Output, $($rest::Output),*);

            #[inline]
            fn each(&self, visit: &mut impl FnMut(Expr)) {
                let ($first, $($rest),*) = self;
                $first.each(visit);
                $($rest.each(visit);)*
            }

            #[inline]
            fn assemble(&self, next: &mut impl FnMut() -> Tensor) -> Self::Output {
                let ($first, $($rest),*) = self;
                ($first.assemble(next), $($rest.assemble(next)),*)
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H);
