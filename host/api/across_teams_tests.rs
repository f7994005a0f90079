//! Counts the steps, messages and bytes of real collectives across teams, and holds them against the lower bounds.
//!
//! Steps are the kernels' own count, and the rest is what the transport took. docs/across-teams.md shows the table.

use std::process::Command;

use symlane_device_api::collectives::{COLLECTIVE_KINDS, Collective};

use crate::api::{Buffer, Communicator, Device, Op, Platform, Stream};
use crate::collectives::pieces;

/// Shapes such as `17x2`, for 17 teams of 2, with commas between them.
const SHAPES: &str = "SYMLANE_TEST_TEAMS";
const USUAL_SHAPES: &str = "2x1,3x2,5x1,6x3,9x2,17x1,37x1,64x1";
/// With more ranks than this, large calls take a minute and are made only if this is set.
const EVERY_SIZE: (usize, &str) = (20, "SYMLANE_TEST_EVERY_SIZE");
const TEAM_SIZE: &str = "NCCL_LSA_TEAM_SIZE";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Size {
    Small,
    Middling,
    Large,
}

#[derive(Clone, Copy, Debug)]
struct Call {
    kind: Collective,
    size: Size,
    teams: usize,
    members: usize,
}

/// Each is the most of any rank, in either direction.
#[derive(Debug)]
struct Counts {
    steps: u64,
    messages: u64,
    bytes: u64,
}

impl Call {
    fn ranks(self) -> usize {
        self.teams * self.members
    }

    fn root(self) -> usize {
        self.ranks() * 2 / 3
    }

    /// How many times the count the root's larger buffer holds.
    fn pieces(self) -> usize {
        let (input, output) = pieces(self.kind, self.ranks(), true);
        input.max(output)
    }

    /// Of 4-byte elements.
    fn count(self) -> usize {
        match self.size {
            Size::Small => 4,
            Size::Middling => 2048 / self.pieces(),
            Size::Large => 8192 * self.ranks() / self.pieces(),
        }
    }

    /// What must leave or enter the busiest team, shared among its members.
    fn least_bytes(self) -> u64 {
        let whole = 4 * self.count() * self.pieces();
        let of_others = whole * (self.teams - 1) / self.teams;
        let of_team = match self.kind {
            Collective::ALL_REDUCE => 2 * of_others,
            Collective::BROADCAST | Collective::REDUCE => whole,
            Collective::ALL_TO_ALL => self.members * of_others,
            _ => of_others,
        };
        (of_team / self.members) as u64
    }

    /// With one message a step, the number of teams that have heard of a team can only double.
    fn least_steps(self) -> u64 {
        self.teams.next_power_of_two().ilog2().into()
    }
}

/// Rank r's input is `numbers` from r on.
struct Data {
    numbers: Vec<u32>,
    sums: Vec<u32>,
}

impl Data {
    fn new(ranks: usize, len: usize) -> Self {
        let numbers: Vec<_> = (0..(len + ranks) as u32).map(|at| at.wrapping_mul(at ^ 0x9e37_79b9) >> 9).collect();
        let slide = |sum: &mut u32, at| Some(std::mem::replace(sum, *sum - numbers[at] + numbers[at + ranks]));
        Self { sums: (0..len).scan(numbers[..ranks].iter().sum(), slide).collect(), numbers }
    }

    fn output(&self, call: Call, rank: usize) -> Vec<u32> {
        let count = call.count();
        let mine = if pieces(call.kind, call.ranks(), true).0 > 1 { rank * count } else { 0 };
        let from = |source: usize| &self.numbers[source + mine..][..count];
        match call.kind {
            Collective::REDUCE | Collective::GATHER if rank != call.root() => Vec::new(),
            Collective::ALL_REDUCE | Collective::REDUCE_SCATTER | Collective::REDUCE => {
                self.sums[mine..][..count].into()
            }
            Collective::BROADCAST | Collective::SCATTER => from(call.root()).into(),
            _ => (0..call.ranks()).map(from).collect::<Vec<_>>().concat(),
        }
    }
}

struct Rank {
    comm: Communicator,
    stream: Stream,
    input: Buffer<u32>,
    output: Buffer<u32>,
}

impl Rank {
    fn steps(&self) -> u64 {
        let address = self.comm.inner.collectives.rail_steps_address();
        // SAFETY: the word lives as long as the communicator, and no kernel is running.
        unsafe { Buffer::from_raw(&self.comm.device(), address as *mut u64, 1) }.read().unwrap()[0]
    }

    /// Returns the output.
    fn start(&self, call: Call) -> Buffer<u32> {
        let (Self { comm, stream, .. }, root) = (self, call.root());
        let (inputs, outputs) = pieces(call.kind, call.ranks(), comm.rank() == root);
        let input = &self.input.slice(..inputs * call.count()).unwrap();
        let output = self.output.slice(..outputs * call.count()).unwrap();
        match call.kind {
            Collective::ALL_REDUCE => comm.all_reduce(input, &output, Op::Sum, stream),
            Collective::REDUCE_SCATTER => comm.reduce_scatter(input, &output, Op::Sum, stream),
            Collective::ALL_GATHER => comm.all_gather(input, &output, stream),
            Collective::ALL_TO_ALL => comm.all_to_all(input, &output, stream),
            Collective::BROADCAST => comm.broadcast(input, &output, root, stream),
            Collective::REDUCE => comm.reduce(input, &output, Op::Sum, root, stream),
            Collective::GATHER => comm.gather(input, &output, root, stream),
            _ => comm.scatter(input, &output, root, stream),
        }
        .unwrap();
        output
    }
}

fn measure(ranks: &[Rank], data: &Data, call: Call) -> Counts {
    let steps_before: Vec<_> = ranks.iter().map(Rank::steps).collect();
    ranks.iter().for_each(|rank| drop(rank.comm.inner.gin.take_traffic()));
    let outputs: Vec<_> = ranks.iter().map(|rank| rank.start(call)).collect();
    ranks.iter().for_each(|rank| rank.stream.synchronize().unwrap());

    // What each rank has sent, and then what each has received.
    let mut ends = vec![(0, 0); 2 * ranks.len()];
    for (number, rank) in ranks.iter().enumerate() {
        assert!(outputs[number].read().unwrap() == data.output(call, number), "{call:?} on rank {number}");
        for (peer, traffic) in rank.comm.inner.gin.take_traffic() {
            for end in [number, ranks.len() + peer] {
                ends[end] = (ends[end].0 + traffic.messages, ends[end].1 + traffic.bytes);
            }
        }
    }
    Counts {
        steps: ranks.iter().zip(steps_before).map(|(rank, before)| rank.steps() - before).max().unwrap(),
        messages: ends.iter().map(|end| end.0).max().unwrap(),
        bytes: ends.iter().map(|end| end.1).max().unwrap(),
    }
}

fn is_near_the_bounds(call: Call, &Counts { steps, messages, bytes }: &Counts) -> bool {
    let (others, log, least) = (call.teams as u64 - 1, call.least_steps(), call.least_bytes());
    // The steps of a pass, and how many passes the call may need.
    let (pass, halves) = (if call.teams <= 8 { 1 } else { log.div_ceil(2) }, if call.pieces() == 1 { 2 } else { 1 });
    // Signatures, and the padding of blocks.
    let overhead = 16 * others * (1 + log);
    // In one shot every rail carries the whole buffer to every team.
    let one_shot = if halves == 2 && steps == pass { call.ranks() as u64 } else { 1 };
    let is_near = match call.size {
        Size::Small if call.teams <= 4 => steps == 1 && messages == others,
        _ if call.teams <= 4 => bytes <= least * 21 / 20 * if halves == 2 { call.ranks() as u64 } else { 1 },
        Size::Small => steps == pass && messages <= 3 * log && bytes <= pass * least + overhead,
        Size::Middling => {
            steps <= halves * pass && messages <= halves * 3 * log && bytes <= (pass + 1) * one_shot * least + overhead
        }
        // On the CPU a chunk has about 10 KiB, and each needs a credit. A turn sends 40 KiB, or what fits in a team.
        Size::Large => {
            let turn = (80 << 10) / call.members.max(2) as u64;
            bytes <= least * 51 / 50 && messages <= bytes / 3500 + 2 * log && steps <= 2 * bytes / turn + 4 * log
        }
    };
    // Lower counts would mean that some went unseen.
    is_near && steps > 0 && messages >= log && bytes >= least
}

/// Most of a small call's bytes are signatures, so their ratio to the bound would say nothing.
fn cell(call: Call, Counts { steps, messages, bytes }: &Counts) -> String {
    match call.size {
        Size::Small => format!("{steps}, {messages}, {bytes} B"),
        _ => format!("{steps}, {messages}, {:.2}", *bytes as f64 / call.least_bytes() as f64),
    }
}

fn sizes(ranks: usize) -> &'static [Size] {
    let all = &[Size::Small, Size::Middling, Size::Large];
    if ranks <= EVERY_SIZE.0 || std::env::var_os(EVERY_SIZE.1).is_some() { all } else { &all[..2] }
}

fn count_one_shape(teams: usize, members: usize) {
    let (device, size) = (Device::new(Platform::Cpu, 0).unwrap(), teams * members);
    let len = Call { kind: Collective::ALL_REDUCE, size: *sizes(size).last().unwrap(), teams, members }.count();
    let data = Data::new(size, len);
    let rank = |comm: Communicator| Rank {
        stream: Stream::new(&device).unwrap(),
        input: Buffer::from_slice(&device, &data.numbers[comm.rank()..][..len]).unwrap(),
        output: Buffer::zeroed(&device, len).unwrap(),
        comm,
    };
    let ranks: Vec<_> = Communicator::all(&vec![device; size]).unwrap().into_iter().map(rank).collect();
    let mut too_far = Vec::new();
    for &size in sizes(size) {
        let calls = (0..COLLECTIVE_KINDS as u32).map(|kind| Call { kind: Collective(kind), size, teams, members });
        let row: Vec<_> = calls.map(|call| (call, measure(&ranks, &data, call))).collect();
        let cells: Vec<_> = row.iter().map(|(call, counts)| cell(*call, counts)).collect();
        let size = format!("{size:?}").to_lowercase();
        println!("| {teams} × {members} | {size} | {} | {} |", row[0].0.least_steps(), cells.join(" | "));
        too_far.extend(row.into_iter().filter(|(call, counts)| !is_near_the_bounds(*call, counts)));
    }
    assert!(too_far.is_empty(), "{too_far:#?}");
}

/// Each shape gets a process, since the size of a team is a setting.
#[test]
fn counts_stay_near_the_lower_bounds() {
    let shapes = std::env::var(SHAPES).unwrap_or(USUAL_SHAPES.into());
    for shape in shapes.split(',') {
        let (teams, members) = shape.split_once('x').expect("a shape such as 17x2");
        if shape == shapes && std::env::var(TEAM_SIZE).is_ok_and(|size| size == members) {
            return count_one_shape(teams.parse().unwrap(), members.parse().unwrap());
        }
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["counts_stay_near_the_lower_bounds", "--nocapture", "--quiet"]);
        test.envs([(SHAPES, shape), (TEAM_SIZE, members), ("NCCL_SOCKET_IFNAME", "lo"), ("SYMLANE_TIMEOUT", "120")]);
        let output = test.output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        let rows: Vec<_> = text.lines().filter(|line| line.starts_with('|')).collect();
        println!("{}", rows.join("\n"));
        assert!(output.status.success() && rows.len() >= 2, "{}", String::from_utf8_lossy(&output.stderr));
    }
}
