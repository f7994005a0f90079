//! What is particular to TCP. The rest is in the transports' conformance suite.

use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv6Addr, TcpStream};
use std::time::Duration;

use rustix::fs::{MemfdFlags, ftruncate, memfd_create};
use rustix::mm::{MapFlags, ProtFlags, mmap};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::sockets::{CLOSING_GRACE, SPARE_CALLERS};
use super::{Address, SocketAddress, open};
use crate::bootstrap::{Greeter, Secret};
use crate::net::conformance::data::all_to_all;
use crate::net::framed::batch::{Builder, Record};
use crate::net::testing::{Job, Kind, Network, Window, config, pattern};
use crate::net::{Op, exchange};

const ONE_STREAM: Network = Network::on_loopback(|config| open(config, 1));
const THREE_STREAMS: Network = Network::on_loopback(|config| open(config, 3));

fn address_of(job: &mut Job, rank: usize) -> SocketAddress {
    exchange::decode_all::<Address>("tcp", &[job.rank(rank).address()]).unwrap()[0].first
}

fn call(address: SocketAddress, bytes: &[u8]) -> TcpStream {
    let mut client = TcpStream::connect((ONE_STREAM.ip, address.port)).unwrap();
    client.write_all(bytes).unwrap();
    client.set_nonblocking(true).unwrap();
    client
}

fn is_dropped(mut client: &TcpStream) -> bool {
    client.read(&mut [0; 64]).map_or_else(|error| error.kind() != ErrorKind::WouldBlock, |count| count == 0)
}

fn greeting(secret: &Secret, rank: usize, to: SocketAddress) -> Vec<u8> {
    Greeter::new(secret.clone(), rank).unwrap().greeting(to.nonce, true).0.to_vec()
}

fn batch_of(record: Record) -> Vec<u8> {
    let (mut builder, mut bytes) = (Builder::new(1 << 20), vec![0xff; 256]);
    builder.push(record);
    let len = builder.finish(&mut bytes);
    bytes[..len].to_vec()
}

#[test]
fn stray_clients_are_dropped_and_the_job_goes_on() {
    let mut job = Job::new(&ONE_STREAM, 2);
    let signals = job.window(Kind::Host, 8);
    let add = Op::Add { to: signals.at(0), value: 1 };
    job.flush(0, 1, &[add]);
    let (address, other) = (address_of(&mut job, 1), address_of(&mut job, 0));
    let frame = batch_of(Record::Add { to: signals.at(0), value: 100 });
    let openings = [
        b"GET / HTTP/1.1\r\nHost: localhost\r\nAccept: text/html\r\n\r\n".to_vec(),
        pattern(1, 5000),
        greeting(&Secret::random().unwrap(), 1, address),
        greeting(&job.secret, 1, other),
        greeting(&job.secret, 2, address),
        // Rank 0's own greeting, played again.
        greeting(&job.secret, 0, address),
    ];
    for opening in openings {
        let client = call(address, &[opening, frame.clone()].concat());
        job.run_until(|_| is_dropped(&client));
    }
    let silent: Vec<_> = (0..3 * SPARE_CALLERS).map(|_| call(address, b"")).collect();
    job.run_until(|_| silent.iter().filter(|client| !is_dropped(client)).count() <= SPARE_CALLERS + 2);
    job.flush(0, 1, &[add]);
    job.flush(1, 1, &[add]);
    assert_eq!(signals.word(1, 0), 3);
}

#[test]
fn the_receiver_checks_what_even_a_proven_peer_sends() {
    let at = |offset| crate::net::Place { region: 0, offset };
    let cases = [
        (batch_of(Record::Put { to: at(4090), len: 8 }), "8 bytes at offset 4090 do not fit"),
        (batch_of(Record::Put { to: crate::net::Place { region: 9, offset: 0 }, len: 8 }), "9 is not registered"),
        (batch_of(Record::Add { to: at(4096), value: 1 }), "do not fit"),
        (batch_of(Record::Add { to: at(12), value: 1 }), "not aligned"),
        (batch_of(Record::Get { from: at(u64::MAX), len: 2 }), "do not fit"),
        (batch_of(Record::Reply { len: 8 }), "matches no question"),
        (
            [batch_of(Record::Attached { to: at(4090), len: 8 }), vec![7; 8]].concat(),
            "8 bytes at offset 4090 do not fit",
        ),
        (batch_of(Record::Attached { to: at(0), len: 1 << 18 }), "over the limit"),
        (vec![0xff; 8], "over the limit of 262144"),
    ];
    for (frame, cause) in cases {
        let mut job = Job::new(&ONE_STREAM, 2);
        let (window, address) = (job.uneven_window(Kind::Host, &[8192, 4096]), address_of(&mut job, 1));
        let client = call(address, &[greeting(&job.secret, 0, address), frame].concat());
        let error = job.error_of(1);
        assert!(error.contains("rank 0") && error.contains(cause), "{error}");
        job.run_until(|_| is_dropped(&client));
        window.assert_holds(1, 0, &[0; 8192]);
    }
}

#[test]
fn an_attachment_stops_landing_when_its_window_is_released() {
    let mut job = Job::new(&ONE_STREAM, 2);
    let (window, signals, address) = (job.window(Kind::Host, 64), job.window(Kind::Host, 8), address_of(&mut job, 1));
    let start =
        [greeting(&job.secret, 0, address), batch_of(Record::Attached { to: window.at(0), len: 64 }), vec![1; 8]];
    let mut client = call(address, &start.concat());
    job.run_until(|_| window.word(1, 0) != 0);
    job.rank(1).release(window.id).unwrap();
    client.write_all(&[vec![2; 56], batch_of(Record::Add { to: signals.at(0), value: 1 })].concat()).unwrap();
    job.run_until(|_| signals.word(1, 0) == 1);
    window.assert_holds(1, 8, &[0; 56]);
}

/// Sends until the socket is full, so that the last attachments wait. Returns how much was sent.
fn fill_socket(job: &mut Job, source: &Window, target: &Window) -> u64 {
    const PIECE: u64 = 200_000;
    job.flush(0, 1, &[]);
    job.stopped = vec![1];
    let is_notified = |at: &u64| {
        job.post(0, 1, &[Op::Put { to: target.at(*at), from: source.at(*at), len: PIECE }, Op::Notify { token: *at }]);
        (0..100).for_each(|_| _ = job.step());
        job.completions[0].pop().is_some()
    };
    let whole = (0..source.len - PIECE).step_by(PIECE as usize).take_while(is_notified).count() as u64;
    assert!((whole + 2) * PIECE < source.len, "a put was notified although the socket cannot have taken it");
    (whole + 1) * PIECE
}

#[test]
fn an_attachment_is_notified_once_it_is_sent_and_survives_the_release_of_its_source() {
    let mut job = Job::new(&ONE_STREAM, 2);
    let (source, target, data) =
        (job.window(Kind::Host, 64 << 20), job.window(Kind::Host, 64 << 20), pattern(2, 64 << 20));
    source.write(0, 0, &data);
    let sent = fill_socket(&mut job, &source, &target) as usize;
    job.rank(0).release(source.id).unwrap();
    source.write(0, 0, &vec![0; sent]);
    job.stopped.clear();
    job.flush(0, 1, &[]);
    target.assert_holds(1, 0, &data[..sent]);
}

#[test]
fn a_batch_may_arrive_a_byte_at_a_time() {
    let mut job = Job::new(&ONE_STREAM, 2);
    let (window, address) = (job.window(Kind::Host, 16), address_of(&mut job, 1));
    let mut client = call(address, b"");
    client.set_nodelay(true).unwrap();
    let (put, add) = (Record::Put { to: window.at(8), len: 3 }, Record::Add { to: window.at(0), value: 5 });
    for byte in [greeting(&job.secret, 0, address), batch_of(put), batch_of(add)].concat() {
        client.write_all(&[byte]).unwrap();
        job.run_for(Duration::from_micros(100));
    }
    job.run_until(|_| window.word(1, 0) == 5);
    assert_eq!(window.word(1, 1), 0xff_ffff);
}

/// The established connections that were made to these listeners.
fn connections_to(listeners: [SocketAddress; 2]) -> usize {
    let sockets = std::fs::read_to_string("/proc/thread-self/net/tcp").unwrap();
    let calls = |listener: &SocketAddress| sockets.matches(&format!(" 0100007F:{:04X} 01 ", listener.port)).count();
    listeners.iter().map(calls).sum()
}

#[test]
fn calls_that_cross_become_one_connection_and_keep_their_order() {
    // Some values are posted before the change of connection, some during it, and some after.
    for (stopped, steps) in [(vec![], 1), (vec![], 3), (vec![0], 1), (vec![1], 1)] {
        let mut job = Job::new(&ONE_STREAM, 2);
        let window = job.window(Kind::Host, 16);
        for value in 1..=40 {
            let ops = [Op::Store { to: window.at(0), value }, Op::Add { to: window.at(8), value: 1 }];
            job.post(0, 1, &ops);
            job.post(1, 0, &ops);
            job.stopped = if value % 8 > 2 { stopped.clone() } else { Vec::new() };
            for _ in 0..steps {
                job.step();
                // Each add follows its store, so a batch that overtook another would leave these unequal.
                (0..2).for_each(|rank| assert_eq!(window.word(rank, 0), window.word(rank, 1)));
            }
        }
        job.stopped.clear();
        let listeners = [0, 1].map(|rank| address_of(&mut job, rank));
        job.run_until(|_| connections_to(listeners) == 1);
        // The end of the retired connection must not pass for the peer's own.
        job.run_for(2 * CLOSING_GRACE);
        job.flush(0, 1, &[]);
        job.flush(1, 0, &[]);
        assert_eq!([window.word(0, 1), window.word(1, 1)], [40, 40]);
    }
}

#[test]
fn nothing_follows_a_retired_call_until_the_peer_has_read_it() {
    let mut job = Job::new(&ONE_STREAM, 2);
    let signals = job.window(Kind::Host, 8);
    let add = Op::Add { to: signals.at(0), value: 1 };
    job.post(0, 1, &[add]);
    job.post(1, 0, &[add]);
    job.step();
    job.stopped = vec![1];
    job.run_until(|_| signals.word(0, 0) == 1);
    job.stopped = vec![0];
    job.run_until(|_| signals.word(1, 0) == 1);
    job.run_for(Duration::from_millis(20));

    job.post(1, 0, &[add]);
    job.run_for(Duration::from_millis(20));
    assert_ne!(job.rank(1).backlog(0), 0);
    job.stopped.clear();
    job.run_until(|_| signals.word(0, 0) == 2);
}

#[test]
fn a_peer_that_ends_while_crossed_calls_are_merged_is_reported() {
    for steps in 1..12 {
        let mut job = Job::new(&ONE_STREAM, 2);
        let signals = job.window(Kind::Host, 8);
        let add = Op::Add { to: signals.at(0), value: 1 };
        job.post(0, 1, &[add]);
        job.post(1, 0, &[add]);
        for _ in 0..steps {
            job.step();
        }
        job.post(1, 0, &[add, Op::Flush { token: 1 }]);
        job.transports[0] = None;
        let error = job.error_of(1);
        assert!(error.contains("rank 0"), "{error}");
    }
}

#[test]
fn ranks_with_different_secrets_are_told_so_and_exchange_nothing() {
    let mut job = Job::new(&Network::on_loopback(|mine| open(&config(mine.rank, 2, &Secret::random()?), 1)), 2);
    let signals = job.window(Kind::Host, 8);
    job.post(0, 1, &[Op::Add { to: signals.at(0), value: 1 }]);
    let error = job.error_of(0);
    assert!(error.starts_with("cannot connect to rank 1 at 127.0.0.1:"), "{error}");
    assert_eq!(signals.word(1, 0), 0);
}

#[test]
fn a_job_on_one_host_listens_only_on_loopback() {
    let mut job = Job::new(&ONE_STREAM, 2);
    let port = address_of(&mut job, 0).port;
    let sockets = std::fs::read_to_string("/proc/thread-self/net/tcp").unwrap();
    assert!(sockets.contains(&format!(" 0100007F:{port:04X} 00000000:0000 0A ")), "{sockets}");
}

#[test]
fn adjoining_puts_in_any_order_take_few_device_copies() {
    const COUNT: u64 = 4096;
    let mut job = Job::new(&ONE_STREAM, 2);
    let (window, data) = (job.window(Kind::Device, 16 * COUNT), pattern(1, 16 * COUNT));
    window.write(0, 0, &data);
    let put = |index| window.at(16 * (index ^ 0x55));
    job.flush(0, 1, &(0..COUNT).map(put).map(|to| Op::Put { to, from: to, len: 16 }).collect::<Vec<_>>());
    window.assert_holds(1, 0, &data);
    assert!(job.gpu.copies() < 200, "{} device copies", job.gpu.copies());
}

#[test]
fn works_over_ipv6() {
    let mut job = all_to_all(&Network { ip: Ipv6Addr::LOCALHOST.into(), ..THREE_STREAMS }, 2, 1 << 20);
    assert_eq!(job.rank(0).describe(), "tcp on ::1 (3 streams)");
}

#[test]
fn ranks_may_have_different_numbers_of_streams() {
    all_to_all(&Network::on_loopback(|config| open(config, 1 + config.rank)), 3, 2 << 20);
}

#[test]
fn sixty_four_ranks_finish_an_all_to_all() {
    // All ranks share this process, so it holds both ends of every connection.
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
    all_to_all(&ONE_STREAM, 64, 100);
}

#[test]
fn one_put_may_be_longer_than_4_gib() {
    const FOLDED: u64 = 1 << 32;
    const FOLD: u64 = 2 << 20;

    let mut job = Job::new(&THREE_STREAMS, 2);
    let (window, signals) = (job.window(Kind::Host, FOLDED + FOLD), job.window(Kind::Host, 8));
    // The first 4 GiB are the same few pages over and over, to spare the machine's memory.
    for rank in 0..2 {
        let pages = memfd_create("fold", MemfdFlags::CLOEXEC).unwrap();
        ftruncate(&pages, FOLD).unwrap();
        for offset in (0..FOLDED).step_by(FOLD as usize) {
            let (place, access) = (window.pointer(rank, offset, FOLD).cast(), ProtFlags::READ | ProtFlags::WRITE);
            let flags = MapFlags::SHARED | MapFlags::FIXED | MapFlags::POPULATE;
            // SAFETY: this replaces pages of the window, which nothing uses yet.
            unsafe { mmap(place, FOLD as usize, access, flags, &pages, 0) }.unwrap();
        }
    }
    let (head, tail) = (pattern(1, FOLD), pattern(2, FOLD - 1));
    window.write(0, 0, &head);
    window.write(0, FOLDED, &pattern(2, FOLD));
    let put = Op::Put { to: window.at(0), from: window.at(0), len: FOLDED + FOLD - 1 };
    job.post(0, 1, &[put, Op::Add { to: signals.at(0), value: 1 }]);
    job.run_until(|_| signals.word(1, 0) == 1);
    window.assert_holds(1, FOLDED, &[&tail[..], &[0]].concat());
    window.assert_holds(1, 0, &head);
}

#[test]
fn traffic_on_an_extra_stream_counts_as_progress_before_any_report() {
    let mut job = Job::new(&Network::on_loopback(|config| open(config, 4)), 2);
    let window = job.window(Kind::Host, 2 * super::BURST_BYTES);
    job.run_for(super::stream::PULSE);
    // Only the receiver's extra stream has work, and it has nothing to report.
    job.stopped = vec![1];
    job.flush(0, 1, &[Op::Put { to: window.at(0), from: window.at(0), len: window.len }]);
    job.run_until(|job| job.rank(1).progress(&mut Vec::new()).unwrap());
}
