//! Runs the sample as `symlane run` would, which another package's tests cannot reach.

use std::process::{Command, Stdio};

fn run(ranks: usize, settings: &[(&str, &str)]) {
    let rendezvous = symlane::Rendezvous::local().unwrap();
    let start = |rank: usize| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_symlane-halo"));
        command.env("SYMLANE_ID", rendezvous.id().to_string()).env("SYMLANE_NRANKS", ranks.to_string());
        command.env("SYMLANE_RANK", rank.to_string()).env("SYMLANE_TIMEOUT", "120").envs(settings.iter().copied());
        command.stdout(Stdio::piped()).spawn().unwrap()
    };
    let started: Vec<_> = (0..ranks).map(start).collect();
    let outputs: Vec<_> = started.into_iter().map(|rank| rank.wait_with_output().unwrap()).collect();
    for output in outputs {
        assert!(output.status.success() && output.stdout.ends_with(b"PASSED\n"), "{settings:?}: {output:?}");
    }
}

#[test]
fn matches_the_reference_within_a_team_and_between_teams() {
    run(1, &[]);
    run(3, &[]);
    run(4, &[("NCCL_LSA_TEAM_SIZE", "2")]);
}

#[test]
fn matches_the_reference_under_chaos() {
    for seed in ["1", "2", "3"] {
        run(3, &[("SYMLANE_CHAOS", seed)]);
        run(2, &[("SYMLANE_CHAOS", seed), ("NCCL_LSA_TEAM_SIZE", "1")]);
    }
}
