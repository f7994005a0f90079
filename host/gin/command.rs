//! Reading the commands that kernels post.

use symlane_device_api::gin::{
    CONTEXT_SHIFT, COUNTER_SHIFT, CommandFlags, FINGERPRINT_FACTOR, FLAGS_SHIFT, LAP_SHIFT, OFFSET_BITS, Operation,
    PEER_SHIFT,
};

use super::ring::Words;
use crate::driver::CopyOp;
use crate::net::{Op, Place, RegionId};

const OFFSET_MASK: u64 = (1 << OFFSET_BITS) - 1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Command(pub Words);

impl Command {
    fn head_field(&self, from: u32, to: u32) -> u32 {
        ((self.0[0] >> from) & ((1 << (to - from)) - 1)) as u32
    }

    pub(super) fn operation(&self) -> Operation {
        Operation(self.head_field(0, FLAGS_SHIFT))
    }

    pub(super) fn has(&self, flag: CommandFlags) -> bool {
        self.head_field(FLAGS_SHIFT, PEER_SHIFT) & flag.bits() != 0
    }

    pub(super) fn peer(&self) -> usize {
        self.head_field(PEER_SHIFT, CONTEXT_SHIFT) as usize
    }

    pub(super) fn context(&self) -> usize {
        self.head_field(CONTEXT_SHIFT, COUNTER_SHIFT) as usize
    }

    pub(super) fn counter(&self) -> Option<usize> {
        self.has(CommandFlags::COUNTED).then(|| self.head_field(COUNTER_SHIFT, LAP_SHIFT) as usize)
    }

    /// What a transport does for it, if that is one operation.
    pub(super) fn op(&self) -> Option<Op> {
        let [_, first, second, third] = self.0;
        Some(match self.operation() {
            Operation::PUT => put(&self.0),
            Operation::GET => Op::Get { to: place(first), from: place(second), len: third & OFFSET_MASK },
            Operation::PUT_VALUE => put_value(&self.0),
            Operation::ADD => add(&self.0),
            Operation::STORE => store(&self.0),
            Operation::ATOMIC => Op::Atomic { word: place(first), slot: place(second) },
            Operation::PUT_AND_ADD => {
                Op::PutAndAdd { to: place(first), from: second as u32, len: (second >> 32) as u32, word: third as u32 }
            }
            _ => return None,
        })
    }

    /// Whether it is one operation, after which nothing remains to do or to know.
    pub(super) fn is_plain(&self) -> bool {
        let kinds = [Operation::PUT, Operation::PUT_VALUE, Operation::ADD, Operation::STORE];
        kinds.contains(&self.operation()) && !self.has(CommandFlags::COUNTED)
    }

    /// Appends the operations of `run`, whose heads all equal that of this plain command.
    #[inline(always)]
    pub(super) fn append_ops(&self, run: &[Words], ops: &mut Vec<Op>) {
        match self.operation() {
            Operation::PUT => append(run, ops, put),
            Operation::PUT_VALUE => append(run, ops, put_value),
            Operation::ADD => append(run, ops, add),
            Operation::STORE => append(run, ops, store),
            _ => unreachable!("the command is not plain"),
        }
    }

    /// Whether these are the first bytes that a put's source had when it was posted in chaos mode.
    pub(super) fn had_source(&self, first_bytes: [u8; 8]) -> bool {
        let fingerprint = u64::from_le_bytes(first_bytes).wrapping_mul(FINGERPRINT_FACTOR) >> 1;
        (fingerprint ^ self.0[3]) & !OFFSET_MASK == 0
    }

    /// What the copy engine does for it.
    pub(super) fn copy(&self) -> CopyOp {
        let [_, to, from, len] = self.0;
        CopyOp { to, from, len: len as usize }
    }

    /// Its name in a trace, and the bytes that it moves.
    pub(super) fn describe(&self) -> (&'static str, u64) {
        match self.operation() {
            Operation::PUT => ("put", self.0[3] & OFFSET_MASK),
            Operation::PUT_VALUE => ("put value", self.0[2] >> 32),
            Operation::PUT_AND_ADD => ("put and signal", self.0[2] >> 32),
            Operation::GET => ("get", self.0[3]),
            Operation::ADD => ("signal", 0),
            Operation::STORE => ("barrier arrival", 0),
            Operation::ATOMIC => ("atomic", 8),
            Operation::COPY => ("engine copy", self.0[3]),
            _ => ("await delivery", 0),
        }
    }

    #[cfg(test)]
    pub(super) fn with_head(operation: Operation, flags: CommandFlags, peer: u64, context: u64) -> Self {
        let head = u64::from(operation.0 | flags.bits() << FLAGS_SHIFT) | peer << PEER_SHIFT | context << CONTEXT_SHIFT;
        Self([head, 0, 0, 0])
    }
}

/// How kernels name byte 0 of a region.
pub(super) fn place_of(region: RegionId) -> u64 {
    u64::from(region) << OFFSET_BITS
}

fn place(word: u64) -> Place {
    Place { region: (word >> OFFSET_BITS) as RegionId, offset: word & OFFSET_MASK }
}

/// A lone command is spared the loop's set-up.
#[inline(always)]
fn append(run: &[Words], ops: &mut Vec<Op>, op_of: impl Fn(&Words) -> Op) {
    match run {
        [words] => ops.push(op_of(words)),
        _ => ops.extend(run.iter().map(op_of)),
    }
}

fn value(&[_, _, second, third]: &Words) -> u64 {
    third << 32 | second & u64::from(u32::MAX)
}

fn put(&[_, first, second, third]: &Words) -> Op {
    Op::Put { to: place(first), from: place(second), len: third & OFFSET_MASK }
}

fn put_value(words: &Words) -> Op {
    Op::PutInline { to: place(words[1]), bytes: value(words).to_le_bytes(), len: ((words[2] >> 32) as u8).min(8) }
}

fn add(words: &Words) -> Op {
    Op::Add { to: place(words[1]), value: value(words) }
}

fn store(words: &Words) -> Op {
    Op::Store { to: place(words[1]), value: value(words) }
}
