//! For tests: what the transport has taken from a rank's kernels.

use std::collections::BTreeMap;

use super::Gin;
use crate::net::Op;

/// A message is a signal, with or without data before it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traffic {
    pub messages: u64,
    pub bytes: u64,
}

/// By peer.
#[derive(Default)]
pub(super) struct Tally(BTreeMap<usize, Traffic>);

impl Tally {
    pub(super) fn count(&mut self, peer: usize, ops: &[Op]) {
        let traffic = self.0.entry(peer).or_default();
        for op in ops {
            traffic.messages += u64::from(matches!(op, Op::Add { .. } | Op::PutAndAdd { .. }));
            traffic.bytes += match *op {
                Op::Put { len, .. } => len,
                Op::PutAndAdd { len, .. } => len.into(),
                Op::PutInline { len, .. } => len.into(),
                _ => 0,
            };
        }
    }
}

impl Gin {
    /// What has gone to each peer since the last time.
    pub(crate) fn take_traffic(&self) -> BTreeMap<usize, Traffic> {
        let proxy = self.proxy.get().expect("there is a network");
        proxy.visit(|work| std::mem::take(&mut work.outbox.as_mut().expect("there is a network").tally).0)
    }
}
