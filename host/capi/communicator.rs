//! Queries, teams, groups, and the pause and end of a communicator.

use std::time::Duration;

use symlane_device_api::comm::{DevComm, Team};
use symlane_device_api::dev_comm_host::{GinConnection, GinType, Properties};
use symlane_device_api::host_api::{
    CommHandle, FailurePolicy, MemoryStatistic, REVOKE_DEFAULT, SUSPEND_MEMORY, SimulationInfo, Status, VERSION_CODE,
};

use super::slot::Slot;
use super::{Out, clean_up_entry, config, deferrable_entry, entry, expect_flags, export, export_own, result_code};
use crate::base::error::{Error, Result};
use crate::base::group::{self, Phase, Progress};
use crate::bootstrap::Limit;
use crate::collectives::Memory;
use crate::comm::Comm;

/// # Safety
/// `place` is null or valid for writing.
unsafe fn query(call: &'static str, comm: CommHandle, place: *mut i32, name: &str, read: fn(&Comm) -> usize) -> Status {
    entry(call, || {
        // SAFETY: the caller's promise.
        unsafe { Out::new(place, name) }?.set(read(&*Slot::find(comm)?.comm()?) as i32);
        Ok(())
    })
}

/// For the calls that return a value and have no result code.
fn value_or<T>(call: &'static str, comm: CommHandle, mut value: T, read: impl FnOnce(&Comm) -> T) -> T {
    entry(call, || Slot::find(comm)?.comm().map(|comm| value = read(&comm)));
    value
}

fn member(own_rank: usize, team: Team, rank: i32) -> i32 {
    (own_rank as i32).wrapping_add(rank.wrapping_sub(team.rank).wrapping_mul(team.stride))
}

/// A null handle is allowed, as for `free`.
fn close(comm: CommHandle, abort: bool) -> Result<()> {
    if comm.0.is_null() {
        return Ok(());
    }
    let slot = Slot::find(comm)?;
    if abort {
        slot.failure.abort();
    }
    slot.close()
}

/// The error of a deferred call keeps that call's name.
fn end_group(call: &'static str, end: impl FnOnce() -> Result<Progress>) -> Status {
    result_code(
        group::catch_panic(end).map_err(|error| if error.call().is_some() { error } else { error.in_call(call) }),
    )
}

fn properties(comm: &Comm, header: Properties) -> Properties {
    let gin_type = GinType(comm.gin.gin_type());
    Properties {
        rank: comm.topology.rank as i32,
        n_ranks: comm.topology.size as i32,
        cuda_dev: comm.topology.device.ordinal() as i32,
        nvml_dev: comm.topology.device.ordinal() as i32,
        device_api_support: true,
        multimem_support: comm.topology.has_multicast,
        gin_type,
        n_lsa_teams: (comm.topology.lsa_teams()) as i32,
        host_rma_support: comm.collectives.has_one_sided_calls(),
        railed_gin_type: gin_type,
        comm_hash: comm.topology.mesh.job_id(),
        gin_min_stride: 1,
        gin_connection_type: GinConnection::FULL,
        gin_support: std::array::from_fn(|kind| [GinType::PROXY, GinType::GDAKI].contains(&GinType(kind as u32))),
        dev_comm_runtime_version_size: size_of::<DevComm>(),
        size: header.size,
        magic: header.magic,
        version: header.version,
        ..Properties::ZERO
    }
}

export! {
    fn ncclGetVersion(version: *mut i32) -> Status {
        // SAFETY: the C API's contract.
        entry("ncclGetVersion", || unsafe { Out::new(version, "version") }.map(|out| out.set(VERSION_CODE as i32)))
    }

    fn ncclCommCount(comm: CommHandle, count: *mut i32) -> Status {
        // SAFETY: the C API's contract.
        unsafe { query("ncclCommCount", comm, count, "count", |comm| comm.topology.size) }
    }

    fn ncclCommUserRank(comm: CommHandle, rank: *mut i32) -> Status {
        // SAFETY: the C API's contract.
        unsafe { query("ncclCommUserRank", comm, rank, "rank", |comm| comm.topology.rank) }
    }

    fn ncclCommCuDevice(comm: CommHandle, device: *mut i32) -> Status {
        // SAFETY: the C API's contract.
        unsafe { query("ncclCommCuDevice", comm, device, "device", |comm| comm.topology.device.ordinal()) }
    }

    fn ncclCommQueryProperties(comm: CommHandle, props: *mut Properties) -> Status {
        // SAFETY: the C API's contract, and the header says that the whole struct is there.
        entry("ncclCommQueryProperties", || unsafe {
            let out = Out::new(props, "props")?;
            config::check_header(props, "NCCL_COMM_PROPERTIES_INITIALIZER")?;
            out.set(properties(&*Slot::find(comm)?.comm()?, *props));
            Ok(())
        })
    }

    fn ncclCommFinalize(comm: CommHandle) -> Status {
        if Slot::is_inherited(comm) {
            return Status::SUCCESS;
        }
        deferrable_entry("ncclCommFinalize", || Slot::find(comm)?.finalize())
    }

    fn ncclCommDestroy(comm: CommHandle) -> Status {
        clean_up_entry("ncclCommDestroy", comm, || {
            if !group::is_open() || comm.0.is_null() {
                return close(comm, false);
            }
            let slot = Slot::find(comm)?;
            group::defer(Phase::Closing, comm.0.addr(), Box::new(move || slot.close()), Progress::Done);
            Ok(())
        })
    }

    fn ncclCommAbort(comm: CommHandle) -> Status {
        clean_up_entry("ncclCommAbort", comm, || close(comm, true))
    }

    fn ncclCommRevoke(comm: CommHandle, flags: i32) -> Status {
        deferrable_entry("ncclCommRevoke", || {
            let slot = Slot::find(comm)?;
            expect_flags("revokeFlags", flags.into(), REVOKE_DEFAULT)?;
            slot.revoke()?;
            slot.submit("ncclCommRevoke", |slot| slot.quiesce())
        })
    }

    fn ncclCommSuspend(comm: CommHandle, flags: i32) -> Status {
        let arguments = expect_flags("flags", flags.into(), SUSPEND_MEMORY);
        deferrable_entry("ncclCommSuspend", || {
            Slot::find(comm)?.submit("ncclCommSuspend", |slot| slot.comm_for_work()?.collectives.suspend(arguments))
        })
    }

    fn ncclCommResume(comm: CommHandle) -> Status {
        deferrable_entry("ncclCommResume", || {
            Slot::find(comm)?.submit("ncclCommResume", |slot| slot.comm_for_work()?.resume())
        })
    }

    fn ncclCommMemStats(comm: CommHandle, statistic: MemoryStatistic, value: *mut u64) -> Status {
        entry("ncclCommMemStats", || {
            let Memory { is_suspended, suspendable, persistent } = Slot::find(comm)?.comm()?.collectives.memory();
            // SAFETY: the C API's contract.
            unsafe { Out::new(value, "value") }?.set(match statistic {
                MemoryStatistic::SUSPENDABLE => suspendable,
                MemoryStatistic::IS_SUSPENDED => is_suspended.into(),
                MemoryStatistic::PERSISTENT => persistent,
                MemoryStatistic::TOTAL => suspendable + persistent,
                MemoryStatistic(other) => return Err(Error::invalid_argument(format!("stat {other} is not an ncclCommMemStat_t"))),
            });
            Ok(())
        })
    }

    fn ncclGroupStart() -> Status {
        entry("ncclGroupStart", || {
            group::start();
            Ok(())
        })
    }

    fn ncclGroupEnd() -> Status {
        end_group("ncclGroupEnd", group::end)
    }

    fn ncclGroupSimulateEnd(info: *mut SimulationInfo) -> Status {
        end_group("ncclGroupSimulateEnd", || {
            let (progress, time) = group::simulate()?;
            // SAFETY: the C API's contract, and the header says that the whole struct is there.
            unsafe {
                Out::new(info, "simInfo")?;
                config::check_header(info, "NCCL_SIM_INFO_INITIALIZER")?;
                (*info).estimated_time = time.as_secs_f32() * 1e6;
            }
            Ok(progress)
        })
    }

    fn ncclTeamWorld(comm: CommHandle) -> Team {
        value_or("ncclTeamWorld", comm, Team::ZERO, |comm| comm.topology.world_team())
    }

    fn ncclTeamLsa(comm: CommHandle) -> Team {
        value_or("ncclTeamLsa", comm, Team::ZERO, |comm| comm.topology.lsa_team())
    }

    fn ncclTeamRail(comm: CommHandle) -> Team {
        value_or("ncclTeamRail", comm, Team::ZERO, |comm| comm.topology.rail_team())
    }

    fn ncclTeamRankToWorld(comm: CommHandle, team: Team, rank: i32) -> i32 {
        value_or("ncclTeamRankToWorld", comm, -1, |comm| member(comm.topology.rank, team, rank))
    }

    fn ncclTeamRankToLsa(comm: CommHandle, team: Team, rank: i32) -> i32 {
        value_or("ncclTeamRankToLsa", comm, -1, |comm| member(comm.topology.lsa_rank(), team, rank))
    }
}

export_own! {
    fn symlaneCommSetFailurePolicy(comm: CommHandle, policy: FailurePolicy) -> Status {
        entry("symlaneCommSetFailurePolicy", || {
            if policy != FailurePolicy::STOP_KERNELS && policy != FailurePolicy::END_WAITS {
                return Err(Error::invalid_argument(format!(
                    "policy is {}; it must be symlaneFailureStopsKernels or symlaneFailureEndsWaits", policy.0
                )));
            }
            Slot::find(comm).map(|slot| slot.failure.set_asks_afterwards(policy == FailurePolicy::END_WAITS))
        })
    }

    fn symlaneCommSetTimeout(comm: CommHandle, timeout_ms: i64) -> Status {
        entry("symlaneCommSetTimeout", || {
            let limit = u64::try_from(timeout_ms).ok().map(Duration::from_millis).and_then(Limit::own);
            if timeout_ms == 0 {
                return Err(Error::invalid_argument("timeoutMs is 0; give a positive limit, or a negative value for none"));
            }
            Slot::find(comm)?.comm().map(|comm| comm.topology.mesh.set_wait_limit(limit))
        })
    }
}
