//! The GIN conformance suite over verbs and libfabric.

use std::process::Command;
use std::time::Duration;

use crate::conformance::{GIN_CASES, Job, suite};
use crate::support::{Run, repo, symlane};

/// Every GIN case, with all traffic between ranks on that network.
fn gin_over(net: &str) -> Job {
    suite().env("SYMLANE_NET", net).env("SYMLANE_LOG", "info").lsa_size(1).cases(GIN_CASES).slow()
}

#[test]
fn gin_conforms_over_libfabric_tcp() {
    gin_over("libfabric").env("FI_PROVIDER", "tcp").processes(3).pass().says("reaches its peers by libfabric tcp");
}

/// This provider carries signals and atomic operations itself.
#[test]
fn gin_conforms_over_libfabric_sockets() {
    let job = gin_over("libfabric").env("FI_PROVIDER", "sockets");
    job.processes(2).pass().says("reaches its peers by libfabric sockets");
}

#[test]
fn gin_conforms_over_libfabric_shm() {
    let job = gin_over("libfabric").env("FI_PROVIDER", "shm");
    job.clone().processes(2).pass().says("reaches its peers by libfabric shm");
    job.threads(&[3]).pass();
}

#[test]
fn gin_conforms_over_verbs_on_soft_roce() {
    let job = gin_over("verbs").threads(&[2]).command();
    let settings = job.get_envs().filter_map(|(name, value)| Some([name, value?].join("=".as_ref())));
    let mut guest = Command::new(repo("scripts/soft-roce"));
    guest.arg("env").args(settings).arg(job.get_program()).args(job.get_args());
    let outcome = guest.run_within(Duration::from_secs(960)).success();
    outcome.says("reaches its peers by verbs on rxe0:1").says("PASSED");
}

#[test]
fn a_network_that_is_asked_for_and_missing_is_an_error_that_says_why() {
    let refused = |job: Job, cause: &str| drop(job.threads(&[2]).command().run().failure().says(cause));
    refused(gin_over("verbs").env("NCCL_IB_HCA", "=no_such_device"), "SYMLANE_NET=verbs cannot be used: on rank 0: ");
    refused(
        gin_over("libfabric").env("FI_PROVIDER", "nonesuch"),
        "no libfabric provider (FI_PROVIDER is \"nonesuch\")",
    );
    refused(gin_over("tcp").env("SYMLANE_TCP_STREAMS", "9"), "it must be a whole number from 1 to 8");
}

#[test]
fn doctor_describes_every_network() {
    let mut doctor = symlane();
    doctor.arg("doctor").env("FI_PROVIDER", "tcp").env("NCCL_IB_HCA", "=no_such_device");
    doctor.run().success().says("streams for each peer").says("verbs").says("providers tcp");
}
