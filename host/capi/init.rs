//! The calls that make communicators, and the one other call that must be told its platform.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use symlane_device_api::host_api::{self, AllGather, CommHandle, Config, EncryptionConfig, EncryptionMode, Status};

use super::config::{self, Choices};
use super::slot::Slot;
use super::{Out, array, count, deferrable_entry, derive, entry, export, export_as, null_argument, window};
use crate::base::error::{Error, Result};
use crate::base::failure::Failure;
use crate::base::group::{Progress, side_by_side};
use crate::base::settings::Settings;
use crate::bootstrap::{CallerRendezvous, Reach, UniqueId, open_once, set_process_key};
use crate::comm::Comm;
use crate::driver::{Device, Platform};

const NO_COMM: CommHandle = CommHandle(std::ptr::null_mut());

/// Exports a function once for each platform, with that as its first argument, and under each of its prefixes.
macro_rules! export_per_platform {
    (@one $word:literal, $platform:ident, [$($prefix:literal),*], $name:ident, $body:path, $parameters:tt) => {
        const _: () = {
            export_per_platform!(@body $platform, $name, $body, $parameters);
            $(export_as!(concat!("symlane_", $word, "_", $prefix, stringify!($name)), $name $parameters -> Status);)*
        };
    };
    (@body $platform:ident, $name:ident, $body:path, ($($parameter:ident: $ty:ty),*)) => {
        unsafe fn $name($($parameter: $ty),*) -> Status {
            // SAFETY: the C API's contract.
            deferrable_entry(stringify!($name), || unsafe { $body(Platform::$platform, $($parameter),*) })
        }
    };
    ($prefixes:tt $($name:ident => $body:path[$($parameter:ident: $ty:ty),*];)*) => { $(
        export_per_platform!(@one "hip", Hip, $prefixes, $name, $body, ($($parameter: $ty),*));
        export_per_platform!(@one "cuda", Cuda, $prefixes, $name, $body, ($($parameter: $ty),*));
        export_per_platform!(@one "cpu", Cpu, $prefixes, $name, $body, ($($parameter: $ty),*));
    )* };
}

export_per_platform! {
    ["", "p"]
    ncclCommInitRank => init_rank[comm: *mut CommHandle, size: i32, id: host_api::UniqueId, rank: i32];
    ncclCommInitRankConfig =>
        init_rank_config[comm: *mut CommHandle, size: i32, id: host_api::UniqueId, rank: i32, config: *mut Config];
    ncclCommInitRankScalable => init_rank_scalable
        [comm: *mut CommHandle, size: i32, rank: i32, id_count: i32, ids: *mut host_api::UniqueId, config: *mut Config];
    ncclCommInitAll => init_all[comms: *mut CommHandle, size: i32, devices: *const i32];
    ncclCommGrow => grow[
        parent: CommHandle, size: i32, id: *const host_api::UniqueId, rank: i32, comm: *mut CommHandle,
        config: *mut Config
    ];
    ncclMemAlloc => window::allocate[pointer: *mut *mut c_void, size: usize];
}

export_per_platform! {
    [""]
    symlaneCommInitFromEnv => init_from_env[comm: *mut CommHandle];
    symlaneCommInitFromAllGather => init_from_all_gather
        [comm: *mut CommHandle, size: i32, rank: i32, gather: AllGather, context: *mut c_void, config: *mut Config];
}

pub(super) fn read_id(id: &host_api::UniqueId) -> Result<UniqueId> {
    UniqueId::from_bytes(&id.internal.map(|byte| byte.0 as u8))
}

/// The output of a call that makes a communicator, which stays null unless that succeeds.
pub(super) unsafe fn cleared(comm: *mut CommHandle, name: &str) -> Result<Out<CommHandle>> {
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
pub(super) fn settle(slot: &Slot, out: &Out<CommHandle>, comm: Result<Arc<Comm>>, blocking: bool) -> Result<()> {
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
    unsafe { join(call, platform, comm, (rank, size), Ok(&[id]), config) }
}

unsafe fn init_rank_scalable(
    platform: Platform,
    comm: *mut CommHandle,
    size: i32,
    rank: i32,
    id_count: i32,
    ids: *mut host_api::UniqueId,
    config: *mut Config,
) -> Result<Progress> {
    // SAFETY: the C API's contract.
    unsafe {
        let ids = count(id_count, "nId").and_then(|len| array(ids, len, "commIds"));
        join("ncclCommInitRankScalable", platform, comm, (rank, size), ids, config)
    }
}

unsafe fn grow(
    platform: Platform,
    parent: CommHandle,
    size: i32,
    id: *const host_api::UniqueId,
    rank: i32,
    comm: *mut CommHandle,
    config: *mut Config,
) -> Result<Progress> {
    // SAFETY: the C API's contract.
    unsafe {
        if parent.0.is_null() {
            join("ncclCommGrow", platform, comm, (rank, size), array(id, 1, "a new rank's uniqueId"), config)
        } else {
            derive::grow(parent, (rank, size), id.as_ref(), comm, config)
        }
    }
}

unsafe fn join(
    call: &'static str,
    platform: Platform,
    comm: *mut CommHandle,
    (rank, size): (i32, i32),
    ids: Result<&[host_api::UniqueId]>,
    config: *mut Config,
) -> Result<Progress> {
    // SAFETY: the C API's contract.
    let (out, (choices, device)) = unsafe { (cleared(comm, "comm")?, choices_and_device(platform, config)) };
    let place = Comm::check_rank(rank, size)?;
    let ids = ids?.iter().map(read_id).collect::<Result<_>>()?;
    let slot = Slot::open(choices.blocking);
    out.set(slot.handle());
    slot.submit(call, move |slot| {
        settle(slot, &out, Comm::from_ids(device, ids, place, choices.options, slot.failure.clone()), slot.blocking)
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
    let ordinal = |rank: usize| listed.map_or(Ok(rank), |listed| count(listed[rank], "a device in devlist"));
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

export! {
    fn ncclGetUniqueId(unique_id: *mut host_api::UniqueId) -> Status {
        entry("ncclGetUniqueId", || {
            // SAFETY: the C API's contract, and an id is its bytes.
            unsafe { Out::new(unique_id.cast(), "uniqueId") }?.set(UniqueId::new()?.to_bytes());
            Ok(())
        })
    }

    fn ncclSetEncryption(given: *const EncryptionConfig) -> Status {
        // SAFETY: the C API's contract, and the header says that the whole struct is there.
        entry("ncclSetEncryption", || unsafe {
            if given.is_null() {
                return set_process_key(None);
            }
            config::check_header(given, "NCCL_ENCRYPTION_CONFIG_INITIALIZER")?;
            let EncryptionConfig { mode, psk, .. } = *given;
            match EncryptionMode(mode as u32) {
                EncryptionMode::NONE => set_process_key(None),
                EncryptionMode::SHARED_KEY if psk.is_null() => Err(null_argument("psk")),
                EncryptionMode::SHARED_KEY => set_process_key(Some(CStr::from_ptr(psk.cast()).to_bytes())),
                _ => Err(Error::invalid_argument(format!("mode is {mode}; it must be NCCL_ENCRYPTION_MODE_NONE or _PSK"))),
            }
        })
    }
}
