//! The stall report: who waits for what, what the other ranks are doing, and why that may be.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::causes;
use super::rank::Snapshot;
use super::wait::Wait;
use crate::bootstrap::{Departure, Limit, name_ranks};

const MAX_OWN_WAITS: usize = 4;
const MAX_PEER_LINES: usize = 8;

/// What became of the question to a rank.
pub(super) enum Peer<'a> {
    Answered(&'a Snapshot),
    /// These two with the words that name its process.
    Left(Departure, String),
    Silent(String),
    Unasked,
}

/// Why there is a report. All but the first fail the communicator.
#[derive(Clone, Copy)]
pub(super) enum Occasion {
    Long,
    Limit(Limit),
    /// A wait needs this rank, which has left.
    Absent(usize),
    /// A long wait names no rank, and this one has left.
    MaybeAbsent(usize),
}

impl Occasion {
    /// Of the ranks that would report at one time, one with the highest does.
    pub(super) fn urgency(self) -> u8 {
        match self {
            Self::Long => 0,
            Self::Limit(_) | Self::MaybeAbsent(_) => 1,
            Self::Absent(_) => 2,
        }
    }
}

pub(super) struct Stall<'a> {
    /// The rank that reports. It has answered.
    pub rank: usize,
    pub occasion: Occasion,
    pub ranks: Vec<Peer<'a>>,
}

impl<'a> Stall<'a> {
    pub(super) fn answer(&self, rank: usize) -> Option<&'a Snapshot> {
        if let Some(Peer::Answered(snapshot)) = self.ranks.get(rank) { Some(snapshot) } else { None }
    }

    pub(super) fn answers(&self) -> impl Iterator<Item = (usize, &'a Snapshot)> {
        (0..self.ranks.len()).filter_map(|rank| Some((rank, self.answer(rank)?)))
    }

    pub(super) fn own_waits(&self) -> &'a [Wait] {
        self.answer(self.rank).map_or(&[], |own| &own.waits)
    }

    /// The ranks that this rank's waits name.
    pub(super) fn awaited(&self) -> BTreeSet<usize> {
        self.own_waits().iter().filter(|wait| !wait.is_on_queue()).filter_map(Wait::peer).collect()
    }

    fn age(&self) -> Duration {
        self.own_waits().first().map_or(Duration::ZERO, |oldest| oldest.age)
    }

    fn headline(&self) -> String {
        let seconds = self.age().as_secs();
        let absence = |peer: usize| match &self.ranks[peer] {
            Peer::Left(how, who) => format!("{who} {how}"),
            _ => format!("rank {peer} has left"),
        };
        let is_stream = self.own_waits().first().and_then(|wait| wait.call).is_some_and(|call| call.on_engines);
        let waiter = if is_stream { "a stream" } else { "a kernel" };
        match self.occasion {
            Occasion::Long => format!("{waiter} has waited for {seconds} s, and goes on waiting"),
            Occasion::Limit(limit) => format!("{waiter}'s wait outlasted {limit}"),
            Occasion::Absent(peer) => format!("{waiter} waits in vain: {}", absence(peer)),
            Occasion::MaybeAbsent(peer) => format!("{waiter} has waited for {seconds} s, and {}", absence(peer)),
        }
    }

    pub(super) fn report(&self) -> String {
        let mut lines = vec![self.headline()];
        let waits = distinct(self.own_waits());
        lines.extend(waits.iter().take(MAX_OWN_WAITS).map(|wait| format!("on rank {}, {wait}", self.rank)));
        if waits.len() > MAX_OWN_WAITS {
            lines.push(format!("on rank {}, {} more waits are on record", self.rank, waits.len() - MAX_OWN_WAITS));
        }
        lines.extend(self.peer_lines());
        lines.extend(causes::find(self).into_iter().map(|cause| format!("likely cause: {cause}")));
        lines.join("\n  ")
    }

    /// One line for each set of ranks that do the same, the awaited ones first.
    fn peer_lines(&self) -> Vec<String> {
        let awaited = self.awaited();
        let mut groups: BTreeMap<(bool, String), Vec<usize>> = BTreeMap::new();
        for rank in (0..self.ranks.len()).filter(|rank| *rank != self.rank) {
            let Some(doing) = self.doing(rank) else { continue };
            groups.entry((awaited.contains(&rank), doing)).or_default().push(rank);
        }
        let mut groups = Vec::from_iter(groups);
        let is_waiting = |rank| self.answer(rank).is_some_and(|answer| !answer.waits.is_empty());
        groups.sort_by_key(|((is_awaited, _), ranks)| (!is_awaited, is_waiting(ranks[0]), ranks[0]));
        let rest = groups.split_off(groups.len().min(MAX_PEER_LINES));
        let line = |((is_awaited, doing), ranks): ((bool, String), Vec<usize>)| {
            let verb = if ranks.len() == 1 { "has" } else { "have" };
            let absent = if is_awaited { format!(" {verb} not arrived") } else { String::new() };
            format!("{}{absent}: {doing}", name_ranks(ranks))
        };
        let unlisted = rest.iter().flat_map(|(_, ranks)| ranks.iter().copied());
        let unlisted = (!rest.is_empty()).then(|| format!("{}: not listed", name_ranks(unlisted)));
        groups.into_iter().map(line).chain(unlisted).collect()
    }

    fn doing(&self, rank: usize) -> Option<String> {
        Some(match &self.ranks[rank] {
            Peer::Unasked => return None,
            Peer::Left(how, _) => format!("it {how}"),
            Peer::Silent(who) => format!("no answer, so {who} is stopped or cut off"),
            Peer::Answered(answer) => match (answer.waits.first(), &answer.elsewhere) {
                (Some(wait), _) if wait.age * 2 >= self.age() => format!("stuck too, as {wait}"),
                (Some(wait), _) => format!("for a short while so far, {wait}"),
                (None, Some(wait)) => format!("on another communicator, {wait}"),
                (None, None) => "no kernel is waiting there".into(),
            },
        })
    }
}

/// Without the repeats that come from several threads of a block waiting for one thing.
pub(super) fn distinct(waits: &[Wait]) -> Vec<&Wait> {
    let mut known = BTreeSet::new();
    let key = |wait: &Wait| (wait.block, wait.kind, wait.index, wait.detail);
    // The blocks of a host call all wait for the same, and only the first knows the call's number.
    let is_echo = |wait: &Wait| {
        let is_numbered = |other: &Wait| other.call.is_some_and(|call| call.number != 0 && !call.is_in_kernel());
        wait.call.is_some_and(|call| call.number == 0 && !call.is_in_kernel())
            && waits.iter().any(|other| is_numbered(other) && other.detail == wait.detail)
    };
    waits.iter().filter(|wait| !is_echo(wait) && known.insert(key(wait))).collect()
}

#[cfg(test)]
mod tests {
    use symlane_device_api::watch::WaitKind;

    use super::super::causes::Setup;
    use super::*;
    use crate::driver::{DeviceInfo, Platform};

    const TIMEOUT: Duration = Duration::from_secs(2);

    fn wait(kind: WaitKind, index: u32, detail: i32) -> Wait {
        let (wanted, seen, grid_blocks, block_threads) = (5, 4, 4, 512);
        Wait {
            kind: kind.0,
            index,
            detail,
            wanted,
            seen,
            block: index,
            grid_blocks,
            block_threads,
            age: TIMEOUT,
            ..Wait::default()
        }
    }

    fn gpu_rank(waits: Vec<Wait>) -> Snapshot {
        let device = DeviceInfo {
            multiprocessors: 132,
            threads_per_multiprocessor: 2048,
            blocks_per_multiprocessor: 32,
            wave_size: 32,
            ..DeviceInfo::default()
        };
        Snapshot {
            waits,
            setup: Setup { platform: Some(Platform::Cuda), device, ..Setup::default() },
            ..Snapshot::default()
        }
    }

    fn report<'a>(answers: impl IntoIterator<Item = &'a Snapshot>, others: Vec<Peer<'a>>) -> String {
        let ranks = answers.into_iter().map(Peer::Answered).chain(others).collect();
        Stall { rank: 0, occasion: Occasion::Limit(Limit::Setting(TIMEOUT)), ranks }.report()
    }

    #[test]
    fn says_what_each_peer_is_doing() {
        let own = gpu_rank(vec![wait(WaitKind::LSA_BARRIER, 3, 1), wait(WaitKind::LSA_BARRIER, 3, 2)]);
        let (stuck, idle) = (gpu_rank(vec![wait(WaitKind::SIGNAL, 7, 0)]), gpu_rank(Vec::new()));
        let report = report(
            [&own, &stuck, &idle, &idle, &idle],
            vec![Peer::Left(Departure::Destroyed, "rank 5".into()), Peer::Silent("rank 6 (pid 9)".into())],
        );
        let expected = "a kernel's wait outlasted SYMLANE_TIMEOUT (2 s)
  on rank 0, block 3 waits for rank 1 at LSA barrier 3 (wanted epoch 5, saw 4)
  on rank 0, block 3 waits for rank 2 at LSA barrier 3 (wanted epoch 5, saw 4)
  rank 2 has not arrived: no kernel is waiting there
  rank 1 has not arrived: stuck too, as block 7 waits for signal 7 of context 0 (wanted 5, saw 4)
  ranks 3, 4: no kernel is waiting there
  rank 5: it has destroyed its communicator
  rank 6: no answer, so rank 6 (pid 9) is stopped or cut off";
        assert!(report.starts_with(expected), "{report}");
    }

    #[test]
    fn stays_short_for_a_large_job() {
        let ranks: Vec<_> = (0..500)
            .map(|rank| gpu_rank((0..200).map(|peer| wait(WaitKind::LSA_BARRIER, rank, peer)).collect()))
            .collect();
        let report = report(&ranks, Vec::new());
        assert!(report.lines().count() < 20 && report.contains("196 more waits"), "{report}");
    }

    #[test]
    fn blames_the_grid_only_when_the_ranks_on_one_gpu_overfill_it() {
        let with_grid = |grid_blocks| gpu_rank(vec![Wait { grid_blocks, ..wait(WaitKind::LSA_BARRIER, 0, 1) }]);
        let (small, large) = (with_grid(64), with_grid(300));
        let mut apart = large.clone();
        apart.setup.device.uuid[0] = 1;
        assert!(!report([&small, &small], Vec::new()).contains("resident"));
        assert!(report([&large, &large], Vec::new()).contains("600 blocks of 512 threads cannot all be resident"));
        assert!(report([&large, &apart], Vec::new()).contains("300 blocks of 512 threads may not all be resident"));
    }

    #[test]
    fn asks_for_a_free_compute_unit_only_on_amd_and_only_for_gins_copies() {
        let asks = |platform, kind, grid_blocks| {
            let mut own = gpu_rank(vec![Wait { grid_blocks, ..wait(kind, 0, 0) }]);
            own.setup.platform = Some(platform);
            report([&own], Vec::new()).contains("launch fewer than 132 blocks")
        };
        assert!(asks(Platform::Hip, WaitKind::FLUSH, 132));
        assert!(!asks(Platform::Hip, WaitKind::FLUSH, 131));
        assert!(!asks(Platform::Hip, WaitKind::SIGNAL, 132));
        assert!(!asks(Platform::Cuda, WaitKind::FLUSH, 132));
    }

    #[test]
    fn does_not_blame_the_kernel_while_a_proxy_has_data_in_hand() {
        let (own, mut peer) = (gpu_rank(vec![wait(WaitKind::SIGNAL, 0, 0)]), gpu_rank(Vec::new()));
        let free = report([&own, &peer], Vec::new());
        assert!(free.contains("1 short"), "{free}");
        peer.proxy_held = true;
        let held = report([&own, &peer], Vec::new());
        assert!(!held.contains("1 short"), "{held}");
    }

    #[test]
    fn names_the_settings_that_keep_a_kernel_from_starting() {
        let (mut own, mut idle) = (gpu_rank(vec![wait(WaitKind::LSA_BARRIER, 0, 1)]), gpu_rank(Vec::new()));
        let remedies = ["CUDA_MODULE_LOADING=EAGER", "CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS=32"];
        let plain = report([&own, &idle], Vec::new());
        assert!(!remedies.iter().any(|remedy| plain.contains(remedy)), "{plain}");

        for setup in [&mut own.setup, &mut idle.setup] {
            setup.device.lazy_loading = true;
            setup.blocking_launches = Some("CUDA_LAUNCH_BLOCKING".into());
            setup.few_queues = Some(("CUDA_DEVICE_MAX_CONNECTIONS".into(), 1));
        }
        let hostile = report([&own, &idle], Vec::new());
        assert!(remedies.iter().all(|remedy| hostile.contains(remedy)), "{hostile}");

        idle.setup.process.1 += 1;
        assert!(!report([&own, &idle], Vec::new()).contains("CUDA_DEVICE_MAX_CONNECTIONS"));
    }

    #[test]
    fn suspects_a_shared_queue_also_when_no_more_can_be_had() {
        let suspects = |change: fn(&mut Setup)| {
            let (own, mut idle) = (gpu_rank(vec![wait(WaitKind::COLLECTIVE, 0, 1)]), gpu_rank(Vec::new()));
            change(&mut idle.setup);
            report([&own, &idle], Vec::new()).contains("one of its 32 hardware queues")
        };
        assert!(suspects(|_| ()));
        assert!(!suspects(|setup| setup.few_queues = Some(("CUDA_DEVICE_MAX_CONNECTIONS".into(), 8))));
        assert!(!suspects(|setup| setup.process.1 += 1));
        assert!(!suspects(|setup| setup.device.uuid[0] = 1));
        assert!(!suspects(|setup| setup.platform = Some(Platform::Cpu)));
    }
}
