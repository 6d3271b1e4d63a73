//! Numbers as people write them: `1,234.5`, `1.234,5`, `(12)`, `$5`, `3 kg`.

use super::{Decimal, Reading};

const CURRENCIES: &[&str] = &["$", "€", "£", "¥", "₹", "₩", "₽", "R$", "US$", "USD", "EUR", "GBP", "CHF"];
/// Whole numbers with more digits than this are not exact as floats.
const EXACT_DIGITS: usize = 15;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Number {
    pub(crate) reading: Reading<Decimal>,
    /// What stands beside the digits, if anything.
    pub(crate) unit: Option<Box<str>>,
}

/// Reads trimmed text. The values are finite.
pub(crate) fn read(text: &str) -> Option<Number> {
    // This is nearly every cell of a large file. Three digits after a point might be a thousand.
    if let Ok(value) = text.parse::<f64>() {
        let reading = match text.bytes().rposition(|byte| byte == b'.') {
            None => Some(Reading::Plain(value)),
            Some(point) => (text.len() - point != 4).then_some(Reading::Only(Decimal::Point, value)),
        };
        if let Some(reading) = reading {
            return value.is_finite().then_some(Number { reading, unit: None });
        }
    }
    match text.is_ascii() {
        true => read_decorated(text),
        false => read_decorated(&text.chars().map(narrow).collect::<String>()),
    }
}

/// Reads a number of a column that has this unit. A spreadsheet may add a currency to bare numbers.
pub(crate) fn read_in(text: &str, unit: Option<&str>) -> Option<Reading<Decimal>> {
    let number = read(text)?;
    let fits = |own: &str| unit.map_or(is_currency(own), |unit| unit_key(unit) == unit_key(own));
    number.unit.as_deref().is_none_or(fits).then_some(number.reading)
}

/// The ASCII form of a typographic or full-width character. Unlike NFKC, it leaves `10²` alone.
pub(super) fn narrow(letter: char) -> char {
    match letter {
        '−' | '–' => '-',
        '’' => '\'',
        '！'..='～' => char::from((u32::from(letter) - 0xfee0) as u8),
        _ if letter.is_whitespace() => ' ',
        _ => letter,
    }
}

fn read_decorated(text: &str) -> Option<Number> {
    let (mut rest, mut signs) = (text, Vec::new());
    let mut take_sign = |rest: &mut &str| {
        if let Some(inner) = rest.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
            signs.push(-1.0);
            *rest = inner;
        } else if let Some(unsigned) = rest.strip_prefix(['-', '+']) {
            signs.push(if rest.starts_with('-') { -1.0 } else { 1.0 });
            *rest = unsigned.trim_start();
        }
    };
    take_sign(&mut rest);
    let currency = CURRENCIES.iter().copied().find(|currency| rest.starts_with(currency));
    rest = rest[currency.map_or(0, str::len)..].trim_start();
    take_sign(&mut rest);

    let (digits, after) = rest.split_at(rest.rfind(|letter: char| letter.is_ascii_digit())? + 1);
    let after = after.strip_prefix('-').inspect(|_| signs.push(-1.0)).unwrap_or(after);
    let unit = match (currency, after.trim_start()) {
        (currency, "" | ".") => currency,
        (None, unit) if is_unit(unit) => Some(unit),
        _ => return None,
    };
    let sign = if signs.len() > 1 { return None } else { signs.pop().unwrap_or(1.0) };
    let values = [('.', ','), (',', '.')].map(|(mark, other)| Some(sign * unsigned(digits, mark, other)?));
    Some(Number { reading: Reading::of(values)?, unit: unit.map(Box::from) })
}

fn is_unit(text: &str) -> bool {
    let is_symbol = |letter: char| letter.is_alphabetic() || "%‰°/²³℃".contains(letter);
    is_currency(text) || (text.chars().count() <= 10 && text.chars().all(is_symbol))
}

pub(crate) fn is_currency(unit: &str) -> bool {
    CURRENCIES.contains(&unit)
}

/// `year` and `years` are one unit, but `m` and `ms` are two.
pub(crate) fn unit_key(unit: &str) -> &str {
    unit.strip_suffix('s').filter(|singular| singular.len() > 1).unwrap_or(unit)
}

/// The value with `mark` as the decimal mark, if any `other` marks stand between thousands.
fn unsigned(text: &str, mark: char, other: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    if !text.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
        return None;
    }
    let mut plain = whole.to_owned();
    if let Some(spacer) = whole.chars().find(|&letter| letter == other || letter == ' ' || letter == '\'') {
        let groups: Vec<&str> = whole.split(spacer).collect();
        let [first, middle @ .., last] = &groups[..] else { return None };
        // India groups by two above a thousand.
        let fits = |group: &&str| group.len() == 3 || (group.len() == 2 && spacer == ',');
        plain = groups.concat();
        let is_grouped = first.len() <= 3 && !first.starts_with('0') && middle.iter().all(fits);
        if !(is_grouped && last.len() == 3 && plain.bytes().all(|byte| byte.is_ascii_digit())) {
            return None;
        }
    }
    if whole.len() < text.len() {
        plain.extend([".", fraction]);
    }
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}

/// Digits with a leading zero, as in a postcode.
pub(crate) fn is_zero_padded(text: &str) -> bool {
    text.len() > 1 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// More digits than a float keeps, as in a card number.
pub(crate) fn is_long_whole(text: &str) -> bool {
    text.len() > EXACT_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The shortest spelling of a category that is a bare number. `007` and `12E3` are codes.
pub(super) fn canonical(text: &str) -> Option<String> {
    let digits = text.split_once("E+").or(text.split_once("e+")).map_or(text, |(digits, _)| digits);
    let digits = digits.strip_prefix('-').unwrap_or(digits);
    let whole = digits.split(['.', ',']).next()?;
    let is_bare = digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','));
    if !is_bare || is_zero_padded(whole) || is_long_whole(whole) {
        return None;
    }
    // Adding zero turns -0 into 0.
    let value = read(text)?.reading.value(|| text.contains('.').then_some(Decimal::Point)).ok()? + 0.0;
    // The `f32` 0.1 arrives from serde as 0.10000000149011612.
    let is_widened = digits.len() > EXACT_DIGITS && value.fract() != 0.0 && f64::from(value as f32) == value;
    Some(if is_widened { (value as f32).to_string() } else { value.to_string() })
}
