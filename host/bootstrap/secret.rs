//! The secret that admits a rank. It is only ever proven, by HMAC, and never sent over our own sockets.

use std::fmt;
use std::ops::Deref;

use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::Aead;
use hmac::{Hmac, Mac};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use super::encryption::Key;
use super::wire;
use crate::base::error::{Context, Result};

const SEAL_NONCE_BYTES: usize = 24;

/// Bytes from the kernel's generator.
pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    let mut filled = 0;
    while filled < N {
        let fill = || rustix::rand::getrandom(&mut bytes[filled..], rustix::rand::GetRandomFlags::empty());
        filled += rustix::io::retry_on_intr(fill).context("cannot get random bytes")?;
    }
    Ok(bytes)
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Secret {
    bytes: [u8; 32],
    /// The key for TCP connections. It never travels.
    #[serde(skip)]
    key: Option<Key>,
}

impl Secret {
    pub(crate) fn random() -> Result<Self> {
        random().map(|bytes| Self { bytes, key: None })
    }

    /// A secret made from a passphrase of any length.
    pub(crate) fn from_phrase(phrase: &[u8]) -> Self {
        Self { bytes: [0; 32], key: None }.derive(&[phrase])
    }

    /// Another secret, from which this one cannot be worked out.
    pub(crate) fn derive(&self, parts: &[&[u8]]) -> Self {
        Self { bytes: self.sign(parts), key: self.key }
    }

    pub(super) fn with_key(self, key: Option<Key>) -> Self {
        Self { key, ..self }
    }

    /// What a connection must prove. Over TCP that takes the key too.
    pub(super) fn for_connection(&self, is_tcp: bool) -> Self {
        match self.key {
            Some(key) if is_tcp => self.derive(&[b"key", &key]),
            _ => self.clone().with_key(None),
        }
    }

    /// The key of one direction of such a connection, if it is encrypted.
    pub(super) fn record_key(&self, parts: &[&[u8]]) -> Option<Key> {
        self.key.map(|_| self.derive(&[b"records"]).sign(parts))
    }

    pub(crate) fn sign(&self, parts: &[&[u8]]) -> [u8; 32] {
        self.mac(parts).finalize().into_bytes().into()
    }

    /// Takes the same time wherever `proof` is wrong.
    pub(crate) fn verify(&self, parts: &[&[u8]], proof: &[u8]) -> bool {
        self.mac(parts).verify_slice(proof).is_ok()
    }

    /// Encrypts a value, so that only holders of this secret can read it or change it unnoticed.
    pub(crate) fn seal(&self, value: &impl Serialize) -> Result<Vec<u8>> {
        let nonce = random::<SEAL_NONCE_BYTES>()?;
        let sealed = self.cipher().encrypt(&nonce.into(), &*wire::encode(value)).expect("the value is under 256 GiB");
        Ok([&nonce[..], &sealed].concat())
    }

    /// What [`Self::seal`] was given, if that was with this secret.
    pub(crate) fn open<T: DeserializeOwned>(&self, sealed: &[u8]) -> Option<T> {
        let (nonce, sealed) = sealed.split_first_chunk::<SEAL_NONCE_BYTES>()?;
        wire::decode(&self.cipher().decrypt(nonce.into(), sealed).ok()?).ok()
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        chacha20poly1305::KeyInit::new(&self.sign(&[b"seal"]).into())
    }

    fn mac(&self, parts: &[&[u8]]) -> Hmac<Sha256> {
        let mut mac = Hmac::<Sha256>::new_from_slice(&self.bytes).expect("HMAC takes keys of any length");
        for part in parts {
            // With the lengths in, no two lists of parts give the same input.
            mac.update(&(part.len() as u64).to_le_bytes());
            mac.update(part);
        }
        mac
    }
}

impl Deref for Secret {
    type Target = [u8; 32];

    fn deref(&self) -> &[u8; 32] {
        &self.bytes
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Secret(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_holds_for_one_secret_and_one_list_of_parts() {
        let secret = Secret::random().unwrap();
        let proof = secret.sign(&[b"ab", b"c"]);
        assert!(secret.verify(&[b"ab", b"c"], &proof));
        assert!(!secret.verify(&[b"a", b"bc"], &proof));
        assert!(!secret.verify(&[b"ab", b"c"], &proof[..31]));
        assert!(!Secret::random().unwrap().verify(&[b"ab", b"c"], &proof));
    }

    #[test]
    fn a_seal_opens_only_whole_and_with_its_secret() {
        let secret = Secret::random().unwrap();
        let sealed = secret.seal(&"the id").unwrap();
        assert_eq!(secret.open::<String>(&sealed).unwrap(), "the id");
        assert_eq!(Secret::random().unwrap().open::<String>(&sealed), None);
        for at in 0..sealed.len() {
            let mut spoiled = sealed.clone();
            spoiled[at] ^= 1;
            assert_eq!([&spoiled[..], &sealed[..at]].map(|bytes| secret.open::<String>(bytes)), [None, None]);
        }
    }
}
