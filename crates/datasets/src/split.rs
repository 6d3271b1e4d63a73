//! Which rows train and which test.

use std::cmp::{Ordering, Reverse};

use ndarray::{ArrayView, Axis, RemoveAxis};

use crate::error::require;
use crate::{Dataset, Error, RandomState, Result, SamplesOf};

#[derive(Default)]
pub(crate) struct Split {
    train: Vec<usize>,
    test: Vec<usize>,
}

impl Split {
    pub(crate) fn copy_from<D: Dataset + ?Sized>(self, data: &D) -> Result<(SamplesOf<D>, SamplesOf<D>)> {
        Ok((data.select(&self.train)?, data.select(&self.test)?))
    }

    fn non_empty(self) -> Result<Self> {
        let (train, test) = (self.train.len(), self.test.len());
        if train == 0 || test == 0 { Err(Error::EmptySplit { train, test }) } else { Ok(self) }
    }
}

pub(crate) fn at(rows: usize, row: usize) -> Result<Split> {
    require(row <= rows, "the row to split at", format_args!("at most {rows}, the number of rows"), row)?;
    Ok(Split { train: (0..row).collect(), test: (row..rows).collect() })
}

pub(crate) fn shuffled(rows: usize, test_fraction: f64, seed: u64) -> Result<Split> {
    let test_rows = test_rows(rows, test_fraction)?;
    let mut test = RandomState::new(seed).permutation(rows);
    let train = test.split_off(test_rows);
    Split { train, test }.non_empty()
}

pub(crate) fn stratified<T: PartialOrd, D: RemoveAxis>(
    targets: ArrayView<'_, T, D>,
    test_fraction: f64,
    seed: u64,
) -> Result<Split> {
    let rows = targets.len_of(Axis(0));
    let test_rows = test_rows(rows, test_fraction)?;
    let mut random = RandomState::new(seed);
    let mut classes = shuffled_classes(targets, &mut random)?;

    // Each class gives its share rounded down; those that rounding shorted most then give one row more.
    let share = |class: &[usize]| class.len() as u128 * test_rows as u128;
    let floor = |class: &[usize]| ((share(class) / rows as u128) as usize).min(class.len() - 1);
    let mut owed = test_rows - classes.iter().map(|class| floor(class)).sum::<usize>();
    classes.sort_by_key(|class| Reverse(share(class) % rows as u128));

    let mut split = Split::default();
    for class in &classes {
        let gives_more = owed > 0 && floor(class) + 1 < class.len();
        owed -= usize::from(gives_more);
        let (test, train) = class.split_at(floor(class) + usize::from(gives_more));
        split.train.extend(train);
        split.test.extend(test);
    }
    random.shuffle(&mut split.train);
    random.shuffle(&mut split.test);
    split.non_empty()
}

fn test_rows(rows: usize, fraction: f64) -> Result<usize> {
    require(fraction > 0.0 && fraction < 1.0, "the test fraction", "above 0 and below 1", fraction)?;
    Ok((rows as f64 * fraction).ceil() as usize)
}

/// The rows of each class. Both the classes and their rows are in random order, so ties favour no one.
fn shuffled_classes<T: PartialOrd, D: RemoveAxis>(
    targets: ArrayView<'_, T, D>,
    random: &mut RandomState,
) -> Result<Vec<Vec<usize>>> {
    for (row, target) in targets.outer_iter().enumerate() {
        if let Some(column) = target.iter().position(|value| value.partial_cmp(value).is_none()) {
            return Err(Error::Cell { row, column, cause: "a NaN target belongs to no class".into() });
        }
    }
    let compare = |a: &usize, b: &usize| {
        let (a, b) = (targets.index_axis(Axis(0), *a), targets.index_axis(Axis(0), *b));
        a.iter().partial_cmp(b.iter()).unwrap_or(Ordering::Equal)
    };
    let mut order = random.permutation(targets.len_of(Axis(0)));
    order.sort_by(compare);
    let mut classes: Vec<_> = order.chunk_by(|a, b| compare(a, b).is_eq()).map(<[usize]>::to_vec).collect();
    random.shuffle(&mut classes);
    Ok(classes)
}
