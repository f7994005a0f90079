//! The part of libmlx5, and of libibverbs' extended interface, that GDAKI uses.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use crate::error::{Error, Result};
use crate::net::c_types::{c_functions, c_types, open_library};
use crate::net::verbs::sys::{Context, Device, Opaque, Qp, QpCap};

type Allocate = unsafe extern "C" fn(Opaque, *mut c_void, usize, usize, u64) -> *mut c_void;
type Free = unsafe extern "C" fn(Opaque, *mut c_void, *mut c_void, u64);

c_types! {
    const IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS: u32 = 1;
    const IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT: u32 = 2;
    const IBV_CQ_INIT_ATTR_MASK_PD: u32 = 2;
    const IBV_QP_INIT_ATTR_PD: u32 = 1;
    const MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE: u64 = 4;
    const MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS: u64 = 1;
    const MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE: u32 = 8;
    const MLX5DV_OBJ_QP: u64 = 1;
    const MLX5DV_OBJ_CQ: u64 = 2;
    const MLX5_SND_DBR: usize = 1;
    const MLX5_CQE_SYNDROME_LOCAL_PROT_ERR: u8 = 0x04;
    const MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR: u8 = 0x13;
    const MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR: u8 = 0x15;

    struct ParentDomainAttr == "struct ibv_parent_domain_init_attr" {
        pd: Opaque,
        td: Opaque,
        comp_mask: u32,
        alloc: Option<Allocate>,
        free: Option<Free>,
        pd_context: *mut c_void,
    }
    struct ThreadDomainAttr == "struct ibv_td_init_attr" { comp_mask: u32 }
    struct CqAttr == "struct ibv_cq_init_attr_ex" {
        cqe: u32,
        _before_mask: [u64; 4],
        comp_mask: u32,
        flags: u32,
        parent_domain: Opaque,
    }
    struct QpAttr == "struct ibv_qp_init_attr_ex" {
        qp_context: Opaque,
        send_cq: Opaque,
        recv_cq: Opaque,
        srq: Opaque,
        cap: QpCap,
        qp_type: c_int,
        sq_sig_all: c_int,
        comp_mask: u32,
        pd: Opaque,
        _rest: [u64; 8],
    }
    struct Mlx5CqAttr == "struct mlx5dv_cq_init_attr" { comp_mask: u64, _format: u8, flags: u32, cqe_size: u16 }
    struct Mlx5QpAttr >= "struct mlx5dv_qp_init_attr" { comp_mask: u64, create_flags: u32, _rest: [u64; 4] }
    struct Ring == "__typeof__(((struct mlx5dv_qp*)0)->sq)" { buf: *mut c_void, wqe_cnt: u32, stride: u32 }
    struct Doorbell == "__typeof__(((struct mlx5dv_qp*)0)->bf)" { reg: *mut u64, size: u32 }
    struct Mlx5Qp >= "struct mlx5dv_qp" { dbrec: *mut u32, sq: Ring, rq: Ring, bf: Doorbell, comp_mask: u64, _rest: [u64; 8] }
    struct Mlx5Cq >= "struct mlx5dv_cq" { buf: *mut c_void, dbrec: *mut u32, cqe_cnt: u32, cqe_size: u32, _rest: [u64; 8] }
    struct QpQuery == "__typeof__(((struct mlx5dv_obj*)0)->qp)" { r#in: *mut Qp, out: *mut Mlx5Qp }
    struct CqQuery == "__typeof__(((struct mlx5dv_obj*)0)->cq)" { r#in: Opaque, out: *mut Mlx5Cq }
    struct Query >= "struct mlx5dv_obj" { qp: QpQuery, cq: CqQuery, _rest: [u64; 16] }
}

/// The end of `struct verbs_context`, which lies just before each `ibv_context` and grows at its front.
#[repr(C)]
pub(super) struct Extensions {
    pub alloc_parent_domain: Option<unsafe extern "C" fn(*mut Context, *mut ParentDomainAttr) -> Opaque>,
    pub dealloc_td: Option<unsafe extern "C" fn(Opaque) -> c_int>,
    pub alloc_td: Option<unsafe extern "C" fn(*mut Context, *mut ThreadDomainAttr) -> Opaque>,
    older: [usize; 22],
    sz: usize,
}

impl Extensions {
    /// # Safety
    /// `context` must be open, of an mlx5 device, and outlive the result.
    pub(super) unsafe fn of<'a>(context: *mut Context) -> &'a Self {
        // SAFETY: every libmlx5 that has the functions below makes extended contexts of at least this size.
        unsafe { &*context.cast::<Self>().sub(1) }
    }
}

c_functions!(Functions {
    fn mlx5dv_is_supported(*mut Device) -> bool;
    fn mlx5dv_create_cq(*mut Context, *mut CqAttr, *mut Mlx5CqAttr) -> Opaque;
    fn mlx5dv_create_qp(*mut Context, *mut QpAttr, *mut Mlx5QpAttr) -> *mut Qp;
    fn mlx5dv_init_obj(*mut Query, u64) -> c_int;
});

pub(super) fn library() -> Result<&'static Functions> {
    static LIBRARY: LazyLock<Result<Functions>> = LazyLock::new(|| {
        // SAFETY: this is the library that the declarations above describe.
        let functions = unsafe { open_library("libmlx5.so.1").and_then(|library| Functions::find(library)) };
        functions.map_err(|error| Error::system(format!("{error}; install rdma-core's mlx5 provider")))
    });
    LIBRARY.as_ref().map_err(Error::clone)
}

#[cfg(all(test, feature = "toolchain-tests"))]
#[test]
fn declarations_match_the_system_headers() {
    use std::mem::offset_of;

    use symlane_device_api::gdaki::*;

    let before_context = |field: &str, offset: usize| {
        let distance = size_of::<Extensions>() - offset;
        format!("offsetof(struct verbs_context, context) - offsetof(struct verbs_context, {field}) == {distance}")
    };
    let mut all = assertions();
    all.extend([
        before_context("alloc_parent_domain", offset_of!(Extensions, alloc_parent_domain)),
        before_context("dealloc_td", offset_of!(Extensions, dealloc_td)),
        before_context("alloc_td", offset_of!(Extensions, alloc_td)),
        before_context("sz", offset_of!(Extensions, sz)),
    ]);
    let remote = offset_of!(Entry, remote_address);
    let numbers = [
        ("MLX5_OPCODE_RDMA_WRITE", OPCODE_WRITE as usize),
        ("MLX5_OPCODE_RDMA_READ", OPCODE_READ as usize),
        ("MLX5_OPCODE_ATOMIC_FA", OPCODE_ADD as usize),
        ("MLX5_WQE_CTRL_CQ_UPDATE", WANTS_COMPLETION as usize),
        ("MLX5_WQE_CTRL_FENCE", FENCE as usize),
        ("(unsigned)MLX5_INLINE_SEG", INLINE as usize),
        ("MLX5_CQE_REQ", COMPLETION_SUCCESS as usize),
        ("MLX5_CQE_INVALID", COMPLETION_UNWRITTEN as usize),
        ("MLX5_SEND_WQE_BB", size_of::<Entry>()),
        ("sizeof(struct mlx5_wqe_ctrl_seg)", remote),
        ("offsetof(struct mlx5_wqe_ctrl_seg, qpn_ds)", offset_of!(Entry, pair_segments)),
        ("offsetof(struct mlx5_wqe_ctrl_seg, fm_ce_se)", offset_of!(Entry, flags) + 3),
        ("offsetof(struct mlx5_wqe_raddr_seg, rkey)", offset_of!(Entry, remote_key) - remote),
        ("sizeof(struct mlx5_wqe_raddr_seg)", offset_of!(Entry, data) - remote),
        ("offsetof(struct mlx5_wqe_data_seg, lkey)", offset_of!(Segment, key)),
        ("offsetof(struct mlx5_wqe_data_seg, addr)", offset_of!(Segment, address)),
        ("sizeof(struct mlx5_cqe64)", size_of::<Completion>()),
        ("offsetof(struct mlx5_cqe64, wqe_counter)", offset_of!(Completion, index_kind_lap)),
        ("offsetof(struct mlx5_cqe64, op_own)", offset_of!(Completion, index_kind_lap) + 3),
        ("offsetof(struct mlx5_err_cqe, vendor_err_synd)", offset_of!(Completion, vendor_syndrome)),
        ("offsetof(struct mlx5_err_cqe, syndrome)", offset_of!(Completion, syndrome)),
    ];
    all.extend(numbers.map(|(theirs, ours)| format!("{theirs} == {ours}ull")));
    crate::net::c_types::check_against_headers(&["infiniband/mlx5dv.h"], &all);
}
