//! Dates and times as people write them, as seconds since 1970 in UTC.

use chrono::{Month, NaiveDate, Weekday};

use super::number::narrow;
use super::{DateOrder, Reading};

/// Reads trimmed text. A time without a zone is in UTC, and one without a date is on 1970-01-01.
pub(crate) fn read(text: &str) -> Option<Reading<DateOrder>> {
    if text.len() > 64 {
        return None;
    }
    let text: String = text.chars().map(narrow).collect();
    let Some(colon) = text.find(':') else { return day(&text, 0.0) };
    let date = text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
    let seconds = time(&text[date.len()..])?;
    match date {
        "" => Some(Reading::Plain(seconds)),
        _ => day(date.strip_suffix([' ', 'T'])?, seconds),
    }
}

fn whole(text: &str, digits: std::ops::RangeInclusive<usize>) -> Option<u32> {
    let fits = digits.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|_| fits)
}

fn year(text: &str) -> Option<u32> {
    // POSIX's rule for two digits.
    whole(text, 4..=4).or_else(|| whole(text, 2..=2).map(|year| year + if year < 69 { 2000 } else { 1900 }))
}

fn day(text: &str, seconds: f64) -> Option<Reading<DateOrder>> {
    let small = |part: &str| whole(part, 1..=2);
    let ordinal = |part: &str| {
        small(["st", "nd", "rd", "th"].iter().find_map(|ending| part.strip_suffix(ending)).unwrap_or(part))
    };
    let month = |part: &str| match part.eq_ignore_ascii_case("sept") {
        true => Some(9),
        false => part.parse::<Month>().ok().map(|month| month.number_from_month()),
    };
    let at = |year: Option<u32>, month: Option<u32>, day: Option<u32>| {
        let date = NaiveDate::from_ymd_opt(year? as i32, month?, day?)?;
        Some(date.and_hms_opt(0, 0, 0)?.and_utc().timestamp() as f64 + seconds)
    };
    let modern = |part: &str| whole(part, 4..=4).filter(|year| (1900..2100).contains(year));
    let is_part = |part: &&str| !part.is_empty() && part.parse::<Weekday>().is_err();
    let parts: Vec<&str> = text.split(['-', '/', '.', ' ', ',']).filter(is_part).collect();
    let plain = match parts[..] {
        [_] if whole(text, 8..=8).is_some() => at(modern(&text[..4]), small(&text[4..6]), small(&text[6..])),
        [y, m] if y.len() == 4 && m.len() == 2 && text.contains(['-', '/']) => {
            at(modern(y), small(m), Some(1))
        }
        [m, y] => at(modern(y), month(m), Some(1)),
        [y, m, d] if whole(y, 4..=4).is_some() && !text.contains(',') => {
            at(year(y), small(m).or(month(m)), small(d))
        }
        [d, m, y] if month(m).is_some() => at(year(y), month(m), ordinal(d)),
        [m, d, y] if month(m).is_some() => at(year(y), month(m), ordinal(d)),
        // Nobody puts the month first between points, and `1.2.10` is a version.
        [d, m, y] if text.matches('.').count() == 2 && text.len() >= 8 => at(year(y), small(m), small(d)),
        [a, b, y] if text.matches(['/', '-']).count() == 2 => {
            return Reading::of([at(year(y), small(b), small(a)), at(year(y), small(a), small(b))]);
        }
        _ => None,
    };
    plain.map(Reading::Plain)
}

/// Seconds after midnight in UTC.
fn time(text: &str) -> Option<f64> {
    let is_clock = |letter: char| letter.is_ascii_digit() || letter == ':' || letter == '.';
    let (clock, rest) = text.split_at(text.find(|letter| !is_clock(letter)).unwrap_or(text.len()));
    let mut parts = clock.splitn(3, ':');
    let (hour, minute) = (whole(parts.next()?, 1..=2)?, whole(parts.next()?, 2..=2)?);
    let second: f64 = parts.next().map_or(Some(0.0), |second| second.parse().ok())?;
    let rest = rest.trim().to_ascii_uppercase();
    let (hour, zone) = match rest.split_at_checked(2) {
        Some((half @ ("AM" | "PM"), zone)) if hour <= 12 => (hour % 12 + 12 * u32::from(half == "PM"), zone),
        _ => (hour, &rest[..]),
    };
    let local = f64::from(hour * 3600 + minute * 60) + second;
    (hour < 24 && minute < 60 && second < 61.0).then_some(local - offset(zone.trim())?)
}

fn offset(zone: &str) -> Option<f64> {
    let zone = ["UTC", "GMT", "Z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    if zone.is_empty() {
        return Some(0.0);
    }
    let digits = zone.strip_prefix(['+', '-'])?.replace(':', "");
    let minutes = match whole(&digits, 1..=2) {
        Some(hours) => hours * 60,
        None => whole(&digits, 4..=4).map(|both| both / 100 * 60 + both % 100)?,
    };
    Some(f64::from(minutes) * if zone.starts_with('-') { -60.0 } else { 60.0 })
}
