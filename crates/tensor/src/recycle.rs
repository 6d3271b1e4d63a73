//! Each thread keeps the memory of the last few middling tensors that it dropped. Zeroing new memory
//! for a result takes as long as a simple op does.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use crate::tensor::Data;
use crate::{DType, Element, with_dtype};

/// Fewer elements are zeroed in no time, and more should go back to the system.
pub(crate) const KEPT_LEN: RangeInclusive<usize> = 4096..=1 << 19;
const MOST_KEPT: usize = 2;

thread_local! {
    static SPARES: RefCell<Vec<Data>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn keep(data: Data) {
    // A thread that is ending has no list any more.
    _ = SPARES.try_with(|spares| {
        let mut spares = spares.borrow_mut();
        spares.truncate(MOST_KEPT - 1);
        spares.insert(0, data);
    });
}

pub(crate) fn take(dtype: DType, len: usize) -> Option<Data> {
    let fits = |data: &Data| with_dtype!(dtype, T => holds::<T>(data, len));
    let taken = SPARES.try_with(|spares| {
        let mut spares = spares.borrow_mut();
        spares.iter().position(fits).map(|at| spares.remove(at))
    });
    taken.ok().flatten()
}

fn holds<T: Element>(data: &Data, len: usize) -> bool {
    T::storage(data).is_some_and(|elements| elements.len() == len)
}
