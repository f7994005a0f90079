use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{fmt, io};

use crate::Platform;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a kernel could not be built.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The platform's compiler is not installed.
    #[error("no compiler for the {platform} platform was found; {}", platform.how_to_get_a_compiler())]
    #[non_exhaustive]
    NoCompiler {
        /// The platform that was asked for.
        platform: Platform,
    },
    /// A setting or an argument makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// The compiler ran and failed. Its own messages have gone to standard error.
    #[error("{} failed on {} ({status})", compiler.display(), input.display())]
    #[non_exhaustive]
    Failed {
        /// The compiler.
        compiler: PathBuf,
        /// The file it was working on.
        input: PathBuf,
        /// How it ended.
        status: ExitStatus,
    },
    /// A file could not be read or written, or a program could not be started.
    #[error("cannot {action} {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// What was tried, such as `read`.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn io(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        let path = path.as_ref().to_owned();
        move |cause| Self::Io { action, path, cause }
    }
}

// A build script's `main` prints its error with `Debug`, and a person reads it.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
