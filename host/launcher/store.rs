//! Passes the id through PyTorch's key-value store at `MASTER_ADDR` and `MASTER_PORT`, or at `NCCL_COMM_ID`.
//!
//! Where no store runs there, rank 0 serves a fallback until the rendezvous is over. The store admits anybody, so the
//! id is sealed with what the ranks alone share: `SYMLANE_SECRET` and torchrun's run id.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::Once;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use socket2::Socket;

use super::fallback_store::FallbackStore;
use super::owner::Owner;
use super::{IdExchange, Publication, RivalCheck, missing, required};
use crate::base::error::{Context, Error, Result};
use crate::base::settings;
use crate::bootstrap::{Deadline, Secret, UniqueId, connect_tcp};

/// The store's requests, as PyTorch has numbered them since 2.2.
const VALIDATE: u8 = 0;
const SET: u8 = 1;
const COMPARE_SET: u8 = 2;
const GET: u8 = 3;
const CHECK: u8 = 5;
const WAIT: u8 = 6;
const DELETE: u8 = 8;
const VALIDATION_MAGIC: u32 = 0x3c85_f7ce;
/// The answer to `WAIT`, and to `CHECK` of a key that is there.
const READY: u8 = 0;
const NOT_READY: u8 = 1;

const MAX_RECORD_BYTES: u64 = 1 << 16;
/// Long enough for every rank that is already polling the port to try again.
const SETTLING: Duration = Duration::from_millis(150);

/// What rank 0 seals and stores.
#[derive(Serialize, Deserialize)]
struct Record {
    id: Vec<u8>,
    /// How many ids the job has exchanged before. A fallback store does not look at keys.
    round: u64,
    owner: Owner,
}

pub(super) struct Store {
    key: Vec<u8>,
    round: u64,
    owner: Owner,
    host: String,
    port: u16,
    /// The settings that gave the host and the port.
    source: &'static str,
    seal: Secret,
    has_secret: bool,
    /// Whether torchrun says that its agent holds the port.
    is_agents: bool,
    one_host: bool,
    lookup_failed: Once,
}

impl Store {
    /// `job` are the variables by which the launcher names its job.
    pub(super) fn at_master_addr(round: u64, job: &[&str], one_host: bool) -> Result<Self> {
        let is_agents =
            settings::text("TORCHELASTIC_USE_AGENT_STORE")?.is_some_and(|on| on.eq_ignore_ascii_case("true"));
        let host = required("MASTER_ADDR")?;
        let port = settings::number("MASTER_PORT", 1..=u16::MAX)?.ok_or_else(|| missing("MASTER_PORT"))?;
        let store = Self::new(&host, port, "MASTER_ADDR, MASTER_PORT", round, job)?;
        let host = if one_host && !is_agents { Ipv4Addr::LOCALHOST.to_string() } else { store.host };
        Ok(Self { host, is_agents, one_host, ..store })
    }

    pub(super) fn at_comm_id(address: SocketAddr) -> Result<Self> {
        // Debian gives a host's own name another loopback address, and other hosts then mean its real one.
        let one_host = address.ip().is_loopback() && (address.is_ipv6() || address.ip() == Ipv4Addr::LOCALHOST);
        let text = if one_host { SocketAddr::from((Ipv4Addr::LOCALHOST, 0)) } else { address }.to_string();
        let (host, _) = text.rsplit_once(':').expect("an address ends in its port");
        Ok(Self { one_host, ..Self::new(host, address.port(), "NCCL_COMM_ID", 0, &[])? })
    }

    fn new(host: &str, port: u16, source: &'static str, round: u64, job: &[&str]) -> Result<Self> {
        let [secret, run] =
            ["SYMLANE_SECRET", "TORCHELASTIC_RUN_ID"].map(|name| settings::text(name).map(Option::unwrap_or_default));
        let (secret, run) = (secret?, run?);
        Ok(Self {
            // Not TORCHELASTIC_RESTART_COUNT: each node counts only the restarts that its own workers have caused.
            key: counted(format!("symlane/{round}").as_bytes()),
            round,
            owner: Owner::of_this_process(job)?,
            host: host.trim_matches(['[', ']']).to_owned(),
            port,
            source,
            seal: Secret::from_phrase(secret.as_bytes()).derive(&[run.as_bytes()]),
            // "none" is torchrun's default.
            has_secret: !secret.is_empty() || !["", "none"].contains(&run.as_str()),
            is_agents: false,
            one_host: false,
            lookup_failed: Once::new(),
        })
    }

    fn name(&self) -> String {
        let doubt = if self.lookup_failed.is_completed() { "; a lookup of the name failed" } else { "" };
        format!("the store at {} port {} ({}{doubt})", self.host, self.port, self.source)
    }

    fn try_connect(&self, deadline: &mut Deadline<'_>) -> Result<Option<Socket>> {
        // In a cluster of containers the name appears only once its host is up.
        let addresses = (self.host.as_str(), self.port).to_socket_addrs().inspect_err(|error| {
            self.lookup_failed.call_once(|| log!(WARN, "cannot look up MASTER_ADDR {:?} yet: {error}", self.host));
        });
        for address in addresses.into_iter().flatten() {
            let Some(socket) = connect_tcp(address, Duration::from_secs(2), deadline, &self.name())? else { continue };
            if deadline.write(&socket, &[&[VALIDATE][..], &VALIDATION_MAGIC.to_ne_bytes()].concat(), self.name())? {
                return Ok(Some(socket));
            }
        }
        Ok(None)
    }

    /// Sends `WAIT` or `CHECK` for our key, and then a request whose answer is the key's value. So every rank expects
    /// the same two answers. `None` if the store hung up, as a fallback does when it has too many callers.
    fn ask(
        &self,
        socket: &Socket,
        (first, second): (u8, &[u8]),
        awaited: &str,
        deadline: &mut Deadline<'_>,
    ) -> Result<Option<Vec<u8>>> {
        let (mut state, mut length) = ([0], [0; 8]);
        let answered = deadline.write(socket, &[&[first][..], &1u64.to_ne_bytes(), &self.key].concat(), awaited)?
            && deadline.read(socket, &mut state, awaited)?
            && deadline.write(socket, second, awaited)?
            && deadline.read(socket, &mut length, awaited)?;
        let length = u64::from_ne_bytes(length);
        if answered && (state[0] > NOT_READY || length > MAX_RECORD_BYTES) {
            let name = self.name();
            return Err(Error::invalid_usage(format!("{name} does not answer as that of PyTorch 2.2 or later")));
        }
        let mut value = vec![0; length as usize];
        Ok((answered && deadline.read(socket, &mut value, awaited)?).then_some(value))
    }

    /// The id in a sealed record, unless it is that of another round. One of another job is an error.
    fn open(&self, sealed: &[u8]) -> Result<Option<UniqueId>> {
        let record: Record = self
            .seal
            .open(sealed)
            .ok_or_else(|| self.taken("SYMLANE_SECRET or TORCHELASTIC_RUN_ID differs from that of the rank 0 there"))?;
        match self.owner.difference(&record.owner) {
            Some(difference) => Err(self.taken(&difference)),
            None => (record.round == self.round).then(|| UniqueId::from_bytes(&record.id)).transpose(),
        }
    }

    fn taken(&self, sign: &str) -> Error {
        Error::invalid_usage(format!("another job is using {}: {sign}; give each job its own port", self.name()))
    }

    fn claim(&self, sealed: &[u8], rival: RivalCheck<'_>, deadline: &mut Deadline<'_>) -> Result<Publication> {
        let (mut stale, mut may_lose_race) = (Vec::new(), true);
        loop {
            match self.try_connect(deadline)? {
                Some(socket) => {
                    let request = [&[COMPARE_SET][..], &self.key, &counted(&stale), &counted(sealed)].concat();
                    match self.ask(&socket, (CHECK, &request), &self.name(), deadline)? {
                        Some(held) if held == sealed => {
                            // Without libuv, only this request wakes the ranks that are waiting.
                            deadline.write(
                                &socket,
                                &[&[SET][..], &self.key, &counted(sealed)].concat(),
                                self.name(),
                            )?;
                            return Ok(Box::new(Entry { socket, key: self.key.clone() }));
                        }
                        Some(held) if held != stale => {
                            rival(&self.open(&held)?.ok_or_else(|| self.taken("it has a rank 0 already"))?)?;
                            stale = held;
                        }
                        // The stale record has gone meanwhile, or is that of a fallback that is about to.
                        _ => stale.clear(),
                    }
                }
                None if !self.is_agents => {
                    match FallbackStore::start(self.port, self.one_host, [&[READY][..], &counted(sealed)].concat()) {
                        // Another rank 0 has just taken the port.
                        Err(error) if error.kind() == ErrorKind::AddrInUse && may_lose_race => may_lose_race = false,
                        store => return Ok(Box::new(store.with_context(|| format!("cannot serve {}", self.name()))?)),
                    }
                }
                None => {}
            }
            deadline.pause(self.name())?;
        }
    }
}

impl IdExchange for Store {
    fn publish(&self, id: &UniqueId, rival: RivalCheck<'_>, deadline: &mut Deadline<'_>) -> Result<Publication> {
        static FIRST: Once = Once::new();

        let record = Record { id: id.to_bytes().into(), round: self.round, owner: self.owner.clone() };
        let publication = self.claim(&self.seal.seal(&record)?, rival, deadline)?;
        FIRST.call_once(|| {
            if !self.has_secret && !self.one_host {
                let name = self.name();
                log!(WARN, "whoever reaches {name} can join this job; give all ranks one random SYMLANE_SECRET");
            }
            // If ranks of two jobs are waiting, both must reach the root before it has a full set.
            if !self.has_secret {
                std::thread::sleep(SETTLING);
            }
        });
        Ok(publication)
    }

    fn fetch(&self, deadline: &mut Deadline<'_>) -> Result<UniqueId> {
        let request = [&[GET][..], &self.key].concat();
        loop {
            let awaited = format!("rank 0 to put its id in {}", self.name());
            if let Some(socket) = self.try_connect(deadline)?
                && let Some(sealed) = self.ask(&socket, (WAIT, &request), &awaited, deadline)?
                && let Some(id) = self.open(&sealed)?
            {
                return Ok(id);
            }
            deadline.pause(self.name())?;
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
        let mut deadline = Deadline::new(Some(Duration::from_secs(2)), &mut never);
        let _ = deadline.write(&self.socket, &[&[DELETE][..], &self.key].concat(), "the store");
        let _ = deadline.read(&self.socket, &mut [0; 8], "the store");
    }
}
