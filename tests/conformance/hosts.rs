//! Network namespaces that stand in for separate hosts. They share files and a hostname, and reach only each other.

use std::process::{self, Command};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Job;
use crate::support::{Outcome, Run, Running, scratch, tool};

/// Hosts on one switch. Each has `lo`, and `eth0` with the address [`Hosts::address`]. Needs root.
pub struct Hosts {
    prefix: String,
    count: usize,
}

impl Hosts {
    pub fn new(count: usize) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let prefix = format!("symlane-test-{}-{}", process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let hosts = Self { prefix, count };
        let switch = hosts.switch();
        ip(&format!("netns add {switch}"));
        ip(&format!("-n {switch} link add bridge0 up type bridge"));
        for host in 0..count {
            let name = hosts.name(host);
            ip(&format!("netns add {name}"));
            ip(&format!("-n {switch} link add port{host} type veth peer name eth0 netns {name}"));
            ip(&format!("-n {switch} link set port{host} master bridge0 up"));
            ip(&format!("-n {name} address add {}/24 dev eth0", Self::address(host)));
            ip(&format!("-n {name} link set eth0 up"));
            ip(&format!("-n {name} link set lo up"));
        }
        hosts
    }

    /// From a range that is reserved for documentation.
    pub fn address(host: usize) -> String {
        format!("192.0.2.{}", host + 1)
    }

    /// Runs its arguments, a program first, on `host`.
    pub fn enter(&self, host: usize) -> Command {
        let mut command = tool("ip");
        command.args(["netns", "exec", &self.name(host)]);
        command
    }

    /// Drops the host's packets at the switch. Its own link stays up, so nobody is told.
    pub fn cut(&self, host: usize) {
        ip(&format!("-n {} link set port{host} nomaster", self.switch()));
    }

    /// Starts rank r of `job` as a process on host `placement[r]`. They meet through a file in `folder`.
    pub fn start(&self, job: &Job, placement: &[usize], folder: &std::path::Path) -> Vec<Running> {
        let start = |(rank, &host): (usize, &usize)| {
            let mut command = job.under(self.enter(host));
            command.env_remove("NCCL_SOCKET_IFNAME");
            command.args(["--process", &rank.to_string(), &placement.len().to_string()]).arg(folder.join("board"));
            command.start()
        };
        placement.iter().enumerate().map(start).collect()
    }

    /// Runs `job` as [`Hosts::start`] does, and returns rank 0's outcome. A rank that fails ends the others.
    #[track_caller]
    pub fn pass(&self, job: &Job, placement: &[usize]) -> Outcome {
        let folder = scratch();
        let mut running: Vec<_> = self.start(job, placement, folder.path()).into_iter().map(Some).collect();
        let mut first = None;
        crate::support::wait_until("every rank has ended", || {
            for (rank, slot) in running.iter_mut().enumerate() {
                if let Some(ended) = slot.take_if(|process| process.has_ended()) {
                    let outcome = ended.finish().success();
                    first = first.take().or((rank == 0).then_some(outcome));
                }
            }
            running.iter().all(Option::is_none)
        });
        first.expect("rank 0 has ended").says("PASSED")
    }

    fn name(&self, host: usize) -> String {
        format!("{}-{host}", self.prefix)
    }

    fn switch(&self) -> String {
        format!("{}-switch", self.prefix)
    }
}

impl Drop for Hosts {
    fn drop(&mut self) {
        for name in (0..self.count).map(|host| self.name(host)).chain([self.switch()]) {
            tool("ip").args(["netns", "delete", &name]).run();
        }
    }
}

#[track_caller]
fn ip(words: &str) {
    tool("ip").args(words.split(' ')).run().success();
}
