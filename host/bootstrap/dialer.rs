//! The way to reach a [`Listener`](super::listener::Listener).

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use socket2::{Domain, Socket};

use super::deadline::{Deadline, is_transient};
use super::handshake::{Answer, introduce};
use super::interfaces::{self, Interface};
use super::link::Link;
use super::listener::{Address, stream};
use super::peer_info::host_id;
use super::secret::Secret;
use crate::base::error::{Context, Error, Result};
use crate::base::faults;

/// For one TCP connection.
const LONGEST_TRY: Duration = Duration::from_secs(8);

/// Calls listeners, and remembers which of this host's networks led somewhere.
pub(super) struct Dialer<'a> {
    secret: &'a Secret,
    rank: usize,
    filter: Option<&'a str>,
    interfaces: Option<Vec<Interface>>,
    proven: Option<Interface>,
}

impl<'a> Dialer<'a> {
    pub(super) fn new(secret: &'a Secret, rank: usize, filter: Option<&'a str>) -> Self {
        Self { secret, rank, filter, interfaces: None, proven: None }
    }

    /// Connects and proves the secret. `None` if the listener is on this host and is closed for good.
    pub(super) fn dial(&mut self, listener: &Address, whom: &str, deadline: &mut Deadline<'_>) -> Result<Option<Link>> {
        faults::step("connect")?;
        if listener.host == host_id()? {
            dial_local(listener, self.secret, self.rank, whom, deadline)
        } else {
            self.dial_network(listener, whom, deadline).map(Some)
        }
    }

    fn dial_network(&mut self, listener: &Address, whom: &str, deadline: &mut Deadline<'_>) -> Result<Link> {
        let mut candidates = self.candidates(listener, whom)?;
        let tried = candidates.iter().map(SocketAddr::to_string).collect::<Vec<_>>().join(", ");
        let awaited = format!("{whom} at {tried} (NCCL_SOCKET_IFNAME chooses the network)");
        // An address that swallows packets must not hold up the next for long; a slow one gets longer each round.
        let mut limit = Duration::from_millis(250);
        while !candidates.is_empty() {
            for address in candidates.clone() {
                let Some(socket) = connect_tcp(address, limit, deadline, &awaited)? else { continue };
                match introduce(&socket, self.secret, &listener.name, self.rank, deadline, &awaited)? {
                    Answer::Admitted(ciphers) => {
                        let mut interfaces = self.interfaces.iter().flatten();
                        self.proven = interfaces.find(|interface| interface.neighbours(address.ip())).cloned();
                        return Ok(Link::new(socket, ciphers));
                    }
                    Answer::Stranger => candidates.retain(|candidate| *candidate != address),
                    Answer::HungUp => {}
                }
            }
            limit = (limit * 2).min(LONGEST_TRY);
            deadline.pause(&awaited)?;
        }
        Err(wrong_secret(whom))
    }

    /// The listener's addresses in the order to try them.
    fn candidates(&mut self, listener: &Address, whom: &str) -> Result<Vec<SocketAddr>> {
        if listener.network.is_empty() {
            return Err(Error::invalid_usage(format!(
                "{whom} is on another host and takes only local ranks, since its launcher put all ranks on one host \
                 or it has no network; set NCCL_SOCKET_IFNAME there to admit other hosts"
            )));
        }
        let interfaces = match &self.interfaces {
            Some(interfaces) => interfaces,
            None => self.interfaces.insert(interfaces::usable(self.filter)?),
        };
        let mut candidates = listener.network.clone();
        candidates.sort_by_key(|candidate| {
            let ip = candidate.ip();
            let also_ours = interfaces.iter().any(|interface| interface.address == ip);
            let proven = self.proven.as_ref().is_some_and(|interface| interface.neighbours(ip));
            (also_ours, !proven, !interfaces.iter().any(|interface| interface.neighbours(ip)))
        });
        Ok(candidates)
    }
}

fn dial_local(
    listener: &Address,
    secret: &Secret,
    rank: usize,
    whom: &str,
    deadline: &mut Deadline<'_>,
) -> Result<Option<Link>> {
    loop {
        let socket = stream(Domain::UNIX).context("cannot make a socket")?;
        match socket.connect(&listener.local()) {
            Ok(()) => match introduce(&socket, secret, &listener.name, rank, deadline, whom)? {
                Answer::Admitted(ciphers) => return Ok(Some(Link::new(socket, ciphers))),
                Answer::Stranger => return Err(wrong_secret(whom)),
                Answer::HungUp => {}
            },
            Err(error) if is_transient(&error) => {}
            Err(error) if error.kind() == ErrorKind::ConnectionRefused => return Ok(None),
            Err(error) => return Err(error).with_context(|| format!("cannot connect to {whom}")),
        }
        deadline.pause(whom)?;
    }
}

/// Calls a listener that is known to have been open, at `address` or else on this host. `None` if it has closed.
pub(super) fn redial(
    listener: &Address,
    address: Option<SocketAddr>,
    secret: &Secret,
    rank: usize,
    whom: &str,
    deadline: &mut Deadline<'_>,
) -> Result<Option<Link>> {
    let Some(address) = address else { return dial_local(listener, secret, rank, whom, deadline) };
    let awaited = format!("{whom} at {address} (NCCL_SOCKET_IFNAME chooses the network)");
    loop {
        match try_tcp(address, LONGEST_TRY, deadline, &awaited)? {
            Ok(socket) => match introduce(&socket, secret, &listener.name, rank, deadline, &awaited)? {
                Answer::Admitted(ciphers) => return Ok(Some(Link::new(socket, ciphers))),
                Answer::Stranger => return Ok(None),
                Answer::HungUp => {}
            },
            Err(ErrorKind::ConnectionRefused) => return Ok(None),
            Err(_) => {}
        }
        deadline.pause(&awaited)?;
    }
}

pub(super) fn wrong_secret(whom: &str) -> Error {
    Error::invalid_usage(format!(
        "{whom} holds another secret; all ranks need the same unique id, and the same key or none for ncclSetEncryption"
    ))
}

/// One try at a non-blocking TCP connection. `None` if it is refused or takes longer than `limit`.
pub(crate) fn connect_tcp(
    address: SocketAddr,
    limit: Duration,
    deadline: &mut Deadline<'_>,
    awaited: &str,
) -> Result<Option<Socket>> {
    try_tcp(address, limit, deadline, awaited).map(Result::ok)
}

/// The same, with the reason if there is no connection.
fn try_tcp(
    address: SocketAddr,
    limit: Duration,
    deadline: &mut Deadline<'_>,
    awaited: &str,
) -> Result<Result<Socket, ErrorKind>> {
    let socket = match stream(Domain::for_address(address)) {
        Err(error) if error.raw_os_error() == Some(libc::EAFNOSUPPORT) => return Ok(Err(error.kind())),
        socket => socket.context("cannot make a socket")?,
    };
    match socket.connect(&address.into()) {
        Err(error) if error.raw_os_error() != Some(libc::EINPROGRESS) => return Ok(Err(error.kind())),
        _ => {}
    }
    let started = Instant::now();
    while !deadline.slice(&mut [PollFd::new(&socket, PollFlags::OUT)], awaited)? {
        if started.elapsed() > limit {
            return Ok(Err(ErrorKind::TimedOut));
        }
    }
    if let Ok(Some(error)) = socket.take_error() {
        return Ok(Err(error.kind()));
    }
    // Calling a closed port on this host can, rarely, connect a socket to itself.
    let connected = socket.peer_addr().is_ok_and(|peer| socket.local_addr().is_ok_and(|own| own != peer));
    Ok(if connected { Ok(socket) } else { Err(ErrorKind::NotConnected) })
}
