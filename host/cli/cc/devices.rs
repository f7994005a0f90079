//! Lets `symlane run --devices N` work on a GPU, whose runtime is linked into the program and cannot be told.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use symlane_headers::{Compiler, Toolchain};

use crate::failure::{Cannot, Result};

const SOURCE: &str = include_str!("devices.c");
/// What the vendors' headers add to a call's name in some of their versions.
const SUFFIXES: [&str; 3] = ["", "_v2", "R0600"];

/// The object and the linker flags that route a program's device numbers through `devices.c`.
pub fn link_inputs(toolchain: &Toolchain, include_dir: &Path, scratch: &Path) -> Result<Vec<OsString>> {
    let (source, object) = (scratch.join("devices.c"), scratch.join("devices.o"));
    fs::write(&source, SOURCE).cannot("write", &source)?;
    let compiler = Compiler::new(toolchain.clone(), include_dir, vec!["-fPIC".into()], &[])?;
    compiler.compile(&source, &["-c"], Some(&object), scratch)?;

    let platform = toolchain.platform();
    let calls = SOURCE.lines().filter_map(|line| Some(line.strip_prefix("WRAP(")?.split_once(',')?.0));
    let wraps = calls.flat_map(|call| SUFFIXES.map(|suffix| format!(",--wrap={platform}{call}{suffix}")));
    Ok(vec![object.into(), format!("-Wl{}", wraps.collect::<String>()).into()])
}
