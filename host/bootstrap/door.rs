//! A listener that admits only holders of a secret, and the way to reach one.
//!
//! Within a host it is an abstract Unix socket, which leaves no file. Its TCP ports are reserved from the start, so
//! that they can be told to others, but do not listen until there is reason to expect another host.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use serde::{Deserialize, Serialize};
use socket2::{Domain, SockAddr, Socket, Type};

use super::card::{HostId, host_id};
use super::handshake::{Answer, Challenge, DoorName, Verdict, introduce};
use super::interfaces::{self, Interface};
use super::patience::{Patience, is_transient};
use super::secret::{Secret, random};
use crate::error::{Cause, Context, Error, Result};
use crate::faults;

/// Beyond this many unproven callers the oldest is dropped. A real rank calls again.
const MOST_UNPROVEN: usize = 64;
const BACKLOG: i32 = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Address {
    pub host: HostId,
    pub name: DoorName,
    pub network: Vec<SocketAddr>,
}

impl Address {
    fn local(&self) -> SockAddr {
        SockAddr::unix(format!("\0symlane-{}", hex::encode(self.name))).expect("the name is short")
    }
}

pub(super) struct Door {
    address: Address,
    listeners: Vec<Socket>,
    reserved: Vec<Socket>,
    unproven: VecDeque<(Socket, Challenge)>,
}

impl Door {
    pub(super) fn local() -> Result<Self> {
        faults::step("listen")?;
        let address = Address { host: host_id()?, name: random()?, network: Vec::new() };
        let listener = stream(Domain::UNIX).context("cannot make a socket")?;
        listener.bind(&address.local()).and_then(|()| listener.listen(BACKLOG)).context("cannot listen")?;
        Ok(Self { address, listeners: vec![listener], reserved: Vec::new(), unproven: VecDeque::new() })
    }

    /// Reserves ports on the interfaces that `filter` names, or one port on all interfaces.
    pub(super) fn reserve_ports(&mut self, filter: Option<&str>) -> Result<()> {
        let addresses = interfaces::usable(filter)?.into_iter().map(|interface| interface.address);
        if filter.is_none() {
            let port =
                self.reserve(Ipv6Addr::UNSPECIFIED.into()).or_else(|_| self.reserve(Ipv4Addr::UNSPECIFIED.into()));
            let port = port.context("cannot reserve a TCP port")?;
            self.address.network = addresses.map(|address| (address, port).into()).collect();
            return Ok(());
        }
        let mut outcome = Ok(());
        for address in addresses {
            match self.reserve(address).with_context(|| format!("cannot reserve a TCP port on {address}")) {
                Ok(port) => self.address.network.push((address, port).into()),
                Err(error) => outcome = Err(error),
            }
        }
        if self.reserved.is_empty() { outcome } else { Ok(()) }
    }

    fn reserve(&mut self, address: IpAddr) -> std::io::Result<u16> {
        let address = SocketAddr::new(address, 0);
        let socket = stream(Domain::for_address(address))?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        socket.bind(&address.into())?;
        let port = socket.local_addr()?.as_socket().map_or(0, |address| address.port());
        self.reserved.push(socket);
        Ok(port)
    }

    pub(super) fn open_to_network(&mut self) -> Result<()> {
        for socket in self.reserved.drain(..) {
            socket.listen(BACKLOG).context("cannot listen on a TCP port")?;
            self.listeners.push(socket);
        }
        Ok(())
    }

    pub(super) fn address(&self) -> &Address {
        &self.address
    }

    /// What to wait on before [`Self::admit`] has more to do.
    pub(super) fn poll_fds(&self) -> Vec<PollFd<'_>> {
        let sockets = self.listeners.iter().chain(self.unproven.iter().map(|(socket, _)| socket));
        sockets.map(|socket| PollFd::new(socket, PollFlags::IN)).collect()
    }

    /// The callers that have now proven themselves, each with the number that it gave. Never blocks.
    pub(super) fn admit(&mut self, secret: &Secret) -> Result<Vec<(Socket, u32)>> {
        let mut admitted = Vec::new();
        for (socket, mut challenge) in std::mem::take(&mut self.unproven) {
            match challenge.advance(&socket, secret, &self.address.name) {
                Verdict::Pending => self.unproven.push_back((socket, challenge)),
                Verdict::Admit(who) => admitted.push((socket, who)),
                Verdict::Refuse => log!(DEBUG, "dropped a caller that did not prove the job's secret"),
            }
        }
        for listener in &self.listeners {
            // A few at a time, so that a caller has several turns before newer ones can push it out.
            for _ in 0..MOST_UNPROVEN / 8 {
                match listener.accept() {
                    Ok((socket, _)) => {
                        socket.set_nonblocking(true).context("cannot set up a connection")?;
                        self.unproven.push_back((socket, Challenge::new()?));
                        self.unproven.drain(..self.unproven.len().saturating_sub(MOST_UNPROVEN));
                    }
                    Err(error) if is_transient(&error) || error.kind() == ErrorKind::ConnectionAborted => break,
                    // The error comes again in the next turn, when those just admitted can be told of it.
                    Err(_) if !admitted.is_empty() => break,
                    // Strangers may be what has used up the descriptors.
                    Err(error) if self.unproven.pop_front().is_some() => {
                        // It may as well have been a rank, whose own error cannot name this cause.
                        static SAID: std::sync::Once = std::sync::Once::new();
                        SAID.call_once(|| log!(WARN, "had to drop a caller: {}", error.into_error()));
                        break;
                    }
                    Err(error) => return Err(error).context("cannot accept a connection"),
                }
            }
        }
        Ok(admitted)
    }
}

fn stream(domain: Domain) -> std::io::Result<Socket> {
    Socket::new(domain, Type::STREAM.nonblocking(), None)
}

/// Calls doors, and remembers which of this host's networks led somewhere.
pub(super) struct Dialer<'a> {
    secret: &'a Secret,
    who: u32,
    filter: Option<&'a str>,
    interfaces: Option<Vec<Interface>>,
    proven: Option<Interface>,
}

impl<'a> Dialer<'a> {
    pub(super) fn new(secret: &'a Secret, who: usize, filter: Option<&'a str>) -> Self {
        Self { secret, who: who as u32, filter, interfaces: None, proven: None }
    }

    /// Connects and proves the secret. `None` if the door is on this host and is closed for good.
    pub(super) fn dial(&mut self, door: &Address, whom: &str, patience: &mut Patience<'_>) -> Result<Option<Socket>> {
        faults::step("connect")?;
        if door.host == host_id()? {
            self.dial_local(door, whom, patience)
        } else {
            self.dial_network(door, whom, patience).map(Some)
        }
    }

    fn dial_local(&self, door: &Address, whom: &str, patience: &mut Patience<'_>) -> Result<Option<Socket>> {
        loop {
            let socket = stream(Domain::UNIX).context("cannot make a socket")?;
            match socket.connect(&door.local()) {
                Ok(()) => match introduce(&socket, self.secret, &door.name, self.who, patience, whom)? {
                    Answer::Admitted => return Ok(Some(socket)),
                    Answer::Stranger => return Err(wrong_secret(whom)),
                    Answer::HungUp => {}
                },
                Err(error) if is_transient(&error) => {}
                Err(error) if error.kind() == ErrorKind::ConnectionRefused => return Ok(None),
                Err(error) => return Err(error).with_context(|| format!("cannot connect to {whom}")),
            }
            patience.pause(whom)?;
        }
    }

    fn dial_network(&mut self, door: &Address, whom: &str, patience: &mut Patience<'_>) -> Result<Socket> {
        let mut candidates = self.candidates(door, whom)?;
        let tried = candidates.iter().map(SocketAddr::to_string).collect::<Vec<_>>().join(", ");
        let awaited = format!("{whom} at {tried} (NCCL_SOCKET_IFNAME chooses the network)");
        // An address that swallows packets must not hold up the next for long; a slow one gets longer each round.
        let mut limit = Duration::from_millis(250);
        while !candidates.is_empty() {
            for address in candidates.clone() {
                let Some(socket) = connect_tcp(address, limit, patience, &awaited)? else { continue };
                match introduce(&socket, self.secret, &door.name, self.who, patience, &awaited)? {
                    Answer::Admitted => {
                        let mut interfaces = self.interfaces.iter().flatten();
                        self.proven = interfaces.find(|interface| interface.neighbours(address.ip())).cloned();
                        return Ok(socket);
                    }
                    Answer::Stranger => candidates.retain(|candidate| *candidate != address),
                    Answer::HungUp => {}
                }
            }
            limit = (limit * 2).min(Duration::from_secs(8));
            patience.pause(&awaited)?;
        }
        Err(wrong_secret(whom))
    }

    /// The door's addresses in the order to try them.
    fn candidates(&mut self, door: &Address, whom: &str) -> Result<Vec<SocketAddr>> {
        if door.network.is_empty() {
            return Err(Error::invalid_usage(format!(
                "{whom} is on another host and takes only local ranks, since its launcher put all ranks on one host \
                 or it has no network; set NCCL_SOCKET_IFNAME there to admit other hosts"
            )));
        }
        let interfaces = match &self.interfaces {
            Some(interfaces) => interfaces,
            None => self.interfaces.insert(interfaces::usable(self.filter)?),
        };
        let mut candidates = door.network.clone();
        candidates.sort_by_key(|candidate| {
            let ip = candidate.ip();
            let also_ours = interfaces.iter().any(|interface| interface.address == ip);
            let proven = self.proven.as_ref().is_some_and(|interface| interface.neighbours(ip));
            (also_ours, !proven, !interfaces.iter().any(|interface| interface.neighbours(ip)))
        });
        Ok(candidates)
    }
}

fn wrong_secret(whom: &str) -> Error {
    Error::invalid_usage(format!("{whom} holds another secret; all ranks need the same unique id"))
}

/// One try at a non-blocking TCP connection. `None` if it is refused or takes longer than `limit`.
pub(crate) fn connect_tcp(
    address: SocketAddr,
    limit: Duration,
    patience: &mut Patience<'_>,
    awaited: &str,
) -> Result<Option<Socket>> {
    let socket = match stream(Domain::for_address(address)) {
        Err(error) if error.raw_os_error() == Some(libc::EAFNOSUPPORT) => return Ok(None),
        socket => socket.context("cannot make a socket")?,
    };
    if socket.connect(&address.into()).is_err_and(|error| error.raw_os_error() != Some(libc::EINPROGRESS)) {
        return Ok(None);
    }
    let started = Instant::now();
    while !patience.slice(&mut [PollFd::new(&socket, PollFlags::OUT)], awaited)? {
        if started.elapsed() > limit {
            return Ok(None);
        }
    }
    // Calling a closed port on this host can, rarely, connect a socket to itself.
    let connected = socket.peer_addr().is_ok_and(|peer| socket.local_addr().is_ok_and(|own| own != peer));
    Ok(connected.then_some(socket))
}
