//! Every mistake is an error that names its cause and the user's line, and changes no variable.

use gradflow::prelude::*;

use crate::support::*;

/// Each row is an expression on one line and what its error must say.
macro_rules! rows {
    ($($expr:expr => $($cause:literal),+;)*) => { [$(($expr, vec![$($cause),+])),*] };
}

/// Whether the message blames a line of this file that holds its first expected cause, as each row does.
#[track_caller]
fn assert_blames_its_row(message: &str, causes: &[&str]) {
    assert_fails_with(Err::<(), _>(message), &[causes, &[file!()]].concat());
    let after_file = message.split_once(concat!(file!(), ":")).unwrap().1;
    let line: usize = after_file.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
    let source = include_str!("bad_input.rs").lines().nth(line - 1).unwrap();
    assert!(source.contains(causes[0]), "{message}\nblames: {source}");
}

#[test]
fn mistakes_seen_while_building_poison_what_is_built_on_them() {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 3]);
    let n = graph.placeholder::<i32>("n", shape![_]);
    let (w, any) = (graph.variable::<f32>("w", [1, 2]), graph.placeholder::<f32>("any", shape![..]));
    let shared = Dense::new(4);
    x.apply(&shared);
    let mistakes = rows! {
        x + w => "add", "[?, 3] and [2]";
        2.0 * x * n => "differ in dtype", "i32";
        n + 0.5 => "0.5", "not exactly";
        0.5 * n => "0.5", "not exactly";
        n / n => "needs floats";
        n.mean() => "mean", "needs floats";
        n.softmax() => "needs floats";
        x & x => "needs bools";
        !x => "needs bools";
        -x.less(0) => "needs numbers";
        x.select(1, 2) => "needs bools";
        x.matmul(x.reshape([2, 3])) => "3 columns", "2 rows";
        x.matmul(w) => "two dimensions";
        x.sum_over(2) => "no axis 2", "[?, 3]";
        x.variance_over([1, -1]) => "given twice", "variance";
        x.argmax(isize::MIN) => "no axis";
        x.slice(1, 0..0).max() => "empty axis";
        w.reshape([3]) => "do not fill", "[2]";
        x.reshape([-1, -1]) => "one -1";
        x.reshape([i64::MAX, i64::MAX]) => "do not fill";
        x.broadcast([2]) => "does not broadcast";
        x.squeeze(1) => "size 1";
        x.expand_dims(3) => "no axis 3";
        x.transpose([0, 0]) => "each axis";
        w.t() => "two dimensions";
        x.slice(1, 2..5) => "2..5", "size 3";
        x.slice(1, isize::MIN..=isize::MAX) => "does not fit";
        graph.concat([x, *w], 0) => "must agree", "[?, 3] and [2]";
        graph.concat([x; 0], 0) => "0 inputs";
        graph.stack([x, x.t()], 4) => "no axis 4", "stack";
        x.gather(x, 0) => "needs integers";
        x.take_along(n, 1) => "take_along", "[?]";
        w.scatter_add([0], [1, 2], 0) => "scatter_add", "[2] and [1]";
        x.one_hot::<f32>(3) => "needs integers";
        any.flatten() => "must be known";
        graph.zeros::<f32>(shape![_]) => "unknown sizes";
        graph.random_uniform::<i32>([2]) => "needs floats";
        *graph.variable::<f32>("v", x) => "known shape";
        w.assign([1, 2, 3]) => "[2] and [3]";
        w.assign_add([[1], [2]]) => "does not broadcast";
        x.assert(x, "positive") => "needs bools";
        any.apply(Dense::new(2)) => "last size", "dense";
        n.reshape([-1, 2]).apply(Dense::new(2)) => "needs floats", "dense";
        w.apply(&shared) => "this input needs f32 [2, 4]", "dense";
        x.apply(Dense::new(2).weights(Init::Normal(-1.0))) => "spread";
        x.apply(Dense::new(2).bias(tensor![1, 2, 3])) => "[3] and [2]";
        x.sparse_softmax_cross_entropy(n.expand_dims(1)) => "[?, 1]", "need [?]";
        x.slice(1, ..1).accuracy(n) => "threshold";
    };
    let mut session = Session::new(&graph);
    for (mistake, causes) in mistakes {
        let message = mistake.check().expect_err(causes[0]).to_string();
        assert_blames_its_row(&message, &causes);
        let loss = (w.sum() + mistake.apply(Dense::new(1)).log().mean()).sqrt();
        assert_fails_with(session.run(loss, []), &[&message]);
        assert_fails_with(Adam::new(0.1).minimize(loss), &[&message]);
    }
}

#[test]
fn mistakes_seen_only_in_a_call_change_nothing() -> Outcome {
    let graph = Graph::new();
    let [x, y] = ["x", "y"].map(|name| graph.placeholder::<f32>(name, shape![..]));
    let (n, w) = (graph.placeholder::<i64>("n", shape![_]), graph.variable::<f32>("w", [1, 2]));
    let (table, update) = (graph.variable::<f32>("table", [[1], [2]]), w.assign_add(1));
    let mistakes = rows! {
        x * y => "[2, 3] and [2]", "mul";
        x.matmul(x) => "3 columns", "2 rows";
        x.mean_over(2) => "no axis 2", "mean";
        x.reshape([4, -1]) => "do not fill";
        x.slice(0, 1..3) => "1..3", "size 2";
        x.slice(0, 2..).argmax(0) => "empty axis";
        gradient(x.cumsum(-3).sum(), x)? => "no axis -3";
        x.reshape_to(n) => "not on the values of feeds";
        x.broadcast_to(-x.dims()) => "negative";
        x.gather(n, 1) => "index 3 in row 1", "0..3";
        x.gather([-1], 0) => "index -1", "0..2";
        x.slice(0, ..0).gather(n, 0) => "0..0";
        x.take_along([[0, 1], [1, 9]], 1) => "index 9 in row 1";
        y.scatter_add(n, y, 0) => "index 3", "scatter_add";
        (n * (1i64 << 40)).one_hot::<f32>(4) => "3298534883328", "0..4";
        x.accuracy(n) => "label 3", "accuracy";
        table.assign_rows(n, [[0], [0]]) => "index 3", "0..2";
        table.assign(y) => "[2, 1] and [2]";
        x.assert(y.greater(1), "y must be above 1") => "y must be above 1";
        graph.ones::<f32>([1 << 20, 1 << 20]) => "past the limit";
        graph.placeholder::<f32>("forgotten", []) => "forgotten", "not fed";
        *graph.variable::<f32>("v", y.sum()) => "starting value", "`y`";
    };
    let feeds = [x.feed([[1, 2, 3], [4, 5, 6]]), y.feed([1, 2]), n.feed([0, 3])];
    for options in every_configuration() {
        let mut session = Session::with_options(&graph, options);
        for (mistake, causes) in &mistakes {
            let message = session.run((update, mistake), &feeds).expect_err(causes[0]).to_string();
            assert_blames_its_row(&message, causes);
        }
        assert_eq!((session.get(w)?, session.get(table)?), (tensor![1f32, 2.], tensor![[1f32], [2.]]));
    }
    Ok(())
}

#[test]
fn bad_feeds_and_writes_name_their_node() -> Outcome {
    let graph = Graph::new();
    let (x, x_place) = (graph.placeholder::<f32>("x", shape![_, 2]), here());
    let (count, count_place) = (graph.state::<i32>("count", [1, 2]), here());
    let (fetches, mut session) = ((x, count.assign_add(1)), Session::new(&graph));
    assert_fails_with(session.run(fetches, [x.feed([1, 2])]), &["`x`", "[?, 2]", "[2]", &x_place]);
    assert_fails_with(session.run(fetches, [x.feed([[1, 2]]), x.feed([[1, 2]])]), &["`x` is fed twice"]);
    assert_fails_with(session.set(count, [1, 2, 3]), &["`count`", "[2]", "[3]", &count_place]);
    assert_fails_with(session.set("count", [5.0, 0.5]), &["`count`", "0.5", &count_place]);
    assert_fails_with(session.get("x"), &["no variable `x`", "count"]);
    assert_eq!(session.get(count)?, tensor![1, 2]);
    Ok(())
}

#[test]
fn sizes_that_take_gigabytes_to_work_out_are_refused() {
    let graph = Graph::new();
    let sizes = graph.constant::<f32>([[1, 2], [3, 4]]).pad(1, 200_000_000, 0).argmax(1);
    let reshaped = graph.constant::<f32>([1, 2]).reshape_to(sizes);
    assert_fails_with(
        Session::new(&graph).eval(reshaped.dims(), []),
        &["results of over 1048576 elements", file!()],
    );
}
