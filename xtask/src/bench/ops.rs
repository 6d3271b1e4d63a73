//! Single f32 ops through `Session::run`, each making a new tensor, beside NumPy.

use std::hint::black_box;
use std::time::Duration;

use anyhow::Result;
use gradflow::datasets::RandomState;
use gradflow::prelude::*;

use super::interleaved::Rounds;
use super::{Args, peers};

const SIZES: [[usize; 2]; 4] = [[2, 5], [25, 40], [250, 400], [2500, 4000]];

/// Makes each operand when an op asks for it, as `numpy_ops.py` defines them.
struct Operands {
    graph: Graph,
    size: [usize; 2],
    random: RandomState,
    feeds: Vec<(Expr, Tensor)>,
}

impl Operands {
    fn floats(&mut self, dims: &[usize]) -> Expr {
        let values =
            gradflow::ndarray::ArrayD::from_shape_simple_fn(dims, || self.random.next_uniform() as f32);
        self.feeds.push_mut((self.graph.placeholder::<f32>("x", dims), values.into())).0
    }

    fn matrix(&mut self) -> Expr {
        self.floats(&self.size.clone())
    }

    fn row(&mut self) -> Expr {
        self.floats(&[self.size[1]])
    }

    fn column(&mut self) -> Expr {
        self.floats(&[self.size[0], 1])
    }

    fn stack(&mut self) -> Expr {
        let side = self.size[0].min(16);
        self.floats(&[self.size[0] * self.size[1] / (side * side), side, side])
    }

    fn ids(&mut self) -> Expr {
        let rows = self.size[0];
        let ids = gradflow::ndarray::Array1::from_shape_simple_fn(rows, || {
            (self.random.next_uniform() * rows as f64) as i64
        });
        self.feeds.push_mut((self.graph.placeholder::<i64>("ids", [rows]), ids.into())).0
    }
}

/// A name, the op in NumPy, and the op here.
type Case = (&'static str, &'static str, fn(&mut Operands) -> Expr);

const CASES: &[Case] = &[
    ("add", "a + b", |it| it.matrix() + it.matrix()),
    ("scale", "a * 2", |it| it.matrix() * 2),
    ("relu", "np.maximum(a, 0)", |it| it.matrix().relu()),
    ("exp", "np.exp(a)", |it| it.matrix().exp()),
    ("log", "np.log(a)", |it| it.matrix().log()),
    ("tanh", "np.tanh(a)", |it| it.matrix().tanh()),
    ("sin", "np.sin(a)", |it| it.matrix().sin()),
    ("pow", "a ** b", |it| it.matrix().pow(it.matrix())),
    ("less", "a < b", |it| it.matrix().less(it.matrix())),
    ("cast", "a.astype(np.int32)", |it| it.matrix().cast::<i32>()),
    ("add-row", "a + row", |it| it.matrix() + it.row()),
    ("add-column", "a + column", |it| it.matrix() + it.column()),
    ("sum", "a.sum()", |it| it.matrix().sum()),
    ("sum-0", "a.sum(0)", |it| it.matrix().sum_over(0)),
    ("sum-1", "a.sum(1)", |it| it.matrix().sum_over(1)),
    ("max-0", "a.max(0)", |it| it.matrix().max_over(0)),
    ("max-1", "a.max(1)", |it| it.matrix().max_over(1)),
    ("argmax-0", "a.argmax(0)", |it| it.matrix().argmax(0)),
    ("argmax-1", "a.argmax(1)", |it| it.matrix().argmax(1)),
    ("cumsum-1", "a.cumsum(1)", |it| it.matrix().cumsum(1)),
    ("softmax-0", "softmax(a, 0)", |it| it.matrix().softmax_over(0)),
    ("softmax-1", "softmax(a, 1)", |it| it.matrix().softmax()),
    ("transpose", "a.T.copy()", |it| it.matrix().t()),
    ("gather-0", "a.take(ids, 0)", |it| it.matrix().gather(it.ids(), 0)),
    ("gather-1", "a.take(ids, 1)", |it| it.matrix().gather(it.ids(), 1)),
    ("batched-matmul", "stack @ stack", |it| {
        let stack = it.stack();
        stack.matmul(stack)
    }),
];

fn seconds(build: fn(&mut Operands) -> Expr, size: [usize; 2]) -> Result<f64> {
    let mut operands = Operands { graph: Graph::new(), size, random: RandomState::new(0), feeds: Vec::new() };
    let (op, mut session) = (build(&mut operands), Session::new(&operands.graph));
    let feeds: Vec<Feed<'_>> = operands.feeds.iter().map(|(target, values)| target.feed(values)).collect();
    let repeats = (2_000_000 / (size[0] * size[1])).clamp(1, 5000);
    let rounds = Rounds::<1>::run(Duration::ZERO, |_| {
        Ok((0..repeats).try_for_each(|_| session.run(op, &feeds).map(|result| drop(black_box(result))))?)
    })?;
    Ok(rounds.seconds(0) / repeats as f64)
}

pub fn run(args: &Args) -> Result<()> {
    let headings: String = SIZES.iter().map(|[rows, columns]| format!("{:>20}", rows * columns)).collect();
    println!("µs at each number of elements, and with --peers NumPy's time ÷ ours\n{:<16}{headings}", "op");
    for (name, numpy, build) in args.chosen(CASES.to_vec(), |case| case.0)? {
        let mut theirs: Vec<f64> = Vec::new();
        if args.peers {
            let sizes = SIZES.map(|[rows, columns]| format!("{rows},{columns}"));
            let arguments: Vec<_> =
                [numpy.as_ref()].into_iter().chain(sizes.iter().map(AsRef::as_ref)).collect();
            theirs =
                peers::script(&peers::Environment::Pip.python(&args.cache)?, "numpy_ops.py", &arguments)?;
        }
        print!("{name:<16}");
        for (at, size) in SIZES.into_iter().enumerate() {
            let ours = seconds(build, size)?;
            let ratio = theirs.get(at).map_or(String::new(), |theirs| format!("{:.2}×", theirs / ours));
            print!("{:>12.2}{ratio:>8}", ours * 1e6);
        }
        println!();
    }
    Ok(())
}
