//! Finds the tools that tests need. A missing one fails the test.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use symlane_headers::Toolchain;

use super::{Platform, Run, symlane};

/// A platform's bare compiler, ready for flags. It knows its vendor's headers, not ours.
#[track_caller]
pub fn compiler(platform: Platform) -> Command {
    let mut command = Toolchain::find(platform).unwrap().command();
    if platform == Platform::Hip {
        command.arg("-include").arg(super::include_dir().join("symlane/platform/hip/wave_size.h"));
    }
    command
}

/// A program from `PATH`, or from beside a GPU compiler, such as `cuobjdump` or `llvm-objdump`.
#[track_caller]
pub fn tool(name: &str) -> Command {
    let compilers = [Platform::Hip, Platform::Cuda].into_iter().filter_map(|platform| Toolchain::find(platform).ok());
    let beside = compilers.filter_map(|found| Some(found.compiler().canonicalize().ok()?.parent()?.to_owned()));
    let path = env::var_os("PATH").unwrap_or_default();
    let mut folders = env::split_paths(&path).chain(beside).chain(["/usr/sbin".into()]);
    let found = folders.find_map(|folder| Some(folder.join(name)).filter(|program| program.is_file()));
    Command::new(found.unwrap_or_else(|| panic!("{name} is not installed; .ci/setup installs it")))
}

/// The folder that holds this build's `libsymlane.so`.
pub fn lib_dir() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| symlane().args(["path", "lib"]).run().success().stdout.trim_end().into());
    &FOLDER
}

/// The headers of CUDA's driver and runtime.
#[track_caller]
pub fn cuda_include() -> PathBuf {
    let nvcc = Path::new(tool("nvcc").get_program()).canonicalize().expect("nvcc's real path");
    let toolkit = nvcc.ancestors().nth(2).expect("nvcc is in a bin folder");
    toolkit.join(format!("targets/{}-linux/include", env::consts::ARCH))
}

/// The headers of HIP's runtime.
#[track_caller]
pub fn hip_include() -> PathBuf {
    folder_named_by("ROCM_PATH").join("include")
}

/// The folder that holds the real `libamdhip64.so`.
#[track_caller]
pub fn hip_runtime_dir() -> PathBuf {
    folder_named_by("SYMLANE_TEST_HIP_RUNTIME")
}

/// Stock NCCL's prefix, with `include` and `lib`.
#[track_caller]
pub fn stock_nccl() -> PathBuf {
    folder_named_by("SYMLANE_TEST_STOCK_NCCL")
}

/// A folder that `.ci/env` names.
#[track_caller]
pub fn folder_named_by(variable: &str) -> PathBuf {
    let folder = env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_dir());
    folder.unwrap_or_else(|| panic!("{variable} must name a folder; .ci/setup installs it and .ci/env names it"))
}
