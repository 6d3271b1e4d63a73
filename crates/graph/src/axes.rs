use smallvec::SmallVec;

use crate::wire::{Parsed, Reader, Wire};

/// The position of `axis` among `rank` dimensions, where -1 is the last.
pub fn resolve_axis(axis: isize, rank: usize) -> Result<usize, String> {
    let position = if axis < 0 { rank.checked_add_signed(axis) } else { Some(axis.unsigned_abs()) };
    position.filter(|&position| position < rank).ok_or_else(|| {
        format!("there is no axis {axis} in rank {rank}; the first axis is 0, and the last is also -1")
    })
}

/// The axes that a reduction runs over: one (`1`, `-1`), several (`[0, 2]`) or all (`..`).
///
/// ```
/// use gradflow_graph::{Graph, shape};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", [2, 3, 4]);
/// assert_eq!(x.sum_over(-1).shape()?, shape![2, 3]);
/// assert_eq!(x.sum_over([0, 2]).shape()?, shape![3]);
/// assert_eq!(x.sum_over(..).shape()?, shape![]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Axes {
    listed: Option<SmallVec<[isize; 2]>>,
    kept: bool,
}

/// The same axes, left in the result with size 1 so that it broadcasts against the input.
///
/// ```
/// use gradflow_graph::{Graph, keep, shape};
///
/// let graph = Graph::new();
/// let x = graph.placeholder::<f32>("x", shape![_, 3]);
/// assert_eq!(x.mean_over(keep(-1)).shape()?, shape![_, 1]);
/// # Ok::<(), gradflow_graph::GraphError>(())
/// ```
pub fn keep(axes: impl Into<Axes>) -> Axes {
    Axes { kept: true, ..axes.into() }
}

impl Axes {
    /// The axes as given, or `None` for all.
    pub fn listed(&self) -> Option<&[isize]> {
        self.listed.as_deref()
    }

    pub(crate) fn are_kept(&self) -> bool {
        self.kept
    }

    /// For each of `rank` dimensions, whether it is one of these axes.
    pub fn mask(&self, rank: usize) -> Result<SmallVec<[bool; 8]>, String> {
        let mut mask = SmallVec::from_elem(self.listed.is_none(), rank);
        for &axis in self.listed().unwrap_or_default() {
            if std::mem::replace(&mut mask[resolve_axis(axis, rank)?], true) {
                return Err(format!("axis {axis} is given twice"));
            }
        }
        Ok(mask)
    }
}

impl From<std::ops::RangeFull> for Axes {
    fn from(_: std::ops::RangeFull) -> Self {
        Self { listed: None, kept: false }
    }
}

impl From<&[isize]> for Axes {
    fn from(axes: &[isize]) -> Self {
        Self { listed: Some(axes.into()), kept: false }
    }
}

impl<const COUNT: usize> From<[isize; COUNT]> for Axes {
    fn from(axes: [isize; COUNT]) -> Self {
        axes[..].into()
    }
}

impl From<isize> for Axes {
    fn from(axis: isize) -> Self {
        [axis].into()
    }
}

impl Wire for Axes {
    fn put(&self, out: &mut Vec<u8>) {
        self.listed().map(<[_]>::to_vec).put(out);
    }

    fn take(reader: &mut Reader<'_>) -> Parsed<Self> {
        Ok(reader.take::<Option<Vec<isize>>>()?.map_or((..).into(), |listed| listed[..].into()))
    }
}
