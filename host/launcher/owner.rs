//! Whose job an id in a store belongs to. Two jobs may take the same port by mistake, and must not form one
//! communicator.

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::settings;
use crate::bootstrap::{HostId, host_id};

/// The job's id under Slurm, PBS, LSF and Flux.
const SCHEDULERS: [&str; 4] = ["SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Owner {
    host: HostId,
    user: u32,
    /// The variables that name the job, with their values.
    job: Vec<(String, String)>,
}

impl Owner {
    /// `launchers` are the variables by which the launcher names its job.
    pub(super) fn of_this_process(launchers: &[&str]) -> Result<Self> {
        let mut job = Vec::new();
        for &name in SCHEDULERS.iter().chain(launchers) {
            job.extend(settings::text(name)?.map(|value| (name.to_owned(), value)));
        }
        Ok(Self { host: host_id()?, user: rustix::process::geteuid().as_raw(), job })
    }

    /// What shows that `other` is another job, if anything does. A user's number means nothing on another host, and a
    /// rank started through ssh has none of the scheduler's variables.
    pub(super) fn difference(&self, other: &Self) -> Option<String> {
        if self.host == other.host && self.user != other.user {
            return Some(format!("it runs as user {} and this rank as user {}", other.user, self.user));
        }
        self.job.iter().find_map(|(name, ours)| {
            let (_, theirs) = other.job.iter().find(|(theirs, value)| theirs == name && value != ours)?;
            Some(format!("its {name} is {theirs} and this rank's is {ours} (unset that if they are one job)"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_count_only_on_one_host_and_job_ids_only_where_both_have_one() {
        let owner = |host, user, job: Option<&str>| Owner {
            host: [host; 8],
            user,
            job: job.map(|id| ("SLURM_JOB_ID".to_owned(), id.to_owned())).into_iter().collect(),
        };
        let ours = owner(1, 1000, Some("7"));
        assert!(ours.difference(&owner(1, 1001, Some("7"))).unwrap().contains("user 1001"));
        assert!(ours.difference(&owner(2, 1000, Some("8"))).unwrap().contains("its SLURM_JOB_ID is 8"));
        assert_eq!(ours.difference(&owner(2, 1001, Some("7"))), None);
        assert_eq!(ours.difference(&owner(1, 1000, None)), None);
    }
}
