//! The unique id: where a rendezvous is, and the secret that admits ranks to it.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;

use sha2::{Digest, Sha256};
use symlane_device_api::host_api::UNIQUE_ID_BYTES;

use super::listener::Address;
use super::secret::Secret;
use super::wire;
use crate::base::error::{Error, Result};

const CHECK_BYTES: usize = 4;
const BODY_BYTES: usize = UNIQUE_ID_BYTES - CHECK_BYTES;
/// A real root has a random name.
const NO_ROOT: [u8; 8] = [0; 8];

/// Tells ranks where the rendezvous is, and lets them in. Whoever holds it can join the job, so hand it only to the
/// ranks.
///
/// It converts to and from 128 bytes, which are an `ncclUniqueId`, and to and from hexadecimal text.
///
/// ```
/// use symlane::UniqueId;
///
/// let id = UniqueId::new()?;
/// assert_eq!(id.to_string().parse::<UniqueId>()?, id);
/// assert_eq!(UniqueId::from_bytes(&id.to_bytes())?, id);
/// # Ok::<(), symlane::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UniqueId {
    pub(super) secret: Secret,
    pub(super) root: Address,
}

impl UniqueId {
    /// The size of an id as bytes.
    pub const BYTES: usize = UNIQUE_ID_BYTES;

    /// Keeps as many of the root's addresses as fit.
    pub(super) fn of(secret: Secret, mut root: Address) -> Self {
        while wire::encode(&(&secret, &root)).len() > BODY_BYTES {
            root.network.pop();
        }
        Self { secret, root }
    }

    /// An id that names no root, only the store through which rank 0 will hand out one that does.
    pub(crate) fn of_store(address: SocketAddr) -> Self {
        // An address is encoded without its scope, so that takes the host's place.
        let scope = if let SocketAddr::V6(address) = address { address.scope_id() } else { 0 };
        let root = Address { host: u64::from(scope).to_le_bytes(), name: NO_ROOT, network: vec![address] };
        Self { secret: Secret::from_phrase(&[]), root }
    }

    /// What [`Self::of_store`] was given, if it made this id.
    pub(crate) fn store_address(&self) -> Option<SocketAddr> {
        let mut address = *self.root.network.first().filter(|_| self.root.name == NO_ROOT)?;
        if let SocketAddr::V6(address) = &mut address {
            address.set_scope_id(u64::from_le_bytes(self.root.host) as u32);
        }
        Some(address)
    }

    /// The id as bytes, to send to the other ranks.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let mut bytes = [0; Self::BYTES];
        let encoded = wire::encode(&(&self.secret, &self.root));
        bytes[..encoded.len()].copy_from_slice(&encoded);
        let (body, check) = bytes.split_at_mut(BODY_BYTES);
        check.copy_from_slice(&checksum(body));
        bytes
    }

    /// Reads what [`Self::to_bytes`] or `ncclGetUniqueId` gave. Damaged ids, and those of NCCL itself, are refused.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let intact = bytes.split_at_checked(BODY_BYTES).filter(|(body, check)| checksum(body) == **check);
        let (secret, root) = intact.and_then(|(body, _)| wire::decode(body).ok()).ok_or_else(not_an_id)?;
        Ok(Self { secret, root })
    }
}

/// The prefix changes with the handshake, so that versions which cannot talk do not wait for each other.
fn checksum(body: &[u8]) -> [u8; CHECK_BYTES] {
    let digest = Sha256::new_with_prefix("symlane id 2").chain_update(body).finalize();
    *digest.first_chunk().expect("a digest is longer than a checksum")
}

fn not_an_id() -> Error {
    Error::invalid_argument(
        "the unique id is damaged, or did not come from symlane's ncclGetUniqueId, or from this version's; pass all 128 bytes",
    )
}

impl fmt::Display for UniqueId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&hex::encode(self.to_bytes()))
    }
}

impl FromStr for UniqueId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_bytes(&hex::decode(text.trim()).map_err(|_| not_an_id())?)
    }
}
