//! The dtype and shape of an op's result, and the checks that the rules share. Each rule lies beside its
//! op's method.
//!
//! The rules run twice: on partial shapes while a graph is built, and on the fed sizes when a plan is compiled.

use gradflow_tensor::{DType, Shape};

use crate::{Op, TensorType, ops, resolve_axis};

pub(crate) type Checked<T> = Result<T, String>;
/// What a family's rules give: `None` for an op of another family, or for the wrong number of inputs.
pub(crate) type Inferred = Checked<Option<(DType, Shape)>>;
type Sizes = Vec<Option<usize>>;

impl Op {
    /// The type of this op's result, or why it cannot take these inputs.
    pub fn infer(&self, inputs: &[&TensorType]) -> Result<TensorType, String> {
        let found = ops::SHAPE_RULES.iter().find_map(|infer| infer(self, inputs).transpose());
        let (dtype, shape) = found.ok_or_else(|| format!("cannot take {} inputs", inputs.len()))??;
        Ok(TensorType { dtype, shape })
    }
}

pub(crate) fn same_as(x: &TensorType) -> (DType, Shape) {
    (x.dtype, x.shape.clone())
}

fn of_kind(x: &TensorType, fits: bool, kind: &str, example: DType) -> Checked<DType> {
    if fits {
        Ok(x.dtype)
    } else {
        Err(format!("needs {kind}, not {x}; convert with `.cast::<{example}>()`"))
    }
}

pub(crate) fn float(x: &TensorType) -> Checked<DType> {
    of_kind(x, x.dtype.is_float(), "floats", DType::F32)
}

pub(crate) fn number(x: &TensorType) -> Checked<DType> {
    of_kind(x, x.dtype != DType::Bool, "numbers", DType::F32)
}

pub(crate) fn integer(x: &TensorType) -> Checked<DType> {
    of_kind(x, x.dtype.is_integer(), "integers", DType::I32)
}

pub(crate) fn boolean(x: &TensorType) -> Checked<DType> {
    of_kind(x, x.dtype == DType::Bool, "bools", DType::Bool)
}

pub(crate) fn same_dtype(a: &TensorType, b: &TensorType) -> Checked<DType> {
    let differ = || format!("{a} and {b} differ in dtype; convert one, as with `.cast::<{}>()`", a.dtype);
    (a.dtype == b.dtype).then_some(a.dtype).ok_or_else(differ)
}

pub(crate) fn merge(a: &Shape, b: &Shape) -> Checked<Shape> {
    a.merge(b).map_err(|error| error.to_string())
}

pub(crate) fn stretches_to(from: &Shape, to: &Shape) -> Checked<Shape> {
    let fits = from.broadcast(to).and_then(|both| both.merge(to));
    fits.map(|_| to.clone()).map_err(|_| format!("{from} does not broadcast to {to}"))
}

/// The shape after a change to its sizes. An unknown rank stays unknown.
pub(crate) fn edited(shape: &Shape, edit: impl FnOnce(&mut Sizes) -> Checked<()>) -> Checked<Shape> {
    let Some(mut sizes) = shape.dims().map(<[_]>::to_vec) else { return Ok(Shape::unknown()) };
    edit(&mut sizes).map_err(|cause| format!("{cause} (the shape is {shape})"))?;
    Ok(sizes.into_iter().collect())
}

pub(crate) fn along(
    shape: &Shape,
    axis: isize,
    edit: impl FnOnce(&mut Sizes, usize) -> Checked<()>,
) -> Checked<Shape> {
    edited(shape, |sizes| edit(sizes, resolve_axis(axis, shape.rank().unwrap_or(0))?))
}

/// The same shape, provided that it has this axis.
pub(crate) fn with_axis(shape: &Shape, axis: isize) -> Checked<Shape> {
    along(shape, axis, |_, _| Ok(()))
}

pub(crate) fn with_size(shape: &Shape, axis: isize, size: Option<usize>) -> Checked<Shape> {
    along(shape, axis, |sizes, axis| {
        sizes[axis] = size;
        Ok(())
    })
}

pub(crate) fn size_along(shape: &Shape, axis: isize) -> Option<usize> {
    shape.dims()?[resolve_axis(axis, shape.rank()?).ok()?]
}

pub(crate) fn agree_beside(axis: isize, a: &Shape, b: &Shape) -> Checked<Shape> {
    let merged = with_size(a, axis, None)?.merge(&with_size(b, axis, None)?);
    merged.map_err(|_| format!("{a} and {b} must agree on every axis but {axis}"))
}
