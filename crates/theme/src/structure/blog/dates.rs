//! Dates as pages write them, in English or in figures.

use jiff::civil::Date;
use jiff::fmt::strtime::BrokenDownTime;

/// A way to write a date: as PHP names it, and as `strftime` does.
pub type Format = (&'static str, &'static str);

/// The first of them that fits every card is taken, so the longer come first.
const FORMATS: &[Format] = &[
    ("l, F j, Y", "%A, %B %-d, %Y"),
    ("D, M j, Y", "%a, %b %-d, %Y"),
    ("D M d Y", "%a %b %d %Y"),
    ("l, j F Y", "%A, %-d %B %Y"),
    ("F jS, Y", "%B %-dth, %Y"),
    ("jS F Y", "%-dth %B %Y"),
    ("F j Y", "%B %-d %Y"),
    ("M j Y", "%b %-d %Y"),
    ("M d Y", "%b %d %Y"),
    ("F j, Y", "%B %-d, %Y"),
    ("F d, Y", "%B %d, %Y"),
    ("M j, Y", "%b %-d, %Y"),
    ("M d, Y", "%b %d, %Y"),
    ("j F Y", "%-d %B %Y"),
    ("d F Y", "%d %B %Y"),
    ("j M Y", "%-d %b %Y"),
    ("d M Y", "%d %b %Y"),
    ("j M, Y", "%-d %b, %Y"),
    ("d M, Y", "%d %b, %Y"),
    ("Y-m-d", "%Y-%m-%d"),
    ("Y/m/d", "%Y/%m/%d"),
    ("d.m.Y", "%d.%m.%Y"),
    ("j.n.Y", "%-d.%-m.%Y"),
];
/// These don't tell the day on their own, and only serve to write a date that is known.
const VAGUE_FORMATS: &[Format] = &[
    ("m/d/Y", "%m/%d/%Y"),
    ("d/m/Y", "%d/%m/%Y"),
    ("n/j/Y", "%-m/%-d/%Y"),
    ("F Y", "%B %Y"),
    ("M Y", "%b %Y"),
    ("M j", "%b %-d"),
];
/// A longer text is a sentence that happens to name a day.
const MAX_BYLINE_BYTES: usize = 100;

/// The day that starts an ISO 8601 date or time.
pub fn from_iso(text: &str) -> Option<Date> {
    text.trim_ascii().get(..10)?.parse().ok()
}

pub fn in_text(text: &str) -> Option<Date> {
    let numbers = || text.split(|letter: char| !letter.is_ascii_digit()).map(str::len);
    let has_year_and_day = || numbers().any(|digits| digits == 4) && numbers().any(|digits| matches!(digits, 1 | 2));
    if text.len() > MAX_BYLINE_BYTES || !has_year_and_day() {
        return None;
    }
    let starts =
        text.char_indices().map(|(start, _)| start).filter(|&start| !text[..start].ends_with(char::is_alphanumeric));
    let mut readings = starts.flat_map(|start| FORMATS.iter().map(move |format| (start, format)));
    readings.find_map(|(start, &format)| {
        let parse = |ending: &str| BrokenDownTime::parse_prefix(format.1.replace("dth", ending), &text[start..]).ok();
        let endings = if format.1.contains("dth") { &["dth", "dst", "dnd", "drd"][..] } else { &["dth"] };
        let date = endings.iter().find_map(|ending| parse(ending))?.0.to_date().ok()?;
        (date.year() >= 1970 && text[start..].starts_with(&write(date, format))).then_some(date)
    })
}

pub fn write(date: Date, format: Format) -> String {
    let ending = match date.day() {
        1 | 21 | 31 => "dst",
        2 | 22 => "dnd",
        3 | 23 => "drd",
        _ => "dth",
    };
    date.strftime(&format.1.replace("dth", ending)).to_string()
}

/// The words of `text` that show `date`, and their format as PHP names it.
pub fn written_in(text: &str, date: Date) -> Option<(String, &'static str)> {
    if text.len() > MAX_BYLINE_BYTES {
        return None;
    }
    let year = date.year().to_string();
    let shows = |&format: &Format| {
        let written = write(date, format);
        let (before, after) = text.split_once(&written)?;
        let is_whole = !before.ends_with(char::is_numeric) && !after.starts_with(char::is_alphanumeric);
        // A year that stays behind would be that of every later post.
        (is_whole && !before.contains(&year) && !after.contains(&year)).then_some((written, format.0))
    };
    FORMATS.iter().chain(VAGUE_FORMATS).find_map(shows)
}

/// Whether a short text shows `date` in some other language or form.
pub fn has_year_and_day(text: &str, date: Date) -> bool {
    let has =
        |wanted: i16| text.split(|letter: char| !letter.is_ascii_digit()).any(|number| number.parse() == Ok(wanted));
    text.len() <= MAX_BYLINE_BYTES / 3 && has(date.year()) && has(date.day().into())
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn bylines_give_their_day_and_format() {
        for (text, format) in [
            ("by Ann on May 4, 2021", "F j, Y"),
            ("04 May 2021 · 3 min", "d F Y"),
            ("04.05.2021", "d.m.Y"),
            ("May 4 2021", "F j Y"),
            ("May 4th, 2021", "F jS, Y"),
        ] {
            assert_eq!(in_text(text), Some(date(2021, 5, 4)), "{text}");
            assert_eq!(written_in(text, date(2021, 5, 4)).unwrap().1, format);
        }
        for text in ["© 2021", "04/05/2021", "31 February 2021", "é 2021 é"] {
            assert_eq!(in_text(text), None, "{text}");
        }
    }
}
