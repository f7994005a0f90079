//! The library's messages. They go to the thread's `tracing` subscriber if it has one, and else to standard error or
//! the file that `NCCL_DEBUG_FILE` names.
//!
//! The library installs no subscriber itself, since the program could then never set its own.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

use tracing::Level;
use tracing::level_filters::LevelFilter;
use tracing::subscriber::NoSubscriber;

use crate::base::error::Result;
use crate::base::settings::{choice, nccl};

/// `log!(WARN, "format", arguments)`.
macro_rules! log {
    ($level:ident, $($message:tt)*) => {
        if $crate::base::log::has_subscriber() {
            tracing::event!(tracing::Level::$level, $($message)*)
        } else if $crate::base::log::is_on(tracing::Level::$level) {
            $crate::base::log::write(tracing::Level::$level, format_args!($($message)*))
        }
    };
}

/// A level that makes no sense is refused with the other settings, and that error must show.
static CHOSEN: LazyLock<Option<LevelFilter>> = LazyLock::new(|| level_from_env().ok().flatten());

/// The level that `SYMLANE_LOG` asks for, or else `NCCL_DEBUG`.
pub(crate) fn level_from_env() -> Result<Option<LevelFilter>> {
    let ours = [
        ("off", LevelFilter::OFF),
        ("error", LevelFilter::ERROR),
        ("warn", LevelFilter::WARN),
        ("info", LevelFilter::INFO),
        ("debug", LevelFilter::DEBUG),
        ("trace", LevelFilter::TRACE),
    ];
    Ok(choice("SYMLANE_LOG", &ours)?.or_else(|| nccl_level(&nccl::text("NCCL_DEBUG")?)?))
}

/// The level for a word of `NCCL_DEBUG`, if it is one. `VERSION` asks for no level, only for NCCL's banner.
pub(crate) fn nccl_level(word: &str) -> Option<Option<LevelFilter>> {
    Some(match word.to_ascii_lowercase().as_str() {
        "none" | "off" => Some(LevelFilter::OFF),
        "error" => Some(LevelFilter::ERROR),
        "version" => None,
        "warn" | "warning" => Some(LevelFilter::WARN),
        "info" | "abort" => Some(LevelFilter::INFO),
        "trace" => Some(LevelFilter::TRACE),
        _ => return None,
    })
}

/// A scoped subscriber counts only on its own thread, and only while it lasts.
pub(crate) fn has_subscriber() -> bool {
    tracing::dispatcher::get_default(|current| !current.is::<NoSubscriber>())
}

pub(crate) fn is_on(level: Level) -> bool {
    level <= CHOSEN.unwrap_or(LevelFilter::WARN)
}

/// Writes in one piece, so that the lines of several ranks do not mix.
pub(crate) fn write(level: Level, message: fmt::Arguments<'_>) {
    let line = format!("symlane {level} {message}\n");
    if file().is_none_or(|mut file| file.write_all(line.as_bytes()).is_err()) {
        // There is nowhere to report that standard error is closed.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}

/// As with NCCL, the file is used only if a level is set. It is appended to, since other ranks and NCCL itself may
/// write there too, and opened for each line, so that a forked child has its own `%p`.
fn file() -> Option<File> {
    static PATTERN: LazyLock<Option<String>> = LazyLock::new(|| CHOSEN.and(nccl::text("NCCL_DEBUG_FILE")));
    static FOLDER: LazyLock<std::path::PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

    let pattern = PATTERN.as_ref()?;
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let (host, pid) = (host.split('.').next()?, std::process::id().to_string());
    let parts: Vec<_> = pattern.split("%%").map(|part| part.replace("%h", host).replace("%p", &pid)).collect();
    File::options().append(true).create(true).open(FOLDER.join(parts.join("%"))).ok()
}
