//! From a file's bytes to its comments, headers and rows.

use super::columns::Columns;
use super::{Line, Table};

/// The first wins a tie, so tabs after commas are only spacing.
const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];

impl Table {
    /// An error has the number of its line.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, (usize, String)> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let text = text.replace("\r\n", "\n");
        let lines: Vec<_> = text.split(['\n', '\r']).collect();
        if let Some(index) = lines.iter().position(|line| line.contains('\0')) {
            return Err((index + 1, "this is not text; save the file as CSV in UTF-8".into()));
        }
        let separator = separator(&lines);
        let lines: Vec<_> = lines.iter().map(|line| (*line, split(line, separator))).collect();
        let first_header = lines.iter().position(|(_, cells)| !is_comment(cells) && Columns::is_header(cells));

        let (mut table, mut columns) = (Self::default(), Columns::without_header());
        for (index, (line, mut cells)) in lines.into_iter().enumerate() {
            let (filled, at_line) = (filled(&cells), |cause| (index + 1, cause));
            let is_title = (1..3).contains(&filled) && first_header.is_some_and(|header| index < header);
            // Excel's own way to name the separator.
            let is_hint = index == 0 && line.starts_with("sep=");
            if is_comment(&cells) || is_title || is_hint {
                let text = if filled == 1 { cells.concat() } else { line.trim().to_owned() };
                table.lines.push(Line::Comment(if text.starts_with('#') { text } else { format!("# {text}") }));
            } else if Columns::is_header(&cells) {
                columns = Columns::of_header(&cells).map_err(at_line)?;
            } else if filled > 0 {
                cut_comment(&mut cells, columns.note());
                table.lines.push(Line::Row(columns.row(&cells).map_err(at_line)?));
                table.has_rccls_rows |= !columns.are_ours;
            }
        }
        Ok(table)
    }
}

/// The one that cuts the most lines into enough cells for a row.
fn separator(lines: &[&str]) -> u8 {
    let is_row = |cells: &Vec<String>| filled(cells) >= 7 && !is_comment(cells);
    let rows = |&separator: &u8| lines.iter().map(|line| split(line, separator)).filter(is_row).count();
    SEPARATORS.into_iter().rev().max_by_key(rows).expect("there are three")
}

/// Each line is read alone, so that a stray quote in a comment cannot swallow the rows after it.
fn split(line: &str, separator: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).delimiter(separator).from_reader(line.as_bytes());
    let cells = reader.records().flatten().next().unwrap_or_default();
    // A quote that follows a space is left in its cell.
    let unquoted =
        |cell: &str| cell.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(cell).trim().to_owned();
    cells.iter().map(|cell| unquoted(cell.trim())).collect()
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

fn is_comment(cells: &[String]) -> bool {
    cells.iter().find(|cell| !cell.is_empty()).is_some_and(|first| first.starts_with('#'))
}

/// Drops a comment at the end of a row. A spreadsheet's `#VALUE!` is none.
fn cut_comment(cells: &mut Vec<String>, note: Option<usize>) {
    let start = |cell: &str| if cell.starts_with("# ") { Some(0) } else { cell.find(" #").or(cell.find("\t#")) };
    let mut others = cells.iter().enumerate().filter(|&(place, _)| Some(place) != note);
    if let Some((place, at)) = others.find_map(|(place, cell)| Some((place, start(cell)?))) {
        cells[place] = cells[place][..at].trim().to_owned();
        cells.truncate(place + 1);
    }
}
