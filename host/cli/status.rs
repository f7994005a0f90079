//! `symlane status`: what this user's running ranks are doing.

#[path = "../watch/endpoint.rs"]
mod endpoint;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde_json::json;
use socket2::{Domain, SockAddr, Socket, Type};

use crate::failure::{Cannot, Result, print};
use endpoint::{GinStatus, Status};

const SOCKET_TABLE: &str = "/proc/net/unix";
const DEADLINE: Duration = Duration::from_secs(3);
const MAX_WAITS: usize = 8;

/// Show your running ranks on this host: their peers, transports and queues, and what each waits for
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  symlane status\n  symlane status 4711 --json    the job that has process 4711")]
pub struct Arguments {
    /// Show only the communicators in which this process has a rank
    pid: Option<u32>,
    /// Print one JSON list, with every wait
    #[arg(long)]
    json: bool,
}

/// A listening rank, as its socket's name gives it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Listed {
    communicator: String,
    rank: usize,
    pid: u32,
}

pub fn status(arguments: &Arguments) -> Result {
    let mut ranks = listed()?;
    if let Some(pid) = arguments.pid {
        let wanted: Vec<_> =
            ranks.iter().filter(|rank| rank.pid == pid).map(|rank| rank.communicator.clone()).collect();
        if wanted.is_empty() {
            return Err(format!("process {pid} has no rank, or is not yours").into());
        }
        ranks.retain(|rank| wanted.contains(&rank.communicator));
    }
    // Ranks answer as soon as they are connected to, so all stopped ones together cost one wait.
    let answers: Vec<_> = std::thread::scope(|scope| {
        let asking: Vec<_> = ranks.iter().map(|rank| scope.spawn(|| ask(rank))).collect();
        asking.into_iter().map(|thread| thread.join().expect("asking does not panic")).collect()
    });
    let answers: Vec<_> = ranks.iter().zip(answers).filter(|(_, answer)| !has_ended(answer)).collect();
    print(if arguments.json { as_json(&answers) } else { as_text(&answers) })
}

fn listed() -> Result<BTreeSet<Listed>> {
    let table = std::fs::read(SOCKET_TABLE).cannot("read", SOCKET_TABLE)?;
    let prefix = format!(" @{}", endpoint::name_prefix());
    let parse = |line: &str| {
        let mut parts = line.split_once(&prefix)?.1.split('/');
        let (pid, communicator) = (parts.next()?.parse().ok()?, parts.next()?.to_owned());
        Some(Listed { communicator, rank: parts.next()?.parse().ok()?, pid })
    };
    Ok(String::from_utf8_lossy(&table).lines().filter_map(parse).collect())
}

fn ask(rank: &Listed) -> io::Result<Status> {
    let name = format!("\0{}{}/{}/{}", endpoint::name_prefix(), rank.pid, rank.communicator, rank.rank);
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    // The first also bounds the wait for room in a stopped rank's queue.
    socket.set_write_timeout(Some(DEADLINE))?;
    socket.set_read_timeout(Some(DEADLINE))?;
    socket.connect(&SockAddr::unix(name)?)?;
    let mut connection = UnixStream::from(OwnedFd::from(socket));
    if !endpoint::is_same_user(&connection) {
        return Err(io::ErrorKind::ConnectionRefused.into());
    }
    let mut answer = Vec::new();
    connection.read_to_end(&mut answer)?;
    Ok(serde_json::from_slice(&answer)?)
}

fn has_ended(answer: &io::Result<Status>) -> bool {
    use io::ErrorKind::{ConnectionRefused, ConnectionReset};
    answer.as_ref().is_err_and(|error| matches!(error.kind(), ConnectionRefused | ConnectionReset))
}

fn silence(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::WouldBlock => "no answer; the process may be stopped".into(),
        _ => format!("no answer: {error}"),
    }
}

fn as_json(answers: &[(&Listed, io::Result<Status>)]) -> String {
    let entry = |(Listed { communicator, rank, pid }, answer): &(&Listed, io::Result<Status>)| match answer {
        Ok(status) => json!(status),
        Err(error) => json!({"communicator": communicator, "rank": rank, "pid": pid, "error": silence(error)}),
    };
    format!("{:#}\n", serde_json::Value::from_iter(answers.iter().map(entry)))
}

fn as_text(answers: &[(&Listed, io::Result<Status>)]) -> String {
    if answers.is_empty() {
        return "You have no ranks running on this host.\n".into();
    }
    let mut text = String::new();
    for job in answers.chunk_by(|one, next| one.0.communicator == next.0.communicator) {
        let size =
            job.iter().find_map(|(_, answer)| answer.as_ref().ok()).map(|status| format!(" of {}", status.ranks));
        let _ = writeln!(
            text,
            "communicator {}: {}{} ranks here",
            job[0].0.communicator,
            job.len(),
            size.unwrap_or_default()
        );
        for (Listed { rank, pid, .. }, answer) in job {
            let lines = answer.as_ref().map_or_else(|error| vec![silence(error)], describe);
            let _ = writeln!(text, "  rank {rank}, pid {pid}: {}", lines.join("\n").replace('\n', "\n    "));
        }
    }
    text
}

fn describe(status: &Status) -> Vec<String> {
    let mut lines = vec![status.device.clone()];
    lines.extend((!status.peers.is_empty()).then(|| format!("peers: {}", status.peers.join("; "))));
    lines.extend(status.gin.iter().flat_map(describe_gin));
    lines.extend(status.waits.iter().take(MAX_WAITS).map(|wait| format!("for {:.1} s, {}", wait.seconds, wait.what)));
    match status.waits.len() {
        0 => lines.push("no kernel is waiting".into()),
        count if count > MAX_WAITS => lines.push(format!("and {} more waits", count - MAX_WAITS)),
        _ => {}
    }
    lines.extend(status.error.iter().map(|error| format!("failed: {error}")));
    lines
}

fn describe_gin(gin: &GinStatus) -> Vec<String> {
    let mut lines = vec![format!("GIN over {}: {} in flight", gin.transport, gin.in_flight())];
    lines.extend(gin.neighbours.iter().map(|ranks| format!("  direct stores also to {ranks}, outside the LSA team")));
    for queue in gin.queues.iter().filter(|queue| queue.posted != 0) {
        lines.push(format!(
            "  {}: {} of {} slots in use, {} done",
            queue.name,
            queue.in_use(),
            queue.depth,
            queue.done
        ));
    }
    lines.extend(gin.backlog.iter().map(|(peer, count)| format!("  to rank {peer}: {count} in flight")));
    lines
}
