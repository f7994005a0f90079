//! Getting from an id to a mesh.

use std::io::{Read, Write};
use std::net::{Ipv6Addr, TcpListener, TcpStream};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};

use super::*;
use crate::bootstrap::dialer::Dialer;
use crate::bootstrap::listener::Listener;

#[test]
fn threads_processes_and_hosts_form_one_mesh() {
    let (meshes, _) = job(5);
    let kinds: Vec<_> = (0..5).map(|peer| (meshes[1].same_process(peer), meshes[1].same_host(peer))).collect();
    assert_eq!(kinds, [(true, true), (true, true), (false, true), (false, false), (false, false)]);
    assert!(meshes[4].same_host(3) && meshes[4].route(0).1.is_loopback());
    assert!(meshes.iter().all(|mesh| mesh.secret() == meshes[0].secret() && mesh.job_id() == meshes[0].job_id()));
    assert_ne!(job(1).0[0].secret(), meshes[0].secret());
}

#[test]
fn ranks_that_disagree_on_the_size_all_hear_it() {
    let id = new_id();
    for message in in_threads(3, |rank| message_of(join(&id, rank, if rank == 2 { 4 } else { 3 }, LONG))) {
        assert!(message.contains("(nranks)") && message.contains("4 on rank 2"), "{message}");
    }
}

#[test]
fn a_rank_used_twice_is_named_even_to_one_that_comes_later() {
    let id = new_id();
    let mut messages = in_threads(2, |_| message_of(join(&id, 1, 3, LONG)));
    messages.push(message_of(join(&id, 0, 3, LONG)));
    assert!(messages.iter().all(|message| message.contains("rank 1 is used twice")), "{messages:?}");
}

#[test]
fn the_deadline_names_the_missing_ranks() {
    let message = message_of(join(&new_id(), 1, 3, Duration::from_secs(4)));
    assert!(message.contains("4 s (SYMLANE_TIMEOUT) waiting for ranks 0, 2 to join"), "{message}");
}

#[test]
fn an_id_makes_one_communicator_and_a_rendezvous_many() {
    let id = new_id();
    join(&id, 0, 1, LONG).unwrap();
    eventually(|| join(&id, 0, 1, LONG).is_err_and(|error| error.message().contains("no longer valid")));

    let rendezvous = Rendezvous::local().unwrap();
    assert!(rendezvous.id().root.network.is_empty());
    in_threads(3, |rank| (0..5).for_each(|_| drop(join(rendezvous.id(), rank, 3, LONG).unwrap())));
    POSE.set(mixed(3));
    assert!(message_of(join(rendezvous.id(), 0, 1, LONG)).contains("takes only local ranks"));
}

#[test]
fn the_network_is_let_in_only_once_it_is_needed() {
    let mut listener = Listener::local().unwrap();
    listener.reserve_ports(Some("lo")).unwrap();
    let address = listener.address().network[0];
    assert!(TcpStream::connect(address).is_err());
    listener.open_to_network().unwrap();
    TcpStream::connect(address).unwrap();

    let id = open_once(Reach::Unknown, &settings(LONG)).unwrap();
    in_threads(4, |rank| join(&id, rank, 4, LONG).unwrap());
}

#[test]
fn a_dead_address_is_passed_over_for_the_next_in_either_family() {
    let mut id = new_id();
    // A machine without IPv6 has only the one address.
    let has_ipv6 = TcpListener::bind((Ipv6Addr::LOCALHOST, 0)).is_ok();
    let alive = *id.root.network.iter().find(|address| address.is_ipv6() == has_ipv6).unwrap();
    let mut closed = Listener::local().unwrap();
    closed.reserve_ports(Some("lo")).unwrap();
    id.root.network = vec![closed.address().network[0], alive];
    POSE.set(mixed(3));
    join(&id, 0, 1, LONG).unwrap();
}

#[test]
fn strangers_are_dropped_and_the_job_goes_on() {
    let id = new_id();
    let local = SocketAddr::from_abstract_name(format!("symlane-{}", hex::encode(id.root.name))).unwrap();
    let _idle: Vec<_> = (0..100).map(|_| UnixStream::connect_addr(&local).unwrap()).collect();
    let bad_proof = [&b"symlane1"[..], &[7; 16 + 40]].concat();
    for (noise, answered) in [(&b"GET / HTTP/1.1\r\n\r\n"[..], 0), (&random::<20>().unwrap(), 0), (&bad_proof, 56)] {
        let mut stranger = TcpStream::connect(id.root.network[0]).unwrap();
        stranger.set_read_timeout(Some(LONG)).unwrap();
        stranger.write_all(noise).unwrap();
        let mut heard = Vec::new();
        let end = stranger.read_to_end(&mut heard).map_err(|error| error.kind());
        assert!(matches!(end, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)), "{end:?}");
        assert_eq!(heard.len(), answered);
    }
    let forged = UniqueId { secret: Secret::random().unwrap(), ..id.clone() };
    for message in in_threads(4, |rank| message_of(join(&forged, rank, 4, LONG))) {
        assert!(message.contains("another secret"), "{message}");
    }
    in_threads(4, |rank| join(&id, rank, 4, LONG).unwrap());
}

#[test]
fn a_rank_that_dies_at_the_rendezvous_is_named() {
    let id = new_id();
    let mut never = || Ok(());
    let socket =
        Dialer::new(&id.secret, 2, None).dial(&id.root, "the root", &mut Deadline::new(Some(LONG), &mut never));
    let link = socket.unwrap().unwrap();
    let process = peer_info::process_id().unwrap();
    let hello = root::ToRoot::Join(root::Join { rank: 2, size: 3, timeout: None, process, info: Ok(Vec::new()) });
    link.send(wire::frame(&hello, false).unwrap(), Vec::new()).unwrap();
    drop(link);
    assert!(message_of(join(&id, 0, 3, LONG)).contains("rank 2 exited or was killed"));
}

#[test]
fn an_abort_ends_the_wait_for_other_ranks() {
    let (id, settings, failure) = (new_id(), settings(LONG), Arc::<Failure>::default());
    std::thread::scope(|scope| {
        let waiting =
            scope.spawn(|| connect(&mut RootRendezvous::new(id.clone(), 0, 2, &settings), &settings, &failure));
        // The outcome is the same if the wait has not begun by then.
        std::thread::sleep(Duration::from_millis(200));
        failure.abort();
        assert!(message_of(waiting.join().unwrap()).contains("aborted"));
    });
}

#[test]
fn a_callers_all_gather_that_misdelivers_is_named() {
    fn join(mut all_gather: impl FnMut(&[u8], &mut [u8]) -> Result<()>) -> String {
        let rendezvous = &mut CallerRendezvous { rank: 0, size: 2, all_gather: &mut all_gather };
        message_of(connect(rendezvous, &settings(LONG), &Arc::default()))
    }

    let only_own = |mine: &[u8], all: &mut [u8]| {
        all[..mine.len()].copy_from_slice(mine);
        Ok(())
    };
    assert!(join(only_own).contains("did not deliver the bytes of rank 1"));
    let own_twice = |mine: &[u8], all: &mut [u8]| {
        all.copy_from_slice(&mine.repeat(2));
        Ok(())
    };
    assert!(join(own_twice).contains("part 1 came from a caller with rank 0"));
}
