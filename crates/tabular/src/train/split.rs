//! Which rows each network trains on, and which it is judged by.

use std::cmp::Reverse;

use gradflow_runtime::Epoch;

use crate::{Problem, Result};

/// The numbers below `count` in the random order of `seed`.
pub(super) fn shuffled(count: usize, seed: u64) -> Vec<usize> {
    Epoch::batches_of(1).shuffled(seed).order(count)
}

/// A seed of its own for each `part` of a training.
pub(super) fn derived(seed: u64, part: usize) -> u64 {
    seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        ^ (part as u64 + 1).wrapping_mul(0xd134_2543_de82_ef95)
}

#[derive(Debug, Clone)]
pub(super) struct Fold {
    pub(super) training: Vec<usize>,
    pub(super) held_out: Vec<usize>,
}

/// `assigned` has the fold of each row, or none for a row that is always trained on.
fn folds(assigned: &[Option<usize>], count: usize) -> Vec<Fold> {
    let fold = |fold| {
        let (held_out, training) = (0..assigned.len()).partition(|&row| assigned[row] == Some(fold));
        Fold { training, held_out }
    };
    (0..count).map(fold).filter(|fold| !fold.held_out.is_empty()).collect()
}

/// Deals the shuffled rows out in order of their targets, so that the folds are alike. Each row goes
/// where the one that `originals` names does.
pub(super) fn stratified(
    targets: &[f64],
    originals: &[usize],
    has_classes: bool,
    count: usize,
    seed: u64,
) -> Vec<Fold> {
    let mut order = shuffled(targets.len(), seed);
    order.retain(|&row| originals[row] == row);
    order.sort_by(|&a, &b| targets[a].total_cmp(&targets[b]));
    // The only row of a class is never held out: no network could know it.
    let runs = order.chunk_by(|&a, &b| targets[a] == targets[b]).filter(|run| !has_classes || run.len() > 1);
    let mut assigned = vec![None; targets.len()];
    runs.flatten().enumerate().for_each(|(turn, &row)| assigned[row] = Some(turn % count));
    folds(&Vec::from_iter(originals.iter().map(|&row| assigned[row])), count)
}

/// Gives each group, from the largest, to the fold that has the fewest rows.
pub(super) fn grouped(groups: &[f64], count: usize, seed: u64) -> Result<Vec<Fold>> {
    let mut sizes = vec![0; groups.iter().fold(0.0, |last: f64, &group| last.max(group)) as usize + 1];
    groups.iter().for_each(|&group| sizes[group as usize] += 1);
    if sizes.len() < 2 {
        return Err(Problem::Split("all of them are in one group".into()).into());
    }
    let mut order = shuffled(sizes.len(), seed);
    order.sort_by_key(|&group| Reverse(sizes[group]));
    let (mut loads, mut homes) = (vec![0; count], vec![None; sizes.len()]);
    for group in order {
        homes[group] = (0..count).min_by_key(|&fold| loads[fold]);
        loads[homes[group].unwrap_or(0)] += sizes[group];
    }
    Ok(folds(&groups.iter().map(|&group| homes[group as usize]).collect::<Vec<_>>(), count))
}

/// The latest fifth is held out. Rows of the same moment stay together, and those of none are trained on.
pub(super) fn latest(times: &[f64]) -> Option<Fold> {
    let mut sorted: Vec<f64> = times.iter().copied().filter(|time| !time.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let cut = sorted[sorted.len() * 4 / 5..].iter().find(|&&time| time > sorted[0])?;
    let (held_out, training) = (0..times.len()).partition(|&row| times[row] >= *cut);
    Some(Fold { training, held_out })
}
