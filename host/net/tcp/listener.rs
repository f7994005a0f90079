//! The socket on which a rank takes its peers' calls.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use socket2::{Domain, Socket, Type};

use crate::base::error::{Context, Result};
use crate::net::Config;

pub(super) struct Listener {
    pub socket: Socket,
    pub bound: SocketAddr,
}

impl Listener {
    pub(super) fn open(config: &Config) -> Result<Self> {
        let ip = listening_ip(config);
        Self::bind(SocketAddr::new(ip, 0)).with_context(|| format!("cannot listen on {ip}"))
    }

    fn bind(wanted: SocketAddr) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(wanted), Type::STREAM.nonblocking(), None)?;
        if wanted.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        socket.bind(&wanted.into())?;
        socket.listen(i32::MAX)?;
        let bound = socket.local_addr()?.as_socket().ok_or(ErrorKind::Unsupported)?;
        Ok(Self { socket, bound })
    }

    pub(super) fn next_caller(&self) -> Result<Option<Socket>> {
        match self.socket.accept4(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK) {
            Ok((socket, _)) => Ok(Some(socket)),
            Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM)) => {
                Err(error).context("cannot accept a peer's connection")
            }
            // Nobody is calling, or the caller has already gone.
            Err(_) => Ok(None),
        }
    }
}

/// The address by which all peers know us, which is loopback within a host; or else any.
fn listening_ip(config: &Config) -> IpAddr {
    let mut ours = config.routes.iter().map(|&(ours, _)| ours);
    match config.routes[config.rank].0 {
        own if ours.clone().all(|ip| ip == own) => own,
        _ if ours.any(|ip| ip.is_ipv6()) => Ipv6Addr::UNSPECIFIED.into(),
        _ => Ipv4Addr::UNSPECIFIED.into(),
    }
}
