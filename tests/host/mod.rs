//! The host library: its Rust API, the corners of its C API, launchers and settings.

mod c_api;
mod launchers;
mod mock_store;
mod process_wide;
mod rust_api;
mod rust_streams;
mod settings;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Program, Run, Running};

/// A program with one scene for each test, named by its argument.
fn scenes() -> &'static Path {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| Program::new("tests/host/scenes.cpp").build());
    &PROGRAM
}

/// Starts the ranks of a scene as a launcher would, but one that ends none of them when another fails.
fn start_each(count: usize, scene: &str, prepare: impl Fn(&mut Command, usize)) -> Vec<Running> {
    let start = |rank| {
        let mut command = Command::new(scenes());
        command.arg(scene).env("NCCL_SOCKET_IFNAME", "lo");
        prepare(&mut command, rank);
        command.start()
    };
    (0..count).map(start).collect()
}
