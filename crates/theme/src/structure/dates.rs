//! Dates as pages write them, in English or in figures.

use jiff::civil::Date;
use jiff::fmt::strtime::BrokenDownTime;

/// A way to write a date: as PHP names it, and as `strftime` does.
pub type Format = (&'static str, &'static str);

/// The first of them that fits every card is taken, so the longer come first.
const FORMATS: &[Format] = &[
    ("l, F j, Y", "%A, %B %-d, %Y"),
    ("D, M j, Y", "%a, %b %-d, %Y"),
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
    if text.len() > MAX_BYLINE_BYTES || !text.as_bytes().windows(4).any(|year| year.iter().all(u8::is_ascii_digit)) {
        return None;
    }
    let starts =
        text.char_indices().map(|(start, _)| start).filter(|&start| !text[..start].ends_with(char::is_alphanumeric));
    let mut readings = starts.flat_map(|start| FORMATS.iter().map(move |format| (start, format)));
    readings.find_map(|(start, &format)| {
        let date = BrokenDownTime::parse_prefix(format.1, &text[start..]).ok()?.0.to_date().ok()?;
        (date.year() >= 1970 && text[start..].starts_with(&write(date, format))).then_some(date)
    })
}

pub fn write(date: Date, format: Format) -> String {
    date.strftime(format.1).to_string()
}

/// The format in which each text shows its date.
pub fn shared_format(samples: &[(&str, Date)]) -> Option<Format> {
    let shows = |format, &(text, date): &(&str, Date)| {
        let written = write(date, format);
        let is_whole =
            |(before, after): (&str, &str)| !before.ends_with(char::is_numeric) && !after.starts_with(char::is_numeric);
        text.split_once(&written).is_some_and(is_whole)
    };
    FORMATS.iter().chain(VAGUE_FORMATS).copied().find(|&format| samples.iter().all(|sample| shows(format, sample)))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn bylines_give_their_day_and_format() {
        for (text, format) in
            [("by Ann on May 4, 2021", "F j, Y"), ("04 May 2021 · 3 min", "d F Y"), ("04.05.2021", "d.m.Y")]
        {
            assert_eq!(in_text(text), Some(date(2021, 5, 4)), "{text}");
            assert_eq!(shared_format(&[(text, date(2021, 5, 4))]).unwrap().0, format);
        }
        for text in ["© 2021", "04/05/2021", "31 February 2021", "é 2021 é"] {
            assert_eq!(in_text(text), None, "{text}");
        }
    }
}
