//! symlane's C++ headers, and the kernel builder for build scripts.
//!
//! Add this crate under `[build-dependencies]` and compile your kernels in `build.rs`:
//!
//! ```no_run
//! fn main() -> Result<(), symlane_headers::Error> {
//!     symlane_headers::Build::new().file("src/kernels.hip").compile("kernels")
//! }
//! ```
//!
//! | variable | meaning |
//! | --- | --- |
//! | `SYMLANE_PLATFORM` | `hip`, `cuda` or `cpu`, in place of detection |
//! | `SYMLANE_ARCH` | GPU targets, such as `sm_90,gfx942`; each platform takes its own |
//! | `SYMLANE_HIPCC`, `ROCM_PATH` | the HIP compiler and the ROCm folder |
//! | `SYMLANE_NVCC`, `CUDA_HOME` | `nvcc` and the CUDA folder |
//! | `CXX`, `CXXFLAGS` | the compiler for the CPU platform and its flags |

mod builder;
mod compile;
mod device_pass;
mod emit;
mod environment;
mod error;
mod platform;
mod targets;
mod toolchain;
mod translate;

use std::path::Path;

pub use builder::Build;
#[doc(hidden)]
pub use compile::{Compiler, is_source};
#[doc(hidden)]
pub use emit::generated_headers;
#[doc(hidden)]
pub use environment::INSIDE_COMPILER;
pub use error::Error;
pub use platform::Platform;
pub use toolchain::Toolchain;

/// The folder that holds `nccl.h`, `nccl_device.h` and the rest, for a build that calls a compiler itself.
///
/// ```
/// assert!(symlane_headers::include_dir().join("symlane/platform/select.h").is_file());
/// ```
pub fn include_dir() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/include"))
}
