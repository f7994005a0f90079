//! Ranks as threads that pose as processes and hosts. All traffic stays on loopback.

mod crowds;
mod failures;
mod relays;
mod rendezvous;
mod rounds;

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::*;
use crate::base::error::Result;
use crate::base::failure::Failure;
use crate::base::settings::Settings;

const LONG: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default)]
pub(super) struct Pose {
    pub process: u32,
    pub host: u32,
}

thread_local! {
    pub(super) static POSE: Cell<Pose> = Cell::default();
}

/// Ranks 0 and 1 share a process, rank 2 shares their host, and the rest are on another.
fn mixed(rank: usize) -> Pose {
    Pose { process: rank.saturating_sub(1) as u32, host: u32::from(rank > 2) }
}

fn settings(timeout: Duration) -> Settings {
    Settings { timeout: Some(timeout), socket_ifname: Some("lo".into()), ..Settings::default() }
}

fn new_id() -> UniqueId {
    open_once(Reach::Network, &settings(LONG)).unwrap()
}

fn join(id: &UniqueId, rank: usize, size: usize, timeout: Duration) -> Result<(Arc<Mesh>, Arc<Failure>)> {
    let (settings, failure) = (settings(timeout), Arc::default());
    let mesh = connect(&mut RootRendezvous::new(id.clone(), rank, size, &settings), &settings, &failure)?;
    mesh.collective("set-up", || Ok(()))?;
    Ok((mesh, failure))
}

fn in_threads<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let start = |index| {
            scope.spawn(move || {
                POSE.set(mixed(index));
                work(index)
            })
        };
        (0..count).map(start).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn job(size: usize) -> (Vec<Arc<Mesh>>, Vec<Arc<Failure>>) {
    let id = new_id();
    in_threads(size, |rank| join(&id, rank, size, LONG).unwrap()).into_iter().unzip()
}

fn message_of<T>(outcome: Result<T>) -> String {
    outcome.err().expect("it should have failed").message().to_owned()
}

#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < LONG, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}
