//! The likely causes of a stall that can be told from what the ranks report.

use serde::{Deserialize, Serialize};
use symlane_device_api::watch::WaitKind;

use super::rank::Snapshot;
use super::report::{Occasion, Peer, Stall};
use super::wait::Wait;
use crate::bootstrap::{Departure, PeerInfo, name_ranks};
use crate::driver::{Device, DeviceInfo, Platform};

const ENOUGH_QUEUES: u32 = 32;

/// What decides whether a rank's kernels can run beside others.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Setup {
    pub platform: Option<Platform>,
    pub device: DeviceInfo,
    /// Host name and process id.
    pub process: (String, u32),
    /// The setting that makes each launch wait for its kernel.
    pub blocking_launches: Option<String>,
    /// The setting for the number of hardware queues, and that number, if it could be higher.
    pub few_queues: Option<(String, u32)>,
}

impl Setup {
    pub(super) fn of(device: &Device, peer: &PeerInfo) -> Self {
        // These are the vendors' settings, so a value that makes no sense is theirs to judge.
        let number = |name: &str| std::env::var(name).ok()?.trim().parse::<u32>().ok();
        let (blocking, queues): (&[&str], _) = match device.platform() {
            Platform::Cuda => (&["CUDA_LAUNCH_BLOCKING"], Some(("CUDA_DEVICE_MAX_CONNECTIONS", 8))),
            Platform::Hip => (&["HIP_LAUNCH_BLOCKING", "AMD_SERIALIZE_KERNEL"], Some(("GPU_MAX_HW_QUEUES", 4))),
            Platform::Cpu => (&[], None),
        };
        let queues = queues.map(|(name, default)| (name.to_owned(), number(name).unwrap_or(default)));
        Self {
            platform: Some(device.platform()),
            device: device.info().clone(),
            process: (peer.hostname.clone(), peer.pid),
            blocking_launches: blocking.iter().find(|name| number(name).unwrap_or(0) != 0).map(|&name| name.into()),
            few_queues: queues.filter(|(_, count)| *count < ENOUGH_QUEUES),
        }
    }

    fn is_gpu(&self) -> bool {
        self.platform != Some(Platform::Cpu)
    }

    /// Kernels of separate processes take turns on a GPU, and on the CPU each launch has room of its own.
    fn competes_with(&self, other: &Self) -> bool {
        self.is_gpu() && self.process == other.process && self.device.uuid == other.device.uuid
    }
}

/// The surest first.
pub(super) fn find(stall: &Stall<'_>) -> Vec<String> {
    if let Occasion::Absent(peer) = stall.occasion {
        let is_orderly = !matches!(stall.ranks[peer], Peer::Left(Departure::Died, _));
        let wait = stall.own_waits().iter().find(|wait| is_orderly && wait.peer() == Some(peer));
        return wait.and_then(|wait| absent_peer(stall, wait)).into_iter().collect();
    }
    let held = Held::find(stall);
    let causes = [
        held.as_ref().and_then(Held::by_blocking_launches),
        large_grid(stall),
        no_free_compute_unit(stall),
        stall.own_waits().first().and_then(|wait| wrong_protocol(stall, wait)),
        lazy_loading(stall),
        held.as_ref().and_then(Held::by_shared_queue),
        held.as_ref().map(Held::by_order_of_calls),
        held.as_ref().and_then(Held::by_many_streams),
    ];
    causes.into_iter().flatten().collect()
}

fn large_grid(stall: &Stall<'_>) -> Option<String> {
    let awaited = stall.awaited();
    let excess = |(rank, answer): (usize, &Snapshot)| {
        let Snapshot { waits, setup, .. } = answer;
        let wait = waits.iter().max_by_key(|wait| wait.grid_blocks).filter(|wait| wait.grid_blocks != 0)?;
        // A rival that is awaited but not waiting is presumably held back with a grid like this one.
        let grid_of = |other: &Snapshot| other.waits.first().unwrap_or(wait).grid_blocks;
        let has_grid = |other, them: &Snapshot| !them.waits.is_empty() || awaited.contains(&other);
        let is_rival = |other, them: &Snapshot| setup.competes_with(&them.setup) && has_grid(other, them);
        let rivals = || stall.answers().filter(|(other, them)| *other == rank || is_rival(*other, them));
        let blocks: u64 = rivals().map(|(_, them)| u64::from(grid_of(them))).sum();
        let (threads, most) = (wait.block_threads, setup.device.max_resident_blocks(wait.block_threads));
        let sure = blocks > u64::from(most);
        if !sure && (!setup.is_gpu() || blocks <= u64::from(setup.device.multiprocessors)) {
            return None;
        }
        let owners = name_ranks(rivals().map(|(rank, _)| rank));
        let (verb, fewer) =
            if sure { ("cannot", "") } else { ("may not", ", and fewer for a kernel with many registers") };
        let cause = format!(
            "{blocks} blocks of {threads} threads {verb} all be resident on the device of {owners}, which runs at most \
             {most} at a time{fewer}. Blocks that wait keep the rest from starting: launch fewer and loop over the work"
        );
        Some((sure, cause))
    };
    let suspects = stall.answers().filter(|(rank, _)| *rank == stall.rank || awaited.contains(rank));
    suspects.take(8).filter_map(excess).min_by_key(|(sure, _)| !sure).map(|(_, cause)| cause)
}

/// Where it may use no SDMA engine, HSA copies with a kernel of its own, which needs room like any other.
fn no_free_compute_unit(stall: &Stall<'_>) -> Option<String> {
    stall.answers().filter(|(_, answer)| answer.setup.platform == Some(Platform::Hip)).find_map(|(rank, answer)| {
        let units = answer.setup.device.multiprocessors;
        let is_held = |wait: &&Wait| wait.is_on_queue() && wait.grid_blocks >= units;
        let blocks = answer.waits.iter().find(is_held)?.grid_blocks;
        Some(format!(
            "if HSA_ENABLE_SDMA=0 is set, GIN's copies need room on a compute unit, and the {blocks} blocks of rank \
             {rank} may fill all {units}; unset it, or launch fewer than {units} blocks"
        ))
    })
}

/// Mistakes in the kernel itself, for the oldest wait.
fn wrong_protocol(stall: &Stall<'_>, wait: &Wait) -> Option<String> {
    // Nobody knows what a silent rank or a held proxy has in flight.
    if stall.ranks.iter().any(|rank| matches!(rank, Peer::Silent(_))) || stall.answers().any(|(_, it)| it.proxy_held) {
        return None;
    }
    let object = wait.object();
    let in_flight: u64 = stall.answers().map(|(_, answer)| answer.in_flight).sum();
    let short = wait.wanted.wrapping_sub(wait.seen);
    match wait.kind() {
        WaitKind::LSA_BARRIER => absent_peer(stall, wait),
        WaitKind::COLLECTIVE => absent_peer(stall, first_in_line(stall, wait)),
        WaitKind::LL_SLOT => Some(format!(
            "no rank has sent to {object} in this epoch. Every rank must use the same elements and call endEpoch \
             equally often"
        )),
        _ if in_flight > 0 => Some(format!(
            "{in_flight} GIN operations are posted and not complete, so a proxy or the network has stopped"
        )),
        WaitKind::GIN_BARRIER => absent_peer(stall, wait),
        _ if wait.is_read() => Some(format!("nothing is in flight, so {object} stays as it is until more is sent")),
        WaitKind::COUNTER => Some(format!(
            "{object} is {short} short and nothing is in flight. This rank posted fewer puts with that counter than \
             the wait counts on"
        )),
        _ if wait.is_signal() => Some(format!(
            "the signal is {short} short and nothing is in flight. The peers sent fewer than the wait counts on, or \
             sent them to another signal or context"
        )),
        _ => None,
    }
}

/// Ranks pass a collective's data on, so the one that is waited for may itself wait for another, and so on.
fn first_in_line<'a>(stall: &Stall<'a>, wait: &'a Wait) -> &'a Wait {
    let is_in_collective = |wait: &&Wait| wait.call.is_some_and(|call| call.is_collective());
    let next = |wait: &&'a Wait| {
        let theirs = stall.answer(Some(*wait).filter(is_in_collective)?.peer()?)?.waits.first();
        theirs.filter(is_in_collective).filter(|theirs| theirs.peer().is_some_and(|peer| peer != stall.rank))
    };
    std::iter::successors(Some(wait), next).take(stall.ranks.len()).last().unwrap_or(wait)
}

fn absent_peer(stall: &Stall<'_>, wait: &Wait) -> Option<String> {
    let (peer, object) = (wait.peer()?, wait.object());
    let answer = stall.answer(peer);
    if answer.is_some_and(|answer| answer.waits.is_empty() && answer.elsewhere.is_some()) {
        return Some("ranks use their communicators in different orders".into());
    }
    let theirs = answer.and_then(|answer| answer.waits.first());
    match theirs {
        None if matches!(stall.occasion, Occasion::Long) => {
            Some(format!("rank {peer} is late, which is no failure, or it has skipped its part of {object}"))
        }
        None if wait.kind() == WaitKind::COLLECTIVE => {
            Some(format!("rank {peer} has not made the matching call, or its stream has not reached it"))
        }
        None => Some(format!(
            "rank {peer} skipped {object} (by a branch, an early return or a smaller grid), or its kernel has not \
             started. Every rank of the team must arrive equally often"
        )),
        Some(theirs) if wait.call.is_some() && theirs.call.is_some() => {
            (theirs.peer() == Some(stall.rank)).then(|| {
                format!(
                    "rank {} is in {object} and rank {peer} in {}; they must make matching calls",
                    stall.rank,
                    theirs.object()
                )
            })
        }
        Some(theirs) if theirs.grid_blocks != wait.grid_blocks => Some(format!(
            "rank {} launched {} blocks and rank {peer} launched {}",
            stall.rank, wait.grid_blocks, theirs.grid_blocks
        )),
        Some(theirs) if theirs.peer() == Some(stall.rank) => Some(format!(
            "ranks {} and {peer} wait for each other. They must use the same indices, in the same order, equally often",
            stall.rank
        )),
        Some(_) => None,
    }
}

/// A rank that has no kernel waiting, in the same process as one that has and may keep it from starting.
struct Held<'a> {
    rank: usize,
    setup: &'a Setup,
    holder: &'a Setup,
}

impl<'a> Held<'a> {
    fn find(stall: &Stall<'a>) -> Option<Self> {
        let awaited = stall.awaited();
        let matters = |rank| awaited.is_empty() || awaited.contains(&rank);
        let mut idle = stall.answers().filter(|(rank, answer)| matters(*rank) && answer.is_idle());
        idle.find_map(|(rank, Snapshot { setup, .. })| {
            let mut waiting = stall.answers().map(|(_, answer)| answer).filter(|answer| !answer.waits.is_empty());
            Some(Self { rank, setup, holder: &waiting.find(|other| other.setup.process == setup.process)?.setup })
        })
    }

    fn by_blocking_launches(&self) -> Option<String> {
        let (rank, setting) = (self.rank, self.setup.blocking_launches.as_ref()?);
        Some(format!(
            "{setting} makes a launch wait for its kernel, so rank {rank} of the same process cannot launch; unset it"
        ))
    }

    fn by_shared_queue(&self) -> Option<String> {
        let (setting, count) = self.setup.few_queues.as_ref().filter(|_| self.setup.competes_with(self.holder))?;
        Some(format!(
            "rank {} shares a GPU with a waiting rank, and their streams may share a hardware queue (of {count}); \
             set {setting}={ENOUGH_QUEUES}",
            self.rank
        ))
    }

    /// Only a guess, since no driver tells which queue a stream has.
    fn by_many_streams(&self) -> Option<String> {
        (self.setup.few_queues.is_none() && self.setup.competes_with(self.holder)).then(|| {
            format!(
                "rank {} shares a GPU with a waiting rank, and their streams may share one of its {ENOUGH_QUEUES} \
                 hardware queues; use fewer streams, let one thread launch at a time, or give each rank a process",
                self.rank
            )
        })
    }

    fn by_order_of_calls(&self) -> String {
        format!(
            "rank {} shares a process with a waiting rank. Give each rank its own stream, and launch for all of them \
             in turn, before any call that waits for the device (a synchronise, a free, or a launch into a full queue)",
            self.rank
        )
    }
}

fn lazy_loading(stall: &Stall<'_>) -> Option<String> {
    // If every rank waits, then every kernel has been loaded.
    let may_be_loading = |(_, answer): (usize, &Snapshot)| {
        answer.setup.device.lazy_loading && (answer.waits.is_empty() || stall.ranks.len() == 1)
    };
    stall.answers().any(may_be_loading).then(|| {
        "lazy module loading is on, and a kernel's first launch waits for the kernels that are running; set \
         CUDA_MODULE_LOADING=EAGER"
            .into()
    })
}
