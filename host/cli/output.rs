//! Keeps a slip on the command line, such as a flag that has lost its value, from destroying a file.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use symlane_headers::is_source;

use crate::failure::Result;

const HEADER_EXTENSIONS: [&str; 7] = ["h", "hh", "hpp", "hxx", "cuh", "inc", "inl"];

/// What an earlier output of the same flag looks like.
#[derive(Clone, Copy)]
pub enum Format {
    Binary,
    Text,
    StartsWith(&'static str),
}

/// An output may replace an empty file, or one of its own format that is no source.
pub fn refuse_to_overwrite(flag: &str, file: &Path, format: Format, inputs: &[PathBuf]) -> Result {
    let Some(existing) = fs::canonicalize(file).ok().filter(|it| it.is_file()) else { return Ok(()) };
    let is_header = existing.extension().is_some_and(|found| HEADER_EXTENSIONS.iter().any(|it| found == *it));
    let is_input = inputs.iter().any(|it| fs::canonicalize(it).is_ok_and(|it| it == existing));
    if is_source(&existing) || is_header || is_input {
        return Err(format!("{flag} {} would overwrite a source file", file.display()).into());
    }
    let mut start = Vec::new();
    // What cannot be read is for the writer to report.
    let _ = File::open(&existing).and_then(|it| it.take(512).read_to_end(&mut start));
    let fits = match format {
        Format::Binary => start.contains(&0),
        Format::Text => !start.contains(&0),
        Format::StartsWith(text) => start.starts_with(text.as_bytes()),
    };
    if fits || start.is_empty() {
        return Ok(());
    }
    Err(format!("{flag} {} would overwrite a file of another kind; remove it, or choose another name", file.display())
        .into())
}
