//! The command's errors, which are only ever printed.

use std::io::Write;
use std::path::Path;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Says what could not be done to which file: `fs::read(path).cannot("read", path)?`.
pub trait Cannot<T> {
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> Cannot<T> for std::io::Result<T> {
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| format!("cannot {action} {}: {cause}", path.as_ref().display()).into())
    }
}

/// Writes to standard output. Unlike `print!`, it does not panic when the reader has gone.
pub fn print(text: impl AsRef<[u8]>) -> Result {
    std::io::stdout().write_all(text.as_ref()).cannot("write to", "standard output")
}
