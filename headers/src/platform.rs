use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::Error;

/// What a kernel is compiled for.
///
/// ```
/// use symlane_headers::Platform;
///
/// assert_eq!(" CUDA ".parse::<Platform>()?, Platform::Cuda);
/// assert_eq!(Platform::Hip.to_string(), "hip");
/// # Ok::<(), symlane_headers::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Platform {
    /// AMD GPUs.
    Hip,
    /// NVIDIA GPUs.
    Cuda,
    /// The host's own cores.
    Cpu,
}

impl Platform {
    /// Every platform, in the order in which detection tries them.
    #[doc(hidden)]
    pub const ALL: [Self; 3] = [Self::Hip, Self::Cuda, Self::Cpu];

    /// The name that `--platform` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hip => "hip",
            Self::Cuda => "cuda",
            Self::Cpu => "cpu",
        }
    }

    /// Whether this machine has the platform's kernel driver, which is what running its programs takes.
    pub fn is_present(self) -> bool {
        match self {
            Self::Hip => Path::new("/dev/kfd").exists(),
            // The second is the driver that WSL passes through.
            Self::Cuda => ["/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1"].iter().any(|at| Path::new(at).exists()),
            Self::Cpu => true,
        }
    }

    pub(crate) fn how_to_get_a_compiler(self) -> &'static str {
        match self {
            Self::Hip => "install ROCm, or set ROCM_PATH or SYMLANE_HIPCC",
            Self::Cuda => "install the CUDA toolkit, or set CUDA_HOME or SYMLANE_NVCC",
            Self::Cpu => "install g++ or clang++, or set CXX",
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|platform| platform.name().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| Error::Invalid(format!("{text:?} is not a platform; it must be one of hip, cuda, cpu")))
    }
}
