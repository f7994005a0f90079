//! One non-blocking connection, and the cutting of its bytes into batches.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSlice, Read};
use std::net::Shutdown;
use std::os::fd::AsRawFd;

use socket2::Socket;

use crate::bootstrap::{GREETING_BYTES, Greeting, Opener, Sealer};
use crate::net::framed::batch::{HEADER_BYTES, batch_len};
use crate::net::staging::{Buffer, Pool};

/// A small batch arrives in one read of this size. The rest of a large one goes straight to its buffer.
const LOOKAHEAD_BYTES: usize = 8192;

pub(super) struct Link {
    pub socket: Socket,
    /// The rank at the other end: the one we called, or the one that has proved itself.
    pub peer: Option<usize>,
    pub greeted: bool,
    /// Whether the poller is watching for room to write.
    pub watches_room: bool,
    pub has_written: bool,
    /// Whether we have ended our writing. Batches then only wait in the outbox.
    retired: bool,
    unsent_greeting: Vec<u8>,
    outbox: VecDeque<Buffer>,
    /// How much of the first batch in the outbox has been written.
    written: usize,
    sealer: Option<Sealer>,
    /// That batch, once it has been encrypted.
    sealed: Option<Vec<u8>>,
    /// Set when the greeting has been read.
    pub opener: Option<Opener>,
    lookahead: Vec<u8>,
    unread: std::ops::Range<usize>,
    /// A batch that is still arriving, and its full length.
    partial: Option<(Buffer, usize)>,
    /// Whether the latest read emptied the socket, which saves the read that would say so.
    drained: bool,
}

pub(super) enum Received {
    Greeting(Greeting),
    Batch(Buffer),
    /// There is nothing more to read for now.
    Nothing,
    /// A batch is waiting, and the pool is empty.
    Starved,
    End,
}

impl Link {
    pub(super) fn new(socket: Socket, peer: Option<usize>) -> Self {
        Self {
            socket,
            peer,
            greeted: false,
            watches_room: false,
            has_written: false,
            retired: false,
            unsent_greeting: Vec::new(),
            outbox: VecDeque::new(),
            written: 0,
            sealer: None,
            sealed: None,
            opener: None,
            lookahead: vec![0; GREETING_BYTES],
            unread: 0..0,
            partial: None,
            drained: false,
        }
    }

    pub(super) fn greet(&mut self, greeting: Greeting, sealer: Option<Sealer>) {
        (self.unsent_greeting, self.sealer) = (greeting.0.to_vec(), sealer);
    }

    pub(super) fn queue(&mut self, batch: Buffer) {
        self.outbox.push_back(batch);
    }

    pub(super) fn has_unsent(&self) -> bool {
        !self.retired && (!self.outbox.is_empty() || !self.unsent_greeting.is_empty())
    }

    /// Ends our writing, if the peer has answered and no batch is under way.
    pub(super) fn retire_if_quiet(&mut self) {
        if self.greeted && !self.retired && !self.has_unsent() {
            self.retired = self.socket.shutdown(Shutdown::Write).is_ok();
        }
    }

    pub(super) fn is_retired(&self) -> bool {
        self.retired
    }

    /// Writes as much as the socket takes, and hands over each batch that has gone.
    pub(super) fn write(&mut self, mut sent: impl FnMut(Buffer)) -> io::Result<()> {
        const FLAGS: i32 = libc::MSG_NOSIGNAL;

        while self.has_unsent() {
            let whole = match (self.outbox.front(), &mut self.sealer) {
                (Some(batch), Some(sealer)) => self.sealed.get_or_insert_with(|| sealer.seal(batch.message())),
                (batch, _) => batch.map_or(&[][..], Buffer::message),
            };
            let (batch, length) = (&whole[self.written..], whole.len());
            let outcome = match &self.unsent_greeting[..] {
                [] => self.socket.send_with_flags(batch, FLAGS),
                greeting => self.socket.send_vectored_with_flags(&[greeting, batch].map(IoSlice::new), FLAGS),
            };
            let Some(count) = unless_blocked(outcome)? else { break };
            self.has_written = true;
            let greeting = count.min(self.unsent_greeting.len());
            self.unsent_greeting.drain(..greeting);
            self.written += count - greeting;
            if length == self.written {
                (self.written, self.sealed) = (0, None);
                self.outbox.pop_front().into_iter().for_each(&mut sent);
            }
        }
        Ok(())
    }

    /// Gives up on writing, and returns the batches that did not go.
    pub(super) fn abandon_writes(&mut self) -> impl Iterator<Item = Buffer> {
        self.unsent_greeting.clear();
        (self.written, self.sealed) = (0, None);
        self.outbox.drain(..)
    }

    pub(super) fn abandon_read(&mut self) -> Option<Buffer> {
        self.partial.take().map(|(buffer, _)| buffer)
    }

    pub(super) fn is_inside_a_batch(&self) -> bool {
        self.partial.is_some() || !self.unread.is_empty()
    }

    /// Whether closing now could lose written bytes: any that arrive after the close make the kernel drop the rest.
    /// What arrives meanwhile is thrown away, so that two closing ends do not wait for each other.
    pub(super) fn is_still_sending(&mut self, loopback: bool) -> bool {
        // Loopback loses nothing, so there is no need to wait for an acknowledgement that may be delayed.
        let request = if loopback { libc::SIOCOUTQNSD } else { libc::TIOCOUTQ };
        let mut bytes: libc::c_int = 0;
        // SAFETY: both requests store one int.
        let known = unsafe { libc::ioctl(self.socket.as_raw_fd(), request as _, &raw mut bytes) } == 0;
        let is_open = |socket: &Socket| unless_blocked((&*socket).read(&mut [0; 65536])).is_ok_and(|n| n != Some(0));
        known && bytes > 0 && self.has_written && is_open(&self.socket)
    }

    /// Returns the next thing to have arrived whole, and sets `moved` if any byte came.
    pub(super) fn read(&mut self, pool: &mut Pool, moved: &mut bool) -> io::Result<Received> {
        loop {
            if let Some(received) = self.cut(pool)? {
                return Ok(received);
            }
            if std::mem::take(&mut self.drained) {
                return Ok(Received::Nothing);
            }
            let space = match &mut self.partial {
                Some((buffer, full)) => {
                    let len = buffer.len;
                    &mut buffer.space()[len..*full]
                }
                None => {
                    self.lookahead.copy_within(self.unread.clone(), 0);
                    self.unread = 0..self.unread.len();
                    &mut self.lookahead[self.unread.end..]
                }
            };
            let read = match &mut self.opener {
                Some(opener) => opener.read(&self.socket, space),
                None => (&self.socket).read(space),
            };
            let Some(count) = unless_blocked(read)? else { return Ok(Received::Nothing) };
            if count == 0 {
                return Ok(Received::End);
            }
            (*moved, self.drained) = (true, count < space.len() && self.opener.is_none());
            match &mut self.partial {
                Some((buffer, _)) => buffer.len += count,
                None => self.unread.end += count,
            }
        }
    }

    /// Makes what it can of the bytes already read.
    fn cut(&mut self, pool: &mut Pool) -> io::Result<Option<Received>> {
        let unread = &self.lookahead[self.unread.clone()];
        if !self.greeted {
            // Until now the lookahead was one greeting long, so a stranger costs next to nothing.
            let Ok(greeting) = unread.try_into().map(Greeting) else { return Ok(None) };
            (self.lookahead, self.unread) = (vec![0; LOOKAHEAD_BYTES], 0..0);
            return Ok(Some(Received::Greeting(greeting)));
        }
        if let (None, Some(header)) = (&self.partial, unread.first_chunk::<HEADER_BYTES>()) {
            let Some(mut buffer) = pool.take() else { return Ok(Some(Received::Starved)) };
            let (full, limit) = (batch_len(header), buffer.capacity());
            if full > limit as u64 {
                pool.give(buffer);
                let cause = format!("a batch of {full} bytes is over the limit of {limit}");
                return Err(io::Error::new(ErrorKind::InvalidData, cause));
            }
            let len = unread.len().min(full as usize);
            buffer.space()[..len].copy_from_slice(&unread[..len]);
            buffer.len = len;
            self.unread.start += len;
            self.partial = Some((buffer, full as usize));
        }
        Ok(self.partial.take_if(|(buffer, full)| buffer.len == *full).map(|(buffer, _)| Received::Batch(buffer)))
    }
}

fn unless_blocked(outcome: io::Result<usize>) -> io::Result<Option<usize>> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(None),
        outcome => outcome.map(Some),
    }
}
