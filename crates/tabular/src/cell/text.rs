//! When two texts are the same name or category, and which texts stand for no value.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::number;

/// Without the spaces and invisible padding around it.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|letter: char| {
        letter.is_whitespace() || matches!(letter, '\0' | '\u{feff}' | '\u{200b}')
    })
}

pub(crate) fn is_blank(text: &str) -> bool {
    trim(text).is_empty()
}

pub(crate) fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// What programs write for a missing value of any type.
pub(crate) fn is_gap_marker(text: &str) -> bool {
    is_among(text, &["", "NA", "N/A", "#N/A", "<NA>", "NaN", "NaT", "null", "\\N", "?"])
}

/// What stands for a missing number or date, though it could be a category.
pub(crate) fn is_missing_quantity(text: &str) -> bool {
    const WORDS: &[&str] = &[
        "-",
        "--",
        "–",
        "—",
        ".",
        "..",
        "none",
        "nil",
        "missing",
        "unknown",
        "n.a.",
        "n.a",
        "n.d.",
        "(blank)",
        "0000-00-00",
        "0000-00-00 00:00:00",
    ];
    is_gap_marker(text) || is_among(text, WORDS)
}

/// What a failed calculation leaves.
pub(crate) fn is_failed_quantity(text: &str) -> bool {
    is_among(text.trim_start_matches(['+', '-']), &["inf", "infinity", "∞", "nan"])
        || is_among(text, &["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"])
}

/// The spellings of false and true, a family to a row.
pub(crate) const TRUTHS: [[&[&str]; 2]; 2] =
    [[&["false", "f"], &["true", "t"]], [&["no", "n"], &["yes", "y"]]];

pub(crate) fn truth(text: &str) -> Option<bool> {
    TRUTHS.iter().find_map(|family| family.iter().position(|words| is_among(text, words))).map(|at| at == 1)
}

/// One spelling for all the ways to type the same code: spaces, Unicode forms, and `1` or `1.0`.
pub(crate) fn code_key(text: &str) -> Cow<'_, str> {
    let text = trim(text);
    let is_tidy = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("  ");
    let tidy = match is_tidy {
        true => Cow::Borrowed(text),
        false => text.nfkc().collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ").into(),
    };
    number::canonical(&tidy).map_or(tidy, Cow::Owned)
}

/// [`code_key`] for words, where letter case and a closing full stop mean nothing.
pub(crate) fn word_key(text: &str) -> String {
    let key = code_key(text);
    // Through capitals, so that `ß` meets `SS`.
    key.strip_suffix('.')
        .filter(|word| word.ends_with(char::is_alphabetic))
        .unwrap_or(&key)
        .to_uppercase()
        .to_lowercase()
}

/// The same for `Body Mass`, `body_mass` and `BodyMass`.
pub(crate) fn name_key(name: &str) -> String {
    let is_joint = |letter: &char| letter.is_whitespace() || "_-.()[]#".contains(*letter);
    let key: String =
        trim(name).nfkc().filter(|letter| !is_joint(letter)).flat_map(char::to_lowercase).collect();
    if key.is_empty() { trim(name).into() } else { key }
}
