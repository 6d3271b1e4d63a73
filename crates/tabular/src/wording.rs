//! Puts users' text and numbers into messages.

use unicode_width::UnicodeWidthStr;

/// The text on one short line, with nothing in it that a terminal would act on.
pub(crate) fn printable(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut shown = String::new();
    for (index, letter) in text.chars().enumerate() {
        match letter {
            _ if index == LONGEST => return shown + "…",
            _ if letter.is_control() => shown.extend(letter.escape_debug()),
            _ => shown.push(letter),
        }
    }
    shown
}

pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", printable(text))
}

/// The first few, quoted, and a count of the rest.
pub(crate) fn listed(names: &[String]) -> String {
    first_few(names.iter().map(|name| quoted(name)), 16)
}

pub(crate) fn first_few(items: impl ExactSizeIterator<Item = String>, few: usize) -> String {
    let rest = items.len().saturating_sub(few);
    let shown = items.take(few).collect::<Vec<_>>().join(", ");
    if rest == 0 { shown } else { format!("{shown} and {rest} more") }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// To four significant digits, or all those before the point.
pub(crate) fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-4..1e15 => format!("{value:.*}", (3.0 - size.log10().floor()).clamp(0.0, 6.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

/// Rows of cells as lines with aligned columns.
pub(crate) fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.width())).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("  {cell}{}", " ".repeat(width - cell.width())))
            .collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
