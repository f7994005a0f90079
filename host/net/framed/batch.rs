//! The wire format. A batch is one message, little-endian throughout:
//!
//! ```text
//! header   payload bytes: u32, record count: u32
//! payload  the data of each put, atomic operation and reply in record order, each padded to 8 bytes
//! records  24 bytes each: kind: u32, region: u32, offset: u64, length or value: u64
//! attachments  the data of each attached put in record order
//! ```
//!
//! An attachment goes between a socket and a window of host memory with no copy. It counts towards the batch's capacity,
//! but not its length. The payload is in one piece so that puts which adjoin take one copy.

use std::ops::Range;

use symlane_device_api::gin::Atomic;

use crate::base::error::{Error, Result};
use crate::net::Place;

pub(in crate::net) const HEADER_BYTES: usize = 8;
pub(super) const RECORD_BYTES: usize = 24;
pub(in crate::net) const ATOMIC_BYTES: u64 = size_of::<Atomic>() as u64;
const ATTACHED: u32 = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::net) enum Record {
    Put {
        to: Place,
        len: u64,
    },
    /// A put whose data follows the batch.
    Attached {
        to: Place,
        len: u64,
    },
    Add {
        to: Place,
        value: u64,
    },
    Store {
        to: Place,
        value: u64,
    },
    Get {
        from: Place,
        len: u64,
    },
    /// Its data is an [`Atomic`].
    Atomic {
        word: Place,
    },
    /// Answers the oldest unanswered get or atomic operation.
    Reply {
        len: u64,
    },
    Flush,
    /// Answers the oldest unanswered flush.
    Flushed,
}

impl Record {
    fn payload_len(&self) -> u64 {
        match *self {
            Self::Put { len, .. } | Self::Reply { len } => len,
            Self::Atomic { .. } => ATOMIC_BYTES,
            _ => 0,
        }
    }

    fn encode(self) -> [u8; RECORD_BYTES] {
        let nowhere = Place { region: 0, offset: 0 };
        let (kind, place, number): (u32, _, _) = match self {
            Self::Put { to, len } => (1, to, len),
            Self::Add { to, value } => (2, to, value),
            Self::Get { from, len } => (3, from, len),
            Self::Reply { len } => (4, nowhere, len),
            Self::Flush => (5, nowhere, 0),
            Self::Flushed => (6, nowhere, 0),
            Self::Store { to, value } => (7, to, value),
            Self::Atomic { word } => (8, word, 0),
            Self::Attached { to, len } => (ATTACHED, to, len),
        };
        let mut bytes = [0; RECORD_BYTES];
        bytes[..4].copy_from_slice(&kind.to_le_bytes());
        bytes[4..8].copy_from_slice(&place.region.to_le_bytes());
        bytes[8..16].copy_from_slice(&place.offset.to_le_bytes());
        bytes[16..].copy_from_slice(&number.to_le_bytes());
        bytes
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let place = Place { region: u32::from_le_bytes(field(bytes, 4)), offset: u64::from_le_bytes(field(bytes, 8)) };
        let number = u64::from_le_bytes(field(bytes, 16));
        Ok(match u32::from_le_bytes(field(bytes, 0)) {
            1 => Self::Put { to: place, len: number },
            2 => Self::Add { to: place, value: number },
            3 => Self::Get { from: place, len: number },
            4 => Self::Reply { len: number },
            5 => Self::Flush,
            6 => Self::Flushed,
            7 => Self::Store { to: place, value: number },
            8 => Self::Atomic { word: place },
            ATTACHED => Self::Attached { to: place, len: number },
            kind => return Err(Error::remote(format!("a frame is of the unknown kind {kind}"))),
        })
    }
}

pub(super) fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes[at..at + N].try_into().expect("the slice has N bytes")
}

/// The length of the whole batch that starts with `header`.
pub(in crate::net) fn batch_len(header: &[u8; HEADER_BYTES]) -> u64 {
    let [payload, records] = [0, 4].map(|at| u64::from(u32::from_le_bytes(field(header, at))));
    HEADER_BYTES as u64 + payload + records * RECORD_BYTES as u64
}

/// The most data that one record can carry in a batch of `capacity` bytes.
pub(super) fn largest_payload(capacity: usize) -> u64 {
    ((capacity - HEADER_BYTES - RECORD_BYTES) / 8 * 8) as u64
}

/// Lays out one batch after another. The caller fills in the payload.
pub(in crate::net) struct Builder {
    capacity: usize,
    payload: usize,
    attached: usize,
    records: Vec<u8>,
}

impl Builder {
    pub(in crate::net) fn new(capacity: usize) -> Self {
        Self { capacity, payload: 0, attached: 0, records: Vec::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// How much data one more record may carry, if there is room for one.
    pub(super) fn room(&self) -> Option<u64> {
        let used = HEADER_BYTES + self.payload + self.attached + self.records.len() + RECORD_BYTES;
        self.capacity.checked_sub(used).map(|room| (room / 8 * 8) as u64)
    }

    /// Appends a record that fits, and returns where in the batch its data belongs.
    pub(in crate::net) fn push(&mut self, record: Record) -> Range<usize> {
        let attached = if let Record::Attached { len, .. } = record { len } else { 0 };
        assert!(self.room().is_some_and(|room| record.payload_len() + attached <= room));
        self.attached += attached as usize;
        let (start, len) = (HEADER_BYTES + self.payload, record.payload_len() as usize);
        self.payload += len.next_multiple_of(8);
        self.records.extend_from_slice(&record.encode());
        start..start + len
    }

    /// Writes the header and the records around the payload, returns the batch's length, and starts the next batch.
    pub(in crate::net) fn finish(&mut self, batch: &mut [u8]) -> usize {
        let (start, count) = (HEADER_BYTES + self.payload, self.records.len() / RECORD_BYTES);
        let end = start + self.records.len();
        batch[..4].copy_from_slice(&(self.payload as u32).to_le_bytes());
        batch[4..8].copy_from_slice(&(count as u32).to_le_bytes());
        batch[start..end].copy_from_slice(&self.records);
        (self.payload, self.attached) = (0, 0);
        self.records.clear();
        end
    }
}

/// The target and the length of each attachment of a batch that is as long as its header says.
pub(in crate::net) fn attachments(batch: &[u8]) -> impl Iterator<Item = (Place, u64)> {
    let records = batch[HEADER_BYTES + u32::from_le_bytes(field(batch, 0)) as usize..].chunks_exact(RECORD_BYTES);
    records.filter(|bytes| u32::from_le_bytes(field(bytes, 0)) == ATTACHED).filter_map(|bytes| {
        match Record::decode(bytes) {
            Ok(Record::Attached { to, len }) => Some((to, len)),
            _ => None,
        }
    })
}

/// The records of a batch, each with its data. Nothing in `batch` is trusted.
pub(in crate::net) fn decode(batch: &[u8]) -> Result<impl Iterator<Item = Result<(Record, &[u8])>>> {
    let (header, body) = batch.split_first_chunk().ok_or_else(|| Error::remote("a batch has no header"))?;
    if batch_len(header) != batch.len() as u64 {
        return Err(Error::remote(format!("a batch of {} bytes claims to have {}", batch.len(), batch_len(header))));
    }
    let (mut payload, records) = body.split_at(u32::from_le_bytes(field(header, 0)) as usize);
    Ok(records.chunks_exact(RECORD_BYTES).map(move |bytes| {
        let record = Record::decode(bytes)?;
        let len = record.payload_len();
        let padded = len.checked_next_multiple_of(8).and_then(|padded| usize::try_from(padded).ok());
        let (data, rest) = padded
            .and_then(|padded| payload.split_at_checked(padded))
            .ok_or_else(|| Error::remote(format!("a frame of {len} bytes runs past the end of its batch")))?;
        payload = rest;
        Ok((record, &data[..len as usize]))
    }))
}
