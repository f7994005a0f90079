//! The file that gets the table. It changes in one step, at the very end, and keeps the rows for other jobs.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use rustix::fs::{Access, access};
use symlane::tune::{Row, Table};
use tempfile::NamedTempFile;

use crate::failure::{Cannot, Result};
use crate::output::{Format, refuse_to_overwrite};

pub struct Destination {
    /// Absolute, and where a link leads.
    pub path: PathBuf,
}

impl Destination {
    /// Finds now what would go wrong after the measuring.
    pub fn new(path: &Path) -> Result<Self> {
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") || path.is_dir() {
            return Err(format!("-o {} is a folder; name a file", path.display()).into());
        }
        let destination =
            Self { path: fs::canonicalize(path).or_else(|_| path::absolute(path)).cannot("write", path)? };
        destination.earlier()?;
        destination.draft().cannot("write", path)?;
        Ok(destination)
    }

    fn earlier(&self) -> Result<Table> {
        if !self.path.exists() {
            return Ok(Table::default());
        }
        let refuse = |cause| format!("-o would overwrite a file that is not one of tune's tables: {cause}");
        let table = Table::read(&self.path).map_err(|cause| refuse(cause.to_string()))?;
        if table.is_rccls() {
            return Err(refuse(format!("{} is in RCCL's format", self.path.display())).into());
        }
        // A file of nothing but comments reads as a table too.
        if table.rows().next().is_none() {
            refuse_to_overwrite("-o", &self.path, Format::StartsWith("collective,"), &[])?;
        }
        access(&self.path, Access::WRITE_OK).map_err(io::Error::from).cannot("write", &self.path)?;
        Ok(table)
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::metadata(folder)?;
        let draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        if let Ok(earlier) = fs::metadata(&self.path) {
            draft.as_file().set_permissions(earlier.permissions())?;
        }
        Ok(draft)
    }

    /// Gives the number of earlier rows that stay. An error holds the new rows, so that they are not lost.
    pub fn save(&self, rows: &[Row]) -> Result<usize> {
        self.merge(rows).or_else(|cause| {
            let (mut table, mut text) = (Table::default(), Vec::new());
            table.replace(rows.to_vec());
            table.write(&mut text)?;
            Err(format!("{cause}\nThe table would have been:\n{}", String::from_utf8_lossy(&text).trim_end()).into())
        })
    }

    fn merge(&self, rows: &[Row]) -> Result<usize> {
        let mut table = self.earlier()?;
        table.replace(rows.to_vec());
        let write = || {
            let (mut draft, mut text) = (self.draft()?, Vec::new());
            table.write(&mut text)?;
            draft.write_all(&text)?;
            draft.as_file().sync_all()?;
            draft.persist(&self.path).map_err(|failure| failure.error)
        };
        write().cannot("write", &self.path)?;
        Ok(table.rows().count() - rows.len())
    }
}
