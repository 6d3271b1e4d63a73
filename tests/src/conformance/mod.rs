//! Runs files of recorded values, gradients and optimizer steps. `cases/README.md` has the format.

mod compare;
mod format;
mod ops;
mod optimizers;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use compare::{Scale, Tolerance};
use format::{Case, GraphCase, Precision};
use gradflow::graph::TensorType;
use gradflow::prelude::*;
use gradflow::runtime::Options;

/// How many cases passed, and why each of the others failed.
#[derive(Debug, Default)]
pub struct Report {
    /// The number of cases that held in both precisions.
    pub passed: usize,
    /// For each other case, its file, line, name and fault.
    pub failures: Vec<String>,
}

/// The project's own case files.
pub fn default_files() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("cases");
    ["ops", "graphs", "optimizers", "images"].map(|name| folder.join(format!("{name}.jsonl"))).into()
}

impl Report {
    /// Runs every case of a file. A file that cannot be read counts as one failure.
    pub fn add_file(&mut self, path: &Path, options: Options) {
        match std::fs::read_to_string(path) {
            Ok(text) => self.add_lines(path, &text, options),
            Err(error) => self.failures.push(format!("{}: {error}", path.display())),
        }
    }

    /// Runs the cases in `text`, the contents of `path`. Having none counts as one failure.
    pub fn add_lines(&mut self, path: &Path, text: &str, options: Options) {
        if text.trim().is_empty() {
            self.failures.push(format!("{}: there are no cases", path.display()));
        }
        let holds_graphs = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("graphs"));
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            match run_line(line, holds_graphs, options) {
                Ok(()) => self.passed += 1,
                Err(error) => self.failures.push(format!("{}:{number}: {error:#}", path.display())),
            }
        }
    }
}

fn run_line(line: &str, holds_graphs: bool, options: Options) -> Result<()> {
    let (name, case) = format::parse(line)?;
    let scale = if holds_graphs || name.starts_with("graph/") { Scale::Largest } else { Scale::Element };
    for precision in [Precision::Single, Precision::Double] {
        let run = || match &case {
            Case::Graph(case) => run_graph(case, precision, scale, options),
            Case::Optimizer(case) => optimizers::run(case, precision, options),
        };
        // One case's panic must not hide the results of the rest.
        let outcome = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err(anyhow!("it panicked")));
        outcome.with_context(|| format!("{name} in {}", precision.float()))?;
    }
    Ok(())
}

fn run_graph(case: &GraphCase, precision: Precision, scale: Scale, options: Options) -> Result<()> {
    let (graph, mut feeds) = (Graph::new(), Vec::new());
    let mut input = |name: &str, recorded: &format::Recorded| {
        let tensor = recorded.to_input(precision).with_context(|| format!("the input `{name}`"))?;
        let node = graph.placeholder_of(name, TensorType { dtype: tensor.dtype(), shape: tensor.shape() });
        feeds.push(node.feed(tensor));
        anyhow::Ok(node)
    };
    let mut nodes = HashMap::new();
    for (name, recorded) in &case.inputs {
        nodes.insert(name.as_str(), input(name, recorded)?);
    }
    let find = |nodes: &HashMap<&str, Expr>, name: &String| {
        nodes
            .get(name.as_str())
            .copied()
            .with_context(|| format!("there is no input or earlier node `{name}`"))
    };
    for node in &case.nodes {
        let args = node.args.iter().map(|name| find(&nodes, name)).collect::<Result<Vec<_>>>();
        let built = args.and_then(|args| ops::build(node, &args, precision));
        nodes.insert(&node.id, built.with_context(|| format!("the node `{}`", node.id))?);
    }
    let y = nodes[case.nodes.last().context("there are no nodes")?.id.as_str()];

    let mut checks = vec![("the value".to_owned(), y, &case.value)];
    if !case.grads.is_empty() || !case.second_grads.is_empty() {
        ensure!(!case.grads.is_empty(), "`second_grads` needs `grads`");
        let upstream = input("upstream", case.upstream.as_ref().context("`grads` needs `upstream`")?)?;
        let mut objective = (y * upstream.same_shape_as(y)).sum();
        for (order, expected) in [("gradient", &case.grads), ("second gradient", &case.second_grads)] {
            let inputs = expected.keys().map(|name| find(&nodes, name)).collect::<Result<Vec<_>>>()?;
            let slopes = gradients(objective, inputs)?;
            objective = slopes.iter().fold(y.operand(0), |total, slope| total + slope.square().sum());
            let named = expected.iter().zip(slopes);
            checks.extend(
                named.map(|((name, want), slope)| (format!("the {order} for `{name}`"), slope, want)),
            );
        }
    }

    let fetches: Vec<Expr> = checks.iter().map(|&(_, expr, _)| expr).collect();
    let results = Session::with_options(&graph, options).run(fetches, feeds)?;
    let tolerance = Tolerance { share: if precision == Precision::Single { 1e-4 } else { 1e-9 }, scale };
    checks.into_iter().zip(results).try_for_each(|((what, _, want), got)| {
        want.to_tensor().and_then(|want| tolerance.check(&got, &want, precision)).context(what)
    })
}
