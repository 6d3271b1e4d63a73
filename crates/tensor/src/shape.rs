use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::TensorError;

/// The sizes of a tensor's dimensions, outermost first.
pub type Dims = SmallVec<[usize; 4]>;

/// The number of elements in a tensor of these dimensions, or `None` if it overflows.
pub fn element_count(dims: &[usize]) -> Option<usize> {
    dims.iter().try_fold(1usize, |count, &size| count.checked_mul(size))
}

/// What is known of a tensor's dimensions: all of them, some, or not even how many there are.
///
/// Write one with [`shape!`](crate::shape!), or convert it from an array of sizes.
///
/// ```
/// use gradflow_tensor::shape;
///
/// let rows = shape![_, 3];
/// assert!(rows.admits(&[5, 3]) && !rows.admits(&[3]));
/// assert_eq!(rows.merge(&shape![5, _])?, [5, 3].into());
/// # Ok::<(), gradflow_tensor::TensorError>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape(Option<Arc<[Option<usize>]>>);

impl Shape {
    /// The shape of unknown rank, which admits any tensor.
    pub fn unknown() -> Self {
        Self(None)
    }

    /// The shape of a single value.
    pub fn scalar() -> Self {
        Self(Some(Arc::default()))
    }

    /// The number of dimensions, if known.
    pub fn rank(&self) -> Option<usize> {
        self.dims().map(<[_]>::len)
    }

    /// Each dimension's size or `None`, if the rank is known.
    pub fn dims(&self) -> Option<&[Option<usize>]> {
        self.0.as_deref()
    }

    /// The size of the last dimension, if known.
    pub fn last(&self) -> Option<usize> {
        *self.dims()?.last()?
    }

    /// The sizes, if all are known.
    pub fn known(&self) -> Option<Dims> {
        self.dims()?.iter().copied().collect()
    }

    /// Whether a tensor of these dimensions has this shape.
    pub fn admits(&self, dims: &[usize]) -> bool {
        self.dims().is_none_or(|own| {
            own.len() == dims.len()
                && own.iter().zip(dims).all(|(own, size)| own.is_none_or(|own| own == *size))
        })
    }

    /// All that is known of a tensor that has both shapes.
    pub fn merge(&self, other: &Self) -> Result<Self, TensorError> {
        let (Some(left), Some(right)) = (self.dims(), other.dims()) else {
            return Ok(if self.0.is_some() { self } else { other }.clone());
        };
        let agree = |(a, b): (&Option<usize>, &Option<usize>)| a.is_none() || b.is_none() || a == b;
        if left.len() != right.len() || !left.iter().zip(right).all(agree) {
            return Err(TensorError::Mismatch { left: self.clone(), right: other.clone() });
        }
        Ok(left.iter().zip(right).map(|(a, b)| a.or(*b)).collect())
    }

    /// The shape of an elementwise result, by NumPy's broadcasting rules.
    pub fn broadcast(&self, other: &Self) -> Result<Self, TensorError> {
        let (Some(left), Some(right)) = (self.dims(), other.dims()) else {
            return Ok(Self::unknown());
        };
        let from_end =
            |dims: &[Option<usize>], back: usize| dims.len().checked_sub(back).map_or(Some(1), |i| dims[i]);
        (1..=left.len().max(right.len()))
            .rev()
            .map(|back| match (from_end(left, back), from_end(right, back)) {
                (Some(1), size) | (size, Some(1)) => Ok(size),
                (None, size) | (size, None) => Ok(size),
                (a, b) if a == b => Ok(a),
                _ => Err(TensorError::Broadcast { left: self.clone(), right: other.clone() }),
            })
            .collect()
    }
}

impl FromIterator<Option<usize>> for Shape {
    fn from_iter<I: IntoIterator<Item = Option<usize>>>(dims: I) -> Self {
        Self(Some(dims.into_iter().collect()))
    }
}

impl From<&[usize]> for Shape {
    fn from(dims: &[usize]) -> Self {
        dims.iter().copied().map(Some).collect()
    }
}

impl<const RANK: usize> From<[usize; RANK]> for Shape {
    fn from(dims: [usize; RANK]) -> Self {
        dims[..].into()
    }
}

impl From<Vec<usize>> for Shape {
    fn from(dims: Vec<usize>) -> Self {
        dims[..].into()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(dims) = self.dims() else { return f.pad("[..]") };
        let sizes: Vec<_> =
            dims.iter().map(|size| size.map_or("?".into(), |size| size.to_string())).collect();
        f.pad(&format!("[{}]", sizes.join(", ")))
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
