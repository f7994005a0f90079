//! Finds calls that wait for each other and cannot tell on the device.
//!
//! Collectives that differ tell each other, if all are kernels or all are on copy engines. The other sort hears nothing
//! of that, nor does a send or receive, and since a communicator's calls run in order, neither can ever end. So a rank
//! that is held up in a collective keeps telling the peers that it waits for, and each looks at what it is doing itself.
//! A rank may also wait for a peer through others, which then pass its word on.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::UserCall;
use super::wait::Wait;

/// How long a collective waits before it says so, and between the times that it does.
const PERIOD: Duration = Duration::from_secs(2);

/// The sender waits for the receiver in this collective, and these ranks wait behind it.
#[derive(Serialize, Deserialize)]
pub(super) struct Word {
    pub call: UserCall,
    pub behind: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Deadlocks {
    told_at: Option<Instant>,
    /// The ranks that have been said to wait for this one since then, with their collectives.
    behind: BTreeMap<usize, UserCall>,
    /// By peer: its collective, this rank's wait for it when it first told of that, and when that was.
    suspects: BTreeMap<usize, (UserCall, Wait, Instant)>,
}

/// The call and the peer of a wait inside a host call.
fn host_call(wait: &Wait) -> Option<(UserCall, usize)> {
    wait.call.filter(|call| !call.is_in_kernel()).zip(wait.peer())
}

impl Deadlocks {
    /// The word of the collective that this rank is held up in, and the peers that should now be told.
    pub(super) fn announce(&mut self, waits: &[Wait]) -> Option<(Word, BTreeSet<usize>)> {
        let long = waits.iter().filter(|wait| wait.age >= PERIOD).filter_map(host_call);
        let collectives = long.filter(|(call, _)| call.is_collective());
        // Only the first block knows the call's number.
        let call = collectives.clone().map(|(call, _)| call).max_by_key(|call| call.number)?;
        if self.told_at.is_some_and(|at| at.elapsed() < PERIOD) {
            return None;
        }
        self.told_at = Some(Instant::now());
        let behind = std::mem::take(&mut self.behind).into_iter().filter(|(_, theirs)| *theirs == call);
        Some((
            Word { call, behind: behind.map(|(peer, _)| peer).collect() },
            collectives.map(|(_, peer)| peer).collect(),
        ))
    }

    /// Takes a peer's word that it waits in `theirs`, and returns this rank's call of another sort if that waits too.
    /// What the peer sent earlier may still be landing, so one and the same wait must have run through two such words.
    pub(super) fn hear(&mut self, peer: usize, theirs: UserCall, waits: &[Wait]) -> Option<UserCall> {
        self.behind.insert(peer, theirs);
        let is_deaf =
            |call: UserCall| call.is_message() || call.is_collective() && call.on_engines != theirs.on_engines;
        let is_for_peer = |wait: &&Wait| host_call(wait).is_some_and(|(call, rank)| is_deaf(call) && rank == peer);
        let mut ours = waits.iter().filter(is_for_peer);
        if let Some((_, earlier, since)) = self.suspects.get(&peer).filter(|(call, ..)| *call == theirs)
            && let Some(wait) = ours.clone().find(|wait| wait.ticket == earlier.ticket)
        {
            return wait.call.filter(|_| wait.looks != earlier.looks && since.elapsed() >= PERIOD / 2);
        }
        self.suspects.insert(peer, (theirs, ours.next()?.clone(), Instant::now()));
        None
    }
}
