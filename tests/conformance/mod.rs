//! The conformance suite: cases in HIP C++ under `cases/`, written against the public API, and the ways to run them.
//!
//! ```text
//! suite().threads(&[2, 3]).env("SYMLANE_NET", "tcp").lsa_size(1).cases(GIN_CASES).pass();
//! Job::new(&with_cases(&["tests/mine/cases.hip"]).build()).processes(4).pass();
//! ```

#[cfg(feature = "toolchain-tests")]
mod between_hosts;
#[cfg(feature = "toolchain-tests")]
mod cross_compile;
#[cfg(feature = "toolchain-tests")]
pub mod hosts;
mod job;
mod on_cpu;
mod routes;
mod stand_in;

use std::path::PathBuf;

use crate::support::{Program, files_under, repo};
pub use job::Job;

/// Every case that moves data with GIN, but for the costly ones under `large.*`.
pub const GIN_CASES: &[&str] = &["gin.*", "gin_barrier.*"];

const HARNESS: [&str; 2] = ["tests/conformance/harness/main.hip", "tests/conformance/harness/rank.hip"];

/// The harness with some cases, which may be another folder's. Add no flags that you can do without: programs with
/// the same flags share the harness's objects.
pub fn with_cases(sources: &[impl AsRef<std::path::Path>]) -> Program {
    sources
        .iter()
        .fold(Program::new(HARNESS[0]).source(HARNESS[1]), Program::source)
        .flags(["-O1", "-Wall", "-Wextra", "-Werror"])
}

/// The sources under `cases/` whose names start with `prefix`.
pub fn case_sources(prefix: &str) -> Vec<PathBuf> {
    let mut files = files_under(&repo("tests/conformance/cases"));
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(prefix) && name.ends_with(".hip")
    });
    files
}

/// The whole suite for the CPU at wave 32.
pub fn suite() -> Job {
    Job::new(&with_cases(&case_sources("")).build())
}

/// The whole suite for the CPU at wave 64, as a checked build: right programs must not trip a check.
pub fn checked_wide_suite() -> Job {
    Job::new(&with_cases(&case_sources("")).wave(64).checked().build())
}

#[cfg(feature = "toolchain-tests")]
pub fn wants_full_compiles() -> bool {
    std::env::var_os("SYMLANE_TEST_FULL_COMPILES").is_some()
}
