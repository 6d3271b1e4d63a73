//! What [`Encoding`] does to a row, as a graph over all of them. `rows` holds f64s, with a
//! negative position for an unknown category.

use gradflow_graph::{Expr, Graph};

use crate::encoding::{Encoding, Levels, Scaled};

fn columns(x: Expr, positions: impl Iterator<Item = usize>) -> Expr {
    x.gather(Vec::from_iter(positions.map(|position| position as i64)), 1)
}

pub(super) fn features(graph: &Graph, encoding: &Encoding, rows: Expr) -> Expr {
    let Encoding { numbers, one_hots, embedded: _ } = encoding;
    let each = |of: fn(&Scaled) -> f64| Vec::from_iter(numbers.iter().map(of));
    let given = columns(rows, numbers.iter().map(|number| number.input));
    let (is_present, mut values) = (given.is_finite(), given);
    if numbers.iter().any(|number| number.period.is_some()) {
        let cycles = (given / each(|number| number.period.unwrap_or(1.0))).floor();
        values = given - cycles * each(|number| number.period.unwrap_or(0.0));
    }
    let values = is_present.select(values, each(|number| number.centre));

    let z = ((values - each(|number| number.centre)) / each(|number| number.scale)).clip(-1e30, 1e30);
    let linear = z.clip(-Scaled::LINEAR, Scaled::LINEAR);
    let scaled = linear + (z - linear) / (1.0 + (z - linear).abs() / Scaled::LINEAR);
    let with_flags =
        (0..numbers.len()).flat_map(|at| [Some(at), numbers[at].flags_gaps.then_some(numbers.len() + at)]);
    let scaled = columns(graph.concat([scaled, (!is_present).cast::<f64>()], 1), with_flags.flatten());

    let hot =
        || one_hots.iter().flat_map(|levels| (0..levels.count).map(|level| (levels.input, level as f64)));
    let marks =
        columns(rows, hot().map(|(input, _)| input)).equal(Vec::from_iter(hot().map(|(_, level)| level)));

    let bins =
        || (0..numbers.len()).flat_map(|at| numbers[at].knots.windows(2).map(move |edges| (at, edges)));
    let past_lower =
        columns(values, bins().map(|(at, _)| at)) - Vec::from_iter(bins().map(|(_, edges)| edges[0]));
    let filled = (past_lower / Vec::from_iter(bins().map(|(_, edges)| edges[1] - edges[0]))).clip(0, 1);

    let parts = [scaled, marks, filled].map(Expr::cast::<f32>);
    match Vec::from_iter(
        parts.into_iter().filter(|part| part.shape().is_ok_and(|shape| shape.last() != Some(0))),
    ) {
        parts if parts.is_empty() => rows.slice(1, ..0).cast::<f32>(),
        parts => graph.concat(parts, 1),
    }
}

pub(super) fn codes(encoding: &Encoding, rows: Expr) -> Expr {
    let embedded = || encoding.embedded.iter();
    let levels = columns(rows, embedded().map(|levels| levels.input));
    let counts: Vec<f64> = embedded().map(|&Levels { count, .. }| count as f64).collect();
    let firsts: Vec<f64> =
        counts.iter().scan(1.0, |next, count| Some(std::mem::replace(next, *next + count))).collect();
    (levels.greater_equal(0) & levels.less(counts)).select(levels + firsts, 0).cast::<i32>()
}
