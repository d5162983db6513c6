//! Columns of text for a terminal.

use std::io::{self, Write};

use anstyle::Style;
pub use console::Alignment::{Left, Right};
use console::{Alignment, measure_text_width, pad_str};

use super::output::printable;

/// How many rows of each kind a terminal shows. `--json` and `--html` have them all.
pub const SHOWN: usize = 30;

/// Draws `rows` under their `columns`' titles, and a blank line after them. No rows draw nothing.
pub fn draw<const COLUMNS: usize>(
    text: &mut dyn Write,
    columns: [(&str, Alignment); COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> io::Result<()> {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| printable(&cell))).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let titles = columns.map(|(title, _)| title.to_owned());
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter().chain([&titles]).map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let line = |row: &[String; COLUMNS]| {
        let cells: Vec<_> =
            (0..COLUMNS).map(|column| pad_str(&row[column], widths[column], columns[column].1, None)).collect();
        cells.join("  ").trim_end().to_owned()
    };
    let dim = Style::new().dimmed();
    writeln!(text, "{dim}{}{dim:#}", line(&titles))?;
    rows.iter().try_for_each(|row| writeln!(text, "{}", line(row)))?;
    writeln!(text)
}

/// The rows that a terminal shows, and one that counts the rest.
pub fn first_rows<const COLUMNS: usize>(
    rows: impl ExactSizeIterator<Item = [String; COLUMNS]>,
) -> impl Iterator<Item = [String; COLUMNS]> {
    let rest = rows.len().saturating_sub(SHOWN);
    let count = move |column| if column == 0 { format!("and {rest} more") } else { String::new() };
    rows.take(SHOWN).chain((rest > 0).then(|| std::array::from_fn(count)))
}
