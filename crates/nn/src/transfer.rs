//! Moves one model's weights into another.

use std::collections::HashMap;
use std::panic::Location;

use gradflow_graph::{Expr, GraphError, Place, Variable, composite};

use crate::settings::share;

/// An expression that, when run, sets each variable of `to` to the one at its position in `from`.
///
/// Both lists must be of one graph, and agree in length, shapes and dtypes. Take them from
/// [`Layer::variables`](crate::Layer::variables) or [`variables_of`](crate::variables_of).
///
/// ```
/// use gradflow_graph::{Graph, shape};
/// use gradflow_nn::{Apply, Dense, Layer, copy_weights};
/// use gradflow_runtime::Session;
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_, 2]);
/// let (online, target) = (Dense::new(3), Dense::new(3));
/// let outputs = [x.apply(&online), x.apply(&target)];
///
/// let mut session = Session::new(&graph);
/// session.run(copy_weights(online.variables(), target.variables())?, [])?;
/// let [first, second] = session.eval(outputs, [x.feed([[1, 2]])])?;
/// assert_eq!(first, second);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[track_caller]
pub fn copy_weights(
    from: impl IntoIterator<Item = Variable>,
    to: impl IntoIterator<Item = Variable>,
) -> Result<Expr, GraphError> {
    transfer("copy_weights", from.into_iter().collect(), to.into_iter().collect(), 1.0)
}

/// Like [`copy_weights`], but each run moves `to` only this share of the way, from 0 to 1, as for a
/// target network or an average of weights. Variables that do not hold floats are copied.
///
/// ```
/// use gradflow_graph::Graph;
/// use gradflow_runtime::Session;
///
/// let graph = Graph::new();
/// let (online, target) = (graph.variable::<f32>("online", 8), graph.variable::<f32>("target", 0));
/// let mut session = Session::new(&graph);
/// session.run(gradflow_nn::blend_weights([online], [target], 0.25)?, [])?;
/// assert_eq!(session.get(target)?.item::<f32>()?, 2.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[track_caller]
pub fn blend_weights(
    from: impl IntoIterator<Item = Variable>,
    to: impl IntoIterator<Item = Variable>,
    share: f64,
) -> Result<Expr, GraphError> {
    transfer("blend_weights", from.into_iter().collect(), to.into_iter().collect(), share)
}

#[track_caller]
fn transfer(op: &'static str, from: Vec<Variable>, to: Vec<Variable>, part: f64) -> Result<Expr, GraphError> {
    let place = Place(Some(Location::caller()));
    let refuse = |cause: String| GraphError::Invalid { op: op.into(), place, cause };
    share("the share", part).map_err(refuse)?;
    if from.len() != to.len() || to.is_empty() {
        let hint =
            if from.is_empty() || to.is_empty() { "; a layer has none until it is applied" } else { "" };
        return Err(refuse(format!(
            "the source has {} variables and the target {}{hint}",
            from.len(),
            to.len()
        )));
    }

    let (graph, mut sources) = (to[0].graph()?, HashMap::new());
    let assign = |(source, target): (Variable, Variable)| {
        let kind = source.node()?.output.clone();
        if kind != target.node()?.output {
            return Err(refuse(format!("{source} does not fit {target}")));
        }
        match sources.insert(target, source) {
            Some(other) if other != source => {
                Err(refuse(format!("{target} would take both {other} and {source}")))
            }
            Some(_) => Ok(*target),
            None if part == 1.0 || !kind.dtype.is_float() => Ok(target.assign(source)),
            None => Ok(target.assign((target + part * (source - target)).flush_subnormal())),
        }
    };
    composite(op, || {
        graph.group(from.into_iter().zip(to).map(assign).collect::<Result<Vec<_>, _>>()?).check()
    })
}
