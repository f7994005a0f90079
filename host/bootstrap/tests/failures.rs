//! How ranks learn that another has left or failed.

use super::*;
use crate::base::error::{Error, ErrorKind};

#[test]
fn leaving_is_no_failure_but_ends_the_rounds() {
    let (mut meshes, failures) = job(4);
    meshes.truncate(3);
    for outcome in in_threads(3, |rank| meshes[rank].collective("a call", || Ok(()))) {
        assert!(message_of(outcome).contains("rank 3 has destroyed its communicator"));
    }
    assert!(meshes[0].has_left(3) && failures.iter().all(|failure| !failure.has_failed()));
}

#[test]
fn every_peer_learns_of_a_failure_and_of_who_is_guarded() {
    let (mut meshes, failures) = job(5);
    failures[1].fail(Error::timeout("stuck"));
    eventually(|| failures.iter().all(|failure| failure.has_failed()));
    meshes[1..4].iter().for_each(|mesh| mesh.announce_guarded());
    assert!(!meshes[0].are_peers_guarded());
    meshes.truncate(4);
    eventually(|| meshes[0].are_peers_guarded());
    let error = failures[4].error().unwrap();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Timeout, "rank 1 failed: stuck"));
}

#[test]
fn an_abort_ends_the_peers_rounds() {
    let (meshes, failures) = job(4);
    let outcomes = in_threads(4, |rank| {
        if rank == 2 {
            failures[rank].abort();
            meshes[rank].close();
        }
        message_of(meshes[rank].collective("a call", || Ok(())))
    });
    assert_eq!(outcomes[2], "the communicator was aborted");
    assert!(
        [0, 1, 3].iter().all(|rank| outcomes[*rank].starts_with("rank 2 has aborted its communicator")),
        "{outcomes:?}"
    );
}

#[test]
fn a_rank_that_never_makes_the_call_is_named_and_is_not_taken_for_dead() {
    let id = new_id();
    let job = in_threads(3, |rank| join(&id, rank, 3, Duration::from_secs(8)).unwrap());
    for outcome in in_threads(2, |rank| job[rank].0.collective("a call", || Ok(()))) {
        assert!(message_of(outcome).contains("waiting for rank 2 to reach the end of a call"));
    }
    eventually(|| job[2].1.has_failed());
}
