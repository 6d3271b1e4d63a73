//! Finds the categories of a column.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use super::{Categories, Level, Matching};
use crate::cell::text::{TRUTHS, is_among, is_blank, is_gap_marker, trim, truth, word_key};
use crate::cells::Cells;

/// With more values than this, a column may well be codes that differ only in letter case.
const FEW_VALUES: usize = 64;

fn values(cells: &Cells) -> impl Iterator<Item = &str> + Clone {
    cells.entries().map(trim).filter(|text| !is_gap_marker(text))
}

/// Whether all values are words for true and false. `F` beside `N` is not that.
pub(super) fn is_boolean(cells: &Cells) -> bool {
    let is_of = |family: &[&[&str]; 2]| {
        values(cells).all(|text| family.iter().any(|words| is_among(text.trim_end_matches('.'), words)))
    };
    TRUTHS.iter().any(is_of)
}

pub(super) fn matching(cells: &Cells) -> Matching {
    if is_boolean(cells) {
        return Matching::Truths;
    }
    let mut words = HashMap::<String, HashSet<&str>>::new();
    for text in values(cells) {
        words.entry(word_key(text)).or_default().insert(text);
        if words.len() > FEW_VALUES {
            return Matching::Codes;
        }
    }
    // Nobody mistypes `Ab` as `aB`, nor has a column only for `AA`, `Aa` and `aa`.
    let is_code = |text: &&str| {
        let mut after_small = text.chars().skip_while(|letter| !letter.is_lowercase());
        after_small.any(char::is_uppercase)
            && !text.contains(' ')
            && (text.len() <= 2 || text.contains(|letter: char| letter.is_ascii_digit()))
    };
    let is_told_by_case = |spellings: &HashSet<&str>| {
        spellings.len() > 1 && (words.len() == 1 || spellings.iter().any(is_code))
    };
    if words.values().any(is_told_by_case) { Matching::Codes } else { Matching::Words }
}

/// Whether `NA` is one abbreviation among others, as North America is beside `EU` or `APAC`.
fn is_na_a_value(cells: &Cells) -> bool {
    let is_pair = |text: &str| text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_acronym =
        |text: &str| (2..=5).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_uppercase());
    let others = || values(cells).filter(|text| truth(text).is_none());
    !is_boolean(cells) && (others().any(is_pair) || others().all(is_acronym))
}

/// The levels, commonest first and then by first row: an order that no change of spelling affects.
pub(super) fn categories(cells: &Cells, matching: Matching, is_target: bool) -> Categories {
    // Where gaps are left empty, a marker says something else.
    let keeps_markers = !is_target && matching != Matching::Truths && cells.entries().any(is_blank);
    let keeps_na = is_na_a_value(cells);
    let is_gap = |text: &str| is_gap_marker(text) && !keeps_markers && !(keeps_na && is_among(text, &["NA"]));

    let (mut positions, mut groups) = (HashMap::new(), Vec::<(bool, Vec<(&str, usize)>)>::new());
    for (text, count) in cells.entries().zip(cells.counts()) {
        let key = if is_gap(trim(text)) { String::new() } else { matching.key(text) };
        let is_missing = key.is_empty();
        let position = *positions.entry(key).or_insert(groups.len());
        if position == groups.len() {
            groups.push((is_missing, Vec::new()));
        }
        match groups[position].1.iter_mut().take(FEW_VALUES).find(|(known, _)| *known == text) {
            Some((_, rows)) => *rows += count,
            None => groups[position].1.push((text, count)),
        }
    }
    let level = |(is_missing, mut spellings): (bool, Vec<(&str, usize)>)| {
        spellings.sort_by_key(|&(_, rows)| Reverse(rows));
        Level {
            name: if is_missing { String::new() } else { trim(spellings[0].0).into() },
            rows: spellings.iter().map(|(_, rows)| rows).sum(),
            spellings: spellings.into_iter().map(|(text, _)| text.into()).collect(),
        }
    };
    let mut levels: Vec<Level> = groups.into_iter().map(level).collect();
    levels.sort_by_key(|level| Reverse(level.rows));
    Categories::new(matching, levels)
}
