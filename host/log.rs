//! The library's messages. They go to the program's `tracing` subscriber if it has one, and else to standard error.
//!
//! The library installs no subscriber itself, since the program could then never set its own.

use std::fmt;
use std::io::Write;
use std::sync::OnceLock;

use tracing::Level;
use tracing::level_filters::LevelFilter;

use crate::error::Result;
use crate::settings::choice;

/// `log!(WARN, "format", arguments)`.
macro_rules! log {
    ($level:ident, $($message:tt)*) => {
        if tracing::dispatcher::has_been_set() {
            tracing::event!(tracing::Level::$level, $($message)*)
        } else if $crate::log::is_on(tracing::Level::$level) {
            $crate::log::write(tracing::Level::$level, format_args!($($message)*))
        }
    };
}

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
    let nccl = [
        ("none", LevelFilter::OFF),
        ("error", LevelFilter::ERROR),
        ("version", LevelFilter::WARN),
        ("warn", LevelFilter::WARN),
        ("info", LevelFilter::INFO),
        ("abort", LevelFilter::INFO),
        ("trace", LevelFilter::TRACE),
    ];
    match choice("SYMLANE_LOG", &ours)? {
        None => choice("NCCL_DEBUG", &nccl),
        level => Ok(level),
    }
}

pub(crate) fn is_on(level: Level) -> bool {
    static CHOSEN: OnceLock<LevelFilter> = OnceLock::new();

    // A level that makes no sense is refused with the other settings, and that error must show.
    level <= *CHOSEN.get_or_init(|| level_from_env().ok().flatten().unwrap_or(LevelFilter::WARN))
}

/// Writes in one piece, so that the lines of several ranks do not mix.
pub(crate) fn write(level: Level, message: fmt::Arguments<'_>) {
    // There is nowhere to report that standard error is closed.
    let _ = std::io::stderr().write_all(format!("symlane {level} {message}\n").as_bytes());
}
