//! A process's place in its job, from what the launcher left in the environment.

use symlane_device_api::host_api::MAX_RANKS;

use super::missing;
use crate::base::error::{Context, Error, Result};
use crate::base::settings;
use crate::bootstrap::Reach;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Symlane,
    Torchrun,
    OpenMpi,
    Mpich,
    Slurm,
}

pub(super) struct Launcher {
    pub kind: Kind,
    pub name: &'static str,
    /// Set by this launcher and no other.
    mark: &'static str,
    rank: &'static str,
    size: &'static str,
    local_rank: &'static str,
    /// The number of ranks on this host, or for Slurm the number of hosts.
    locality: &'static str,
    /// Together these tell one of its jobs from all others.
    pub job: &'static [&'static str],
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
        job: &[],
    },
    Launcher {
        kind: Kind::Torchrun,
        name: "torchrun",
        mark: "RANK",
        rank: "RANK",
        size: "WORLD_SIZE",
        local_rank: "LOCAL_RANK",
        locality: "LOCAL_WORLD_SIZE",
        job: &[],
    },
    Launcher {
        kind: Kind::OpenMpi,
        name: "Open MPI",
        mark: "OMPI_COMM_WORLD_SIZE",
        rank: "OMPI_COMM_WORLD_RANK",
        size: "OMPI_COMM_WORLD_SIZE",
        local_rank: "OMPI_COMM_WORLD_LOCAL_RANK",
        locality: "OMPI_COMM_WORLD_LOCAL_SIZE",
        job: &["PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"],
    },
    Launcher {
        kind: Kind::Mpich,
        name: "MPICH",
        mark: "MPI_LOCALNRANKS",
        rank: "PMI_RANK",
        size: "PMI_SIZE",
        local_rank: "MPI_LOCALRANKID",
        locality: "MPI_LOCALNRANKS",
        job: &[],
    },
    Launcher {
        kind: Kind::Slurm,
        name: "Slurm",
        mark: "SLURM_STEP_NUM_TASKS",
        rank: "SLURM_PROCID",
        size: "SLURM_STEP_NUM_TASKS",
        local_rank: "SLURM_LOCALID",
        locality: "SLURM_STEP_NUM_NODES",
        job: &["SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_RESTART_COUNT", "SLURM_STEP_ID"],
    },
];

/// This process's place in its job.
pub(crate) struct Placement {
    pub rank: usize,
    pub size: usize,
    pub local_rank: usize,
    pub(super) reach: Reach,
    /// `None` for a program started by itself, which is a job of one rank.
    pub(super) launcher: Option<&'static Launcher>,
}

impl Placement {
    pub(crate) fn from_env() -> Result<Self> {
        // RANK is a common word, so it counts only with its companion.
        let started =
            |launcher: &&Launcher| is_set(launcher.mark) && (launcher.kind != Kind::Torchrun || is_set("WORLD_SIZE"));
        let mut launchers = LAUNCHERS.iter().filter(started);
        match launchers.next() {
            Some(launcher) => {
                let placement = launcher.place().with_context(|| format!("under {}", launcher.name))?;
                launchers.next().map_or(Ok(()), |outer| launcher.check_inside(&placement, outer))?;
                Ok(placement)
            }
            None if is_set("SYMLANE_RANK") || is_set("PMI_RANK") || is_set("PMIX_RANK") => Err(Error::invalid_usage(
                "a launcher gave this process a rank but not the size of the job; use symlane run, mpirun, srun or \
                 torchrun, or pass an all-gather to symlaneCommInitFromAllGather",
            )),
            None => Ok(Self { rank: 0, size: 1, local_rank: 0, reach: Reach::ThisHost, launcher: None }),
        }
    }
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

    /// A launcher may start any job inside another. But variables that no launcher set may be left over from an earlier
    /// run, so they must repeat what the outer launcher says, or else give its processes several ranks each.
    fn check_inside(&self, ours: &Placement, outer: &'static Self) -> Result<()> {
        let is_by_hand = match self.kind {
            Kind::Symlane => !is_set("SYMLANE_ID"),
            Kind::Torchrun => !is_set("TORCHELASTIC_RUN_ID"),
            _ => false,
        };
        match outer.place() {
            Ok(theirs)
                if is_by_hand && ours.size <= theirs.size && (ours.rank, ours.size) != (theirs.rank, theirs.size) =>
            {
                let say =
                    |by: &Self, place: &Placement| format!("{}={} {}={}", by.rank, place.rank, by.size, place.size);
                Err(Error::invalid_usage(format!(
                    "{} contradicts {} from {}; unset the pair that is not meant",
                    say(self, ours),
                    say(outer, &theirs),
                    outer.name
                )))
            }
            _ => Ok(()),
        }
    }
}

fn is_set(name: &str) -> bool {
    settings::text(name).is_ok_and(|value| value.is_some())
}
