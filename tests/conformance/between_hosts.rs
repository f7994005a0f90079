//! The suite across network namespaces, and on hosts that lack something.

use super::hosts::Hosts;
use super::{GIN_CASES, Job, suite};
use crate::support::{Run, tool};

const SET_UP_CASES: &[&str] = &["teams.*", "pointers.reach*", "pointers.resource*", "setup.split", "refusals.*"];

/// `sizes[h]` consecutive ranks on host h.
fn placement(sizes: &[usize]) -> Vec<usize> {
    sizes.iter().enumerate().flat_map(|(host, &size)| [host].repeat(size)).collect()
}

/// The hosts share one hostname, so the size of the LSA team shows whether they were told apart.
fn expecting_lsa_size(size: usize) -> Job {
    suite().env("CONFORMANCE_LSA_SIZE", size.to_string())
}

#[test]
fn two_and_two() {
    let job = expecting_lsa_size(2).cases(GIN_CASES).cases(SET_UP_CASES).cases(&["barrier.orders*", "multimem.ll*"]);
    Hosts::new(2).pass(&job.skip("gin.launch_queue*").skip("gin.device_comm*"), &placement(&[2, 2]));
}

#[test]
fn one_and_three() {
    Hosts::new(2).pass(&expecting_lsa_size(1).cases(GIN_CASES).cases(SET_UP_CASES).slow(), &placement(&[1, 3]));
}

#[test]
fn seven_and_eight() {
    let job = expecting_lsa_size(1).cases(&["teams.world*", "gin.all_to_all", "gin_barrier.hybrid*"]).slow();
    Hosts::new(2).pass(&job, &placement(&[7, 8]));
}

#[test]
fn ranks_that_alternate_between_hosts() {
    let job = expecting_lsa_size(1).cases(&["teams.world*", "setup.split", "gin.all_to_all"]);
    Hosts::new(2).pass(&job, &[0, 1, 0, 1]);
}

/// `script` prepares new namespaces, in which GIN must then work directly and over TCP.
fn passes_after(namespaces: &[&str], script: &str) {
    let mut wrapper = tool("unshare");
    wrapper.args(namespaces).args(["sh", "-ec", &format!("{script}; exec \"$@\""), "sh"]);
    let job = suite().threads(&[4]).lsa_size(2).cases(&["gin.all_to_all", "gin.put_any_size_by_a_block"]);
    job.under(wrapper).env_remove("NCCL_SOCKET_IFNAME").run().success().says("PASSED");
}

#[test]
fn a_host_with_loopback_only() {
    passes_after(&["--net"], &format!("{} link set lo up", tool("ip").get_program().display()));
}

#[test]
fn a_host_with_a_small_dev_shm() {
    passes_after(
        &["--net", "--mount"],
        "PATH=$PATH:/usr/sbin; ip link set lo up; mount -t tmpfs -o size=4k small /dev/shm",
    );
}

/// Each limit either suffices or is named in the error.
#[test]
fn a_host_with_few_descriptors() {
    let job = suite().threads(&[4]).lsa_size(2).env("SYMLANE_TIMEOUT", "20").cases(&["gin.all_to_all"]);
    let works = |limit: u32| {
        let mut wrapper = tool("prlimit");
        wrapper.arg(format!("--nofile={limit}:{limit}"));
        let outcome = job.under(wrapper).run();
        let works = outcome.status.success();
        outcome.says(if works { "PASSED" } else { "ulimit -n" }).never_says("timed out");
        works
    };
    let results = [8, 16, 24, 26, 27, 32, 48, 64, 96, 256].map(works);
    assert!(!results[0] && results[9], "{results:?}");
}

/// Two windows of 4 GiB are filled, which is too much to ask of every machine that runs `cargo test`.
#[test]
fn puts_past_4_gib() {
    for lsa_size in [2, 1] {
        suite().lsa_size(lsa_size).cases(&["large.gin_puts*"]).pass();
    }
}
