//! libmlx5, opened at run time, and the way to libibverbs' extended calls.

use std::mem::offset_of;
use std::sync::LazyLock;

use symlane_sys::mlx5::Table;
use symlane_sys::verbs as sys;

use crate::base::error::{Error, Result};
use crate::net::library::keeping_signal_handlers;

pub(super) fn library() -> Result<&'static Table> {
    static LIBRARY: LazyLock<Result<Table>> = LazyLock::new(|| {
        // SAFETY: the table was generated from this library's header.
        keeping_signal_handlers(|| unsafe { Table::new("libmlx5.so.1") })
            .map_err(|error| Error::system(format!("{error}; install rdma-core's mlx5 provider")))
    });
    LIBRARY.as_ref().map_err(Error::clone)
}

/// The struct that ends with an mlx5 device's `context`. It grows at its front, so an older library's is shorter than
/// ours: read single fields, and make no reference. Every libmlx5 that fills our table has those of domains.
pub(super) fn extended(context: *mut sys::ibv_context) -> *mut sys::verbs_context {
    context.wrapping_byte_sub(offset_of!(sys::verbs_context, context)).cast()
}

#[test]
fn kernels_lay_out_entries_and_completions_as_mlx5_does() {
    use symlane_device_api::gdaki::*;

    assert_eq!(OPCODE_WRITE, sys::MLX5_OPCODE_RDMA_WRITE);
    assert_eq!(OPCODE_READ, sys::MLX5_OPCODE_RDMA_READ);
    assert_eq!(OPCODE_COMPARE_AND_SWAP, sys::MLX5_OPCODE_ATOMIC_CS);
    assert_eq!(OPCODE_ADD, sys::MLX5_OPCODE_ATOMIC_FA);
    assert_eq!(WANTS_COMPLETION, sys::MLX5_WQE_CTRL_CQ_UPDATE);
    assert_eq!(FENCE, sys::MLX5_WQE_CTRL_FENCE);
    assert_eq!(INLINE, sys::MLX5_INLINE_SEG);
    assert_eq!(COMPLETION_SUCCESS, sys::MLX5_CQE_REQ);
    assert_eq!(COMPLETION_UNWRITTEN, sys::MLX5_CQE_INVALID);

    let remote = offset_of!(Entry, remote_address);
    assert_eq!(size_of::<Entry>(), sys::MLX5_SEND_WQE_BB as usize);
    assert_eq!(remote, size_of::<sys::mlx5_wqe_ctrl_seg>());
    assert_eq!(offset_of!(Entry, pair_segments), offset_of!(sys::mlx5_wqe_ctrl_seg, qpn_ds));
    assert_eq!(offset_of!(Entry, flags) + 3, offset_of!(sys::mlx5_wqe_ctrl_seg, fm_ce_se));
    assert_eq!(offset_of!(Entry, remote_key) - remote, offset_of!(sys::mlx5_wqe_raddr_seg, rkey));
    assert_eq!(offset_of!(Entry, data) - remote, size_of::<sys::mlx5_wqe_raddr_seg>());
    assert_eq!(offset_of!(Segment, key), offset_of!(sys::mlx5_wqe_data_seg, lkey));
    assert_eq!(offset_of!(Segment, address), offset_of!(sys::mlx5_wqe_data_seg, addr));

    assert_eq!(size_of::<Completion>(), size_of::<sys::mlx5_cqe64>());
    assert_eq!(offset_of!(Completion, index_kind_lap), offset_of!(sys::mlx5_cqe64, wqe_counter));
    assert_eq!(offset_of!(Completion, index_kind_lap) + 3, offset_of!(sys::mlx5_cqe64, op_own));
    assert_eq!(offset_of!(Completion, vendor_syndrome), offset_of!(sys::mlx5_err_cqe, vendor_err_synd));
    assert_eq!(offset_of!(Completion, syndrome), offset_of!(sys::mlx5_err_cqe, syndrome));
}
