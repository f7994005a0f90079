//! A proven connection that carries messages and descriptors. Nothing here blocks.

use std::collections::VecDeque;
use std::io::{IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::IpAddr;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Mutex, OnceLock};

use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, ReturnFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use socket2::Socket;

use super::encryption::{Opener, Sealer};
use super::fork::NotInherited;
use super::handshake::Ciphers;
use super::interfaces::canonical_ip;
use super::wire::{Decoder, Descriptors, Frame};
use crate::base::error::{Context, Error, Result};
use crate::base::sync::lock;

const MAX_DESCRIPTORS: usize = 16;
const CONTROL_BYTES: usize = rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS));

pub(super) struct Link {
    _not_inherited: NotInherited,
    socket: Socket,
    is_tcp: bool,
    /// The socket gives its error once, to whichever call comes first.
    error: OnceLock<Errno>,
    outbox: Mutex<Outbox>,
    inbox: Mutex<(Decoder, Option<Opener>)>,
}

#[derive(Default)]
struct Outbox {
    frames: VecDeque<(Frame, Vec<Arc<OwnedFd>>)>,
    /// How much of the first frame has gone.
    sent: usize,
    sealer: Option<Sealer>,
}

pub(super) enum Received<T> {
    Message(T, Descriptors),
    Nothing,
    Closed,
}

impl Link {
    pub(super) fn new(socket: Socket, ciphers: Ciphers) -> Self {
        // Only TCP has the option, and a link works without it.
        let is_tcp = socket.set_tcp_nodelay(true).is_ok();
        let _not_inherited = NotInherited::new(socket.as_raw_fd());
        let (sealer, opener) = ciphers.map(|ciphers| *ciphers).unzip();
        let (outbox, inbox) =
            (Mutex::new(Outbox { sealer, ..Outbox::default() }), Mutex::new((Decoder::default(), opener)));
        Self { _not_inherited, socket, is_tcp, error: OnceLock::new(), outbox, inbox }
    }

    /// Our address and theirs, if the link is TCP.
    pub(super) fn route(&self) -> Option<(IpAddr, IpAddr)> {
        canonical_ip(self.socket.local_addr()).zip(canonical_ip(self.socket.peer_addr()))
    }

    /// Why a closed link did not end in order, which leaves open whether its peer still runs. A broken pipe follows an
    /// orderly end, and on one host so does every error.
    pub(super) fn fault(&self) -> Option<Errno> {
        self.error.get().copied().filter(|cause| self.is_tcp && *cause != Errno::PIPE)
    }

    pub(super) fn poll_fd(&self) -> PollFd<'_> {
        let output = if self.is_flushed() { PollFlags::empty() } else { PollFlags::OUT };
        PollFd::new(&self.socket, PollFlags::IN | output)
    }

    pub(super) fn is_flushed(&self) -> bool {
        lock(&self.outbox).frames.is_empty()
    }

    /// Queues a frame and sends what fits. A broken connection shows when receiving, after its last messages.
    pub(super) fn send(&self, frame: Frame, descriptors: Vec<Arc<OwnedFd>>) -> Result<()> {
        let mut outbox = lock(&self.outbox);
        let sealed = outbox.sealer.as_mut().map(|sealer| sealer.seal(&frame).into());
        outbox.frames.push_back((sealed.unwrap_or(frame), descriptors));
        drop(outbox);
        self.flush()
    }

    pub(super) fn flush(&self) -> Result<()> {
        let outbox = &mut *lock(&self.outbox);
        while let Some((frame, descriptors)) = outbox.frames.front_mut() {
            let borrowed: Vec<BorrowedFd<'_>> = descriptors.iter().map(|descriptor| descriptor.as_fd()).collect();
            let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
            let mut control = SendAncillaryBuffer::new(&mut space);
            if !borrowed.is_empty() && !control.push(SendAncillaryMessage::ScmRights(&borrowed)) {
                return Err(Error::internal(format!("a message has more than {MAX_DESCRIPTORS} descriptors")));
            }
            match sendmsg(&self.socket, &[IoSlice::new(&frame[outbox.sent..])], &mut control, SendFlags::NOSIGNAL) {
                Ok(sent) => {
                    outbox.sent += sent;
                    descriptors.clear();
                    if outbox.sent == frame.len() {
                        outbox.frames.pop_front();
                        outbox.sent = 0;
                    }
                }
                Err(Errno::INTR) => {}
                // The kernel limits the descriptors in flight, and receivers will take some off.
                Err(Errno::AGAIN | Errno::TOOMANYREFS) => break,
                Err(error @ (Errno::NOMEM | Errno::NOBUFS | Errno::BADF | Errno::INVAL)) => {
                    return Err(error).context("cannot send to a peer");
                }
                Err(cause) => {
                    self.error.get_or_init(|| cause);
                    (outbox.frames, outbox.sent) = Default::default();
                }
            }
        }
        Ok(())
    }

    pub(super) fn receive<T: DeserializeOwned>(&self) -> Result<Received<T>> {
        let (decoder, opener) = &mut *lock(&self.inbox);
        loop {
            if let Some((message, descriptors)) = decoder.next()? {
                return Ok(Received::Message(message, descriptors));
            }
            let mut bytes = [0; 8192];
            let received = match opener.as_mut().map(|opener| opener.read(&self.socket, &mut bytes)) {
                None => self.receive_plain(&mut bytes),
                Some(Ok(count)) => Ok((count, None)),
                Some(Err(error)) => Err(Errno::from_io_error(&error).ok_or_else(|| Error::remote(error.to_string()))?),
            };
            match received {
                Ok((count @ 1.., descriptors)) => decoder.push(&bytes[..count], descriptors),
                Err(Errno::INTR) => {}
                Err(Errno::AGAIN) => return Ok(Received::Nothing),
                Ok(_) => return Ok(Received::Closed),
                Err(cause) => {
                    self.error.get_or_init(|| cause);
                    return Ok(Received::Closed);
                }
            }
        }
    }

    fn receive_plain(&self, bytes: &mut [u8]) -> rustix::io::Result<(usize, Option<Descriptors>)> {
        let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let received = recvmsg(&self.socket, &mut [IoSliceMut::new(bytes)], &mut control, RecvFlags::CMSG_CLOEXEC)?;
        Ok((received.bytes, descriptors_in(&mut control, received.flags)))
    }
}

fn descriptors_in(control: &mut RecvAncillaryBuffer<'_>, flags: ReturnFlags) -> Option<Descriptors> {
    let mut descriptors = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            descriptors.extend(rights);
        }
    }
    if flags.contains(ReturnFlags::CTRUNC) {
        return Some(Err(Errno::MFILE).context("cannot take a peer's memory"));
    }
    (!descriptors.is_empty()).then_some(Ok(descriptors))
}

impl Drop for Link {
    /// Closing a TCP socket with input unread resets it, which could discard our last words.
    fn drop(&mut self) {
        let mut bytes = [0; 8192];
        while rustix::net::recv(&self.socket, &mut bytes, RecvFlags::DONTWAIT)
            .is_ok_and(|(read, _)| read == bytes.len())
        {}
    }
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};
    use std::time::Duration;

    use super::*;

    /// The fault that a link shows after its peer has closed, by a reset if `linger` is zero.
    fn fault_after(linger: Option<Duration>) -> Option<Errno> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = Link::new(TcpStream::connect(listener.local_addr().unwrap()).unwrap().into(), None);
        Socket::from(listener.accept().unwrap().0).set_linger(linger).unwrap();
        assert!(matches!(link.receive::<()>(), Ok(Received::Closed)));
        link.fault()
    }

    #[test]
    fn a_reset_is_told_from_the_end_of_a_process() {
        assert_eq!(fault_after(None), None);
        assert_eq!(fault_after(Some(Duration::ZERO)), Some(Errno::CONNRESET));
    }
}
