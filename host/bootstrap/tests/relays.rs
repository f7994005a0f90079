//! Jobs that are large enough for ranks to relay for each other, over real sockets.

use std::os::fd::OwnedFd;

use super::*;
use crate::base::error::Error;

const SIZE: usize = 40;

/// Two ranks in a process, and twenty on a host.
fn in_job<T: Send>(size: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    in_threads(size, |rank| {
        POSE.set(Pose { process: rank as u32 / 2, host: rank as u32 / 20 });
        work(rank)
    })
}

fn large_job(size: usize) -> (Vec<Arc<Mesh>>, Vec<Arc<Failure>>) {
    let id = new_id();
    in_job(size, |rank| join(&id, rank, size, LONG).unwrap()).into_iter().unzip()
}

/// As a process that is killed: all its sockets close, and it says nothing.
fn kill(mesh: &Mesh) {
    mesh.hub.failure.retire();
    mesh.service.stop();
    mesh.hub.close();
    // So that dropping it does not wait for an answer to its goodbye.
    mesh.hub.failure.abort();
}

#[test]
fn rounds_take_a_few_links_and_messages_and_a_refusal_reaches_all() {
    let (meshes, _) = large_job(64);
    in_job(64, |rank| {
        let mesh = &meshes[rank];
        let before = mesh.hub.state().messages_sent;
        let all = mesh.collective("a call", || mesh.all_gather("it", &rank)).unwrap();
        assert_eq!(all, Vec::from_iter(0..64));
        assert_eq!(mesh.hub.state().messages_sent - before, 2 * 10);
        assert_eq!(mesh.hub.state().most_links, 19);
        let is_mutual = |peer: usize| {
            let (ours, theirs) = mesh.route(peer);
            theirs.is_loopback() && meshes[peer].route(rank) == (theirs, ours)
        };
        assert!((0..64).all(is_mutual));
    });
    in_job(64, |rank| {
        let outcome =
            meshes[rank].collective("a call", || if rank == 9 { Err(Error::system("no luck")) } else { Ok(()) });
        assert!(message_of(outcome).ends_with("no luck"));
        meshes[rank].collective("the next", || Ok(())).unwrap();
    });
}

#[test]
fn descriptors_reach_any_set_of_ranks_over_links_made_for_them() {
    let (meshes, _) = large_job(SIZE);
    let receivers = |rank: usize| if rank < 20 { vec![0, 10, 19] } else { Vec::new() };
    in_job(SIZE, |rank| {
        let descriptors = vec![Arc::new(OwnedFd::from(tempfile::tempfile().unwrap()))];
        let (mesh, attachment) = (&meshes[rank], Attachment { descriptors, object: None });
        for _ in 0..2 {
            let all =
                mesh.collective("a call", || mesh.all_gather_with("it", &(), &attachment, receivers(rank))).unwrap();
            let senders = (0..SIZE).filter(|peer| all[*peer].1.descriptors.len() == 1);
            assert!(senders.eq((0..SIZE).filter(|peer| receivers(*peer).contains(&rank))));
        }
    });
    let links_between =
        |one: usize, other| meshes[one].hub.state().sockets().filter(|(peer, _)| *peer == other).count();
    assert_eq!([links_between(0, 10), links_between(19, 1), links_between(1, 11)], [1, 1, 0]);
}

#[test]
fn a_death_is_named_by_ranks_whose_neighbours_have_all_left() {
    let (meshes, failures) = large_job(SIZE);
    let staying = [0, 10, 20, 30];
    in_job(SIZE, |rank| (!staying.contains(&rank)).then(|| meshes[rank].close()));
    eventually(|| staying.iter().all(|rank| meshes[*rank].departures().len() == SIZE - staying.len()));
    kill(&meshes[20]);
    for rank in [0, 10, 30] {
        eventually(|| meshes[rank].has_left(20));
        let dead = meshes[rank].departures().into_iter().filter(|(_, (how, _))| *how == Departure::Died);
        assert_eq!(Vec::from_iter(dead.map(|(peer, _)| peer)), [20]);
    }
    let message = message_of(meshes[0].collective("a call", || Ok(())));
    assert!(message.starts_with("rank 20 (pid") && message.contains("was killed"), "{message}");
    eventually(|| failures[10].has_failed() && failures[30].has_failed());
}

#[test]
fn a_relay_that_dies_in_a_round_is_named_everywhere() {
    let (meshes, _) = large_job(SIZE);
    in_job(SIZE, |rank| {
        if rank == 24 {
            return kill(&meshes[rank]);
        }
        let message = message_of(meshes[rank].collective("a call", || Ok(())));
        assert!(message.contains("rank 24 (pid"), "{message}");
    });
}

#[test]
fn a_late_rank_is_named_by_one_that_has_no_link_to_it() {
    let (meshes, _) = large_job(SIZE);
    meshes[5].set_wait_limit(Limit::own(Duration::from_millis(100)));
    // On a busy machine other ranks are late too, and are rightly named beside it.
    let names = |message: &str, rank: usize| {
        let list = message.split_once("waiting for rank").unwrap().1.split_once(" to reach").unwrap().0;
        list.trim_start_matches(['s', ' ']).split(", ").any(|run| {
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            (first.parse().unwrap()..=last.parse().unwrap()).contains(&rank)
        })
    };
    in_job(SIZE, |rank| {
        if rank != 33 {
            let message = message_of(meshes[rank].collective("a call", || Ok(())));
            assert!(names(&message, 33) && !names(&message, 5), "{message}");
        }
    });
}
