//! Writes an install prefix. Nothing in it names the place where it was written, so it may be moved.

mod contents;

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use crate::failure::{Cannot, Result};
use crate::sdk;
use contents::Entry;

/// Lists the files that we wrote, which are the only ones that a later install may replace or remove.
const RECEIPT: &str = "lib/symlane/files.txt";

pub fn is_prefix(root: &Path) -> bool {
    root.join(RECEIPT).is_file()
}

/// Writes the SDK and this executable under `root`.
pub fn install(root: &Path) -> Result {
    write(root)?;
    let executable = sdk::executable()?;
    put(&root.join("bin/symlane"), &Entry::Program(fs::read(&executable).cannot("read", &executable)?.into()))?;
    eprintln!("symlane: installed in {}", root.display());
    Ok(())
}

/// Writes the SDK under `root`, over an earlier one but over nothing else.
pub fn write(root: &Path) -> Result {
    let entries = contents::entries()?;
    let earlier = if is_prefix(root) {
        fs::read_to_string(root.join(RECEIPT)).cannot("read", root.join(RECEIPT))?
    } else {
        String::new()
    };
    let is_foreign =
        |name: &&String| root.join(name).symlink_metadata().is_ok() && !earlier.lines().any(|it| it == *name);
    if let Some(name) = entries.keys().find(is_foreign) {
        let path = root.join(name);
        return Err(format!("{} exists and is not symlane's; install in a folder of its own", path.display()).into());
    }
    for stale in earlier.lines().filter(|name| !entries.contains_key(*name)).map(|name| root.join(name)) {
        if stale.symlink_metadata().is_ok() {
            fs::remove_file(&stale).cannot("remove", &stale)?;
        }
    }
    // First, so that an interrupted install can be run again.
    let receipt: String = entries.keys().map(|name| format!("{name}\n")).collect();
    put(&root.join(RECEIPT), &Entry::File(receipt.into_bytes().into()))?;
    entries.iter().try_for_each(|(name, entry)| put(&root.join(name), entry))
}

/// Replaces a file by renaming, which leaves alone the programs that are running from the old one.
fn put(path: &Path, entry: &Entry) -> Result {
    let folder = path.parent().expect("every entry lies in a folder");
    fs::create_dir_all(folder).cannot("create", folder)?;
    let make = |draft: &Path| match entry {
        Entry::File(bytes) => fs::write(draft, bytes),
        Entry::Program(bytes) => {
            fs::write(draft, bytes).and_then(|()| fs::set_permissions(draft, Permissions::from_mode(0o755)))
        }
        Entry::Link(target) => symlink(target, draft),
    };
    let draft = tempfile::Builder::new().make_in(folder, make).cannot("write", path)?;
    draft.persist(path).map_err(|failure| failure.error).cannot("write", path)
}
