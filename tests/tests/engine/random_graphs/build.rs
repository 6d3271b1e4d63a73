//! Grows a random graph, computing each node with ndarray as it goes.
//!
//! Ops with a jump or a kink are added only where no value is near it, so that rounding and finite
//! differences cannot land on its other side.

use gradflow::graph::TensorType;
use gradflow::ndarray::{self, ArrayD, Axis, Ix2, Slice, Zip};
use gradflow::prelude::*;
use proptest::prelude::*;

use crate::support::Dice;

/// Around the vector widths, and the width below which loops are transposed.
const SIZES: &[usize] = &[1, 2, 3, 4, 5, 8, 10, 15, 16, 17, 32, 33, 48, 64, 70, 129];
const MOST_ELEMENTS: usize = 20_000;
const MARGIN: f64 = 1e-3;

#[derive(Debug, Clone)]
pub struct Recipe {
    /// Few sizes, so that shapes often fit each other.
    sizes: [usize; 3],
    steps: Vec<(Step, u64)>,
    seed: u64,
}

#[derive(Debug, Clone, Copy)]
enum Step {
    Unary,
    Binary,
    Select,
    Reduce,
    Softmax,
    MatMul,
    Transpose,
    Reshape,
    Broadcast,
    Slice,
    Concat,
    Gather,
    CumSum,
}

pub fn recipes() -> impl Strategy<Value = Recipe> {
    use Step::*;
    let rearranging =
        [Transpose, Transpose, Reshape, Broadcast, Slice, Concat, Gather, CumSum, Select, Softmax];
    let menu = [&[Unary; 4][..], &[Binary; 8], &[Reduce; 3], &[MatMul; 3], &rearranging].concat();
    let step = (prop::sample::select(menu), any::<u64>().no_shrink());
    (
        prop::array::uniform3(prop::sample::select(SIZES)),
        prop::collection::vec(step, 1..30),
        any::<u64>().no_shrink(),
    )
        .prop_map(|(sizes, steps, seed)| Recipe { sizes, steps, seed })
}

/// A node and the value that it should have.
#[derive(Clone)]
pub struct Known {
    pub expr: Expr,
    pub value: ArrayD<f64>,
}

impl Known {
    pub fn dims(&self) -> &[usize] {
        self.value.shape()
    }
}

pub struct Grown {
    pub graph: Graph,
    pub nodes: Vec<Known>,
    /// The float placeholders and the variables.
    pub inputs: Vec<Known>,
    pub feeds: Vec<Feed<'static>>,
    pub dice: Dice,
    dtype: DType,
    sizes: [usize; 3],
}

fn broadcast_dims(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let at = |dims: &[usize], back: usize| dims.len().checked_sub(back).map_or(1, |at| dims[at]);
    let sizes = (1..=a.len().max(b.len())).rev().map(|back| (at(a, back), at(b, back)));
    let dims: Vec<_> =
        sizes.map(|(a, b)| (a == b || a.min(b) == 1).then_some(a.max(b))).collect::<Option<_>>()?;
    (dims.iter().product::<usize>() <= MOST_ELEMENTS).then_some(dims)
}

fn zip(a: &ArrayD<f64>, b: &ArrayD<f64>, f: impl Fn(f64, f64) -> f64) -> ArrayD<f64> {
    let dims = broadcast_dims(a.shape(), b.shape()).unwrap();
    Zip::from(a.broadcast(&dims[..]).unwrap()).and_broadcast(b).map_collect(|&a, &b| f(a, b))
}

/// Whether no two values that are compared are close without being the same.
fn are_apart(a: &ArrayD<f64>, b: &ArrayD<f64>) -> bool {
    zip(a, b, |a, b| (a - b).abs()).iter().all(|&gap| gap == 0.0 || gap > MARGIN)
}

/// A number that no value is near, among the values if there is room.
fn threshold(values: &ArrayD<f64>) -> f64 {
    let mut sorted: Vec<f64> = values.iter().copied().collect();
    sorted.sort_by(f64::total_cmp);
    let gap = sorted[sorted.len() / 3..].windows(2).find(|pair| pair[1] - pair[0] > MARGIN);
    // Off centre, or the distances from it would tie.
    gap.map_or(sorted[0] - 0.5, |pair| 0.382 * pair[0] + 0.618 * pair[1])
}

fn fold(x: &ArrayD<f64>, axes: &[usize], f: fn(f64, f64) -> f64) -> ArrayD<f64> {
    axes.iter().fold(x.clone(), |x, &axis| {
        x.map_axis(Axis(axis), |lane| lane.iter().copied().reduce(f).unwrap()).insert_axis(Axis(axis))
    })
}

fn reshaped(x: &ArrayD<f64>, dims: &[usize]) -> ArrayD<f64> {
    ArrayD::from_shape_vec(dims, x.iter().copied().collect()).unwrap()
}

fn product(a: ndarray::ArrayViewD<f64>, b: ndarray::ArrayViewD<f64>) -> ArrayD<f64> {
    let batch = [&a, &b].iter().filter(|side| side.ndim() == 3).map(|side| side.shape()[0]).max();
    let Some(batch) = batch else {
        return a
            .into_dimensionality::<Ix2>()
            .unwrap()
            .dot(&b.into_dimensionality::<Ix2>().unwrap())
            .into_dyn();
    };
    let member = |at: usize| {
        let [a, b] = [a.view(), b.view()].map(|side| match side.shape() {
            &[count, _, _] => side.index_axis_move(Axis(0), at % count),
            _ => side,
        });
        product(a, b)
    };
    let members: Vec<_> = (0..batch).map(member).collect();
    ndarray::stack(Axis(0), &members.iter().map(|member| member.view()).collect::<Vec<_>>()).unwrap()
}

impl Grown {
    pub fn new(recipe: &Recipe, dtype: DType) -> Self {
        let (nodes, inputs, feeds) = Default::default();
        let (graph, dice, sizes) = (Graph::new(), Dice::new(recipe.seed), recipe.sizes);
        let mut grown = Self { graph, nodes, inputs, feeds, dice, dtype, sizes };
        grown.input(&sizes[..2]);
        for &(step, seed) in &recipe.steps {
            grown.dice = Dice::new(seed);
            let Some((expr, value)) = grown.apply(step).filter(|(_, value)| value.len() <= MOST_ELEMENTS)
            else {
                continue;
            };
            // Values stay near 1, so that one tolerance suits them all.
            let largest = value.fold(0.0, |largest, x| x.abs().max(largest));
            let scale = 2f64.powi(largest.log2().ceil().max(0.0) as i32);
            let (expr, value) = if largest > 4.0 { (expr / scale, value / scale) } else { (expr, value) };
            grown.nodes.push(Known { expr: expr.check().unwrap(), value });
        }
        grown.dice = Dice::new(recipe.seed);
        grown
    }

    /// Mostly one of the last few nodes, which makes chains; sometimes any, which shares work.
    pub fn recent(&mut self) -> Known {
        let reach = if self.dice.one_in(4) { self.nodes.len() } else { self.nodes.len().min(2) };
        self.dice.pick(&self.nodes[self.nodes.len() - reach..])
    }

    pub fn existing(&mut self, fits: impl Fn(&[usize]) -> bool) -> Option<Known> {
        let fitting: Vec<&Known> = self.nodes.iter().filter(|node| fits(node.dims())).collect();
        (!fitting.is_empty()).then(|| self.dice.pick(&fitting).clone())
    }

    pub fn fed_indices(&mut self, count: usize, bound: usize) -> (Expr, Vec<usize>) {
        let indices: Vec<usize> = (0..count).map(|_| self.dice.below(bound)).collect();
        let expr = self.graph.placeholder::<i32>("indices", shape![_]);
        self.feeds.push(expr.feed(indices.clone()));
        (expr, indices)
    }

    fn input(&mut self, dims: &[usize]) -> Known {
        let value = self.dice.array(dims);
        let expr = if self.dice.one_in(2) {
            *self.graph.variable_from("w", self.graph.constant_of(self.dtype, &value))
        } else {
            let shape = dims.iter().map(|&size| (!self.dice.one_in(3)).then_some(size)).collect();
            let expr = self.graph.placeholder_of("x", TensorType { dtype: self.dtype, shape });
            self.feeds.push(expr.feed(value.clone()));
            expr
        };
        self.inputs.push(Known { expr, value: value.clone() });
        self.nodes.push_mut(Known { expr, value }).clone()
    }

    /// An existing node that fits, or else a new input or constant of these dimensions.
    fn operand(&mut self, dims: &[usize], fits: impl Fn(&[usize]) -> bool) -> Known {
        let value = match (self.dice.below(10), self.existing(fits)) {
            (0, _) => self.dice.array(dims),
            (1, _) => ArrayD::from_elem(dims, self.dice.pick(&[0.0, 1.0, -1.0, 2.0])),
            (2..5, _) | (_, None) => return self.input(dims),
            (_, Some(node)) => return node,
        };
        let expr = match value.first() {
            Some(&first) if value.iter().all(|&x| x == first) => {
                self.graph.constant_of(self.dtype, first).broadcast(dims)
            }
            _ => self.graph.constant_of(self.dtype, &value),
        };
        Known { expr, value }
    }

    fn broadcastable(&mut self, dims: &[usize]) -> Known {
        let skipped = if self.dice.one_in(3) { self.dice.below(dims.len() + 1) } else { 0 };
        let own: Vec<_> =
            dims[skipped..].iter().map(|&size| if self.dice.one_in(4) { 1 } else { size }).collect();
        self.operand(&own, |other| broadcast_dims(dims, other).is_some())
    }

    fn apply(&mut self, step: Step) -> Option<(Expr, ArrayD<f64>)> {
        let known = self.recent();
        let (x, value, mut dims) = (known.expr, &known.value, known.dims().to_vec());
        let (axis, size) = (self.dice.below(dims.len().max(1)), self.dice.pick(&self.sizes));
        let signed = axis as isize - if self.dice.one_in(2) { dims.len() as isize } else { 0 };
        Some(match step {
            Step::Unary => self.unary(x, value),
            Step::Binary => self.binary(known)?,
            Step::Select => {
                let (cut, a) = (threshold(value), self.broadcastable(&dims));
                let b = self.broadcastable(&broadcast_dims(&dims, a.dims())?);
                let marked = zip(value, &a.value, |x, a| if x > cut { a } else { f64::NAN });
                let chosen = zip(&marked, &b.value, |a, b| if a.is_nan() { b } else { a });
                (x.greater(cut).select(a.expr, b.expr), chosen)
            }
            Step::Broadcast => {
                dims.insert(axis, size);
                let stretched = value.clone().insert_axis(Axis(axis)).broadcast(&dims[..])?.to_owned();
                (dims.len() <= 4).then(|| (x.expand_dims(axis as isize).broadcast(dims), stretched))?
            }
            _ if dims.is_empty() => return None,
            Step::Reduce => self.reduce(known, axis)?,
            Step::Softmax => {
                let shares = value.exp() / fold(&value.exp(), &[axis], |a, b| a + b);
                self.dice.pick(&[
                    (x.softmax_over(signed), shares.clone()),
                    (x.log_softmax_over(signed), shares.ln()),
                ])
            }
            Step::MatMul => self.matmul(known, size)?,
            Step::Transpose => {
                let mut order: Vec<usize> = (0..dims.len()).rev().collect();
                order.rotate_left(if dims.len() > 2 { axis } else { 0 });
                order.swap(0, self.dice.below(dims.len() - 1 + usize::from(dims.len() != 2)));
                (x.transpose(&order), value.clone().permuted_axes(order))
            }
            Step::Reshape => {
                dims.rotate_left(1);
                if dims.len() > 2 && self.dice.one_in(2) {
                    dims[0] *= dims.pop()?;
                }
                (x.reshape(dims.iter().map(|&size| size as i64).collect::<Vec<_>>()), reshaped(value, &dims))
            }
            Step::Slice => {
                let length = size.min(dims[axis]);
                let start = self.dice.below(dims[axis] - length + 1) as isize;
                let range = start..start + length as isize;
                (x.slice(signed, range.clone()), value.slice_axis(Axis(axis), Slice::from(range)).to_owned())
            }
            Step::Concat => {
                let other = self.operand(&dims, |other| other == dims);
                let joined = ndarray::concatenate(Axis(axis), &[other.value.view(), value.view()]).ok()?;
                (self.graph.concat([other.expr, x], signed), joined)
            }
            Step::Gather => {
                let (fed, indices) = self.fed_indices(size, dims[axis]);
                (x.gather(fed, signed), value.select(Axis(axis), &indices))
            }
            Step::CumSum => {
                let mut sums = value.clone();
                sums.accumulate_axis_inplace(Axis(axis), |before, sum| *sum += before);
                (x.cumsum(signed), sums)
            }
        })
    }

    fn unary(&mut self, x: Expr, value: &ArrayD<f64>) -> (Expr, ArrayD<f64>) {
        let cut = threshold(value);
        let (expr, f): (Expr, &dyn Fn(f64) -> f64) = match self.dice.below(13) {
            0 | 1 => (-x, &|x| -x),
            2 => (x.tanh(), &f64::tanh),
            3 => (x.sigmoid(), &|x| 1.0 / (1.0 + (-x).exp())),
            4 => (x.square(), &|x| x * x),
            5 => (x.exp(), &f64::exp),
            6 => (x.sigmoid().log(), &|x| -(-x).exp().ln_1p()),
            7 => ((x * x + 1).pow(-2), &|x| (x * x + 1.0).powi(-2)),
            8 => (x.cast::<f64>().sin().cast_like(x), &f64::sin),
            9 => ((x - cut).abs(), &|x| (x - cut).abs()),
            10 => ((x.less(cut).cast::<i32>() * 3 - 1).cast_like(x) * x, &|x| {
                if x < cut { 2.0 * x } else { -x }
            }),
            _ => ((x - cut).relu(), &|x| (x - cut).max(0.0)),
        };
        (expr, value.mapv(f))
    }

    fn binary(&mut self, first: Known) -> Option<(Expr, ArrayD<f64>)> {
        let second = self.broadcastable(first.dims());
        let [left, right] = if self.dice.one_in(2) { [first, second] } else { [second, first] };
        let (a, b) = (left.expr, right.expr);
        let (expr, f): (Expr, fn(f64, f64) -> f64) = match self.dice.below(10) {
            0..3 => (a + b, |a, b| a + b),
            3..5 => (a - b, |a, b| a - b),
            5..7 => (a * b, |a, b| a * b),
            7 => (a / (b * b + 1), |a, b| a / (b * b + 1.0)),
            _ if !are_apart(&left.value, &right.value) => return None,
            8 => (a.maximum(b), f64::max),
            _ => (a.minimum(b), f64::min),
        };
        Some((expr, zip(&left.value, &right.value, f)))
    }

    fn reduce(&mut self, x: Known, axis: usize) -> Option<(Expr, ArrayD<f64>)> {
        let axes: Vec<usize> =
            (0..x.dims().len()).filter(|&other| other == axis || self.dice.one_in(4)).collect();
        let listed: Vec<isize> = axes.iter().map(|&axis| axis as isize).collect();
        let (kept, sums) = (keep(&listed[..]), fold(&x.value, &axes, |a, b| a + b));
        let extreme = |f| Some(fold(&x.value, &axes, f)).filter(|extreme| are_apart(extreme, &x.value));
        let (expr, value) = match self.dice.below(6) {
            0 | 1 => (x.expr.sum_over(kept), sums),
            2 => (x.expr.mean_over(kept), &sums / (x.value.len() / sums.len()) as f64),
            3 if axes.len() == 1 => (
                x.expr.take_along(x.expr.argmax(listed[0]).expand_dims(listed[0]), listed[0]),
                extreme(f64::max)?,
            ),
            3 | 4 => (x.expr.max_over(kept), extreme(f64::max)?),
            _ => (x.expr.min_over(kept), extreme(f64::min)?),
        };
        if self.dice.one_in(3) {
            return Some((
                expr.squeeze(&listed[..]),
                axes.iter().rfold(value, |x, &axis| x.remove_axis(Axis(axis))),
            ));
        }
        Some((expr, value))
    }

    fn matmul(&mut self, left: Known, columns: usize) -> Option<(Expr, ArrayD<f64>)> {
        let (&depth, outer) = left.dims().split_last().filter(|_| (2..=3).contains(&left.dims().len()))?;
        let batch = if outer.len() == 2 && self.dice.one_in(2) { &outer[..1] } else { &[] };
        let turned = self.dice.one_in(3);
        let (at, stored) = if turned { (1, [columns, depth]) } else { (0, [depth, columns]) };
        let mut right = self.operand(&[batch, &stored].concat(), |dims| dims.len() == 2 && dims[at] == depth);
        if turned {
            right.expr = right.expr.t();
            right.value.swap_axes(right.value.ndim() - 2, right.value.ndim() - 1);
        }
        let expr = match self.dice.one_in(4) {
            true => right.expr.t().matmul(left.expr.t()).t(),
            false => left.expr.matmul(right.expr),
        };
        Some((expr, product(left.value.view(), right.value.view())))
    }
}
