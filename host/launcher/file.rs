//! Passes the id in a file that only its user can read. It needs no library, so it cannot disturb the program's MPI.

use std::fs::OpenOptions;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::{IdExchange, Publication, RivalCheck};
use crate::base::error::{Context, Error, Result};
use crate::base::settings;
use crate::bootstrap::{Deadline, UniqueId};

pub(super) struct PrivateFile {
    folder: PathBuf,
    path: PathBuf,
}

impl PrivateFile {
    pub(super) fn new(key: &str, one_host: bool) -> Result<Self> {
        let folder = match settings::text("SYMLANE_JOB_DIR")? {
            Some(folder) => PathBuf::from(folder),
            None if one_host => std::env::temp_dir(),
            None => std::env::home_dir().ok_or_else(|| {
                Error::invalid_usage("there is no home folder; set SYMLANE_JOB_DIR to a folder that all hosts share")
            })?,
        };
        let user = rustix::process::geteuid().as_raw();
        let path = folder.join(format!(".symlane-{user}-{}", hex::encode(&Sha256::digest(key)[..12])));
        Ok(Self { folder, path })
    }

    fn read(&self) -> Result<Option<UniqueId>> {
        let shown = self.path.display();
        let mut file =
            match OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(&self.path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                file => file.with_context(|| format!("cannot open {shown}"))?,
            };
        let metadata = file.metadata().with_context(|| format!("cannot examine {shown}"))?;
        if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
            return Err(Error::invalid_usage(format!(
                "{shown} is not private to this user; set SYMLANE_JOB_DIR to a folder that is"
            )));
        }
        let mut bytes = [0; UniqueId::BYTES];
        file.read_exact(&mut bytes).with_context(|| format!("cannot read {shown}"))?;
        UniqueId::from_bytes(&bytes).map(Some)
    }
}

impl IdExchange for PrivateFile {
    fn publish(&self, id: &UniqueId, rival: RivalCheck<'_>, _: &mut Deadline<'_>) -> Result<Publication> {
        let cannot = || format!("cannot write {} (SYMLANE_JOB_DIR chooses the folder)", self.path.display());
        // It is made with mode 0600, and appears whole.
        let mut file = tempfile::NamedTempFile::with_prefix_in(".symlane-", &self.folder).with_context(cannot)?;
        file.write_all(&id.to_bytes()).and_then(|()| file.as_file().sync_data()).with_context(cannot)?;
        if let Err(refused) = file.persist_noclobber(&self.path) {
            self.read()?.iter().try_for_each(rival)?;
            refused.file.persist(&self.path).map_err(|failed| failed.error).with_context(cannot)?;
        }
        Ok(Box::new(Published(self.path.clone())))
    }

    fn fetch(&self, deadline: &mut Deadline<'_>) -> Result<UniqueId> {
        let awaited = format!("rank 0 to write {} (SYMLANE_JOB_DIR must be shared by all hosts)", self.path.display());
        loop {
            if let Some(id) = self.read()? {
                return Ok(id);
            }
            deadline.pause(&awaited)?;
            // NFS remembers that a name was missing until its folder is opened again.
            std::fs::read_dir(&self.folder).with_context(|| format!("cannot open {}", self.folder.display()))?;
        }
    }
}

struct Published(PathBuf);

impl Drop for Published {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
