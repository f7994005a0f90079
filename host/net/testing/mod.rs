//! A job whose ranks all run on the test's own thread, which also shows that no call waits for a peer.

mod model_gpu;

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub(super) use self::model_gpu::ModelGpu;
use super::staging::{HostMemory, Pages};
use super::{Completion, Config, Memory, Op, Place, Region, RegionId, Transport};
use crate::base::error::{Error, Result};
use crate::base::random::Random;
use crate::base::settings::Settings;
use crate::bootstrap::Secret;

pub(super) const DEADLINE: Duration = Duration::from_secs(300);

/// Bytes that differ from seed to seed and do not repeat at any round distance.
pub(super) fn pattern(seed: u64, len: u64) -> Vec<u8> {
    let mut random = Random::new(seed);
    let tile: Vec<u8> = (0..len.min(1021)).map(|_| random.next() as u8 | 1).collect();
    let mut bytes = tile.repeat(len.div_ceil(1021) as usize);
    bytes.truncate(len as usize);
    bytes
}

pub(super) type Open = fn(&Config) -> Result<Box<dyn Transport>>;

/// A transport under test.
#[derive(Clone, Copy)]
pub(super) struct Network {
    pub open: Open,
    pub ip: IpAddr,
    /// Whether it runs in an emulator with little memory, so that the cases must be small.
    pub emulated: bool,
}

impl Network {
    pub(super) const fn on_loopback(open: Open) -> Self {
        Self { open, ip: IpAddr::V4(Ipv4Addr::LOCALHOST), emulated: false }
    }

    pub(super) fn sized(&self, full: u64, emulated: u64) -> u64 {
        if self.emulated { emulated } else { full }
    }
}

pub(super) fn config(rank: usize, ranks: usize, secret: &Secret) -> Config {
    let routes = vec![(Ipv4Addr::LOCALHOST.into(), Ipv4Addr::LOCALHOST.into()); ranks];
    Config { rank, ranks, settings: Settings::from_env().unwrap(), secret: secret.clone(), routes, gpu: None }
}

pub(super) fn mirror(len: u64) -> Memory {
    Memory::Mirrored(Arc::new((0..len / 8).map(|_| AtomicU64::new(0)).collect::<Vec<_>>()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Host,
    Device,
    Mirrored,
}

/// A region on every rank, which the test reads and writes behind the transport's back.
#[derive(Clone)]
pub(super) struct Window {
    pub id: RegionId,
    pub len: u64,
    pages: Arc<[Pages]>,
}

impl Window {
    pub(super) fn at(&self, offset: u64) -> Place {
        Place { region: self.id, offset }
    }

    pub(super) fn pointer(&self, rank: usize, offset: u64, len: u64) -> *mut u8 {
        assert!(offset + len <= self.len);
        self.pages[rank].start().as_ptr().wrapping_add(offset as usize)
    }

    pub(super) fn write(&self, rank: usize, offset: u64, bytes: &[u8]) {
        // SAFETY: `pointer` checks the range.
        unsafe { self.pointer(rank, offset, bytes.len() as u64).copy_from(bytes.as_ptr(), bytes.len()) };
    }

    pub(super) fn read(&self, rank: usize, offset: u64, len: u64) -> Vec<u8> {
        // SAFETY: `pointer` checks the range.
        unsafe { std::slice::from_raw_parts(self.pointer(rank, offset, len), len as usize) }.to_vec()
    }

    pub(super) fn word(&self, rank: usize, index: u64) -> u64 {
        // SAFETY: `pointer` checks the range, and the pages are aligned.
        unsafe { AtomicU64::from_ptr(self.pointer(rank, 8 * index, 8).cast()) }.load(Ordering::Acquire)
    }

    #[track_caller]
    pub(super) fn assert_holds(&self, rank: usize, offset: u64, wanted: &[u8]) {
        let found = self.read(rank, offset, wanted.len() as u64);
        if found != wanted {
            let index = found.iter().zip(wanted).position(|(found, wanted)| found != wanted).unwrap();
            panic!("rank {rank}, offset {offset} + {index}: found {}, wanted {}", found[index], wanted[index]);
        }
    }
}

pub(super) struct Job {
    /// `None` for a rank that has left. First, so that transports end before their memory.
    pub transports: Vec<Option<Box<dyn Transport>>>,
    /// Ranks whose transports get no step.
    pub stopped: Vec<usize>,
    pub completions: Vec<Vec<Completion>>,
    pub errors: Vec<(usize, Error)>,
    pub expects_errors: bool,
    pub gpu: Arc<ModelGpu>,
    pub secret: Secret,
    windows: Vec<Window>,
    last_token: u64,
}

impl Job {
    pub(super) fn new(network: &Network, ranks: usize) -> Self {
        let (gpu, secret) = (Arc::new(ModelGpu::default()), Secret::random().unwrap());
        let routes = vec![(network.ip, network.ip); ranks];
        let config = |rank| Config { routes: routes.clone(), gpu: Some(gpu.clone()), ..config(rank, ranks, &secret) };
        let mut transports: Vec<_> = (0..ranks).map(|rank| (network.open)(&config(rank)).unwrap()).collect();
        let addresses: Vec<_> = transports.iter().map(|transport| transport.address()).collect();
        transports.iter_mut().for_each(|transport| transport.introduce(&addresses).unwrap());
        Self {
            transports: transports.into_iter().map(Some).collect(),
            stopped: Vec::new(),
            completions: vec![Vec::new(); ranks],
            errors: Vec::new(),
            expects_errors: false,
            gpu,
            secret,
            windows: Vec::new(),
            last_token: 1 << 40,
        }
    }

    pub(super) fn rank(&mut self, rank: usize) -> &mut dyn Transport {
        self.transports[rank].as_deref_mut().expect("the rank is there")
    }

    pub(super) fn window(&mut self, kind: Kind, len: u64) -> Window {
        self.uneven_window(kind, &vec![len; self.transports.len()])
    }

    pub(super) fn uneven_window(&mut self, kind: Kind, lengths: &[u64]) -> Window {
        self.region(kind, lengths, false)
    }

    pub(super) fn strict_window(&mut self, kind: Kind, len: u64) -> Window {
        self.region(kind, &vec![len; self.transports.len()], true)
    }

    fn region(&mut self, kind: Kind, lengths: &[u64], is_strict: bool) -> Window {
        let (id, len) = (self.windows.len() as RegionId, *lengths.iter().max().unwrap());
        let window = Window { id, len, pages: lengths.iter().map(|_| Pages::new(len as usize).unwrap()).collect() };
        self.windows.push(window.clone());
        let register = |(rank, &len): (usize, &u64)| {
            let host = window.pointer(rank, 0, 0) as usize;
            let (address, memory) = match kind {
                Kind::Host => (host, Memory::Host),
                Kind::Device => (ModelGpu::device_address(host), Memory::Device),
                Kind::Mirrored => (ModelGpu::device_address(host), mirror(len)),
            };
            let region = Region { address, len, memory, is_strict };
            // SAFETY: `windows` keeps the pages until the transports are gone.
            unsafe { self.rank(rank).register(id, region) }.unwrap()
        };
        let keys: Vec<_> = lengths.iter().enumerate().map(register).collect();
        self.transports.iter_mut().flatten().for_each(|transport| transport.publish(id, &keys).unwrap());
        window
    }

    /// Gives the GPU and each rank one step, and returns whether anything happened.
    pub(super) fn step(&mut self) -> bool {
        let mut busy = self.gpu.tick();
        for (rank, transport) in self.transports.iter_mut().enumerate() {
            let Some(transport) = transport.as_mut().filter(|_| !self.stopped.contains(&rank)) else { continue };
            match transport.progress(&mut self.completions[rank]) {
                Ok(worked) => busy |= worked,
                Err(error) if self.expects_errors => self.errors.push((rank, error)),
                Err(error) => panic!("rank {rank}: {error}"),
            }
        }
        busy
    }

    #[track_caller]
    pub(super) fn run_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let (deadline, mut quiet_steps) = (Instant::now() + DEADLINE, 0);
        while !done(self) {
            assert!(Instant::now() < deadline, "the job is stuck");
            quiet_steps = if self.step() { 0 } else { quiet_steps + 1 };
            if quiet_steps > 16 {
                std::thread::sleep(Duration::from_micros(200));
            }
        }
    }

    #[track_caller]
    pub(super) fn run_for(&mut self, time: Duration) {
        let end = Instant::now() + time;
        self.run_until(|_| Instant::now() > end);
    }

    #[track_caller]
    pub(super) fn post(&mut self, rank: usize, peer: usize, mut ops: &[Op]) {
        self.run_until(|job| {
            ops = &ops[job.rank(rank).post(peer, ops).unwrap()..];
            ops.is_empty()
        });
    }

    /// Posts the operations and waits for the completion that `ask` makes.
    #[track_caller]
    pub(super) fn complete(&mut self, rank: usize, peer: usize, ops: &[Op], ask: fn(u64) -> Op) {
        self.last_token += 1;
        let wanted = Completion { peer, token: self.last_token };
        self.post(rank, peer, &[ops, &[ask(wanted.token)]].concat());
        self.run_until(|job| job.completions[rank].last() == Some(&wanted));
        self.completions[rank].pop();
    }

    #[track_caller]
    pub(super) fn flush(&mut self, rank: usize, peer: usize, ops: &[Op]) {
        self.complete(rank, peer, ops, |token| Op::Flush { token });
    }

    #[track_caller]
    pub(super) fn notify(&mut self, rank: usize, peer: usize, ops: &[Op]) {
        self.complete(rank, peer, ops, |token| Op::Notify { token });
    }

    /// Runs until `rank` reports an error, and returns its text.
    #[track_caller]
    pub(super) fn error_of(&mut self, rank: usize) -> String {
        self.expects_errors = true;
        let find = |job: &Self| job.errors.iter().find(|error| error.0 == rank).map(|error| error.1.to_string());
        self.run_until(|job| find(job).is_some());
        find(self).unwrap()
    }
}
