//! How a rank has left its communicator. None of these is a failure until somebody needs that rank.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Departure {
    Destroyed,
    Aborted,
    Exited,
    /// Its connections closed without a goodbye, so what it sent last may still be on its way, or lost.
    Died,
}

impl Departure {
    pub(super) const ALL: [Self; 4] = [Self::Destroyed, Self::Aborted, Self::Exited, Self::Died];
}

/// Completes "rank 3 ...".
impl fmt::Display for Departure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Destroyed => "has destroyed its communicator",
            Self::Aborted => "has aborted its communicator",
            Self::Exited => "has exited",
            Self::Died => "exited or was killed without running its exit handlers",
        })
    }
}
