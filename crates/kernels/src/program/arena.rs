//! Lays temporaries out in one block of memory, reusing what earlier ones have left.

use std::collections::BTreeMap;

use crate::buffer::CACHE_LINE;

/// A temporary's size, and the first and last steps that use it.
pub(super) struct Lifetime {
    pub(super) bytes: usize,
    pub(super) first: usize,
    pub(super) last: usize,
}

/// The offset of each temporary, and the total size. Two that are live in the same step never overlap.
pub(super) fn lay_out(lifetimes: &[Lifetime]) -> (Vec<usize>, usize) {
    let mut events: Vec<_> = (0..lifetimes.len())
        .flat_map(|index| {
            [(lifetimes[index].first, Event::Begins, index), (lifetimes[index].last, Event::Ends, index)]
        })
        .collect();
    events.sort_unstable();

    // Free stretches by size; of equals, the one freed last is still in the cache.
    let mut free: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let (mut placed, mut total) = (vec![(0, 0); lifetimes.len()], 0usize);
    for (_, event, index) in events {
        if event == Event::Ends {
            let (offset, size) = placed[index];
            free.entry(size).or_default().push(offset);
            continue;
        }
        let wanted = lifetimes[index].bytes.div_ceil(CACHE_LINE).saturating_mul(CACHE_LINE);
        // A much larger stretch is better kept for something that needs it.
        let mut fitting = free.range_mut(wanted..=wanted.saturating_mul(2));
        placed[index] =
            fitting.find_map(|(&size, offsets)| Some((offsets.pop()?, size))).unwrap_or_else(|| {
                let offset = total;
                total = total.saturating_add(wanted);
                (offset, wanted)
            });
    }
    (placed.into_iter().map(|(offset, _)| offset).collect(), total)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Begins,
    Ends,
}
