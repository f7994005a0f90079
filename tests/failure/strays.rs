//! Callers that are no part of the job reach its listeners. They are dropped, and the job goes on.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};

use sha2::{Digest, Sha256};
use socket2::{Domain, SockAddr, Socket, Type};

use super::job::{Job, await_step};
use crate::support::{Running, wait_until};

/// The listeners that these processes own. TCP ports are reached on loopback.
fn listeners(ranks: &[Running]) -> Vec<SockAddr> {
    let descriptors =
        ranks.iter().flat_map(|rank| fs::read_dir(format!("/proc/{}/fd", rank.pid().as_raw_pid())).unwrap());
    let owned: BTreeSet<_> = descriptors.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok()).collect();
    let is_ours = |inode: &str| owned.contains(std::path::Path::new(&format!("socket:[{inode}]")));
    let tables =
        ["unix", "tcp", "tcp6"].map(|table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default());
    let address = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, "00010000", _, _, inode, name] if is_ours(inode) => SockAddr::unix(name.replacen('@', "\0", 1)).ok(),
        [_, local, _, "0A", _, _, _, _, _, inode, ..] if is_ours(inode) => {
            let port = u16::from_str_radix(local.split_once(':')?.1, 16).ok()?;
            Some(SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into())
        }
        _ => None,
    };
    tables.iter().flat_map(|table| table.lines()).filter_map(address).collect()
}

/// Returns the connections, so that the idle ones stay open.
fn pester(listeners: &[SockAddr]) -> Vec<Socket> {
    let noise: Vec<u8> = (0..4096u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    let greetings: [&[u8]; 4] = [b"", b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", &noise, &[0xff; 3]];
    let call = |listener: &SockAddr, greeting: &[u8]| {
        let mut socket = Socket::new(listener.domain(), Type::STREAM, None).unwrap();
        socket.connect(listener).ok()?;
        // It may have been dropped already.
        let _ = socket.write_all(greeting);
        Some(socket)
    };
    listeners.iter().flat_map(|listener| greetings.map(|greeting| call(listener, greeting))).flatten().collect()
}

#[test]
fn strays_disturb_neither_the_rendezvous_nor_the_work() {
    let job = Job::new(3, "gate").set("NCCL_LSA_TEAM_SIZE", 1);
    let mut ranks = vec![job.start_rank(0), job.start_rank(1)];
    wait_until("the rendezvous listens", || job.file("first").exists() && listeners(&ranks).len() >= 3);
    let early = pester(&listeners(&ranks));
    assert!(early.len() >= 12);

    // It has the right address and claims the missing rank, with a wrong secret.
    let impostor = Job::new(3, "gate").set("SYMLANE_TIMEOUT", 20);
    let mut id = fs::read(job.file("first")).unwrap();
    // The secret comes first, and a checksum last.
    let (body, checksum) = id.split_at_mut(124);
    body[0] ^= 1;
    checksum.copy_from_slice(&Sha256::new_with_prefix("symlane id 2").chain_update(body).finalize()[..4]);
    fs::write(impostor.file("first"), id).unwrap();
    impostor.start_rank(2).finish().failure().says("secret");

    ranks.push(job.start_rank(2));
    await_step(&ranks, None);
    let late = pester(&listeners(&ranks));
    assert!(late.iter().any(|socket| socket.domain().unwrap() == Domain::IPV4), "the transport has no listener");
    job.open_gate();
    ranks.into_iter().for_each(|rank| drop(rank.finish().success().says("PASSED")));
}
