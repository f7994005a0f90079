//! The provider's atomic operations, which carry signals where they cannot pass earlier writes.

use std::ffi::c_void;
use std::ptr::null_mut;

use symlane_sys::libfabric as sys;

use super::library::{Owned, entry};
use super::provider::Offer;
use crate::net::rdma::PIECE_BYTES;
use crate::net::rdma::nic::{Action, Work};

/// `FI_ORDER_WAW` itself orders only changes to the same bytes. These providers order all: Slingshot sends the last
/// packet of each ordered operation over PCIe in strict order, and `sockets` works through one stream.
const ORDERED: [&str; 2] = ["cxi", "sockets"];

/// Signals after writes, and atomics among themselves.
pub(super) const ORDER: u64 = sys::FI_ORDER_WAW
    | sys::FI_ORDER_ATOMIC_RAR
    | sys::FI_ORDER_ATOMIC_RAW
    | sys::FI_ORDER_ATOMIC_WAR
    | sys::FI_ORDER_ATOMIC_WAW;

/// Whether to ask the provider for atomics and their order, which would cost any other speed for nothing.
pub(super) fn are_wanted(provider: &str) -> bool {
    ORDERED.contains(&provider)
}

/// Whether the endpoint that was made from `offer` can carry signals and values.
pub(super) fn are_usable(offer: &Offer, endpoint: &Owned<sys::fid_ep>) -> bool {
    let (info, endpoint) = (offer.info(), endpoint.raw());
    if !are_wanted(&offer.provider()) || info.caps & sys::FI_ATOMIC == 0 {
        return false;
    }
    // SAFETY: a description has all its attributes, and an endpoint with `FI_ATOMIC` has that table.
    unsafe {
        let table = (*endpoint).atomic;
        let needs = [
            ((*table).writevalid, sys::FI_UINT32, sys::FI_ATOMIC_WRITE),
            ((*table).writevalid, sys::FI_UINT64, sys::FI_ATOMIC_WRITE),
            ((*table).writevalid, sys::FI_UINT64, sys::FI_SUM),
            ((*table).readwritevalid, sys::FI_UINT64, sys::FI_SUM),
            ((*table).compwritevalid, sys::FI_UINT64, sys::FI_CSWAP),
        ];
        needs.into_iter().all(|(is_valid, datatype, op)| entry(is_valid)(endpoint, datatype, op, &mut 0) == 0)
            && (*info.tx_attr).msg_order & (*info.rx_attr).msg_order & ORDER == ORDER
            && (*info.ep_attr).max_order_waw_size as u64 >= PIECE_BYTES
            // Odd values are injected. They, operands and results are in memory that is not registered.
            && (*info.tx_attr).inject_size >= size_of::<u64>()
            && offer.domain().mr_mode & sys::FI_MR_LOCAL == 0
    }
}

/// An operation's own memory. A 32-bit value is in the low half.
#[derive(Default)]
pub(super) struct Words {
    value: u64,
    expected: u64,
    pub old: u64,
}

/// Starts the work if it is an atomic, or a value that must not be torn.
///
/// # Safety
/// The endpoint must be open, and its atomics must be [usable](are_usable) if the work is such. `words` and the context
/// must be left alone until the work is reported.
pub(super) unsafe fn start(
    endpoint: *mut sys::fid_ep,
    addr: u64,
    work: &Work,
    words: *mut Words,
    context: *mut c_void,
    flags: u64,
) -> Option<isize> {
    let (word, op, value, expected) = match work.action {
        Action::WriteValue(word, bytes)
            if matches!(work.len, 4 | 8) && word.address.is_multiple_of(work.len as u64) =>
        {
            (word, sys::FI_ATOMIC_WRITE, u64::from_le_bytes(bytes), 0)
        }
        Action::Add(word, value) | Action::FetchAdd(word, value) => (word, sys::FI_SUM, value, 0),
        Action::CompareAndSwap { word, expected, value } => (word, sys::FI_CSWAP, value, expected),
        _ => return None,
    };
    let one = |word: *mut u64| sys::fi_ioc { addr: word.cast(), count: 1 };
    // SAFETY: the caller's promise. The descriptions are read during the call.
    unsafe {
        *words = Words { value, expected, old: 0 };
        let [value, expected, mut old] =
            [&raw mut (*words).value, &raw mut (*words).expected, &raw mut (*words).old].map(one);
        let (table, mut no_key) = ((*endpoint).atomic, null_mut());
        let desc = &raw mut no_key;
        let message = sys::fi_msg_atomic {
            msg_iov: &value,
            desc,
            iov_count: 1,
            addr,
            rma_iov: &sys::fi_rma_ioc { addr: word.address, count: 1, key: word.key },
            rma_iov_count: 1,
            datatype: if work.len == 4 { sys::FI_UINT32 } else { sys::FI_UINT64 },
            op,
            context,
            data: 0,
        };
        Some(match work.action {
            Action::FetchAdd(..) => entry((*table).readwritemsg)(endpoint, &message, &mut old, desc, 1, flags),
            Action::CompareAndSwap { .. } => {
                entry((*table).compwritemsg)(endpoint, &message, &expected, desc, 1, &mut old, desc, 1, flags)
            }
            _ => entry((*table).writemsg)(endpoint, &message, flags),
        })
    }
}
