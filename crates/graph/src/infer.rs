//! The dtype and shape of each op's result.
//!
//! The same rules run twice: on partial shapes while a graph is built, and on the fed sizes when a
//! plan is compiled.

use gradflow_tensor::{DType, Shape, element_count};

use crate::{Axes, BinaryOp, Indexing, Op, Reduction, Span, Target, TensorType, UnaryOp, resolve_axis};

type Sizes = Vec<Option<usize>>;
type Checked<T> = Result<T, String>;

impl Op {
    /// The type of this op's result, or why it cannot take these inputs.
    pub fn infer(&self, inputs: &[&TensorType]) -> Result<TensorType, String> {
        let typed = |dtype, shape| Ok(TensorType { dtype, shape });
        match (self, inputs) {
            (Self::Constant(value), []) => typed(value.dtype(), value.shape()),
            (Self::Variable { .. }, &[initial]) => match initial.shape.known() {
                Some(_) => Ok(initial.clone()),
                None => Err(format!("the starting value must have a known shape, not {}", initial.shape)),
            },
            (Self::Identity | Self::StopGradient, &[x]) | (Self::After | Self::Rewritten, &[x, ..]) => {
                Ok(x.clone())
            }
            (Self::Unary(UnaryOp::Neg | UnaryOp::Abs | UnaryOp::Relu), &[x]) => {
                typed(number(x)?, x.shape.clone())
            }
            (Self::Unary(_) | Self::Random { .. }, &[x]) => typed(float(x)?, x.shape.clone()),
            (Self::Binary(op), &[left, right]) => {
                typed(binary(*op, left, right)?, broadcast(&left.shape, &right.shape)?)
            }
            (Self::Select, &[condition, a, b]) => {
                boolean(condition)?;
                typed(same_dtype(a, b)?, broadcast(&condition.shape, &broadcast(&a.shape, &b.shape)?)?)
            }
            (Self::Cast(dtype), &[x]) => typed(*dtype, x.shape.clone()),
            (Self::Reduce(reduction, axes), &[x]) => typed(number(x)?, reduced(&x.shape, *reduction, axes)?),
            (Self::SumLike, &[x, like]) => {
                stretches_to(&like.shape, &x.shape)?;
                typed(number(x)?, like.shape.clone())
            }
            (Self::ArgMax(axis), &[x]) => {
                let axes = Axes::from(*axis);
                typed(DType::I64, squeezed(&reduced(&x.shape, Reduction::Max, &axes)?, &axes)?)
            }
            (Self::CumSum(axis, _), &[x]) => typed(number(x)?, along(&x.shape, *axis, |_, _| Ok(()))?),
            (Self::Softmax(axis) | Self::LogSoftmax(axis), &[x]) => {
                typed(float(x)?, along(&x.shape, *axis, |_, _| Ok(()))?)
            }
            (Self::MatMul, &[left, right]) => {
                number(left)?;
                typed(same_dtype(left, right)?, product(&left.shape, &right.shape)?)
            }
            (Self::Conv(sliding), &[images, filters]) => typed(
                float(images).and(same_dtype(images, filters))?,
                sliding.convolved(&images.shape, &filters.shape)?,
            ),
            (Self::ConvGradient(of, sliding), &[images, filters, gradient]) => {
                let result = Self::Conv(*sliding).infer(&[images, filters])?;
                merge(&result.shape, &gradient.shape)?;
                typed(same_dtype(&result, gradient)?, inputs[of.position()].shape.clone())
            }
            (Self::Pool(_, window), &[x, guide]) => {
                typed(float(x).and(same_dtype(x, guide))?, window.pooled(&merge(&x.shape, &guide.shape)?)?)
            }
            (Self::Unpool(_, window), &[pooled, guide]) => {
                merge(&pooled.shape, &window.pooled(&guide.shape)?)?;
                typed(float(pooled).and(same_dtype(pooled, guide))?, guide.shape.clone())
            }
            (&Self::Pad { axis, before, after }, &[x]) => {
                let padded =
                    size_of(&x.shape, axis).map(|size| size.saturating_add(before).saturating_add(after));
                typed(x.dtype, with_size(&x.shape, axis, padded)?)
            }
            (Self::Reshape(Target::Sizes(sizes)), &[x]) => typed(x.dtype, reshaped(&x.shape, sizes)?),
            (Self::Reshape(Target::Like), &[x, like]) => match (count(&x.shape), count(&like.shape)) {
                (Some(from), Some(to)) if from != to => Err(cannot_reshape(&x.shape, &like.shape)),
                _ => typed(x.dtype, like.shape.clone()),
            },
            (Self::Broadcast(Target::Sizes(sizes)), &[x]) => {
                let target: Option<Shape> =
                    sizes.iter().map(|&size| size.try_into().ok().map(Some)).collect();
                typed(
                    x.dtype,
                    stretches_to(&x.shape, &target.ok_or(format!("{sizes:?} has a negative size"))?)?,
                )
            }
            (Self::Broadcast(Target::Like), &[x, like]) => {
                typed(x.dtype, stretches_to(&x.shape, &like.shape)?)
            }
            (Self::Reshape(Target::Computed) | Self::Broadcast(Target::Computed), &[x, sizes]) => {
                typed(x.dtype, of_rank(sizes)?)
            }
            (Self::Squeeze(axes), &[x]) => typed(x.dtype, squeezed(&x.shape, axes)?),
            (Self::ExpandDims(axis), &[x]) => typed(
                x.dtype,
                edited(&x.shape, |sizes| {
                    sizes.insert(resolve_axis(*axis, sizes.len() + 1)?, Some(1));
                    Ok(())
                })?,
            ),
            (Self::Transpose(permutation), &[x]) => typed(
                x.dtype,
                edited(&x.shape, |sizes| {
                    *sizes = permutation.order(sizes.len())?.iter().map(|&axis| sizes[axis]).collect();
                    Ok(())
                })?,
            ),
            (Self::Slice(span), &[x]) => typed(x.dtype, sliced(&x.shape, *span)?),
            (Self::Unslice(span), &[x, like]) => {
                merge(&x.shape, &sliced(&like.shape, *span)?)?;
                typed(x.dtype, like.shape.clone())
            }
            (Self::Concat(axis), [_, ..]) => joined(inputs, *axis),
            (Self::Part { axis, index }, [whole, parts @ ..]) if *index < parts.len() => {
                merge(&whole.shape, &joined(parts, *axis)?.shape)?;
                typed(whole.dtype, parts[*index].shape.clone())
            }
            (Self::Gather(axis, indexing), &[x, indices]) => {
                typed(x.dtype, gathered(x, indices, *axis, *indexing)?)
            }
            (Self::ScatterAdd(axis, indexing), &[base, indices, updates]) => {
                merge(&updates.shape, &gathered(base, indices, *axis, *indexing)?)?;
                number(base)?;
                typed(same_dtype(base, updates)?, base.shape.clone())
            }
            (Self::SumDuplicates, &[indices, rows]) => {
                integer(indices)?;
                if let (Some(listed), Some(sizes)) = (indices.shape.dims(), rows.shape.dims()) {
                    merge(&indices.shape, &sizes.iter().copied().take(listed.len()).collect())?;
                }
                typed(number(rows)?, rows.shape.clone())
            }
            (Self::OneHot, &[labels, like]) => {
                let rows = along(&like.shape, -1, |sizes, _| {
                    sizes.pop();
                    Ok(())
                })?;
                rows.merge(&labels.shape).map_err(|_| misshapen_labels(&labels.shape, &like.shape, &rows))?;
                integer(labels)?;
                Ok(like.clone())
            }
            (Self::Dims, &[x]) => typed(DType::I64, Shape::from_iter([x.shape.rank()])),
            (Self::Count(axes), &[x]) => {
                reduced(&x.shape, Reduction::Sum, axes).and(typed(DType::I64, Shape::scalar()))
            }
            (Self::SameShape, &[x, like]) => typed(x.dtype, merge(&x.shape, &like.shape)?),
            (Self::Assert(_), &[x, condition]) => boolean(condition).and(Ok(x.clone())),
            (Self::IfTraining, &[a, b]) => typed(same_dtype(a, b)?, in_common(&a.shape, &b.shape)),
            (Self::Assign(mode), &[variable, value]) => {
                if *mode == crate::AssignMode::Set {
                    merge(&variable.shape, &value.shape)?;
                } else {
                    number(variable).and(stretches_to(&value.shape, &variable.shape))?;
                }
                typed(same_dtype(variable, value)?, variable.shape.clone())
            }
            (Self::AssignRows, &[variable, indices, rows]) => {
                same_dtype(variable, rows)?;
                merge(&rows.shape, &gathered(variable, indices, 0, Indexing::Slices)?)?;
                typed(DType::Bool, Shape::scalar())
            }
            (Self::Step, _) => typed(DType::Bool, Shape::scalar()),
            (Self::Custom(op), _) => op
                .output(&inputs.iter().map(|&input| input.clone()).collect::<Vec<_>>())
                .map_err(|e| e.to_string()),
            _ => Err(format!("cannot take {} inputs", inputs.len())),
        }
    }
}

fn of_kind(x: &TensorType, fits: bool, kind: &str, example: DType) -> Checked<DType> {
    if fits {
        Ok(x.dtype)
    } else {
        Err(format!("needs {kind}, not {x}; convert with `.cast::<{example}>()`"))
    }
}

fn float(x: &TensorType) -> Checked<DType> {
    of_kind(x, x.dtype.is_float(), "floats", DType::F32)
}

fn number(x: &TensorType) -> Checked<DType> {
    of_kind(x, x.dtype != DType::Bool, "numbers", DType::F32)
}

fn integer(x: &TensorType) -> Checked<DType> {
    of_kind(x, x.dtype.is_integer(), "integers", DType::I32)
}

fn boolean(x: &TensorType) -> Checked<DType> {
    of_kind(x, x.dtype == DType::Bool, "bools", DType::Bool)
}

fn same_dtype(a: &TensorType, b: &TensorType) -> Checked<DType> {
    let differ = || format!("{a} and {b} differ in dtype; convert one, as with `.cast::<{}>()`", a.dtype);
    (a.dtype == b.dtype).then_some(a.dtype).ok_or_else(differ)
}

fn binary(op: BinaryOp, left: &TensorType, right: &TensorType) -> Checked<DType> {
    let dtype = same_dtype(left, right)?;
    match op {
        _ if op.is_comparison() => Ok(DType::Bool),
        BinaryOp::Maximum | BinaryOp::Minimum => Ok(dtype),
        BinaryOp::Div | BinaryOp::Pow => float(left),
        _ => number(left),
    }
}

fn misshapen_labels(labels: &Shape, scores: &Shape, rows: &Shape) -> String {
    let advice = match labels.last() {
        Some(1) if labels.rank() == scores.rank() => "remove their last axis with `.squeeze(-1)`",
        _ if labels.rank() == scores.rank() => {
            "one-hot rows take a loss without `sparse_` in its name, or `.argmax(-1)`"
        }
        _ => "give one class number for each row",
    };
    format!("the labels are {labels}, but scores of {scores} need {rows}; {advice}")
}

fn broadcast(a: &Shape, b: &Shape) -> Checked<Shape> {
    a.broadcast(b)
        .map_err(|error| format!("{error}; check the sizes, or line the axes up with `expand_dims`"))
}

fn merge(a: &Shape, b: &Shape) -> Checked<Shape> {
    a.merge(b).map_err(|error| error.to_string())
}

fn count(shape: &Shape) -> Option<usize> {
    element_count(&shape.known()?)
}

/// The shape after a change to its sizes. An unknown rank stays unknown.
fn edited(shape: &Shape, edit: impl FnOnce(&mut Sizes) -> Checked<()>) -> Checked<Shape> {
    let Some(mut sizes) = shape.dims().map(<[_]>::to_vec) else { return Ok(Shape::unknown()) };
    edit(&mut sizes).map_err(|cause| format!("{cause} (the shape is {shape})"))?;
    Ok(sizes.into_iter().collect())
}

fn along(shape: &Shape, axis: isize, edit: impl FnOnce(&mut Sizes, usize) -> Checked<()>) -> Checked<Shape> {
    edited(shape, |sizes| edit(sizes, resolve_axis(axis, shape.rank().unwrap_or(0))?))
}

fn stretches_to(from: &Shape, to: &Shape) -> Checked<Shape> {
    let fits = from.broadcast(to).and_then(|both| both.merge(to));
    fits.map(|_| to.clone()).map_err(|_| format!("{from} does not broadcast to {to}"))
}

fn in_common(a: &Shape, b: &Shape) -> Shape {
    match (a.dims(), b.dims()) {
        (Some(a), Some(b)) if a.len() == b.len() => {
            a.iter().zip(b).map(|(a, b)| a.filter(|_| a == b)).collect()
        }
        _ => Shape::unknown(),
    }
}

fn of_rank(sizes: &TensorType) -> Checked<Shape> {
    const MAX_RANK: usize = 64;
    integer(sizes)?;
    match sizes.shape.dims() {
        Some(&[Some(rank)]) if rank <= MAX_RANK => Ok(std::iter::repeat_n(None, rank).collect()),
        None | Some([None]) => Ok(Shape::unknown()),
        _ => Err(format!("the sizes must be a vector of at most {MAX_RANK}, not {}", sizes.shape)),
    }
}

fn reduced(shape: &Shape, reduction: Reduction, axes: &Axes) -> Checked<Shape> {
    edited(shape, |sizes| {
        for (size, _) in
            axes.mask(sizes.len())?.into_iter().zip(sizes).map(|(m, size)| (size, m)).filter(|(_, m)| *m)
        {
            if size.replace(1) == Some(0) && reduction != Reduction::Sum {
                return Err("an empty axis has no largest or smallest element".into());
            }
        }
        Ok(())
    })
}

fn squeezed(shape: &Shape, axes: &Axes) -> Checked<Shape> {
    if axes.listed().is_none() && shape.rank().is_none() {
        return Ok(Shape::scalar());
    }
    edited(shape, |sizes| {
        let mask = axes.mask(sizes.len())?;
        if sizes.iter().zip(&mask).any(|(size, &removed)| removed && size.is_some_and(|size| size != 1)) {
            return Err("only an axis of size 1 can be removed".into());
        }
        *sizes = sizes.iter().zip(mask).filter(|(_, removed)| !removed).map(|(size, _)| *size).collect();
        Ok(())
    })
}

fn product(left: &Shape, right: &Shape) -> Checked<Shape> {
    let cannot = |why: &str| format!("cannot multiply {left} by {right}: {why}");
    if [left, right].iter().any(|side| side.rank().is_some_and(|rank| rank < 2)) {
        return Err(cannot(
            "each needs two dimensions or more; `expand_dims` makes a row or a column of a vector",
        ));
    }
    let (Some([left_batch @ .., rows, inner]), Some([right_batch @ .., depth, columns])) =
        (left.dims(), right.dims())
    else {
        return Ok(Shape::unknown());
    };
    if let (Some(inner), Some(depth)) = (inner, depth)
        && inner != depth
    {
        let advice = match *columns {
            Some(columns) if columns == *inner => "`.t()` would transpose the right",
            _ => "weights are [inputs, outputs]",
        };
        return Err(cannot(&format!(
            "the left has {inner} columns and the right {depth} rows, which must be as many; {advice}"
        )));
    }
    let [left_batch, right_batch] =
        [left_batch, right_batch].map(|sizes| sizes.iter().copied().collect::<Shape>());
    let batch =
        left_batch.broadcast(&right_batch).map_err(|_| cannot("the batch dimensions do not broadcast"))?;
    Ok(batch.dims().unwrap_or_default().iter().chain([rows, columns]).copied().collect())
}

fn cannot_reshape(from: &Shape, to: &dyn std::fmt::Debug) -> String {
    format!(
        "the elements of {from} do not fill {to:?} exactly; keep the product of the sizes, or let one be -1"
    )
}

fn reshaped(shape: &Shape, sizes: &[i64]) -> Checked<Shape> {
    let given: Vec<usize> = sizes.iter().filter_map(|&size| size.try_into().ok()).collect();
    if sizes.iter().any(|&size| size < -1) || given.len() + 1 < sizes.len() {
        return Err(format!("{sizes:?} may hold one -1 and no other negative size"));
    }
    let rest = match (count(shape), element_count(&given)) {
        (None, Some(_)) => None,
        (Some(total), Some(part)) if given.len() == sizes.len() && total == part => None,
        (Some(total), Some(part)) if given.len() < sizes.len() && part > 0 && total % part == 0 => {
            Some(total / part)
        }
        _ => return Err(cannot_reshape(shape, &sizes)),
    };
    Ok(sizes.iter().map(|&size| size.try_into().ok().or(rest)).collect())
}

fn sliced(shape: &Shape, span: Span) -> Checked<Shape> {
    along(shape, span.axis, |sizes, axis| {
        sizes[axis] = match sizes[axis] {
            Some(size) => Some(span.range(size)?.len()),
            None if span.start < 0 && span.end.is_none() => Some(span.start.unsigned_abs()),
            None => span
                .end
                .filter(|&end| (end < 0) == (span.start < 0))
                .and_then(|end| (end - span.start).try_into().ok()),
        };
        Ok(())
    })
}

/// The shape with nothing known of one axis.
fn without_size(shape: &Shape, axis: isize) -> Checked<Shape> {
    with_size(shape, axis, None)
}

fn with_size(shape: &Shape, axis: isize, size: Option<usize>) -> Checked<Shape> {
    along(shape, axis, |sizes, axis| {
        sizes[axis] = size;
        Ok(())
    })
}

fn size_of(shape: &Shape, axis: isize) -> Option<usize> {
    shape.dims()?[resolve_axis(axis, shape.rank()?).ok()?]
}

fn agree_beside(axis: isize, a: &Shape, b: &Shape) -> Checked<Shape> {
    let merged = without_size(a, axis)?.merge(&without_size(b, axis)?);
    merged.map_err(|_| format!("{a} and {b} must agree on every axis but {axis}"))
}

fn joined(parts: &[&TensorType], axis: isize) -> Checked<TensorType> {
    let (mut shape, mut total) = (parts[0].shape.clone(), Some(0usize));
    for part in parts {
        same_dtype(parts[0], part)?;
        agree_beside(axis, &parts[0].shape, &part.shape)?;
        shape = agree_beside(axis, &shape, &part.shape)?;
        total = total.zip(size_of(&part.shape, axis)).map(|(total, size)| total.saturating_add(size));
    }
    Ok(TensorType { dtype: parts[0].dtype, shape: with_size(&shape, axis, total)? })
}

fn gathered(x: &TensorType, indices: &TensorType, axis: isize, indexing: Indexing) -> Checked<Shape> {
    integer(indices)?;
    match (indexing, indices.shape.dims()) {
        (Indexing::Elements, Some(listed)) if x.shape.rank().is_some_and(|rank| rank != listed.len()) => {
            Err(format!(
                "the indices {} need the rank of {}; `pick` takes one index for each row",
                indices.shape, x.shape
            ))
        }
        (Indexing::Elements, _) => {
            with_size(&agree_beside(axis, &x.shape, &indices.shape)?, axis, size_of(&indices.shape, axis))
        }
        (Indexing::Slices, None) => Ok(Shape::unknown()),
        (Indexing::Slices, Some(listed)) => along(&x.shape, axis, |sizes, axis| {
            sizes.splice(axis..=axis, listed.iter().copied());
            Ok(())
        }),
    }
}
