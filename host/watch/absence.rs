//! Finds the waits that need a rank which has left.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use symlane_device_api::watch::WaitKind;

use super::wait::Wait;
use crate::base::failure::Failure;
use crate::bootstrap::Departure;

pub(super) type Departures = BTreeMap<usize, (Departure, Instant)>;

/// The absent rank that `wait` is known to need, or that is dead and may be needed. `team` is the LSA team of `rank`.
pub(super) fn needed_rank(wait: &Wait, rank: usize, team: &Range<usize>, absent: &Departures) -> Option<usize> {
    // What a dead rank sent through the network may still be landing.
    let is_long_dead = |(how, since): &(Departure, Instant)| {
        *how == Departure::Died && since.elapsed().min(wait.age) >= Failure::DEATH_GRACE
    };
    let is_over = |peer: usize, is_direct: bool| {
        absent.get(&peer).is_some_and(|left| left.0 != Departure::Died || is_direct || is_long_dead(left))
    };
    // Transfers to a rank that has left count as complete, so a wait on a queue does not need its peer.
    if let Some(peer) = wait.peer().filter(|_| !wait.is_on_queue()) {
        return is_over(peer, team.contains(&peer) && wait.kind() != WaitKind::GIN_BARRIER).then_some(peer);
    }
    let is_ll = wait.kind() == WaitKind::LL_SLOT;
    let mut teammates = team.clone().filter(|peer| *peer != rank);
    if is_ll && teammates.clone().all(|peer| is_over(peer, true)) {
        return teammates.next();
    }
    absent.iter().find(|(peer, left)| is_long_dead(left) && (!is_ll || team.contains(peer))).map(|(peer, _)| *peer)
}

/// The waits that seem to need an absent rank. A record may be older than that rank's last stores, as when the kernel
/// has been off its processor, so a wait counts only once it has polled in vain since.
#[derive(Default)]
pub(super) struct Suspects(BTreeMap<(u32, u32, u32, i32), Suspect>);

struct Suspect {
    looks: u32,
    /// The first look after the suspicion may follow polls from before it. The second cannot.
    later_looks: u32,
}

impl Suspects {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes the suspects of a scan, each with the rank that it needs, and returns one once it is sure.
    pub(super) fn review<'a>(&mut self, waits: impl Iterator<Item = (&'a Wait, usize)>) -> Option<(&'a Wait, usize)> {
        let (earlier, mut sure) = (std::mem::take(&mut self.0), None);
        for (wait, peer) in waits {
            let key = (wait.ticket, wait.kind, wait.index, wait.detail);
            let later_looks = earlier.get(&key).map_or(0, |it| it.later_looks + u32::from(it.looks != wait.looks));
            self.0.insert(key, Suspect { looks: wait.looks, later_looks });
            sure = sure.or((later_looks >= 2).then_some((wait, peer)));
        }
        sure
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// For rank 0 of the teams 0..3 and 3..6, where the departures and the wait are `seconds` old.
    fn needs(kind: WaitKind, detail: i32, absent: &[usize], how: Departure, seconds: u64) -> Option<usize> {
        let age = Duration::from_secs(seconds);
        let absent = absent.iter().map(|&peer| (peer, (how, Instant::now() - age))).collect();
        needed_rank(&Wait { kind: kind.0, detail, age, ..Wait::default() }, 0, &(0..3), &absent)
    }

    #[test]
    fn a_rank_that_has_left_is_needed_only_by_waits_that_name_it() {
        let needs = |kind, detail, absent: &[usize]| needs(kind, detail, absent, Departure::Exited, 9);
        assert_eq!(needs(WaitKind::LSA_BARRIER, 1, &[1]), Some(1));
        assert_eq!(needs(WaitKind::GIN_BARRIER, 4, &[1, 4]), Some(4));
        assert_eq!(needs(WaitKind::LSA_BARRIER, 2, &[1]), None);
        assert_eq!(needs(WaitKind::SIGNAL, 1, &[1, 2, 3, 4, 5]), None);
        assert_eq!(needs(WaitKind::FLUSH, 4, &[4]), None);
        assert_eq!(needs(WaitKind::LL_SLOT, 0, &[1]), None);
        assert_eq!(needs(WaitKind::LL_SLOT, 0, &[1, 2]), Some(1));
    }

    #[test]
    fn a_dead_rank_is_soon_blamed_for_a_wait_that_it_could_have_met() {
        let needs = |kind, detail, dead, seconds| needs(kind, detail, &[dead], Departure::Died, seconds);
        assert_eq!(needs(WaitKind::LSA_BARRIER, 1, 1, 0), Some(1));
        assert_eq!([0, 2].map(|seconds| needs(WaitKind::GIN_BARRIER, 4, 4, seconds)), [None, Some(4)]);
        assert_eq!([0, 2].map(|seconds| needs(WaitKind::SIGNAL, 0, 4, seconds)), [None, Some(4)]);
        assert_eq!(needs(WaitKind::LSA_BARRIER, 2, 1, 2), None);
        assert_eq!([1, 4].map(|dead| needs(WaitKind::LL_SLOT, 0, dead, 2)), [Some(1), None]);
    }

    #[test]
    fn a_kernel_that_is_not_running_is_not_condemned() {
        let mut suspects = Suspects::default();
        let mut review = |ticket, looks| {
            suspects.review([(&Wait { ticket, looks, ..Wait::default() }, 1)].into_iter()).map(|(_, peer)| peer)
        };
        assert_eq!([5, 5, 5, 9, 9].map(|looks| review(1, looks)), [None; 5]);
        assert_eq!([1, 2, 3].map(|looks| review(2, looks)), [None, None, Some(1)]);
    }
}
