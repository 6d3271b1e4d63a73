//! Names the columns of a table, and finds those that a user or a model asks for.

use std::collections::HashMap;

use crate::cell::text::{name_key, trim};
use crate::limits::MAX_COLUMNS;
use crate::schema::Column;
use crate::{Place, Problem, Result};

pub(crate) fn column_names(cells: impl IntoIterator<Item: AsRef<str>>, place: Place) -> Result<Vec<String>> {
    let name = |(cell, position): (_, usize)| match trim(AsRef::as_ref(&cell)) {
        "" => format!("column {position}"),
        name => name.to_owned(),
    };
    let mut cells = cells.into_iter().zip(1..);
    let names: Vec<String> = cells.by_ref().take(MAX_COLUMNS).map(name).collect();
    if let Some((_, count)) = cells.last() {
        return Err(place.error(Problem::TooManyColumns(count)));
    }
    let mut seen = HashMap::new();
    for (name, second) in names.iter().zip(1..) {
        if let Some(first) = seen.insert(name, second) {
            return Err(place.column(name).error(Problem::DuplicateColumn { first, second }));
        }
    }
    Ok(names)
}

/// The position of each wanted name: that of the same name, or else of the only one like it.
pub(crate) fn match_names(
    wanted: &[&str],
    names: &[impl AsRef<str>],
    place: &Place,
) -> Result<Vec<Option<usize>>> {
    let mut unclaimed: HashMap<&str, usize> = names.iter().map(AsRef::as_ref).zip(0..).collect();
    let mut found: Vec<_> = wanted.iter().map(|name| unclaimed.remove(name)).collect();
    if found.contains(&None) {
        let mut alike = HashMap::<String, Vec<usize>>::new();
        unclaimed.into_iter().for_each(|(name, at)| alike.entry(name_key(name)).or_default().push(at));
        for (name, slot) in wanted.iter().zip(&mut found).filter(|(_, slot)| slot.is_none()) {
            let mut positions = alike.remove(&name_key(name)).unwrap_or_default();
            positions.sort_unstable();
            if let [first, second, ..] = positions[..] {
                let problem = Problem::DuplicateColumn { first: first + 1, second: second + 1 };
                return Err(place.clone().column(name).error(problem));
            }
            *slot = positions.pop();
        }
    }
    Ok(found)
}

/// The position of each of a model's columns among `names`.
pub(crate) fn locate<'a>(
    columns: impl Iterator<Item = &'a Column>,
    names: &[impl AsRef<str>],
    place: &Place,
) -> Result<Vec<usize>> {
    let wanted: Vec<&str> = columns.map(|column| column.name.as_str()).collect();
    let positions = match_names(&wanted, names, place)?;
    positions.iter().copied().collect::<Option<_>>().ok_or_else(|| {
        let missing =
            wanted.iter().zip(&positions).filter(|(_, at)| at.is_none()).map(|(name, _)| name.to_string());
        let found = names.iter().map(|name| name.as_ref().to_owned()).collect();
        place.clone().error(Problem::MissingColumns { missing: missing.collect(), found })
    })
}
