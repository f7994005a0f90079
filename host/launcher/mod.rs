//! Finds a process's place in its job from what the launcher left in the environment, and gets rank 0's unique id to
//! the other ranks by that launcher's most private channel.

mod file;
mod pmi;
mod stand_in;
mod store;

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};

use symlane_device_api::host_api::MAX_RANKS;

use crate::bootstrap::{Patience, Reach, RootMeeting, UniqueId, open_once};
use crate::comm::Failure;
use crate::error::{Context, Error, Result};
use crate::settings::{self, Settings};

/// Withdraws a published id when dropped.
type Notice = Box<dyn Any + Send>;

/// A way to get one id from rank 0 to the others.
trait Courier {
    fn publish(&self, id: &UniqueId, patience: &mut Patience<'_>) -> Result<Notice>;
    fn fetch(&self, patience: &mut Patience<'_>) -> Result<UniqueId>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Symlane,
    Torchrun,
    OpenMpi,
    Mpich,
    Slurm,
}

struct Launcher {
    kind: Kind,
    name: &'static str,
    /// Set by this launcher and no other.
    mark: &'static str,
    rank: &'static str,
    size: &'static str,
    local_rank: &'static str,
    /// The number of ranks on this host, or for Slurm the number of hosts.
    locality: &'static str,
}

/// Innermost first: each of these is commonly started by those after it, and inherits their variables.
const LAUNCHERS: [Launcher; 5] = [
    Launcher {
        kind: Kind::Symlane,
        name: "symlane run",
        mark: "SYMLANE_NRANKS",
        rank: "SYMLANE_RANK",
        size: "SYMLANE_NRANKS",
        local_rank: "SYMLANE_LOCAL_RANK",
        locality: "SYMLANE_NRANKS",
    },
    Launcher {
        kind: Kind::Torchrun,
        name: "torchrun",
        mark: "RANK",
        rank: "RANK",
        size: "WORLD_SIZE",
        local_rank: "LOCAL_RANK",
        locality: "LOCAL_WORLD_SIZE",
    },
    Launcher {
        kind: Kind::OpenMpi,
        name: "Open MPI",
        mark: "OMPI_COMM_WORLD_SIZE",
        rank: "OMPI_COMM_WORLD_RANK",
        size: "OMPI_COMM_WORLD_SIZE",
        local_rank: "OMPI_COMM_WORLD_LOCAL_RANK",
        locality: "OMPI_COMM_WORLD_LOCAL_SIZE",
    },
    Launcher {
        kind: Kind::Mpich,
        name: "MPICH",
        mark: "MPI_LOCALNRANKS",
        rank: "PMI_RANK",
        size: "PMI_SIZE",
        local_rank: "MPI_LOCALRANKID",
        locality: "MPI_LOCALNRANKS",
    },
    Launcher {
        kind: Kind::Slurm,
        name: "Slurm",
        mark: "SLURM_STEP_NUM_TASKS",
        rank: "SLURM_PROCID",
        size: "SLURM_STEP_NUM_TASKS",
        local_rank: "SLURM_LOCALID",
        locality: "SLURM_STEP_NUM_NODES",
    },
];

/// This process's place in its job.
pub(crate) struct Placement {
    pub rank: usize,
    pub size: usize,
    pub local_rank: usize,
    reach: Reach,
    /// `None` for a program started by itself, which is a job of one rank.
    launcher: Option<&'static Launcher>,
}

impl Placement {
    pub(crate) fn from_env() -> Result<Self> {
        // RANK is a common word, so it counts only with its companion.
        let is_set = |name| settings::text(name).is_ok_and(|value| value.is_some());
        let started =
            |launcher: &&Launcher| is_set(launcher.mark) && (launcher.kind != Kind::Torchrun || is_set("WORLD_SIZE"));
        match LAUNCHERS.iter().find(started) {
            Some(launcher) => launcher.place().with_context(|| format!("under {}", launcher.name)),
            None if is_set("SYMLANE_RANK") || is_set("PMI_RANK") || is_set("PMIX_RANK") => Err(Error::invalid_usage(
                "a launcher gave this process a rank but not the size of the job; use symlane run, mpirun, srun or \
                 torchrun, or pass an all-gather to symlaneCommInitFromAllGather",
            )),
            None => Ok(Self { rank: 0, size: 1, local_rank: 0, reach: Reach::ThisHost, launcher: None }),
        }
    }

    /// Brings the ranks to one meeting. Every rank calls this equally often.
    pub(crate) fn meeting(&self, settings: &Settings, failure: &Failure) -> Result<RootMeeting> {
        let mut aborted = || failure.check();
        let patience = &mut Patience::new(settings.timeout, &mut aborted);
        let (id, notice) = match self.launcher {
            Some(launcher)
                if launcher.kind == Kind::Symlane && (self.size > 1 || settings::text("SYMLANE_ID")?.is_some()) =>
            {
                (required("SYMLANE_ID")?.parse::<UniqueId>().context("SYMLANE_ID")?, None)
            }
            Some(launcher) if self.size > 1 => {
                let courier = self.courier(launcher).with_context(|| format!("under {}", launcher.name))?;
                if self.rank == 0 {
                    let reach = if self.reach == Reach::ThisHost { Reach::ThisHost } else { Reach::Network };
                    let id = open_once(reach, settings)?;
                    let notice = courier.publish(&id, patience)?;
                    (id, Some(notice))
                } else {
                    (courier.fetch(patience)?, None)
                }
            }
            _ => (open_once(Reach::ThisHost, settings)?, None),
        };
        Ok(RootMeeting::new(id, self.rank, self.size, settings).holding(notice))
    }

    fn courier(&self, launcher: &Launcher) -> Result<Box<dyn Courier>> {
        static MEETINGS: AtomicU64 = AtomicU64::new(0);

        let count = MEETINGS.fetch_add(1, Ordering::Relaxed);
        let key = |names: &[&str]| {
            let values: Vec<String> = names.iter().map(|name| std::env::var(name).unwrap_or_default()).collect();
            format!("symlane/{}/{count}", values.join("/"))
        };
        let one_host = self.reach == Reach::ThisHost;
        let wants_store = settings::text("SYMLANE_SECRET")?.is_some() && settings::text("MASTER_ADDR")?.is_some();
        Ok(match launcher.kind {
            Kind::Mpich => Box::new(pmi::Pmi::from_env(format!("symlane-{count}"))?),
            Kind::OpenMpi if !wants_store => {
                let job = ["PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"];
                Box::new(file::PrivateFile::new(&key(&job), one_host)?)
            }
            Kind::Slurm if !wants_store => {
                let job = ["SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_RESTART_COUNT", "SLURM_STEP_ID"];
                Box::new(file::PrivateFile::new(&key(&job), one_host)?)
            }
            _ => Box::new(store::Store::from_env(key(&["TORCHELASTIC_RESTART_COUNT"]), one_host)?),
        })
    }
}

/// Opens a meeting place for ranks that need not be the launcher's, so that what it says is only a hint.
pub(crate) fn open_meeting() -> Result<UniqueId> {
    let settings = Settings::from_env()?;
    let placement = Placement::from_env().ok().filter(|placement| placement.size > 1);
    let reach = match placement.map(|placement| placement.reach) {
        Some(Reach::ThisHost) if settings.socket_ifname.is_some() => Reach::Unknown,
        reach => reach.unwrap_or(Reach::Unknown),
    };
    open_once(reach, &settings)
}

impl Launcher {
    fn place(&'static self) -> Result<Placement> {
        let size = settings::number(self.size, 1..=MAX_RANKS)?.ok_or_else(|| missing(self.size))?;
        let rank = settings::number(self.rank, 0..=size - 1)?.ok_or_else(|| missing(self.rank))?;
        let local_rank = settings::number(self.local_rank, 0..=MAX_RANKS - 1)?.unwrap_or(rank);
        let on_one_host = if self.kind == Kind::Slurm { 1 } else { size };
        let reach = match settings::number(self.locality, 1..=usize::MAX)? {
            Some(count) if count == on_one_host => Reach::ThisHost,
            Some(_) => Reach::Network,
            None => Reach::Unknown,
        };
        Ok(Placement { rank, size, local_rank, reach, launcher: Some(self) })
    }
}

fn required(name: &str) -> Result<String> {
    settings::text(name)?.ok_or_else(|| missing(name))
}

fn missing(name: &str) -> Error {
    Error::invalid_usage(format!("{name} is not set"))
}
