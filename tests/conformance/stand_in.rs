//! NVIDIA's data path on the CPU platform, which here keeps the library off device memory and holds a driver's lock in
//! its blocking calls.

use super::{GIN_CASES, Job, suite};
use crate::collectives;
use crate::support::Run;

const SECOND_CONTEXT: &str = "so a second context does";
const ONLY_WAITING_KERNELS: &str = "mover_starts=false,second_context=false,gin_probe_puts=false";

fn standing_in(job: Job, faults: &str) -> Job {
    job.env("SYMLANE_TEST_FAULTS", format!("gpu_stand_in=true,{faults}")).env("SYMLANE_LOG", "info").slow()
}

fn across_hosts(faults: &str) -> Job {
    standing_in(suite(), faults).processes(2).lsa_size(1)
}

#[test]
fn every_kind_of_wait_ends_during_every_blocking_call() {
    across_hosts("").cases(&["driver.*"]).pass().says(SECOND_CONTEXT);
}

#[test]
fn kernels_that_wait_in_our_calls_need_no_launch() {
    let cases = ["driver.all_reduce", "driver.kernel_*"];
    across_hosts(ONLY_WAITING_KERNELS).cases(&cases).pass();
    standing_in(suite(), ONLY_WAITING_KERNELS).processes(2).env("SYMLANE_GIN_ENGINE_BYTES", "64").cases(&cases).pass();
}

#[test]
fn a_second_context_serves_a_device_that_starts_no_mover() {
    across_hosts("mover_starts=false").cases(&["driver.memory_is_polled"]).pass().says(SECOND_CONTEXT);
}

#[test]
fn a_device_that_nothing_reaches_gets_an_error() {
    let mut job = across_hosts("mover_starts=false,second_context").cases(&["gin.all_to_all"]).command();
    job.run().failure().says("no kernel waits in a GIN call").says("injected fault at second_context");
}

#[test]
fn gin_on_each_route() {
    let job = standing_in(suite(), "").cases(GIN_CASES);
    job.clone().threads(&[4]).lsa_size(2).pass();
    job.clone().threads(&[2]).lsa_size(1).env("SYMLANE_TCP_STREAMS", "3").env("SYMLANE_CHAOS", "1").pass();
    job.threads(&[2]).env("SYMLANE_GIN_ENGINE_BYTES", "64").pass();
}

#[test]
fn collectives_through_pinned_memory() {
    for (ranks, lsa_size) in [(3, 1), (4, 2)] {
        standing_in(collectives::cases(), "").processes(ranks).lsa_size(lsa_size).pass();
    }
    standing_in(collectives::cases(), "").processes(2).lsa_size(1).cases(&["disagreement.*"]).pass();
}
