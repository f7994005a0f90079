//! Finds the headers and the C library that belong to this executable.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

use crate::failure::{Cannot, Result};
use crate::prefix;

pub const SONAME: &str = "libsymlane.so.0";

/// Where the library was built, and its bytes.
static LIBRARY: Option<(&str, &[u8])> = symlane_embed::library!();
pub static HEADERS: &[(&str, &[u8])] = symlane_embed::headers!();

pub fn library() -> Result<&'static [u8]> {
    Ok(LIBRARY.ok_or("this executable was built without symlane's C library; build it with cargo")?.1)
}

pub struct Sdk {
    pub include_dir: PathBuf,
    pub lib_dir: PathBuf,
    /// Holds the library under its soname and none of its aliases, so it can hide no real NCCL or RCCL from a loader.
    pub runtime_dir: PathBuf,
}

impl Sdk {
    /// The prefix around the executable, else the checkout that it was built in, else a copy of what it carries.
    pub fn locate() -> Result<Self> {
        let executable = executable()?;
        if let Some(root) = executable.ancestors().nth(2).filter(|root| prefix::is_prefix(root)) {
            return Ok(Self::in_prefix(root));
        }
        match Self::in_checkout(&executable)? {
            Some(sdk) => Ok(sdk),
            None => Ok(Self::in_prefix(&unpacked()?)),
        }
    }

    fn in_prefix(root: &Path) -> Self {
        Self { include_dir: root.join("include"), lib_dir: root.join("lib"), runtime_dir: root.join("lib/symlane") }
    }

    /// Under `cargo run` and `cargo test`, messages should point into the checkout, and builds should not pile up.
    fn in_checkout(executable: &Path) -> Result<Option<Self>> {
        let include_dir = symlane_headers::include_dir();
        let library = LIBRARY.and_then(|(path, _)| fs::canonicalize(path).ok()).filter(|_| include_dir.is_dir());
        let Some(library) = library else { return Ok(None) };
        let Some(profile_dir) = library.ancestors().nth(2).filter(|folder| executable.starts_with(folder)) else {
            return Ok(None);
        };
        let lib_dir = profile_dir.join("symlane-lib");
        fs::create_dir_all(&lib_dir).cannot("create", &lib_dir)?;
        let target = Path::new("..").join(library.strip_prefix(profile_dir)?);
        for name in ["libsymlane.so", SONAME] {
            match symlink(&target, lib_dir.join(name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                made => made.cannot("create", lib_dir.join(name))?,
            }
        }
        Ok(Some(Self { include_dir: include_dir.to_owned(), runtime_dir: lib_dir.clone(), lib_dir }))
    }
}

pub fn executable() -> Result<PathBuf> {
    env::current_exe().cannot("find", "the symlane executable")
}

/// A folder for intermediate files, removed when dropped.
pub fn scratch() -> Result<TempDir> {
    TempDir::with_prefix("symlane-").cannot("create a folder in", env::temp_dir())
}

/// Unpacks once for each build. It is data rather than a cache, because compiled programs load the library from it.
fn unpacked() -> Result<PathBuf> {
    let data_home = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let data_home = data_home.or_else(|| Some(env::home_dir()?.join(".local/share")));
    let parent = data_home.ok_or("there is nowhere to unpack the SDK; set HOME or XDG_DATA_HOME")?.join("symlane");
    let mut hasher = DefaultHasher::new();
    (library()?, HEADERS).hash(&mut hasher);
    let root = parent.join(format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish()));
    if !prefix::is_prefix(&root) {
        fs::create_dir_all(&parent).cannot("create", &parent)?;
        let draft = TempDir::new_in(&parent).cannot("create a folder in", &parent)?;
        let complete = draft.path().join("sdk");
        prefix::write(&complete)?;
        let moved = fs::rename(&complete, &root);
        // Another process may have got there first, with the same files.
        if !prefix::is_prefix(&root) {
            moved.cannot("create", &root)?;
        }
    }
    Ok(root)
}
