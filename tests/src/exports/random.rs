//! Random graphs, rich in the ops that move axes, since an export moves them as late as it can.

use anyhow::Result;
use gradflow::datasets::RandomState;
use gradflow::prelude::*;

use super::{Case, draw};

const STEPS: usize = 24;
const MOST_ELEMENTS: usize = 4000;
const BATCHES: [usize; 2] = [3, 1];

struct Grower {
    graph: Graph,
    random: RandomState,
    nodes: Vec<Expr>,
    /// Whether to avoid kinks, where rounding could flip a gradient.
    is_smooth: bool,
}

impl Grower {
    fn below(&mut self, bound: usize) -> usize {
        (self.random.next_uniform() * bound as f64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Mostly one of the last two, which makes chains.
    fn recent(&mut self) -> Expr {
        let reach = self.pick(&[2, 2, 2, usize::MAX]).min(self.nodes.len());
        let back = self.below(reach);
        self.nodes[self.nodes.len() - 1 - back]
    }

    fn weights(&mut self, dims: &[usize], inputs: usize) -> Expr {
        self.graph.constant::<f32>(self.random.standard_normal(dims) / (inputs as f64).sqrt())
    }

    /// A node, or a constant that broadcasts against `sizes`.
    fn partner(&mut self, sizes: &[Option<usize>]) -> Expr {
        let skipped = self.below(sizes.len());
        let dims: Vec<usize> =
            sizes[skipped..].iter().map(|size| self.pick(&[size.unwrap_or(1), 1])).collect();
        let choices = [self.weights(&dims, 1), self.recent()];
        self.pick(&choices)
    }

    fn window(&mut self) -> Window {
        let [size, stride] = [3, 2].map(|most| [1 + self.below(most), 1 + self.below(most)]);
        Window { size, stride, padding: self.pick(&[Padding::Same, Padding::Valid]) }
    }

    /// A new node, which may be invalid.
    fn step(&mut self) -> Option<Expr> {
        let x = self.recent();
        let sizes = x.shape().ok()?.dims().filter(|sizes| !sizes.is_empty())?.to_vec();
        let (rank, width) = (sizes.len(), 1 + self.below(5));
        let axis = self.below(rank) as isize - self.pick(&[0, rank as isize]);
        let (other, window, last) = (self.partner(&sizes), self.window(), sizes[rank - 1]);
        let choices = match self.below(12) {
            0 => vec![x.tanh(), x.sigmoid(), x.softplus(), x.erf(), x.sin().expm1(), x.square().log1p()],
            1 | 2 => vec![x + other, other - x, x - other, x * other.tanh(), x / (other.square() + 1)],
            3 if !self.is_smooth => vec![x.relu(), x.maximum(other), x.clip(-0.5, 0.5), x.leaky_relu(0.1)],
            4 if !self.is_smooth => vec![x.max_pool(window), x.max_over(keep(axis)), x.min_over(axis)],
            3 | 4 => vec![x.avg_pool(window)],
            5 | 6 => {
                // rten panics on some convolutions from one channel to one.
                let ([down, across], width) = (window.size, width + 1);
                let filters = self.weights(&[down, across, last?, width], down * across * last?);
                let sliding = window.sliding().dilation(self.pick(&[1, 1, 2]));
                let sums = match rank {
                    3 => x.conv1d(filters.gather(0, 0), sliding),
                    _ => x.conv2d(filters, sliding),
                };
                vec![sums, sums + self.weights(&[width], 1)]
            }
            7 => vec![x.matmul(self.weights(&[last?, width], last?)), x.matmul(other.t().tanh())],
            8 => vec![x.transpose(self.random.permutation(rank)), x.expand_dims(axis), x.squeeze(axis)],
            9 => vec![x.mean_over(keep(axis)), x.mean_over(axis), x.softmax_over(axis), x.cumsum(axis)],
            10 => vec![self.graph.concat([x, x.cos()], axis), x.pad(axis, width % 2, 1), x.slice(axis, -1..)],
            _ => vec![x.flatten(), x.reshape([-1, last? as i64]), x.gather([0, -1 + last? as i64, 0], -1)],
        };
        Some(self.pick(&choices))
    }
}

/// The graph of this seed. Its values stay near 1 and may cancel, so an output's scale is at least 1.
pub fn random_case(seed: u64) -> Result<Case> {
    let (graph, random) = (Graph::new(), RandomState::new(seed));
    let mut grower =
        Grower { graph: graph.clone(), random, nodes: Vec::new(), is_smooth: seed.is_multiple_of(3) };
    let rank = grower.pick(&[2, 3, 3, 4, 4, 4]);
    let sizes: Vec<usize> = (1..rank).map(|_| 1 + grower.below(7)).collect();
    let x = graph.placeholder::<f32>(
        "x",
        [None].into_iter().chain(sizes.iter().copied().map(Some)).collect::<Shape>(),
    );
    let batch = |rows| draw(&mut grower.random, DType::F32, &[&[rows], &sizes[..]].concat());
    let batches = BATCHES.map(batch).into_iter().collect::<Result<Vec<_>>>()?;

    let mut session = Session::new(&graph);
    grower.nodes.push(x);
    for _ in 0..STEPS {
        let Some(node) = grower.step() else { continue };
        let mut suits = |batch| {
            let elements =
                session.eval(node, [x.feed(batch)]).ok().and_then(|value| value.to_vec::<f64>().ok());
            elements.is_some_and(|all| all.len() <= MOST_ELEMENTS && all.iter().all(|x| x.abs() < 10.0))
        };
        if batches.iter().all(&mut suits) {
            grower.nodes.push(node);
        }
    }
    let mut outputs = vec![grower.nodes[grower.nodes.len() - 1], grower.recent(), grower.recent()];
    if grower.is_smooth {
        outputs.push(gradient(outputs[0].sin().mean(), x)?);
    }
    let calls = batches.into_iter().map(|batch| vec![batch]).collect();
    Ok(Case {
        least_scale: 1.0,
        ..Case::new(format!("random graph {seed}"), &mut session, &[x], &outputs, calls)?
    })
}
