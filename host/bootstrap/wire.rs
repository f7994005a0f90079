//! Frames on a socket: a length, whether descriptors came with it, and a message in postcard's encoding.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::error::{Error, Result};

/// The largest message between ranks during set-up. It may hold the parts of half of all ranks.
const MAX_MESSAGE_BYTES: usize = 1 << 30;
const HEADER_BYTES: usize = 5;

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("our messages hold only what postcard can encode")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(nonsense)
}

/// The first `count` of the values that lie end to end in `bytes`.
pub(super) fn decode_many<'a, T: Deserialize<'a>>(bytes: &'a [u8], count: usize) -> Result<Vec<T>> {
    let mut reader = postcard::Deserializer::from_bytes(bytes);
    (0..count).map(|_| T::deserialize(&mut reader).map_err(nonsense)).collect()
}

fn nonsense(cause: postcard::Error) -> Error {
    Error::remote(format!("a set-up message makes no sense ({cause}); do all ranks run the same symlane?"))
}

/// Encoded like a `Vec<u8>`, but in one copy and not byte by byte.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Bytes(
    #[serde(serialize_with = "serialize_bytes", deserialize_with = "deserialize_bytes")] pub Vec<u8>,
);

pub(super) fn serialize_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

fn deserialize_bytes<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    <&[u8]>::deserialize(deserializer).map(<[u8]>::to_vec)
}

/// A message ready for any number of sockets.
pub(super) type Frame = Arc<[u8]>;

pub(super) fn frame(message: &impl Serialize, with_fds: bool) -> Result<Frame> {
    let body = encode(message);
    check_length(body.len())?;
    Ok([&(body.len() as u32).to_le_bytes()[..], &[u8::from(with_fds)], &body].concat().into())
}

fn check_length(bytes: usize) -> Result<()> {
    if bytes > MAX_MESSAGE_BYTES {
        return Err(Error::invalid_usage(format!(
            "a set-up message has {bytes} bytes; the limit is {MAX_MESSAGE_BYTES}"
        )));
    }
    Ok(())
}

/// The descriptors of one frame, or why they were lost on the way.
pub(super) type Descriptors = Result<Vec<OwnedFd>>;

/// Cuts a stream into messages. It holds no more than the bytes that it was given.
#[derive(Default)]
pub(super) struct Decoder {
    bytes: Vec<u8>,
    consumed: usize,
    descriptors: VecDeque<Descriptors>,
}

impl Decoder {
    /// Descriptors arrive with the first byte of their frame, so their order is that of the frames.
    pub(super) fn push(&mut self, bytes: &[u8], descriptors: Option<Descriptors>) {
        self.bytes.drain(..std::mem::take(&mut self.consumed));
        self.bytes.extend_from_slice(bytes);
        self.descriptors.extend(descriptors);
    }

    pub(super) fn next<T: DeserializeOwned>(&mut self) -> Result<Option<(T, Descriptors)>> {
        let Some((&[a, b, c, d, with_fds], rest)) = self.bytes[self.consumed..].split_first_chunk() else {
            return Ok(None);
        };
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        check_length(length)?;
        let Some(body) = rest.get(..length) else { return Ok(None) };
        let message = decode(body)?;
        self.consumed += HEADER_BYTES + length;
        if self.consumed == self.bytes.len() {
            (self.bytes, self.consumed) = (Vec::new(), 0);
        }
        let descriptors = match with_fds {
            0 => Ok(Vec::new()),
            _ => self.descriptors.pop_front().ok_or_else(|| Error::remote("a message lacks its descriptors"))?,
        };
        Ok(Some((message, descriptors)))
    }
}
