//! Stalls, broken rules and lost peers must each end in a report, never in a hang or a wrong result.
//!
//! These run on the CPU. The script `on_gpu` runs the same programs on a GPU.

mod groups;
pub mod job;
#[cfg(feature = "toolchain-tests")]
mod memory_errors;
mod mistakes;
mod peers;
mod status;
mod strays;
mod unprepared;

use std::path::PathBuf;

use crate::support::Program;

/// All are checked builds, which also shows that the checks let right kernels be.
fn program(name: &str) -> PathBuf {
    Program::new(format!("tests/failure/{name}.hip")).checked().flag("-O1").build()
}
