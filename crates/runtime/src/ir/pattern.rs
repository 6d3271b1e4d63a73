//! How broadcasts and reductions divide a flat array.

use gradflow_kernels::{Axis, CopyAxis, Spans, Strided};
use smallvec::SmallVec;

/// A stretch of dimensions that the small side either has or is repeated along.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Run {
    pub(crate) size: usize,
    pub(crate) repeated: bool,
}

/// How a small array maps onto a large one. Runs alternate, outermost first, and none has size 1.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Pattern(SmallVec<[Run; 3]>);

impl FromIterator<(usize, bool)> for Pattern {
    fn from_iter<I: IntoIterator<Item = (usize, bool)>>(dims: I) -> Self {
        let mut runs = SmallVec::<[Run; 3]>::new();
        for (size, repeated) in dims.into_iter().filter(|&(size, _)| size != 1) {
            match runs.last_mut() {
                Some(last) if last.repeated == repeated => last.size *= size,
                _ => runs.push(Run { size, repeated }),
            }
        }
        Self(runs)
    }
}

impl From<Axis> for Pattern {
    fn from(axis: Axis) -> Self {
        [(axis.outer, false), (axis.size, true), (axis.inner, false)].into_iter().collect()
    }
}

impl Pattern {
    /// From the dimensions `small` to `large`, aligned at the last, as in NumPy.
    pub(crate) fn between(small: &[usize], large: &[usize]) -> Self {
        let padded = std::iter::repeat_n(&1, large.len().saturating_sub(small.len())).chain(small);
        padded.zip(large).map(|(small, &large)| (large, *small != large)).collect()
    }

    pub(crate) fn runs(&self) -> &[Run] {
        &self.0
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|run| run.size).product()
    }

    pub(crate) fn reversed(&self) -> Self {
        Self(self.0.iter().rev().copied().collect())
    }

    /// This pattern applied to the result of `first`, as one pattern, if their runs nest.
    pub(crate) fn after(&self, first: &Self) -> Option<Self> {
        let (mut dims, mut earlier) = (Vec::new(), first.0.iter().copied());
        let mut current = Run { size: 1, repeated: false };
        for run in &self.0 {
            let mut left = run.size;
            while left > 1 && !run.repeated {
                if current.size == 1 {
                    current = earlier.next()?;
                }
                let taken = left.min(current.size);
                if !left.is_multiple_of(taken) || !current.size.is_multiple_of(taken) {
                    return None;
                }
                dims.push((taken, current.repeated));
                (left, current.size) = (left / taken, current.size / taken);
            }
            dims.push((left, true));
        }
        Some(dims.into_iter().collect())
    }

    /// The copy that writes the broadcast out.
    pub(crate) fn as_copy(&self) -> Strided {
        let (mut axes, mut from, mut to) = (Vec::new(), 1, 1);
        for run in self.0.iter().rev() {
            axes.insert(0, CopyAxis { size: run.size, from: if run.repeated { 0 } else { from }, to });
            from *= if run.repeated { 1 } else { run.size };
            to *= run.size;
        }
        Strided { from_start: 0, to_start: 0, axes }
    }

    /// The dimensions of a loop's space that the small side has. The space must fit the pattern.
    pub(crate) fn spans(&self, dims: [usize; 3]) -> Spans {
        let is_kept = |inner: usize| {
            let mut reach = 1;
            let run = self.0.iter().rev().find(|run| {
                reach *= run.size;
                reach > inner
            });
            run.is_some_and(|run| !run.repeated)
        };
        Spans([is_kept(dims[1] * dims[2]), is_kept(dims[2]), is_kept(1)])
    }
}

/// The strides at which the patterns of one loop change. A loop has three dimensions, so two at most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Breaks([Option<usize>; 2]);

impl Breaks {
    fn with(self, stride: usize) -> Option<Self> {
        match self.0 {
            known if known.contains(&Some(stride)) => Some(self),
            [None, _] => Some(Self([Some(stride), None])),
            [Some(only), None] if only.max(stride) % only.min(stride) == 0 => {
                Some(Self([Some(only.min(stride)), Some(only.max(stride))]))
            }
            _ => None,
        }
    }

    /// With those of a pattern, unless one loop cannot hold them all.
    pub(crate) fn and_pattern(self, pattern: &Pattern) -> Option<Self> {
        let mut inner = pattern.0.iter().skip(1).rev();
        inner
            .try_fold((self, 1), |(breaks, stride), run| {
                Some((breaks.with(stride * run.size)?, stride * run.size))
            })
            .map(|(breaks, _)| breaks)
    }

    pub(crate) fn and(self, other: Self) -> Option<Self> {
        other.0.into_iter().flatten().try_fold(self, Self::with)
    }

    /// The layers, rows and columns of a loop over `len` elements.
    pub(crate) fn dims(self, len: usize) -> [usize; 3] {
        let [columns, layer] = self.0.map(|stride| stride.unwrap_or(len));
        [len / layer, layer / columns, columns]
    }

    /// Whether a loop can run over rows of this many columns.
    pub(crate) fn fit_rows_of(self, columns: usize) -> bool {
        self.0.into_iter().flatten().all(|stride| stride == columns)
    }
}
