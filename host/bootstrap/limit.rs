//! The limit that a user has set on waits for peers that are alive.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    /// From `SYMLANE_TIMEOUT`.
    Setting(Duration),
    /// The communicator's own.
    Own(Duration),
}

impl Limit {
    /// Zero means none. The longest is far enough to mean never, and near enough to be added to an `Instant`.
    pub(crate) fn own(duration: Duration) -> Option<Self> {
        (!duration.is_zero()).then(|| Self::Own(duration.min(Duration::from_secs(u32::MAX.into()))))
    }

    pub(crate) fn duration(self) -> Duration {
        let (Self::Setting(duration) | Self::Own(duration)) = self;
        duration
    }
}

/// Completes "it outlasted ...".
impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if matches!(self, Self::Setting(_)) { "SYMLANE_TIMEOUT" } else { "the communicator's timeout" };
        write!(out, "{name} ({} s)", self.duration().as_secs_f64())
    }
}
