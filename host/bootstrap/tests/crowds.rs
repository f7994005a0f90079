//! More callers than a listener takes at once.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;

use socket2::Socket;

use super::*;
use crate::bootstrap::handshake::{Answer, Challenge, Verdict, introduce};
use crate::bootstrap::listener::Listener;

#[test]
fn a_rank_that_is_slow_with_its_proof_is_not_pushed_out_by_later_ones() {
    let (mut listener, secret) = (Listener::local().unwrap(), Secret::random().unwrap());
    listener.reserve_ports(Some("lo")).unwrap();
    listener.open_to_network().unwrap();
    let greet = |_| {
        let mut caller = TcpStream::connect(listener.address().network[0]).unwrap();
        caller.write_all(&[&b"symlane1"[..], &[0; 16]].concat()).unwrap();
        caller
    };
    let callers: Vec<_> = (0..100).map(greet).collect();
    for _ in 0..50 {
        listener.admit(&secret).unwrap();
    }
    let mut first = &callers[0];
    first.read_exact(&mut [0; 56]).unwrap();
    first.set_nonblocking(true).unwrap();
    assert_eq!(first.read(&mut [0]).map_err(|error| error.kind()), Err(ErrorKind::WouldBlock));
}

#[test]
fn a_caller_whose_proof_was_never_read_knows_that_it_is_not_in() {
    let (secret, name) = (Secret::random().unwrap(), [1; 8]);
    let pair = || {
        let (theirs, ours) = UnixStream::pair().unwrap();
        theirs.set_nonblocking(true).unwrap();
        (Socket::from(std::os::fd::OwnedFd::from(theirs)), ours)
    };
    let ((caller, to_caller), (listener, to_listener)) = (pair(), pair());
    let pass_on =
        |from: &UnixStream, mut to: &UnixStream, bytes| std::io::copy(&mut from.take(bytes), &mut to).unwrap();
    std::thread::scope(|scope| {
        let call =
            || introduce(&caller, &secret, &name, 0, &mut Deadline::new(Some(LONG), &mut || Ok(())), "the listener");
        let answer = scope.spawn(call);
        pass_on(&to_caller, &to_listener, 24);
        assert_eq!(Challenge::new().unwrap().advance(&listener, &secret, &name), Verdict::Pending);
        pass_on(&to_listener, &to_caller, 56);
        pass_on(&to_caller, &to_listener, 40);
        drop(to_caller);
        assert!(matches!(answer.join().unwrap(), Ok(Answer::HungUp)));
    });
}
