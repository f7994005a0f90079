//! `symlane status` and `--trace`.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use super::job::{Job, await_step, stop};
use crate::support::{Outcome, Run, Running, scratch, symlane, wait_until};

pub(super) fn status_of(rank: &Running, flags: &[&str]) -> Outcome {
    symlane().arg("status").arg(rank.pid().as_raw_pid().to_string()).args(flags).run()
}

#[test]
fn status_shows_who_waits_for_what_and_who_is_stopped() {
    let job = Job::new(3, "signal").victim(1).set("NCCL_LSA_TEAM_SIZE", 1).set("SYMLANE_TIMEOUT", 0);
    let ranks = job.start();
    await_step(&ranks, Some(1));
    job.open_gate();
    let wait = "block 0 waits for signal 0 of context 0 (wanted 3, saw 2)";
    // The queues are shown as they stood a moment ago.
    wait_until("two ranks wait, and have used their queues", || {
        let shown = status_of(&ranks[0], &[]).success().stdout;
        shown.matches(wait).count() == 2 && shown.contains("slots in use")
    });
    // A rank on a busy machine can miss one question.
    let phrases = ["3 of 3 ranks here", "peers: ranks 0, 2 on this host", "no kernel is waiting", "GIN over tcp"];
    wait_until("all ranks are shown", || {
        let shown = status_of(&ranks[2], &[]).success().stdout;
        phrases.iter().all(|phrase| shown.contains(phrase))
    });

    stop(&ranks[1]);
    wait_until("the JSON has the wait", || {
        let listed: Value = serde_json::from_str(&status_of(&ranks[0], &["--json"]).success().stdout).unwrap();
        assert_eq!(listed[1]["error"], "no answer; the process may be stopped", "{listed}");
        listed[0]["waits"][0]["what"] == wait
    });

    let pid = ranks[0].pid().as_raw_pid().to_string();
    drop(ranks);
    symlane().args(["status", &pid]).run().failure().says("has no rank");
}

#[test]
fn status_and_the_log_name_a_ranks_neighbours() {
    let job = Job::new(3, "gate").set("NCCL_SOCKET_IFNAME", "lo").set("SYMLANE_LOG", "info");
    let mut ranks = vec![job.start_rank(0), job.start_rank(1)];
    let job = job.set("NCCL_HOSTID", "elsewhere");
    ranks.push(job.start_rank(2));
    await_step(&ranks, None);
    wait_until("the neighbour is shown", || {
        status_of(&ranks[0], &[]).success().stdout.contains("direct stores also to rank 1, outside the LSA team")
    });
    assert!(ranks[1].stderr().contains("rank 1 also stores directly to rank 0"), "{}", ranks[1].stderr());
    assert!(!ranks[2].stderr().contains("also stores"), "{}", ranks[2].stderr());
}

/// Needs root, to be someone else.
#[cfg(feature = "toolchain-tests")]
#[test]
fn a_rank_tells_other_users_nothing() {
    use std::io::Read;
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixStream};

    let job = Job::new(1, "gate");
    let ranks = job.start();
    await_step(&ranks, None);
    let ours = format!("symlane-status/0/{}/", ranks[0].pid().as_raw_pid());
    let sockets = fs::read_to_string("/proc/net/unix").unwrap();
    let name = sockets.split(['@', '\n']).find(|name| name.starts_with(&ours)).expect("the rank's socket");
    let answer_to = |user| {
        let ask = || {
            rustix::thread::set_thread_uid(rustix::process::Uid::from_raw(user)).unwrap();
            let mut answer = String::new();
            let mut connection = UnixStream::connect_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
            connection.read_to_string(&mut answer).map(|_| answer).unwrap()
        };
        std::thread::scope(|scope| scope.spawn(ask).join().unwrap())
    };
    assert!(answer_to(0).contains("\"rank\":0"));
    assert_eq!(answer_to(65534), "");
}

#[test]
fn one_trace_holds_every_ranks_operations_and_waits() {
    let folder = scratch();
    let file = folder.path().join("trace.json");
    fs::write(&file, r#"[{"args":{"symlane":"0.0.1"}}, left by an earlier job"#).unwrap();
    let job = Job::new(3, "signal").victim(1).set("NCCL_LSA_TEAM_SIZE", 1).set("SYMLANE_TRACE", file.display());
    let mut ranks = job.start();
    await_step(&ranks, Some(1));
    job.open_gate();
    // Each has the other's signal, so both proxies have worked, and neither has anything left to record.
    wait_until("two ranks wait with nothing in flight", || {
        let shown = status_of(&ranks[0], &[]).stdout;
        shown.matches("(wanted 3, saw 2)").count() == 2 && shown.matches(": 0 of ").count() == 2
    });
    drop(ranks.remove(1));
    ranks.into_iter().for_each(|rank| drop(rank.finish().success()));

    let events: Vec<Value> = serde_json::from_str(&(fs::read_to_string(&file).unwrap() + "]")).unwrap();
    let phase = |phase: &'static str| events.iter().filter(move |event| event["ph"] == phase);
    let key = |event: &Value| format!("{} {}", event["pid"], event["id2"]);
    let ends: BTreeMap<_, _> = phase("e").map(|end| (key(end), end["ts"].as_f64())).collect();
    assert_eq!(ends.len(), phase("b").count());
    assert!(phase("b").all(|start| start["ts"].as_f64() <= ends[&key(start)]));
    for rank in [0, 2] {
        let title = format!("rank {rank} of");
        let named = |event: &&Value| event["args"]["name"].as_str().is_some_and(|name| name.starts_with(&title));
        let track = &phase("M").find(named).expect("a track for the rank")["pid"];
        let has = |field: &str, value: &str| phase("b").any(|event| event["pid"] == *track && event[field] == value);
        assert!(has("cat", "proxy") && has("name", "wait: signal 0 of context 0"), "rank {rank}: {events:?}");
    }
}

#[test]
fn a_trace_that_cannot_be_written_fails_set_up() {
    let folder = scratch();
    let job = Job::new(1, "gate").set("SYMLANE_TRACE", folder.path().join("missing/trace.json").display());
    job.start_rank(0).finish().failure().says("SYMLANE_TRACE: cannot write");

    let source = folder.path().join("x.hip");
    fs::write(&source, "int main() {}").unwrap();
    let job = Job::new(1, "gate").set("SYMLANE_TRACE", source.display());
    job.start_rank(0).finish().failure().says("it would overwrite a file that is no trace");
    assert_eq!(fs::read_to_string(source).unwrap(), "int main() {}");
}
