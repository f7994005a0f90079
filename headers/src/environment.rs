//! What the builder learns from its surroundings: variables, programs on `PATH`, and whether cargo is listening.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

/// Set for the compilers that `symlane cc` starts. A `symlane cc` that finds it set refuses to run, and names it.
pub const INSIDE_COMPILER: &str = "SYMLANE_INSIDE_COMPILER";

pub(crate) fn in_build_script() -> bool {
    // Unlike OUT_DIR, this is not also set for `cargo run` and `cargo test`.
    env::var_os("CARGO_CFG_TARGET_ARCH").is_some()
}

/// A variable without the spaces around it. Empty means unset.
pub(crate) fn setting(name: &str) -> Result<Option<String>> {
    if in_build_script() {
        println!("cargo::rerun-if-env-changed={name}");
    }
    match env::var(name) {
        Ok(value) => Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty())),
        Err(env::VarError::NotPresent) => Ok(None),
        Err(env::VarError::NotUnicode(value)) => {
            Err(Error::Invalid(format!("{name} is {value:?}, which is not UTF-8")))
        }
    }
}

/// The program that a variable names. One that does not exist is refused rather than replaced by another.
pub(crate) fn program_setting(name: &str) -> Result<Option<PathBuf>> {
    let refuse = |value| Error::Invalid(format!("{name} is {value:?}, which is not a program that can be run"));
    let value = setting(name)?.filter(|value| !starts_symlane(value));
    value.map(|value| find_program(&value).ok_or_else(|| refuse(value))).transpose()
}

/// Whether a compiler's setting leads back to `symlane cc`, as after `make CXX='symlane cc'`. It then counts as unset.
/// Only running it can tell, since it may name a script.
fn starts_symlane(setting: &str) -> bool {
    let words = if find_program(setting).is_some() { vec![setting] } else { setting.split_whitespace().collect() };
    let Some((program, arguments)) = words.split_first() else { return false };
    let mut probe = Command::new(program);
    probe.args(arguments).arg("-dumpversion").env(INSIDE_COMPILER, "1").stdin(Stdio::null());
    probe.output().is_ok_and(|it| {
        [it.stdout, it.stderr].iter().any(|said| String::from_utf8_lossy(said).contains(INSIDE_COMPILER))
    })
}

/// Finds a program as a shell would.
pub(crate) fn find_program(name: impl AsRef<Path>) -> Option<PathBuf> {
    let name = name.as_ref();
    let runnable =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    if name.components().count() > 1 {
        return Some(name.to_owned()).filter(runnable);
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(runnable)
}

/// The `cc` crate, set up for C++ both inside a build script and outside one.
pub(crate) fn host_cc() -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).no_default_flags(true).warnings(false).inherit_rustflags(false);
    if env::var("CXX").is_ok_and(|value| starts_symlane(value.trim())) {
        build.compiler("c++");
    }
    if !in_build_script() {
        let triple = format!("{}-unknown-linux-gnu", env::consts::ARCH);
        build.target(&triple).host(&triple).opt_level(2).debug(false);
        build.cargo_metadata(false).cargo_warnings(false).emit_rerun_if_env_changed(false);
    }
    build
}
