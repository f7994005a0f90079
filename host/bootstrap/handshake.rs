//! Both ends of a new connection prove that they hold the secret, before either parses anything from the other.
//!
//! Each sends a [`Greeting`]: its rank, and an HMAC of that, its role and a nonce of the receiver's. A data connection
//! has the nonces from set-up, so data follows a greeting at once. A set-up connection swaps them first:
//!
//! | from | bytes |
//! | --- | --- |
//! | caller | a tag and its nonce |
//! | listener | its nonce and its greeting |
//! | caller | its greeting |
//! | listener | a byte of welcome |

use std::io::{Read, Write};

use socket2::Socket;

use super::deadline::{Deadline, Quiet, is_transient};
use super::encryption::{Opener, Sealer};
use super::secret::{Secret, random};
use crate::base::error::Result;

const TAG: &[u8; 8] = b"symlane1";
const HELLO_BYTES: usize = TAG.len() + size_of::<Nonce>();
pub(crate) const GREETING_BYTES: usize = 8 + 32;

pub(crate) type Nonce = [u8; 16];

pub(crate) struct Greeting(pub [u8; GREETING_BYTES]);

/// One end's greetings, and its check of those that it gets.
pub(crate) struct Greeter {
    secret: Secret,
    rank: u64,
    nonce: Nonce,
}

impl Greeter {
    /// For data connections, which are TCP.
    pub(crate) fn new(secret: Secret, rank: usize) -> Result<Self> {
        Ok(Self { secret: secret.for_connection(true), rank: rank as u64, nonce: random()? })
    }

    /// For a set-up connection. Its greetings hold for no other connection, and at no other listener.
    fn of_connection(
        socket: &Socket,
        secret: &Secret,
        listener: &ListenerName,
        nonces: [&[u8]; 2],
        rank: usize,
        nonce: Nonce,
    ) -> Self {
        let secret = secret.for_connection(!socket.local_addr().is_ok_and(|address| address.is_unix()));
        Self { secret: secret.derive(&[listener, nonces[0], nonces[1]]), rank: rank as u64, nonce }
    }

    pub(crate) fn nonce(&self) -> Nonce {
        self.nonce
    }

    /// Our greeting to the end with that nonce, as the caller or as the one called.
    pub(crate) fn greeting(&self, nonce: Nonce, calling: bool) -> Greeting {
        let mut bytes = [0; GREETING_BYTES];
        let rank = self.rank.to_le_bytes();
        bytes[..8].copy_from_slice(&rank);
        bytes[8..].copy_from_slice(&self.secret.sign(&[role(calling), &nonce, &rank]));
        Greeting(bytes)
    }

    /// What encrypts the bytes that follow that greeting, if there is a key. A greeting is made only once.
    pub(crate) fn sealer(&self, nonce: Nonce, calling: bool) -> Option<Sealer> {
        self.secret.record_key(&[role(calling), &nonce, &self.rank.to_le_bytes()]).map(Sealer::new)
    }

    /// Its counterpart, for the bytes that follow the greeting of `sender`.
    pub(crate) fn opener(&self, sender: usize, calling: bool) -> Option<Opener> {
        self.secret.record_key(&[role(calling), &self.nonce, &(sender as u64).to_le_bytes()]).map(Opener::new)
    }

    /// The rank that sent a greeting to us, if its proof holds.
    pub(crate) fn sender(&self, greeting: &Greeting, calling: bool) -> Option<usize> {
        let (rank, proof) = greeting.0.split_first_chunk()?;
        let holds = self.secret.verify(&[role(calling), &self.nonce, rank], proof);
        usize::try_from(u64::from_le_bytes(*rank)).ok().filter(|_| holds)
    }
}

fn role(calling: bool) -> &'static [u8] {
    if calling { b"caller" } else { b"called" }
}

/// The name of a listener. It is public.
pub(super) type ListenerName = [u8; 8];

/// Both directions of a set-up connection, if it is encrypted.
pub(super) type Ciphers = Option<Box<(Sealer, Opener)>>;

pub(super) enum Answer {
    Admitted(Ciphers),
    /// Something else listens there, or it has another secret.
    Stranger,
    HungUp,
}

/// The caller's side of a set-up connection.
pub(super) fn introduce(
    socket: &Socket,
    secret: &Secret,
    listener: &ListenerName,
    rank: usize,
    deadline: &mut Deadline<'_>,
    whom: &str,
) -> Result<Answer> {
    let ours: Nonce = random()?;
    let (mut theirs, mut greeting) = (Nonce::default(), Greeting([0; GREETING_BYTES]));
    let answered = deadline.write(socket, &[&TAG[..], &ours].concat(), whom)?
        && deadline.read(socket, &mut theirs, whom)?
        && deadline.read(socket, &mut greeting.0, whom)?;
    if !answered {
        return Ok(Answer::HungUp);
    }
    let greeter = Greeter::of_connection(socket, secret, listener, [&ours, &theirs], rank, ours);
    if greeter.sender(&greeting, false).is_none() {
        return Ok(Answer::Stranger);
    }
    // Writing to a TCP connection succeeds even if the listener has just dropped it.
    let welcome =
        deadline.write(socket, &greeter.greeting(theirs, true).0, whom)? && deadline.read(socket, &mut [0], whom)?;
    let ciphers = greeter.sealer(theirs, true).zip(greeter.opener(0, false)).map(Box::new);
    Ok(if welcome { Answer::Admitted(ciphers) } else { Answer::HungUp })
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Pending,
    Admit(usize),
    Refuse,
}

/// The listener's side. It never blocks, and never reads past the handshake.
pub(super) struct Challenge {
    nonce: Nonce,
    heard: [u8; HELLO_BYTES + GREETING_BYTES],
    length: usize,
    /// Set when the caller is admitted.
    pub ciphers: Ciphers,
}

impl Challenge {
    pub(super) fn new() -> Result<Self> {
        Ok(Self { nonce: random()?, heard: [0; HELLO_BYTES + GREETING_BYTES], length: 0, ciphers: None })
    }

    /// Whether the caller speaks this protocol.
    pub(super) fn has_said_hello(&self) -> bool {
        self.length >= HELLO_BYTES
    }

    pub(super) fn advance(&mut self, mut socket: &Socket, secret: &Secret, listener: &ListenerName) -> Verdict {
        loop {
            let wanted = if self.has_said_hello() { self.heard.len() } else { HELLO_BYTES };
            match socket.read(&mut self.heard[self.length..wanted]) {
                Ok(read @ 1..) => self.length += read,
                Err(error) if is_transient(&error) => return Verdict::Pending,
                Ok(0) | Err(_) => return Verdict::Refuse,
            }
            if !TAG.starts_with(&self.heard[..self.length.min(TAG.len())]) {
                return Verdict::Refuse;
            }
            if self.length < wanted {
                continue;
            }
            let (theirs, greeting) = self.heard[TAG.len()..].split_first_chunk().expect("a nonce follows the tag");
            // The caller knows whom it has called, so the listener gives no rank.
            let greeter = Greeter::of_connection(socket, secret, listener, [theirs, &self.nonce], 0, self.nonce);
            // A new socket always has room for these few bytes.
            let send = |bytes: &[u8]| Quiet(socket).write_all(bytes).is_ok();
            if wanted > HELLO_BYTES {
                let rank = greeting.try_into().ok().and_then(|greeting| greeter.sender(&Greeting(greeting), true));
                self.ciphers =
                    rank.and_then(|rank| greeter.sealer(*theirs, false).zip(greeter.opener(rank, true))).map(Box::new);
                return rank.filter(|_| send(&[1])).map_or(Verdict::Refuse, Verdict::Admit);
            }
            if !send(&[&self.nonce[..], &greeter.greeting(*theirs, false).0].concat()) {
                return Verdict::Refuse;
            }
        }
    }
}
