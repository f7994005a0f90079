//! A listener that admits only holders of a secret.
//!
//! Within a host it is an abstract Unix socket, which leaves no file. Its TCP ports are reserved from the start, so
//! that they can be told to others, but do not listen until there is reason to expect another host.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use serde::{Deserialize, Serialize};
use socket2::{Domain, SockAddr, Socket, Type};

use super::deadline::{is_transient, poll};
use super::fork::NotInherited;
use super::handshake::{Challenge, ListenerName, Verdict};
use super::interfaces;
use super::link::Link;
use super::peer_info::{HostId, host_id};
use super::secret::{Secret, random};
use crate::base::descriptor_limit;
use crate::base::error::{Context, Result};
use crate::base::faults;

/// Beyond this many, a new caller takes the place of one that has had its time. A rank that is dropped calls again.
const MAX_UNPROVEN: usize = 64;
const BACKLOG: i32 = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Address {
    pub host: HostId,
    pub name: ListenerName,
    pub network: Vec<SocketAddr>,
}

impl Address {
    pub(super) fn local(&self) -> SockAddr {
        SockAddr::unix(format!("\0symlane-{}", hex::encode(self.name))).expect("the name is short")
    }
}

pub(super) struct Listener {
    /// A forked child that kept the listener open would leave its callers waiting.
    not_inherited: Vec<NotInherited>,
    address: Address,
    sockets: Vec<Socket>,
    reserved: Vec<Socket>,
    unproven: Vec<Caller>,
    full_until: Option<Instant>,
}

struct Caller {
    socket: Socket,
    challenge: Challenge,
    since: Instant,
}

impl Caller {
    /// A rank says hello as soon as it has connected, but on a busy host it may be slow to answer.
    fn safe_until(&self) -> Instant {
        self.since + if self.challenge.has_said_hello() { Duration::from_secs(30) } else { Duration::from_millis(200) }
    }
}

impl Listener {
    pub(super) fn local() -> Result<Self> {
        faults::step("listen")?;
        let address = Address { host: host_id()?, name: random()?, network: Vec::new() };
        let listener = stream(Domain::UNIX).context("cannot make a socket")?;
        listener.bind(&address.local()).and_then(|()| listener.listen(BACKLOG)).context("cannot listen")?;
        let (reserved, unproven, full_until) = Default::default();
        let not_inherited = vec![NotInherited::new(listener.as_raw_fd())];
        Ok(Self { not_inherited, address, sockets: vec![listener], reserved, unproven, full_until })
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
        self.not_inherited.push(NotInherited::new(socket.as_raw_fd()));
        self.reserved.push(socket);
        Ok(port)
    }

    pub(super) fn open_to_network(&mut self) -> Result<()> {
        self.reserved.iter().try_for_each(|socket| socket.listen(BACKLOG)).context("cannot listen on a TCP port")?;
        self.sockets.append(&mut self.reserved);
        Ok(())
    }

    pub(super) fn address(&self) -> &Address {
        &self.address
    }

    /// What to wait on before [`Self::admit`] has more to do, though no longer than until [`Self::full_until`].
    pub(super) fn poll_fds(&self) -> Vec<PollFd<'_>> {
        let listeners = self.sockets.iter().filter(|_| self.full_until.is_none());
        let sockets = listeners.chain(self.unproven.iter().map(|caller| &caller.socket));
        sockets.map(|socket| PollFd::new(socket, PollFlags::IN)).collect()
    }

    pub(super) fn full_until(&self) -> Option<Instant> {
        self.full_until
    }

    /// The callers that have now proven themselves, each with the rank that it gave. Never blocks.
    pub(super) fn admit(&mut self, secret: &Secret) -> Result<Vec<(Link, usize)>> {
        let mut admitted = Vec::new();
        for mut caller in std::mem::take(&mut self.unproven) {
            match caller.challenge.advance(&caller.socket, secret, &self.address.name) {
                Verdict::Pending => self.unproven.push(caller),
                Verdict::Admit(rank) => admitted.push((Link::new(caller.socket, caller.challenge.ciphers), rank)),
                Verdict::Refuse => log!(DEBUG, "dropped a caller that did not prove the job's secret"),
            }
        }
        self.full_until = None;
        match (0..self.sockets.len()).try_for_each(|listener| self.accept_from(listener)) {
            // An error comes again in the next step, when those just admitted can be told of it.
            Err(error) if admitted.is_empty() => Err(error),
            _ => Ok(admitted),
        }
    }

    fn accept_from(&mut self, listener: usize) -> Result<()> {
        // With no descriptor left, `accept` fails even if nobody is calling.
        while poll(&mut [PollFd::new(&self.sockets[listener], PollFlags::IN)], Some(Duration::ZERO))? > 0 {
            if self.unproven.len() == MAX_UNPROVEN && !self.make_room() {
                break;
            }
            match self.sockets[listener].accept() {
                Ok((socket, _)) => {
                    socket.set_nonblocking(true).context("cannot set up a connection")?;
                    self.unproven.push(Caller { socket, challenge: Challenge::new()?, since: Instant::now() });
                }
                Err(error) if is_transient(&error) || error.kind() == ErrorKind::ConnectionAborted => break,
                // Not sooner, because the ranks that a launcher starts would inherit the limit.
                Err(error) if error.raw_os_error() == Some(libc::EMFILE) && descriptor_limit::raise() => {}
                Err(error) if self.unproven.is_empty() => return Err(error).context("cannot accept a connection"),
                // Strangers may be what has used up the descriptors.
                Err(_) if self.make_room() => {}
                Err(_) => break,
            }
        }
        Ok(())
    }

    /// Drops a caller that has had its time. If none has, later callers stay in the backlog until one has.
    fn make_room(&mut self) -> bool {
        let now = Instant::now();
        let overdue = self.unproven.iter().position(|caller| caller.safe_until() <= now);
        self.full_until = self.unproven.iter().map(Caller::safe_until).min().filter(|_| overdue.is_none());
        overdue.map(|index| self.unproven.remove(index)).is_some()
    }
}

pub(super) fn stream(domain: Domain) -> std::io::Result<Socket> {
    Socket::new(domain, Type::STREAM.nonblocking(), None)
}
