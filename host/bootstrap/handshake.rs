//! Both ends of a new connection prove that they hold the secret, before either parses anything from the other.
//!
//! The caller sends a tag and a nonce, the listener a nonce and its proof, the caller its proof and who it is, and the
//! listener a byte of welcome. Proofs cover both nonces and the listener's name, so that none can be replayed or shown
//! at another listener.

use std::io::{Read, Write};

use socket2::Socket;

use super::patience::{Patience, Quiet, is_transient};
use super::secret::{Secret, random};
use crate::error::Result;

const TAG: &[u8; 8] = b"symlane1";
const NONCE: usize = 16;
const PROOF: usize = 32;
const GREETING: usize = TAG.len() + NONCE;
const FROM_CALLER: usize = GREETING + PROOF + size_of::<u32>();

/// The name of a listener. It is public.
pub(super) type DoorName = [u8; 8];

pub(super) enum Answer {
    Admitted,
    /// Something else listens there, or it has another secret.
    Stranger,
    HungUp,
}

/// The caller's side. `who` reaches the listener along with the proof.
pub(super) fn introduce(
    socket: &Socket,
    secret: &Secret,
    door: &DoorName,
    who: u32,
    patience: &mut Patience<'_>,
    whom: &str,
) -> Result<Answer> {
    let mine = random::<NONCE>()?;
    let mut reply = [0; NONCE + PROOF];
    if !patience.write(socket, &[&TAG[..], &mine].concat(), whom)? || !patience.read(socket, &mut reply, whom)? {
        return Ok(Answer::HungUp);
    }
    let (theirs, proof) = reply.split_at(NONCE);
    if !secret.verify(&[b"listener", door, &mine, theirs], proof) {
        return Ok(Answer::Stranger);
    }
    let who = who.to_le_bytes();
    let proof = secret.sign(&[b"caller", door, &mine, theirs, &who]);
    // Writing to a TCP connection succeeds even if the listener has just dropped it.
    let welcome =
        patience.write(socket, &[&proof[..], &who].concat(), whom)? && patience.read(socket, &mut [0], whom)?;
    Ok(if welcome { Answer::Admitted } else { Answer::HungUp })
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Pending,
    Admit(u32),
    Refuse,
}

/// The listener's side. It never blocks, and never reads past the handshake.
pub(super) struct Challenge {
    nonce: [u8; NONCE],
    heard: [u8; FROM_CALLER],
    length: usize,
}

impl Challenge {
    pub(super) fn new() -> Result<Self> {
        Ok(Self { nonce: random()?, heard: [0; FROM_CALLER], length: 0 })
    }

    /// Whether the caller speaks this protocol.
    pub(super) fn was_greeted(&self) -> bool {
        self.length >= GREETING
    }

    pub(super) fn advance(&mut self, mut socket: &Socket, secret: &Secret, door: &DoorName) -> Verdict {
        loop {
            let wanted = if self.length < GREETING { GREETING } else { FROM_CALLER };
            match socket.read(&mut self.heard[self.length..wanted]) {
                Ok(read @ 1..) => self.length += read,
                Err(error) if is_transient(&error) => return Verdict::Pending,
                Ok(0) | Err(_) => return Verdict::Refuse,
            }
            if !TAG.starts_with(&self.heard[..self.length.min(TAG.len())]) {
                return Verdict::Refuse;
            }
            let theirs = &self.heard[TAG.len()..GREETING];
            if self.length == GREETING {
                // A new socket always has room for these few bytes.
                let proof = secret.sign(&[b"listener", door, theirs, &self.nonce]);
                if Quiet(socket).write_all(&[&self.nonce[..], &proof].concat()).is_err() {
                    return Verdict::Refuse;
                }
            } else if self.length == FROM_CALLER {
                let (proof, who) = self.heard[GREETING..].split_last_chunk().expect("the handshake ends in a number");
                let proven = secret.verify(&[b"caller", door, theirs, &self.nonce, who], proof);
                let welcomed = proven && Quiet(socket).write_all(&[1]).is_ok();
                return if welcomed { Verdict::Admit(u32::from_le_bytes(*who)) } else { Verdict::Refuse };
            }
        }
    }
}
