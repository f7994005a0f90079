//! The conformance suite, the collectives, the samples and the failure cases as AMD machine code, under the real HIP
//! runtime on model GPUs.
#![cfg(feature = "toolchain-tests")]

mod compilers;
mod failure;
mod samples;
mod suites;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::amd_model::Model;
use crate::conformance::{Job, with_cases};
use crate::support::{Platform, Program, ranks};

/// What docs/drivers.md asks of ranks that share both a process and a GPU.
const OWN_QUEUES: (&str, &str) = ("GPU_MAX_HW_QUEUES", "32");

/// A machine, and how ranks lie on it.
struct Shape {
    model: Model,
    ranks: usize,
    team: usize,
    threads: bool,
    shared: bool,
}

impl Shape {
    /// One team of processes, a rank on each of `gpus`.
    fn of(gpus: usize) -> Self {
        Self { model: Model::new().gpus(gpus), ranks: gpus, team: gpus, threads: false, shared: false }
    }

    fn shared_by(self, ranks: usize) -> Self {
        Self { ranks, team: ranks, shared: true, ..self }
    }

    fn teams_of(self, team: usize) -> Self {
        Self { team, ..self }
    }

    fn threads(self) -> Self {
        Self { threads: true, ..self }
    }

    fn on(self, change: impl FnOnce(Model) -> Model) -> Self {
        Self { model: change(self.model), ..self }
    }

    /// A run of a program that is built on the conformance harness.
    fn job(&self, program: &Path) -> Job {
        let job = Job::new(&self.model.program(program)).lsa_size(self.team).slow();
        let job = self.model.env().into_iter().fold(job, |job, (name, value)| job.env(name, value));
        // HIP 6.3 reserves no more addresses than the host has memory.
        let job = if self.model.hip_6_4 { job } else { job.skip("pointers.far_offsets") };
        match (self.threads, self.shared) {
            (false, _) => job.processes(self.ranks),
            (true, true) => job.threads(&[self.ranks]).env(OWN_QUEUES.0, OWN_QUEUES.1),
            // This case puts all its ranks on one GPU.
            (true, false) => job.threads(&[self.ranks]).skip("setup.one_thread_drives_all_ranks"),
        }
    }

    /// `symlane run` of any other program.
    fn run(&self, program: &Path) -> Command {
        assert!(!self.threads, "the launcher starts processes");
        let mut command = ranks(self.ranks, self.model.program(program));
        command.envs(self.model.env()).env("NCCL_LSA_TEAM_SIZE", self.team.to_string());
        command
    }
}

/// The harness with `cases`, for one target.
pub fn harness_for(target: &str, cases: &[PathBuf]) -> Program {
    let fp8 = (target == "gfx942").then_some("-DCONFORMANCE_FNUZ");
    with_cases(cases).platform(Platform::Hip).flag(format!("--offload-arch={target}")).flags(fp8)
}
