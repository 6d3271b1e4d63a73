//! Each op of the case files, in gradflow's terms.

use anyhow::{Context, Result, bail, ensure};
use gradflow::graph::Axes;
use gradflow::prelude::*;

use super::format::{Kind, Node, Precision, Settings};

pub(super) fn build(node: &Node, args: &[Expr], precision: Precision) -> Result<Expr> {
    let mut attrs = node.attrs.clone();
    let y = match (node.op.as_str(), args) {
        ("neg", &[x]) => -x,
        ("abs", &[x]) => x.abs(),
        ("square", &[x]) => x.square(),
        ("sqrt", &[x]) => x.sqrt(),
        ("exp", &[x]) => x.exp(),
        ("log", &[x]) => x.log(),
        ("log1p", &[x]) => x.log1p(),
        ("sin", &[x]) => x.sin(),
        ("cos", &[x]) => x.cos(),
        ("sigmoid", &[x]) => x.sigmoid(),
        ("tanh", &[x]) => x.tanh(),
        ("relu", &[x]) => x.relu(),
        ("softplus", &[x]) => x.softplus(),
        ("leaky_relu", &[x]) => x.leaky_relu(attrs.required::<f64>("alpha")?),
        ("clip", &[x]) => x.clip(attrs.required::<f64>("min")?, attrs.required::<f64>("max")?),
        ("stop_gradient", &[x]) => x.stop_gradient(),
        ("cast", &[x]) => x.cast_to(precision.of(attrs.required::<Kind>("to")?.widest())),

        ("add", &[a, b]) => a + b,
        ("sub", &[a, b]) => a - b,
        ("mul", &[a, b]) => a * b,
        ("div", &[a, b]) => a / b,
        ("pow", &[a, b]) => a.pow(b),
        ("maximum", &[a, b]) => a.maximum(b),
        ("minimum", &[a, b]) => a.minimum(b),
        ("equal", &[a, b]) => a.equal(b),
        ("less", &[a, b]) => a.less(b),
        ("greater", &[a, b]) => a.greater(b),
        ("where", &[condition, a, b]) => condition.select(a, b),
        ("matmul", &[a, b]) => a.matmul(b),

        ("conv2d", &[x, filters]) => {
            let dilation = attrs.optional("dilations")?.unwrap_or([1usize; 2]);
            x.conv2d(filters, sliding(&mut attrs)?.dilation(dilation))
        }
        ("max_pool", &[x]) => x.max_pool(window(&mut attrs)?),
        ("avg_pool", &[x]) => x.avg_pool(window(&mut attrs)?),

        ("sum", &[x]) => x.sum_over(axes(&mut attrs)?),
        ("mean", &[x]) => x.mean_over(axes(&mut attrs)?),
        ("max", &[x]) => x.max_over(axes(&mut attrs)?),
        ("min", &[x]) => x.min_over(axes(&mut attrs)?),
        ("logsumexp", &[x]) => x.logsumexp_over(axes(&mut attrs)?),
        ("count_nonzero", &[x]) => x.count_nonzero_over(axes(&mut attrs)?).cast_to(precision.integer()),
        ("argmax", &[x]) => x.argmax(attrs.required("axis")?).cast_to(precision.integer()),
        ("cumsum", &[x]) => x.cumsum(attrs.required("axis")?),
        ("softmax", &[x]) => x.softmax_over(attrs.optional("axis")?.unwrap_or(-1)),
        ("log_softmax", &[x]) => x.log_softmax_over(attrs.optional("axis")?.unwrap_or(-1)),

        ("l2_loss", &[x]) => x.l2_loss(),
        ("sigmoid_cross_entropy", &[x, labels]) => x.sigmoid_cross_entropy(labels),
        ("weighted_cross_entropy", &[x, labels]) => {
            x.weighted_cross_entropy(labels, attrs.required::<f64>("pos_weight")?)
        }
        ("softmax_cross_entropy", &[x, labels]) => x.softmax_cross_entropy(labels),
        ("sparse_softmax_cross_entropy", &[x, classes]) => x.sparse_softmax_cross_entropy(classes),

        ("reshape", &[x]) => x.reshape(attrs.required::<Vec<i64>>("shape")?),
        ("transpose", &[x]) => x.transpose(attrs.required::<Vec<usize>>("perm")?),
        ("slice", &[x]) => slice(x, attrs.required("begin")?, attrs.required("size")?)?,
        ("concat", [first, ..]) => first.graph()?.concat(args.iter().copied(), attrs.required("axis")?),
        ("gather", &[x, indices]) => x.gather(indices, attrs.optional("axis")?.unwrap_or(0)),
        ("one_hot", &[labels]) => match precision {
            Precision::Single => labels.one_hot::<f32>(attrs.required("depth")?),
            Precision::Double => labels.one_hot::<f64>(attrs.required("depth")?),
        },
        (op, _) => bail!("unknown op `{op}` of {} arguments", args.len()),
    };
    attrs.finish()?;
    Ok(y.check()?)
}

fn axes(attrs: &mut Settings) -> Result<Axes> {
    let axes = attrs.optional::<Vec<isize>>("axes")?.map_or(Axes::from(..), |listed| listed[..].into());
    Ok(if attrs.optional("keep_dims")? == Some(true) { keep(axes) } else { axes })
}

fn sliding(attrs: &mut Settings) -> Result<Sliding> {
    let name: String = attrs.required("padding")?;
    let padding = Padding::ALL.iter().find(|padding| padding.name().eq_ignore_ascii_case(&name));
    let padding = *padding.with_context(|| format!("unknown padding `{name}`"))?;
    Ok(Sliding::from(padding).stride(attrs.required::<[usize; 2]>("strides")?))
}

fn window(attrs: &mut Settings) -> Result<Window> {
    let Sliding { stride, padding, .. } = sliding(attrs)?;
    Ok(Window { size: attrs.required("window")?, stride, padding })
}

/// A size of -1 takes the rest of its axis.
fn slice(x: Expr, begin: Vec<isize>, size: Vec<isize>) -> Result<Expr> {
    ensure!(begin.len() == size.len(), "`begin` and `size` differ in length");
    Ok((0..).zip(begin).zip(size).fold(x, |x, ((axis, begin), size)| match size {
        -1 => x.slice(axis, begin..),
        _ => x.slice(axis, begin..begin.saturating_add(size)),
    }))
}
