//! What becomes of a rank's kernels once its communicator has failed.
//!
//! A kernel whose wait is cut short runs on with bad data, and may pass it to peers and so satisfy their waits. So the
//! waits go on until no program can take such data for good: each has been told, or has had its kernels stopped.

use std::time::{Duration, Instant};

use symlane_device_api::watch::Verdict;

use super::rank::{LONGEST_GAP, Rank};
use crate::base::faults::knob;
use crate::base::stopwatch::Stopwatch;

/// How long a program has to ask for the failure.
const TIME_TO_ASK: Duration = Duration::from_secs(5);
/// A peer that is not guarded this much later is itself stopped or cut off.
const TIME_TO_ANSWER: Duration = Duration::from_secs(2);

pub(super) struct Aftermath {
    since: Instant,
    stopwatch: Stopwatch,
    stage: Stage,
}

#[derive(PartialEq, Eq)]
enum Stage {
    AwaitsProgram,
    AwaitsPeers,
    Over,
}

impl Aftermath {
    pub(super) fn begin() -> Self {
        Self { since: Instant::now(), stopwatch: Stopwatch::start(LONGEST_GAP), stage: Stage::AwaitsProgram }
    }

    pub(super) fn awaits_peers(&self) -> bool {
        self.stage == Stage::AwaitsPeers
    }

    pub(super) fn advance(&mut self, rank: &Rank) {
        self.since += self.stopwatch.lost(Instant::now());
        let (passed, time_to_ask) = (self.since.elapsed(), knob("ask_ms").map_or(TIME_TO_ASK, Duration::from_millis));
        if self.stage == Stage::AwaitsProgram && rank.failure.is_expected() {
            self.stage = Stage::AwaitsPeers;
            rank.mesh.announce_guarded();
        } else if self.stage == Stage::AwaitsProgram && passed >= time_to_ask {
            self.stage = Stage::Over;
            log!(
                ERROR,
                "rank {}: the program has not asked about its failed communicator for {} s, so kernels that use it \
                 are stopped and the device's next calls fail. To survive a failure, poll ncclCommGetAsyncError while \
                 kernels run, or see symlaneCommSetFailurePolicy",
                rank.mesh.rank(),
                passed.as_secs()
            );
            rank.decide(Verdict::STOP);
            // A wait that is met at once never reads the verdict.
            rank.revoke_resources();
            rank.mesh.announce_guarded();
        }
        if self.stage == Stage::AwaitsPeers && (rank.mesh.are_peers_guarded() || passed >= time_to_ask + TIME_TO_ANSWER)
        {
            self.stage = Stage::Over;
            rank.decide(Verdict::END);
        }
    }
}
