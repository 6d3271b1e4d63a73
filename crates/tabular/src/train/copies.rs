//! Finds rows that were copied, as by oversampling or by joining a file to itself. A network that is judged
//! on copies of its own rows is rewarded for memorizing them.

use std::hash::{DefaultHasher, Hasher};

use hashbrown::HashMap;

use super::data::Data;
use super::split::shuffled;

/// Fewer different rows than this, or than three a class, are the cases of a rule, which must all be learned.
const FEWEST_ORIGINALS: usize = 20;

/// For each row, the first one with the same inputs. None unless a tenth of the rows repeat an earlier
/// one and its target, and chance does not explain that.
pub(super) fn originals(data: &Data, classes: usize) -> Option<Vec<usize>> {
    let (rows, count) = (&data.rows, data.rows.len());
    let firsts = first_equals(count, rows.width, |row, input| rows.row(row)[input]);
    let repeats = |firsts: &[usize]| (0..count).filter(|&row| firsts[row] != row).count();
    let copies = repeats(&firsts);
    let conflicts = (0..count).filter(|&row| data.targets[row] != data.targets[firsts[row]]).count();
    let by_chance = || {
        let order = shuffled(count, 0);
        repeats(&first_equals(count, rows.width, |row, input| rows.row(order[(row + input) % count])[input]))
    };
    let is_copied = 10 * copies >= count
        && 100 * conflicts <= copies
        && count - copies >= FEWEST_ORIGINALS.max(3 * classes);
    (is_copied && copies > 10 * by_chance().max(1)).then_some(firsts)
}

fn first_equals(rows: usize, width: usize, value: impl Fn(usize, usize) -> f64) -> Vec<usize> {
    let mut firsts = HashMap::with_capacity(rows);
    let first = |row: usize| {
        let mut digest = DefaultHasher::new();
        (0..width).for_each(|input| digest.write_u64(value(row, input).to_bits()));
        *firsts.entry(digest.finish()).or_insert(row)
    };
    (0..rows).map(first).collect()
}
