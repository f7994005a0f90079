//! Collectives on copy engines, under the settings that their cases need.

use symlane::{Buffer, Communicator, Device, Options, Platform, Stream};

use super::cases;
use crate::conformance::Job;
use crate::support::Run;

fn with_policy() -> Job {
    cases().env("NCCL_CTA_POLICY", " efficiency|Zero ")
}

/// The trace says "in form" of each kernel.
#[test]
fn no_kernel_is_launched() {
    let job = cases().threads(&[3]).env("SYMLANE_LOG", "trace").cases(&["engines.each*", "engines_alone.*"]);
    let outcome = job.pass().never_says("in form").says("from windows, rounds: 2");
    outcome.says("ncclAllGather (count 40001) on copy engines, from staging, rounds: 3");
}

#[test]
fn only_staging_limits_the_size() {
    let outcome = cases().env("SYMLANE_LOG", "trace").cases(&["engines_beyond.*"]).pass();
    outcome.says("from windows, rounds: 1").says("in form").never_says("from staging");
}

#[test]
fn the_setting_wins_over_a_communicator_and_a_call() {
    let job = cases().env("NCCL_CTA_POLICY", "0").env("SYMLANE_LOG", "trace");
    job.cases(&["engines.each*", "engines_alone.a_call*"]).pass().never_says("on copy engines");
}

#[test]
fn ranks_that_disagree_or_never_come_fail_the_communicator() {
    with_policy().threads(&[3]).cases(&["engines_failure.*"]).pass();
}

#[test]
fn calls_that_overlap_fail_the_communicator() {
    with_policy().env("NCCL_GRAPH_MIXING_SUPPORT", "0").cases(&["engines_unordered.*"]).pass();
}

#[test]
fn a_program_that_never_asks_is_stopped() {
    let job = |faults| with_policy().processes(2).env("SYMLANE_TEST_FAULTS", faults);
    job("ask_ms=50").cases(&["engines_last.*synchronisation"]).pass().says("a stream waits in vain");
    let held = job("ask_ms=3000,stop_ms=50,gpu_stand_in=true").cases(&["engines_last.*free"]);
    held.command().run().failure().says("cannot be stopped, so the process ends");
}

/// Only on copy engines must the outputs have one place in their window.
#[test]
fn the_rust_api_has_the_policy() {
    let cpu = Device::new(Platform::Cpu, 0).unwrap();
    let run = |comm: &Communicator| {
        let (rank, window, stream) = (comm.rank(), comm.window::<usize>(3).unwrap(), Stream::new(&cpu).unwrap());
        let input = Buffer::from_slice(&cpu, &[rank + 7]).unwrap();
        let gather = |start: usize| {
            comm.all_gather(&input, &window.slice(start..start + 2).unwrap(), &stream)?;
            stream.synchronize()
        };
        gather(1).unwrap();
        assert_eq!(window.read().unwrap(), [0, 7, 8]);
        let error = gather(rank).unwrap_err();
        assert!(error.message().contains("at byte 8 of window"), "{error}");
    };
    let comms = Communicator::all_with(&[cpu; 2], &Options::new().zero_ctas(true)).unwrap();
    std::thread::scope(|scope| comms.iter().for_each(|comm| _ = scope.spawn(|| run(comm))));
}
