//! `SYMLANE_TRACE`: a timeline in the Trace Event Format, which Perfetto opens.
//!
//! All ranks of a host append whole events to one file. The format lets the list's closing bracket be left out, so the
//! file can be opened however the job ended.

use std::fmt::Write as _;
use std::fs::{File, OpenOptions};
use std::io::Write as _;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, flock};
use rustix::time::{ClockId, clock_gettime};
use serde_json::json;

use super::wait::Wait;
use crate::base::error::{Context, Result};
use crate::base::sync::lock;

/// For each rank. They take about 250 bytes each in the file.
const MAX_SPANS: u64 = 250_000;

enum Subject {
    Operation { name: &'static str, peer: usize, bytes: u64 },
    Wait(Wait),
}

struct Span {
    id: u64,
    subject: Subject,
    start: Instant,
    end: Instant,
}

#[derive(Default)]
struct Recorded {
    pending: Vec<Span>,
    count: u64,
}

/// One rank's part of the trace.
pub(crate) struct Tracer {
    file: Arc<File>,
    /// The rank's number as a process of the trace.
    track: u32,
    /// One moment, and its time on the clock that all processes of the host share.
    origin: (Instant, Duration),
    recorded: Mutex<Recorded>,
}

impl Tracer {
    pub(super) fn new(path: &Path, communicator: u64, rank: usize) -> Result<Self> {
        let failed = || format!("SYMLANE_TRACE: cannot write {}", path.display());
        let file = shared_file(path).with_context(failed)?;
        let track = (communicator as u32 & 0x3fff | 0x4000) << 16 | rank as u32;
        let name = format!("rank {rank} of communicator {communicator:016x}");
        let title = json!({"ph": "M", "name": "process_name", "pid": track, "args": {"name": name}});
        (&*file).write_all(format!(",\n{title}").as_bytes()).with_context(failed)?;
        let now = Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default();
        Ok(Self { file, track, origin: (Instant::now(), now), recorded: Mutex::default() })
    }

    /// Records an operation of the proxy. It takes a lock that is hardly ever contended, and makes no system call.
    pub(crate) fn span(&self, name: &'static str, peer: usize, bytes: u64, start: Instant, end: Instant) {
        self.record(Subject::Operation { name, peer, bytes }, start, end);
    }

    pub(super) fn wait(&self, wait: Wait, start: Instant) {
        let end = start + wait.age;
        self.record(Subject::Wait(wait), start, end);
    }

    fn record(&self, subject: Subject, start: Instant, end: Instant) {
        let mut recorded = lock(&self.recorded);
        recorded.count += 1;
        let id = recorded.count;
        if id <= MAX_SPANS {
            recorded.pending.push(Span { id, subject, start, end });
        } else if id == MAX_SPANS + 1 {
            log!(WARN, "the trace holds the first {MAX_SPANS} events of a rank, and leaves out the rest");
        }
    }

    pub(super) fn flush(&self) {
        let spans = std::mem::take(&mut lock(&self.recorded).pending);
        let mut text = String::new();
        spans.iter().for_each(|span| self.append(&mut text, span));
        // One write, so that it is not mixed with another rank's.
        if let Err(error) = (&*self.file).write_all(text.as_bytes()) {
            log!(WARN, "the trace ends early: {error}");
            lock(&self.recorded).count = MAX_SPANS + 1;
        }
    }

    /// Spans overlap without nesting, which only a pair of asynchronous events can show.
    fn append(&self, text: &mut String, span: &Span) {
        let (category, name, args) = match &span.subject {
            Subject::Operation { name, peer, bytes } => {
                ("proxy", (*name).into(), json!({"peer": peer, "bytes": bytes}))
            }
            Subject::Wait(wait) => ("wait", format!("wait: {}", wait.object()), json!({"what": wait.to_string()})),
        };
        let (track, id, name) = (self.track, span.id, json!(name));
        let common =
            format!(r#""cat":"{category}","name":{name},"pid":{track},"tid":{track},"id2":{{"local":"{id:#x}"}}"#);
        let [start, end] = [span.start, span.end].map(|at| (self.origin.1 + (at - self.origin.0)).as_secs_f64() * 1e6);
        let _ = write!(text, ",\n{{\"ph\":\"b\",{common},\"ts\":{start:.3},\"args\":{args}}}");
        let _ = write!(text, ",\n{{\"ph\":\"e\",{common},\"ts\":{end:.3}}}");
    }
}

/// The proxy may outlive the watchdog.
impl Drop for Tracer {
    fn drop(&mut self) {
        self.flush();
    }
}

/// Opens `path` once for this process, and holds a shared lock on it from then on. So a process that can lock it alone
/// is the first of its job, and clears what an earlier job left.
fn shared_file(path: &Path) -> std::io::Result<Arc<File>> {
    static OPEN: Mutex<Vec<(PathBuf, Arc<File>)>> = Mutex::new(Vec::new());

    let mut open = lock(&OPEN);
    if let Some((_, file)) = open.iter().find(|(known, _)| known == path) {
        return Ok(file.clone());
    }
    let mut file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
    if flock(&file, FlockOperation::NonBlockingLockExclusive).is_ok() {
        require_trace(&file)?;
        file.set_len(0)?;
        write!(
            file,
            "[{}",
            json!({"ph": "M", "name": "version", "pid": 0, "args": {"symlane": env!("CARGO_PKG_VERSION")}})
        )?;
    }
    flock(&file, FlockOperation::LockShared)?;
    // The process that came first may have refused the file.
    require_trace(&file)?;
    let file = Arc::new(file);
    open.push((path.to_owned(), file.clone()));
    Ok(file)
}

/// Only an empty file or an earlier trace may be written.
fn require_trace(file: &File) -> std::io::Result<()> {
    let mut start = [0; 128];
    let length = file.read_at(&mut start, 0)?;
    let start = String::from_utf8_lossy(&start[..length]);
    if start.is_empty() || (start.starts_with("[{") && start.contains(r#"{"symlane":"#)) {
        return Ok(());
    }
    Err(std::io::Error::other("it would overwrite a file that is no trace; remove it, or choose another name"))
}
