//! The `symlane` command, as a user types it.

mod cc;
mod reports;
mod run;
mod selftest;
mod tables;
mod tune;
mod tutorial;

use std::process::Command;

use symlane::Rendezvous;

use crate::support::{Run, Running};

/// Starts each rank's command as a launcher would that ends none of them.
fn launch_each(count: usize, command_of: impl Fn(usize) -> Command) -> (Vec<Running>, Rendezvous) {
    let rendezvous = Rendezvous::local().unwrap();
    let start = |rank: usize| {
        let mut command = command_of(rank);
        command.env("SYMLANE_ID", rendezvous.id().to_string()).env("SYMLANE_RANK", rank.to_string());
        command.env("SYMLANE_NRANKS", count.to_string()).start()
    };
    ((0..count).map(start).collect(), rendezvous)
}
