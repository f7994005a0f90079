//! Encryption of TCP connections with a key that all ranks were given.
//!
//! After the greetings, each direction of a connection is a run of records: a length, and so many bytes of
//! ChaCha20-Poly1305 with their tag. Each direction has a key of its own, so the record's number serves as the nonce.
//! A record that is changed, repeated, dropped or moved thus fails to open.

use std::io::{self, ErrorKind, Read};
use std::sync::Mutex;

use chacha20poly1305::{AeadInPlace, ChaCha20Poly1305, KeyInit, Nonce, Tag};

use super::secret::Secret;
use crate::base::error::{Error, Result};
use crate::base::sync::lock;

const SHORTEST_KEY: usize = 32;
const RECORD_BYTES: usize = u16::MAX as usize;
const LENGTH_BYTES: usize = size_of::<u16>();
const TAG_BYTES: usize = 16;

pub(super) type Key = [u8; 32];

static KEY: Mutex<Option<Key>> = Mutex::new(None);

pub(crate) fn set_process_key(phrase: Option<&[u8]>) -> Result<()> {
    if let Some(length) = phrase.map(<[u8]>::len).filter(|length| *length < SHORTEST_KEY) {
        return Err(Error::invalid_argument(format!("the key has {length} bytes; it needs at least {SHORTEST_KEY}")));
    }
    *lock(&KEY) = phrase.map(|phrase| *Secret::from_phrase(phrase));
    Ok(())
}

pub(super) fn process_key() -> Option<Key> {
    *lock(&KEY)
}

struct Records {
    cipher: ChaCha20Poly1305,
    count: u64,
}

impl Records {
    fn new(key: Key) -> Self {
        Self { cipher: ChaCha20Poly1305::new(&key.into()), count: 0 }
    }

    fn next_nonce(&mut self) -> Nonce {
        let mut nonce = Nonce::default();
        nonce[..8].copy_from_slice(&self.count.to_le_bytes());
        self.count += 1;
        nonce
    }
}

/// The sending end of one direction.
pub(crate) struct Sealer(Records);

impl Sealer {
    pub(super) fn new(key: Key) -> Self {
        Self(Records::new(key))
    }

    pub(crate) fn seal(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut sealed =
            Vec::with_capacity(bytes.len() + bytes.len().div_ceil(RECORD_BYTES) * (LENGTH_BYTES + TAG_BYTES));
        for record in bytes.chunks(RECORD_BYTES) {
            sealed.extend((record.len() as u16).to_le_bytes());
            let (start, nonce) = (sealed.len(), self.0.next_nonce());
            sealed.extend_from_slice(record);
            let tag = self.0.cipher.encrypt_in_place_detached(&nonce, &[], &mut sealed[start..]);
            sealed.extend(tag.expect("a record is far below the cipher's limit"));
        }
        sealed
    }
}

/// The receiving end of one direction.
pub(crate) struct Opener {
    records: Records,
    /// The record that is arriving, or that has been opened in place, and how much of it has arrived.
    record: Vec<u8>,
    arrived: usize,
    unread: std::ops::Range<usize>,
}

impl Opener {
    pub(super) fn new(key: Key) -> Self {
        Self { records: Records::new(key), record: Vec::new(), arrived: 0, unread: 0..0 }
    }

    /// Reads as from a plain socket. It keeps opened bytes back only when it has filled `space`.
    pub(crate) fn read(&mut self, mut socket: impl Read, space: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() {
            let length =
                self.record[..self.arrived].first_chunk().map(|length| usize::from(u16::from_le_bytes(*length)));
            let wanted = length.map_or(LENGTH_BYTES, |length| LENGTH_BYTES + length + TAG_BYTES);
            if self.arrived == wanted {
                self.open(wanted)?;
                continue;
            }
            self.record.resize(self.record.len().max(wanted), 0);
            match socket.read(&mut self.record[self.arrived..wanted])? {
                0 => return Ok(0),
                count => self.arrived += count,
            }
        }
        let count = (&self.record[self.unread.clone()]).read(space)?;
        self.unread.start += count;
        Ok(count)
    }

    fn open(&mut self, end: usize) -> io::Result<()> {
        let (text, tag) = self.record[LENGTH_BYTES..end].split_at_mut(end - LENGTH_BYTES - TAG_BYTES);
        let nonce = self.records.next_nonce();
        let opened = self.records.cipher.decrypt_in_place_detached(&nonce, &[], text, Tag::from_slice(tag));
        opened.map_err(|_| io::Error::new(ErrorKind::InvalidData, "encrypted bytes were changed on their way"))?;
        (self.arrived, self.unread) = (0, LENGTH_BYTES..end - TAG_BYTES);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opened(key: Key, mut sealed: &[u8]) -> io::Result<Vec<u8>> {
        let (mut opener, mut all, mut space) = (Opener::new(key), Vec::new(), [0; 1000]);
        loop {
            match opener.read(&mut sealed, &mut space)? {
                0 => return Ok(all),
                count => all.extend(&space[..count]),
            }
        }
    }

    #[test]
    fn bytes_arrive_whole_and_hidden() {
        let long: Vec<u8> = b"weights ".iter().copied().cycle().take(RECORD_BYTES + 9).collect();
        let mut sealer = Sealer::new([7; 32]);
        let sealed = [sealer.seal(&long), sealer.seal(b"!")].concat();
        assert!(!sealed.windows(7).any(|window| window == b"weights"));
        assert_eq!(opened([7; 32], &sealed).unwrap(), [&long[..], b"!"].concat());
    }

    #[test]
    fn nothing_opens_that_was_changed_repeated_or_moved() {
        let mut sealer = Sealer::new([7; 32]);
        let [first, second] = [b"ab", b"cd"].map(|text| sealer.seal(text));
        for order in [[&first, &first], [&second, &first]] {
            assert!(opened([7; 32], &order.map(Vec::as_slice).concat()).is_err());
        }
        assert!(opened([8; 32], &first).is_err());
        for at in 0..first.len() {
            let mut changed = first.clone();
            changed[at] ^= 1;
            assert!(opened([7; 32], &changed).unwrap_or_default().is_empty(), "{at}");
        }
    }
}
