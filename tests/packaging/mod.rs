//! An install, and the C and C++ projects that build against it.

mod features;
mod prefix;
#[cfg(feature = "toolchain-tests")]
mod projects;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::support::{Run, scratch, symlane};

/// A prefix that is no longer where it was installed, in a folder that is removed when dropped.
fn moved_prefix() -> (TempDir, PathBuf) {
    let folder = scratch();
    let (first, second) = (folder.path().join("first"), folder.path().join("moved"));
    symlane().arg("install").arg(&first).run().success();
    fs::rename(first, &second).unwrap();
    (folder, second)
}
