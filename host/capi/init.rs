//! The calls that make communicators, and the one other call that must be told its platform.

use std::ffi::c_void;
use std::sync::Arc;

use symlane_device_api::host_api::{self, AllGather, CommHandle, Config, SPLIT_NOCOLOR, Status, calls};

use super::config::{self, Choices};
use super::slot::Slot;
use super::{Out, deferrable_entry, entry, export, null_argument, window};
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::group::{Progress, side_by_side};
use crate::base::settings::Settings;
use crate::bootstrap::{CallerRendezvous, Reach, UniqueId, open_once};
use crate::comm::Comm;
use crate::driver::{Device, Platform};

const NO_COMM: CommHandle = CommHandle(std::ptr::null_mut());

/// Exports a function once for each platform, with that as its first argument.
macro_rules! export_per_platform {
    ($($name:ident => $body:path[$($parameter:ident: $ty:ty),*];)*) => { $(
        export_per_platform!(@one "hip", Hip, $name, $body, $($parameter: $ty),*);
        export_per_platform!(@one "cuda", Cuda, $name, $body, $($parameter: $ty),*);
        export_per_platform!(@one "cpu", Cpu, $name, $body, $($parameter: $ty),*);
    )* };
    (@one $prefix:literal, $platform:ident, $name:ident, $body:path, $($parameter:ident: $ty:ty),*) => {
        const _: calls::$name = {
            #[unsafe(export_name = concat!("symlane_", $prefix, "_", stringify!($name)))]
            unsafe extern "C" fn $name($($parameter: $ty),*) -> Status {
                // SAFETY: the C API's contract.
                deferrable_entry(stringify!($name), || unsafe { $body(Platform::$platform, $($parameter),*) })
            }
            $name
        };
    };
}

export_per_platform! {
    ncclCommInitRank => init_rank[comm: *mut CommHandle, size: i32, id: host_api::UniqueId, rank: i32];
    ncclCommInitRankConfig =>
        init_rank_config[comm: *mut CommHandle, size: i32, id: host_api::UniqueId, rank: i32, config: *mut Config];
    ncclCommInitAll => init_all[comms: *mut CommHandle, size: i32, devices: *const i32];
    symlaneCommInitFromEnv => init_from_env[comm: *mut CommHandle];
    symlaneCommInitFromAllGather => init_from_all_gather
        [comm: *mut CommHandle, size: i32, rank: i32, gather: AllGather, context: *mut c_void, config: *mut Config];
    ncclMemAlloc => window::allocate[pointer: *mut *mut c_void, size: usize];
}

/// The output of a call that makes a communicator, which stays null unless that succeeds.
unsafe fn cleared(comm: *mut CommHandle, name: &str) -> Result<Out<CommHandle>> {
    // SAFETY: the C API's contract.
    unsafe { Out::new(comm, name) }.inspect(|out| out.set(NO_COMM))
}

/// A bad config takes the device's place, so that it is carried to the rendezvous and the other ranks need not wait.
unsafe fn choices_and_device(platform: Platform, config: *const Config) -> (Choices, Result<Device>) {
    // SAFETY: the C API's contract.
    match unsafe { config::read(config) } {
        Ok(choices) => (choices.unwrap_or_default(), platform.current_device()),
        Err(error) => (Choices::default(), Err(error)),
    }
}

/// Gives a handle its communicator. If there is none, a blocking handle is taken back; another reports the error.
fn settle(slot: &Slot, out: &Out<CommHandle>, comm: Result<Arc<Comm>>, blocking: bool) -> Result<()> {
    let outcome = comm.and_then(|comm| slot.install(comm));
    if outcome.is_err() && blocking && slot.close().is_ok() {
        out.set(NO_COMM);
    }
    outcome
}

/// Makes a communicator on this thread, whatever group is open.
fn init_now(
    out: &Out<CommHandle>,
    blocking: bool,
    make: impl FnOnce(Arc<Failure>) -> Result<Arc<Comm>>,
) -> Result<Progress> {
    let slot = Slot::open(blocking);
    out.set(slot.handle());
    settle(&slot, out, make(slot.failure.clone()), true).map(|()| Progress::Done)
}

unsafe fn init_rank(
    platform: Platform,
    comm: *mut CommHandle,
    size: i32,
    id: host_api::UniqueId,
    rank: i32,
) -> Result<Progress> {
    // SAFETY: the C API's contract.
    unsafe { init_rank_config(platform, comm, size, id, rank, std::ptr::null_mut()) }
}

unsafe fn init_rank_config(
    platform: Platform,
    comm: *mut CommHandle,
    size: i32,
    id: host_api::UniqueId,
    rank: i32,
    config: *mut Config,
) -> Result<Progress> {
    let call = if config.is_null() { "ncclCommInitRank" } else { "ncclCommInitRankConfig" };
    // SAFETY: the C API's contract.
    let (out, (choices, device)) = unsafe { (cleared(comm, "comm")?, choices_and_device(platform, config)) };
    let rank_and_size = Comm::check_rank(rank, size)?;
    let id = UniqueId::from_bytes(&id.internal.map(|byte| byte.0 as u8))?;
    let slot = Slot::open(choices.blocking);
    out.set(slot.handle());
    slot.submit(call, move |slot| {
        settle(
            slot,
            &out,
            Comm::from_id(device, id, rank_and_size, choices.options, slot.failure.clone()),
            slot.blocking,
        )
    })
}

unsafe fn init_all(platform: Platform, comms: *mut CommHandle, size: i32, devices: *const i32) -> Result<Progress> {
    let (_, size) = Comm::check_rank(0, size)?;
    if comms.is_null() {
        return Err(null_argument("comms"));
    }
    // SAFETY: both arrays have one entry for each rank.
    let (comms, listed) = unsafe {
        (0..size).for_each(|rank| comms.add(rank).write(NO_COMM));
        let listed = (!devices.is_null()).then(|| std::slice::from_raw_parts(devices, size));
        (std::slice::from_raw_parts_mut(comms, size), listed)
    };
    let ordinal = |rank: usize| listed.map_or(Ok(rank), |listed| super::count(listed[rank], "a device in devlist"));
    let devices: Vec<_> = (0..size).map(|rank| platform.device(ordinal(rank)?)).collect::<Result<_>>()?;
    let id = open_once(Reach::ThisHost, &Settings::from_env()?)?;
    let slots: Vec<_> = (0..size).map(|_| Slot::open(true)).collect();
    let tasks = slots.iter().zip(devices).enumerate().map(|(rank, (slot, device))| {
        let id = id.clone();
        move || slot.install(Comm::from_id(Ok(device), id, (rank, size), Default::default(), slot.failure.clone())?)
    });
    side_by_side(tasks).inspect_err(|_| slots.iter().for_each(|slot| drop(slot.close())))?;
    comms.iter_mut().zip(&slots).for_each(|(comm, slot)| *comm = slot.handle());
    Ok(Progress::Done)
}

unsafe fn init_from_env(platform: Platform, comm: *mut CommHandle) -> Result<Progress> {
    // SAFETY: the C API's contract.
    let out = unsafe { cleared(comm, "comm") }?;
    init_now(&out, true, |failure| Comm::from_env(platform, Default::default(), failure))
}

unsafe fn init_from_all_gather(
    platform: Platform,
    comm: *mut CommHandle,
    size: i32,
    rank: i32,
    gather: AllGather,
    context: *mut c_void,
    config: *mut Config,
) -> Result<Progress> {
    // SAFETY: the C API's contract.
    let (out, (choices, device)) = unsafe { (cleared(comm, "comm")?, choices_and_device(platform, config)) };
    let (rank, size) = Comm::check_rank(rank, size)?;
    let gather = gather.0.ok_or_else(|| null_argument("allGather"))?;
    let mut all_gather = |mine: &[u8], all: &mut [u8]| {
        // SAFETY: `all` has room for `mine` from every rank, which is what the callback is told to fill.
        match unsafe { gather(mine.as_ptr().cast(), all.as_mut_ptr().cast(), mine.len(), context) } {
            0 => Ok(()),
            code => Err(Error::system(format!("it returned {code}"))),
        }
    };
    let rendezvous = &mut CallerRendezvous { rank, size, all_gather: &mut all_gather };
    init_now(&out, choices.blocking, |failure| {
        Comm::from_rendezvous(rendezvous, device, Settings::from_env(), choices.options, failure)
    })
}

unsafe fn split(
    parent: CommHandle,
    color: i32,
    key: i32,
    child: *mut CommHandle,
    config: *mut Config,
) -> Result<Progress> {
    // SAFETY: the C API's contract.
    let (out, choices) = unsafe { (cleared(child, "newcomm"), config::read(config)) };
    let parent = Slot::find(parent)?;
    let color =
        if color == SPLIT_NOCOLOR { Ok(None) } else { super::count(color, "color").map(|color| Some(color as u32)) };
    let request = out.and_then(|out| Ok((out, color?, choices?)));
    let (request, child) = match request {
        Ok((out, color, choices)) => {
            let child = color.map(|_| Slot::open(choices.as_ref().map_or(parent.blocking, |choices| choices.blocking)));
            if let Some(child) = &child {
                child.begin();
                out.set(child.handle());
            }
            (Ok((color, choices)), child.map(|child| (child, out)))
        }
        Err(error) => (Err(error), None),
    };
    parent.submit("ncclCommSplit", move |parent| {
        let made = parent.comm_for_work().and_then(|comm| {
            let options =
                |choices: Option<Choices>| choices.map_or_else(|| comm.options.clone(), |choices| choices.options);
            let failure = child.as_ref().map(|(child, _)| child.failure.clone()).unwrap_or_default();
            comm.split(request.map(|(color, choices)| (color, key, options(choices))), failure)
        });
        let Some((child, out)) = child else { return made.map(drop) };
        let made = made.and_then(|made| made.ok_or_else(|| Error::internal("a split left a coloured rank out")));
        let outcome = settle(&child, &out, made, parent.blocking);
        child.end(outcome.clone());
        outcome
    })
}

export! {
    fn ncclGetUniqueId(unique_id: *mut host_api::UniqueId) -> Status {
        entry("ncclGetUniqueId", || {
            // SAFETY: the C API's contract, and an id is its bytes.
            unsafe { Out::new(unique_id.cast(), "uniqueId") }?.set(UniqueId::new()?.to_bytes());
            Ok(())
        })
    }

    fn ncclCommSplit(
        comm: CommHandle, color: i32, key: i32, child: *mut CommHandle, config: *mut Config,
    ) -> Status {
        // SAFETY: the C API's contract.
        deferrable_entry("ncclCommSplit", || unsafe { split(comm, color, key, child, config) })
    }
}
