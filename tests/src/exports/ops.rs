//! Each op that a model can hold, in each dtype that it takes.

use anyhow::Result;
use gradflow::datasets::RandomState;
use gradflow::graph::{BinaryOp, Op, Span, TensorType, UnaryOp};
use gradflow::ndarray::Array1;
use gradflow::prelude::*;

use super::{Case, draw};

const DTYPES: [DType; 5] = [DType::F32, DType::F64, DType::I32, DType::I64, DType::Bool];

/// `x` and `y` are `[?, 3]`, and `ids` holds a number below 3 for each row.
fn layout_ops(graph: &Graph, [x, y, ids]: [Expr; 3]) -> Vec<(&'static str, Expr)> {
    let w = x.operand([[1, 0], [0, 1], [1, 1]]);
    let (row, picks, table) = (x.operand([1, 0, 1]), ids.expand_dims(1), ids.expand_dims(1).pad(1, 1, 0));
    let unslice = |part: Expr, axis, start, end| part.primitive(Op::Unslice(Span { axis, start, end }), &[x]);
    let (tall, wide) = (graph.concat([x, y, w.t()], 0), graph.concat([x, y.slice(1, 1..)], -1));
    vec![
        ("constant", w),
        ("identity", x.named("carried")),
        ("stop_gradient", x.stop_gradient()),
        ("select", picks.less(1).select(x, y)),
        ("sum", x.sum()),
        ("sum rows", x.sum_over(keep(0))),
        ("sum nothing", x.sum_over([])),
        ("max", x.max_over(0)),
        ("min", x.t().min_over(0)),
        ("sum_like row", x.sum_like(row)),
        ("sum_like column", x.sum_like(picks)),
        ("sum_like any", x.sum_like(y.slice(0, ..1).broadcast_to(y.slice(0, ..1).dims()))),
        ("argmax", x.argmax(1)),
        ("argmax rows", x.t().argmax(-1)),
        ("argmax ties", x.cast::<bool>().cast_like(x).argmax(1)),
        ("cumsum", x.cumsum(1)),
        ("cumsum_reverse", x.t().cumsum_reverse(1)),
        ("softmax", x.softmax_over(0)),
        ("log_softmax", x.log_softmax()),
        ("matmul", x.matmul(w)),
        ("matmul batches", x.expand_dims(2).matmul(y.expand_dims(1))),
        ("matmul transposed", x.t().matmul(y)),
        ("pad", x.pad(-1, 1, 2).pad(0, 0, 1)),
        ("flip", x.flip(-1)),
        ("flip rows", x.t().flip(1)),
        ("flip empty", x.slice(0, ..0).flip(0)),
        ("reshape", x.t().reshape([-1, 1, 3])),
        ("reshape empty", x.slice(1, ..0).reshape([2, 0])),
        ("reshape_like", x.reshape_like(y.t())),
        ("reshape_to", x.reshape_to(y.t().dims().cast::<i32>())),
        ("broadcast", row.broadcast([40, 3])),
        ("broadcast_like", row.broadcast_like(x)),
        ("broadcast_to", row.broadcast_to(x.dims())),
        ("squeeze", x.slice(1, 2..).expand_dims(0).squeeze([0, 2])),
        ("transpose", x.expand_dims(0).transpose([2, 0, 1])),
        ("slice", x.slice(1, -2..).slice(0, ..-1)),
        ("unslice", unslice(y.slice(1, ..1), 1, 1, Some(2))),
        ("unslice rows", unslice(y.slice(0, 1..), 0, 1, None)),
        ("unslice last row", unslice(y.slice(0, ..1), 0, -1, None)),
        ("concat", tall),
        ("part", wide.primitive(Op::Part { axis: -1, index: 1 }, &[x.slice(1, 1..), y])),
        ("part rows", tall.primitive(Op::Part { axis: 0, index: 1 }, &[w.t(), x, y])),
        ("gather", w.gather(ids, 0)),
        ("gather table", x.gather(table, -1)),
        ("gather one", x.gather(2, 1)),
        ("take_along", x.take_along(table, 1)),
        ("scatter_add", w.scatter_add(ids, x.slice(1, 1..), 0)),
        ("scatter_add table", x.scatter_add(table, y.gather(table, 1), 1)),
        ("scatter_add_along", x.scatter_add_along(table, y.slice(1, 1..), 1)),
        ("sum_duplicates", ids.primitive(Op::SumDuplicates, &[x])),
        ("one_hot", ids.one_hot_like(x)),
        ("dims", x.t().dims()),
        ("count", x.count(..) + x.count(1)),
        ("same_shape", x.same_shape_as(y)),
        ("assert", x.assert(ids.greater_equal(0) & ids.less(3), "each id must be below 3")),
        ("after", x.after([w.gather(ids, 0)])),
    ]
}

fn elementwise_ops(x: Expr, y: Expr) -> Vec<(String, Expr)> {
    let unary = UnaryOp::ALL.iter().map(|&op| (op.name().into(), x.primitive(Op::Unary(op), &[])));
    let binary = BinaryOp::ALL.iter().map(|&op| (op.name().into(), x.primitive(Op::Binary(op), &[y])));
    let casts = DTYPES.map(|dtype| (format!("cast to {dtype}"), x.primitive(Op::Cast(dtype), &[])));
    unary.chain(binary).chain(casts).chain([("sub constant".into(), x - [1, 0, 2])]).collect()
}

/// The cases of all ops but those on images.
pub fn op_cases() -> Result<Vec<Case>> {
    let (mut cases, random) = (Vec::new(), &mut RandomState::new(0));
    for dtype in DTYPES {
        let graph = Graph::new();
        let [x, y] =
            ["x", "y"].map(|name| graph.placeholder_of(name, TensorType { dtype, shape: shape![_, 3] }));
        let (ids, mut session) = (graph.placeholder::<i32>("ids", shape![_]), Session::new(&graph));
        let mut call = |ids: &[i32]| {
            let [x, y] = [(); 2].map(|()| draw(random, dtype, &[ids.len(), 3]));
            anyhow::Ok(vec![x?, y?, Array1::from(ids.to_vec()).into()])
        };
        // The last two have an id out of range, which fails the ops that use it.
        let calls = vec![call(&[2, 0, 2, 1, 2])?, call(&[1])?, call(&[0, 3])?, call(&[-1, 0])?];
        let extremes = [&calls[..2], &extreme_calls(dtype, &calls[0])?].concat();

        let layout = layout_ops(&graph, [x, y, ids]).into_iter().map(|(name, to)| (name.into(), to, &calls));
        let elementwise = elementwise_ops(x, y).into_iter().map(|(name, to)| (name, to, &extremes));
        for (name, output, calls) in layout.chain(elementwise).filter(|(_, to, _)| to.check().is_ok()) {
            let name = format!("{name} ({dtype})");
            cases.push(Case::new(name, &mut session, &[x, y, ids], &[output], calls.clone())?);
        }
    }
    Ok(cases)
}

/// Tiny, large and non-finite floats, and integers that no float holds.
fn extreme_calls(dtype: DType, ordinary: &[Tensor]) -> Result<Vec<Vec<Tensor>>> {
    let [x, y, ids] = ordinary else { anyhow::bail!("a call has three inputs") };
    let scaled = |factor: f64| {
        let scaled = x.convert(DType::F64)?.view::<f64>()?.mapv(|x| x * factor);
        anyhow::Ok(vec![Tensor::from(scaled).convert(dtype)?, y.clone(), ids.clone()])
    };
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    Ok(match dtype {
        DType::F32 | DType::F64 => {
            let x = tensor![[0.0, nan, infinity], [-infinity, 0.0, -1.0]].convert(dtype)?;
            let y = tensor![[infinity, 1.0, 2.0], [2.0, nan, 0.0]].convert(dtype)?;
            vec![scaled(1e-6)?, scaled(60.0)?, vec![x, y, tensor![0, 0]]]
        }
        DType::I32 => vec![scaled(1_000_001.0)?],
        DType::I64 => vec![scaled(3_000_000_001.0)?],
        DType::Bool => Vec::new(),
    })
}
