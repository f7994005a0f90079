//! Passes the id through PyTorch's key-value store at `MASTER_ADDR` and `MASTER_PORT`.
//!
//! Where no store runs there, rank 0 stands in for one until the ranks have met. The store admits anybody, so the id is
//! sealed with what the ranks alone share: `SYMLANE_SECRET` and torchrun's run id.

use std::net::{Ipv4Addr, ToSocketAddrs};
use std::sync::Once;
use std::time::Duration;

use socket2::Socket;

use super::stand_in::StandIn;
use super::{Courier, Notice, missing, required};
use crate::bootstrap::{Patience, Secret, UniqueId, connect_tcp, random};
use crate::error::{Context, Error, Result};
use crate::settings;

/// The store's requests, as PyTorch has numbered them since 2.2.
const VALIDATE: u8 = 0;
const SET: u8 = 1;
const GET: u8 = 3;
const WAIT: u8 = 6;
const DELETE: u8 = 8;
const VALIDATION_MAGIC: u32 = 0x3c85_f7ce;
const WAIT_IS_OVER: u8 = 0;

const NONCE_BYTES: usize = 16;
const SEALED_BYTES: usize = NONCE_BYTES + UniqueId::BYTES;

pub(super) struct Store {
    key: String,
    host: String,
    port: u16,
    seal: Secret,
    /// Whether torchrun says that its agent holds the port.
    is_agents: bool,
    one_host: bool,
    lookup_failed: Once,
}

impl Store {
    pub(super) fn from_env(key: String, one_host: bool) -> Result<Self> {
        let is_agents =
            settings::text("TORCHELASTIC_USE_AGENT_STORE")?.is_some_and(|on| on.eq_ignore_ascii_case("true"));
        let host = required("MASTER_ADDR")?.trim_matches(['[', ']']).to_owned();
        let host = if one_host && !is_agents { Ipv4Addr::LOCALHOST.to_string() } else { host };
        let port = settings::number("MASTER_PORT", 1..=u16::MAX)?.ok_or_else(|| missing("MASTER_PORT"))?;
        let [secret, run] = ["SYMLANE_SECRET", "TORCHELASTIC_RUN_ID"].map(settings::text);
        let seal =
            Secret::from_phrase(secret?.unwrap_or_default().as_bytes()).derive(&[run?.unwrap_or_default().as_bytes()]);
        Ok(Self { key, host, port, seal, is_agents, one_host, lookup_failed: Once::new() })
    }

    fn name(&self) -> String {
        let doubt = if self.lookup_failed.is_completed() { "; a lookup of the name failed" } else { "" };
        format!("the store at {} port {} (MASTER_ADDR, MASTER_PORT{doubt})", self.host, self.port)
    }

    fn try_connect(&self, patience: &mut Patience<'_>) -> Result<Option<Socket>> {
        // In a cluster of containers the name appears only once its host is up.
        let addresses = (self.host.as_str(), self.port).to_socket_addrs().inspect_err(|error| {
            self.lookup_failed.call_once(|| log!(WARN, "cannot look up MASTER_ADDR {:?} yet: {error}", self.host));
        });
        for address in addresses.into_iter().flatten() {
            let Some(socket) = connect_tcp(address, Duration::from_secs(2), patience, &self.name())? else { continue };
            if patience.write(&socket, &[&[VALIDATE][..], &VALIDATION_MAGIC.to_ne_bytes()].concat(), self.name())? {
                return Ok(Some(socket));
            }
        }
        Ok(None)
    }

    /// Seals or unseals.
    fn mask(&self, nonce: &[u8], bytes: &[u8]) -> Vec<u8> {
        let stream = (0..=u8::MAX).flat_map(|block| self.seal.sign(&[nonce, &[block]]));
        bytes.iter().zip(stream).map(|(byte, mask)| byte ^ mask).collect()
    }

    /// `None` if the store hung up, as a stand-in does when it has too many callers.
    fn get(&self, socket: &Socket, patience: &mut Patience<'_>) -> Result<Option<UniqueId>> {
        let awaited = format!("rank 0 to put its id in {}", self.name());
        let key = counted(self.key.as_bytes());
        let (mut over, mut length, mut sealed) = ([0], [0; 8], [0; SEALED_BYTES]);
        let answered = patience.write(socket, &[&[WAIT][..], &1u64.to_ne_bytes(), &key].concat(), &awaited)?
            && patience.read(socket, &mut over, &awaited)?
            && patience.write(socket, &[&[GET][..], &key].concat(), &awaited)?
            && patience.read(socket, &mut length, &awaited)?;
        if answered && (over != [WAIT_IS_OVER] || u64::from_ne_bytes(length) != SEALED_BYTES as u64) {
            return Err(Error::invalid_usage(format!(
                "{} does not answer as that of PyTorch 2.2 or later",
                self.name()
            )));
        }
        if !answered || !patience.read(socket, &mut sealed, &awaited)? {
            return Ok(None);
        }
        let (nonce, masked) = sealed.split_at(NONCE_BYTES);
        let differs = |_| Error::invalid_usage("SYMLANE_SECRET or TORCHELASTIC_RUN_ID differs from that of rank 0");
        UniqueId::from_bytes(&self.mask(nonce, masked)).map(Some).map_err(differs)
    }
}

impl Courier for Store {
    fn publish(&self, id: &UniqueId, patience: &mut Patience<'_>) -> Result<Notice> {
        let nonce = random::<NONCE_BYTES>()?;
        let value = counted(&[&nonce[..], &self.mask(&nonce, &id.to_bytes())].concat());
        let key = counted(self.key.as_bytes());
        loop {
            match self.try_connect(patience)? {
                Some(socket) if patience.write(&socket, &[&[SET][..], &key, &value].concat(), self.name())? => {
                    return Ok(Box::new(Entry { socket, key }));
                }
                None if !self.is_agents => {
                    let stand_in = StandIn::start(self.port, self.one_host, [&[WAIT_IS_OVER][..], &value].concat());
                    return Ok(Box::new(stand_in.with_context(|| format!("cannot serve {}", self.name()))?));
                }
                _ => patience.pause(self.name())?,
            }
        }
    }

    fn fetch(&self, patience: &mut Patience<'_>) -> Result<UniqueId> {
        loop {
            if let Some(socket) = self.try_connect(patience)?
                && let Some(id) = self.get(&socket, patience)?
            {
                return Ok(id);
            }
            patience.pause(self.name())?;
        }
    }
}

fn counted(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_ne_bytes()[..], bytes].concat()
}

/// Takes the id out of a real store, so that a later process of the same job cannot pick it up.
struct Entry {
    socket: Socket,
    key: Vec<u8>,
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut never = || Ok(());
        let mut patience = Patience::new(Some(Duration::from_secs(2)), &mut never);
        let _ = patience.write(&self.socket, &[&[DELETE][..], &self.key].concat(), "the store");
        let _ = patience.read(&self.socket, &mut [0; 8], "the store");
    }
}
