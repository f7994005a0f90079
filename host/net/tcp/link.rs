//! One non-blocking connection, and the cutting of its bytes into batches.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSlice, Read};
use std::net::Shutdown;
use std::os::fd::AsRawFd;

use socket2::Socket;

use crate::bootstrap::{GREETING_BYTES, Greeting, Opener, Sealer};
use crate::net::RegionId;
use crate::net::framed::batch::{HEADER_BYTES, attachments, batch_len};
use crate::net::regions::Regions;
use crate::net::staging::{Attachment, Buffer, Pool};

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
    /// What is left of its attachments, once the batch itself is whole. One with no window to go to has address 0.
    landing: VecDeque<Attachment>,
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
            landing: VecDeque::new(),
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
        while self.has_unsent() {
            if let (Some(batch), Some(sealer), None) = (self.outbox.front_mut(), &mut self.sealer, &self.sealed) {
                batch.take_in_attachments();
                self.sealed = Some(sealer.seal(batch.message()));
            }
            let (outcome, length) = self.write_once();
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

    /// Offers the socket the rest of the greeting and of the first batch. Also gives that batch's length on the wire.
    fn write_once(&self) -> (io::Result<usize>, usize) {
        const FLAGS: i32 = libc::MSG_NOSIGNAL;

        let plain = self.outbox.front().filter(|_| self.sealed.is_none()).into_iter().flat_map(Buffer::parts);
        let parts = self.sealed.as_deref().into_iter().chain(plain);
        let length: usize = parts.clone().map(<[u8]>::len).sum();
        if let Some(only) =
            parts.clone().next().filter(|first| first.len() == length && self.unsent_greeting.is_empty())
        {
            return (self.socket.send_with_flags(&only[self.written..], FLAGS), length);
        }
        // Nothing of a batch is written before all of the greeting.
        let mut parts: Vec<_> = [&self.unsent_greeting[..]].into_iter().chain(parts).map(IoSlice::new).collect();
        let mut rest = &mut parts[..];
        IoSlice::advance_slices(&mut rest, self.written);
        (self.socket.send_vectored_with_flags(rest, FLAGS), length)
    }

    /// Gives up on writing, and returns the batches that did not go.
    pub(super) fn abandon_writes(&mut self) -> impl Iterator<Item = Buffer> {
        self.unsent_greeting.clear();
        (self.written, self.sealed) = (0, None);
        self.outbox.drain(..)
    }

    /// Afterwards nothing here touches the region.
    pub(super) fn let_go(&mut self, id: RegionId) {
        self.outbox.iter_mut().for_each(|batch| batch.let_go(id));
        self.landing.iter_mut().filter(|it| it.region == id).for_each(|it| it.address = 0);
    }

    pub(super) fn abandon_read(&mut self) -> Option<Buffer> {
        self.landing.clear();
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
    pub(super) fn read(&mut self, pool: &mut Pool, regions: &Regions, moved: &mut bool) -> io::Result<Received> {
        loop {
            if let Some(received) = self.cut(pool, regions)? {
                return Ok(received);
            }
            if std::mem::take(&mut self.drained) {
                return Ok(Received::Nothing);
            }
            let space = match &mut self.partial {
                Some((buffer, full)) => room(buffer, *full, self.landing.front()),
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
            if self.partial.is_none() {
                self.unread.end += count;
            } else if let Some(batch) = self.advance(count, regions)? {
                return Ok(Received::Batch(batch));
            }
        }
    }

    /// Notes that `count` bytes have filled the batch's [`room`], and returns the batch once nothing is missing.
    fn advance(&mut self, count: usize, regions: &Regions) -> io::Result<Option<Buffer>> {
        let Some((buffer, full)) = &mut self.partial else { return Ok(None) };
        if let Some(front) = self.landing.front_mut() {
            (front.address, front.len) =
                (if front.address == 0 { 0 } else { front.address + count }, front.len - count);
        } else {
            buffer.len += count;
            if buffer.len < *full {
                return Ok(None);
            }
            let mut left = (buffer.capacity() - *full) as u64;
            for (to, len) in attachments(buffer.message()) {
                left = left.checked_sub(len).ok_or_else(|| too_long(len, left))?;
                let address = regions.locate(to, len).ok().filter(|it| it.is_host()).map_or(0, |it| it.address);
                self.landing.push_back(Attachment { region: to.region, address, len: len as usize });
            }
        }
        self.landing.retain(|attachment| attachment.len > 0);
        Ok(self.partial.take_if(|_| self.landing.is_empty()).map(|(buffer, _)| buffer))
    }

    /// Makes what it can of the bytes already read.
    fn cut(&mut self, pool: &mut Pool, regions: &Regions) -> io::Result<Option<Received>> {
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
                return Err(too_long(full, limit as u64));
            }
            buffer.len = 0;
            self.partial = Some((buffer, full as usize));
        }
        while let Some((buffer, full)) = self.partial.as_mut().filter(|_| !self.unread.is_empty()) {
            let space = room(buffer, *full, self.landing.front());
            let count = space.len().min(self.unread.len());
            space[..count].copy_from_slice(&self.lookahead[self.unread.start..][..count]);
            self.unread.start += count;
            if let Some(batch) = self.advance(count, regions)? {
                return Ok(Some(Received::Batch(batch)));
            }
        }
        Ok(None)
    }
}

/// Where the next bytes of a batch of `full` bytes belong. An attachment with no window is read into the spare room.
fn room<'a>(buffer: &'a mut Buffer, full: usize, landing: Option<&Attachment>) -> &'a mut [u8] {
    let filled = buffer.len;
    match landing {
        None => &mut buffer.space()[filled..full],
        Some(&Attachment { address: 0, len, .. }) => &mut buffer.space()[full..][..len],
        // SAFETY: the range lies in a registered region, and a kernel must leave a put's target alone.
        Some(&Attachment { address, len, .. }) => unsafe { std::slice::from_raw_parts_mut(address as *mut u8, len) },
    }
}

fn too_long(bytes: u64, limit: u64) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("a batch of {bytes} bytes is over the limit of {limit}"))
}

fn unless_blocked(outcome: io::Result<usize>) -> io::Result<Option<usize>> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(None),
        outcome => outcome.map(Some),
    }
}
