//! The first bytes in each direction of a connection: the sender's rank, and its proof of the job's secret.
//!
//! The challenge is the nonce in the receiver's address, which the sender already has. So data follows a greeting at
//! once, with no round trip.

use crate::bootstrap::{Secret, random};
use crate::error::Result;

pub(super) const GREETING_BYTES: usize = 8 + 32;

pub(super) type Nonce = [u8; 16];

pub(super) struct Greeting(pub [u8; GREETING_BYTES]);

pub(super) struct Greeter {
    secret: Secret,
    rank: u64,
    nonce: Nonce,
}

impl Greeter {
    pub(super) fn new(secret: Secret, rank: usize) -> Result<Self> {
        Ok(Self { secret, rank: rank as u64, nonce: random()? })
    }

    pub(super) fn nonce(&self) -> Nonce {
        self.nonce
    }

    /// Our greeting to the listener with that nonce, as the caller or as the one called.
    pub(super) fn greeting(&self, nonce: Nonce, calling: bool) -> Greeting {
        let mut bytes = [0; GREETING_BYTES];
        let rank = self.rank.to_le_bytes();
        bytes[..8].copy_from_slice(&rank);
        bytes[8..].copy_from_slice(&self.secret.sign(&[role(calling), &nonce, &rank]));
        Greeting(bytes)
    }

    /// The rank that sent a greeting to us, if its proof holds.
    pub(super) fn sender(&self, greeting: &Greeting, calling: bool) -> Option<usize> {
        let (rank, proof) = greeting.0.split_first_chunk()?;
        let holds = self.secret.verify(&[role(calling), &self.nonce, rank], proof);
        usize::try_from(u64::from_le_bytes(*rank)).ok().filter(|_| holds)
    }
}

fn role(calling: bool) -> &'static [u8] {
    if calling { b"data connection, caller" } else { b"data connection, called" }
}
