//! The part of libibverbs that we use, opened at run time.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use crate::error::{Error, Result};
use crate::net::c_types::{c_functions, c_types, open_library};

/// An object that we only point to.
pub(crate) type Opaque = *mut c_void;

/// Where a work request goes.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) union Target {
    pub rdma: RdmaTarget,
    /// The largest member, which gives the union its size.
    _atomic: AtomicTarget,
}

c_types! {
    const IBV_TRANSPORT_IB: c_int = 0;
    const IBV_PORT_ACTIVE: c_int = 4;
    const IBV_LINK_LAYER_ETHERNET: u8 = 2;
    const IBV_QPF_GRH_REQUIRED: u8 = 1;
    const IBV_ATOMIC_NONE: c_int = 0;
    const IBV_ACCESS_LOCAL_WRITE: c_int = 1;
    const IBV_ACCESS_REMOTE_WRITE: c_int = 2;
    const IBV_ACCESS_REMOTE_READ: c_int = 4;
    const IBV_ACCESS_REMOTE_ATOMIC: c_int = 8;
    const IBV_QPT_RC: c_int = 2;
    const IBV_QPS_INIT: c_int = 1;
    const IBV_QPS_RTR: c_int = 2;
    const IBV_QPS_RTS: c_int = 3;
    const IBV_QPS_ERR: c_int = 6;
    const IBV_QP_STATE: c_int = 1;
    const IBV_QP_ACCESS_FLAGS: c_int = 1 << 3;
    const IBV_QP_PKEY_INDEX: c_int = 1 << 4;
    const IBV_QP_PORT: c_int = 1 << 5;
    const IBV_QP_AV: c_int = 1 << 7;
    const IBV_QP_PATH_MTU: c_int = 1 << 8;
    const IBV_QP_TIMEOUT: c_int = 1 << 9;
    const IBV_QP_RETRY_CNT: c_int = 1 << 10;
    const IBV_QP_RNR_RETRY: c_int = 1 << 11;
    const IBV_QP_RQ_PSN: c_int = 1 << 12;
    const IBV_QP_MAX_QP_RD_ATOMIC: c_int = 1 << 13;
    const IBV_QP_MIN_RNR_TIMER: c_int = 1 << 15;
    const IBV_QP_SQ_PSN: c_int = 1 << 16;
    const IBV_QP_MAX_DEST_RD_ATOMIC: c_int = 1 << 17;
    const IBV_QP_DEST_QPN: c_int = 1 << 20;
    const IBV_WR_RDMA_WRITE: c_int = 0;
    const IBV_WR_SEND: c_int = 2;
    const IBV_WR_RDMA_READ: c_int = 4;
    const IBV_SEND_SIGNALED: c_uint = 2;
    const IBV_SEND_INLINE: c_uint = 8;
    const IBV_WC_SUCCESS: c_int = 0;
    const IBV_WC_LOC_PROT_ERR: c_int = 4;
    const IBV_WC_REM_ACCESS_ERR: c_int = 10;
    const IBV_WC_REM_OP_ERR: c_int = 11;
    const IBV_WC_RETRY_EXC_ERR: c_int = 12;
    const IBV_EVENT_CQ_ERR: c_int = 0;
    const IBV_EVENT_DEVICE_FATAL: c_int = 8;
    const IBV_EVENT_SRQ_ERR: c_int = 14;

    struct Device <= "struct ibv_device" { _ops: [usize; 2], node_type: c_int, transport_type: c_int, name: [c_char; 64] }
    struct ContextOps == "struct ibv_context_ops" {
        _before_cq: [usize; 11],
        poll_cq: Option<unsafe extern "C" fn(Opaque, c_int, *mut Wc) -> c_int>,
        req_notify_cq: Option<unsafe extern "C" fn(Opaque, c_int) -> c_int>,
        _before_srq: [usize; 7],
        post_srq_recv: Option<unsafe extern "C" fn(Opaque, *mut RecvWr, *mut *mut RecvWr) -> c_int>,
        _before_qp: [usize; 4],
        post_send: Option<unsafe extern "C" fn(*mut Qp, *mut SendWr, *mut *mut SendWr) -> c_int>,
        _rest: [usize; 6],
    }
    struct Context <= "struct ibv_context" { device: *mut Device, ops: ContextOps, cmd_fd: c_int, async_fd: c_int }
    struct DeviceAttr == "struct ibv_device_attr" {
        _identity: [u64; 12],
        _vendor: [u32; 4],
        max_qp_wr: c_int,
        _before_cqe: [u32; 4],
        max_cqe: c_int,
        _before_reads: [u32; 2],
        max_qp_rd_atom: c_int,
        _between_reads: [u32; 2],
        max_qp_init_rd_atom: c_int,
        _after_reads: u32,
        atomic_cap: c_int,
        _before_srq: [u32; 11],
        max_srq: c_int,
        _before_ports: [u8; 11],
        phys_port_cnt: u8,
    }
    struct PortAttr >= "struct ibv_port_attr" {
        state: c_int,
        max_mtu: c_int,
        active_mtu: c_int,
        gid_tbl_len: c_int,
        port_cap_flags: u32,
        max_msg_sz: u32,
        _counters: [u16; 5],
        lid: u16,
        _before_link_layer: [u8; 10],
        link_layer: u8,
        flags: u8,
        _later: [u32; 8],
    }
    struct Gid == "union ibv_gid" { raw: [u8; 16], _aligned: [u64; 0] }
    struct Mr <= "struct ibv_mr" { _owners: [usize; 4], handle: u32, lkey: u32, rkey: u32 }
    struct CompChannel <= "struct ibv_comp_channel" { context: *mut Context, fd: c_int }
    struct Qp <= "struct ibv_qp" { _owners: [usize; 6], handle: u32, qp_num: u32 }
    struct SrqAttr == "struct ibv_srq_attr" { max_wr: u32, max_sge: u32, srq_limit: u32 }
    struct SrqInitAttr == "struct ibv_srq_init_attr" { srq_context: Opaque, attr: SrqAttr }
    struct QpCap == "struct ibv_qp_cap" {
        max_send_wr: u32,
        max_recv_wr: u32,
        max_send_sge: u32,
        max_recv_sge: u32,
        max_inline_data: u32,
    }
    struct QpInitAttr == "struct ibv_qp_init_attr" {
        qp_context: Opaque,
        send_cq: Opaque,
        recv_cq: Opaque,
        srq: Opaque,
        cap: QpCap,
        qp_type: c_int,
        sq_sig_all: c_int,
    }
    struct GlobalRoute == "struct ibv_global_route" {
        dgid: Gid,
        flow_label: u32,
        sgid_index: u8,
        hop_limit: u8,
        traffic_class: u8,
    }
    struct AhAttr == "struct ibv_ah_attr" {
        grh: GlobalRoute,
        dlid: u16,
        sl: u8,
        src_path_bits: u8,
        static_rate: u8,
        is_global: u8,
        port_num: u8,
    }
    struct QpAttr == "struct ibv_qp_attr" {
        qp_state: c_int,
        cur_qp_state: c_int,
        path_mtu: c_int,
        path_mig_state: c_int,
        qkey: u32,
        rq_psn: u32,
        sq_psn: u32,
        dest_qp_num: u32,
        qp_access_flags: c_int,
        cap: QpCap,
        ah_attr: AhAttr,
        alt_ah_attr: AhAttr,
        pkey_index: u16,
        _before_reads: [u8; 4],
        max_rd_atomic: u8,
        max_dest_rd_atomic: u8,
        min_rnr_timer: u8,
        port_num: u8,
        timeout: u8,
        retry_cnt: u8,
        rnr_retry: u8,
        _alternative: [u8; 2],
        rate_limit: u32,
    }
    struct Sge == "struct ibv_sge" { addr: u64, length: u32, lkey: u32 }
    struct RdmaTarget == "__typeof__(((struct ibv_send_wr*)0)->wr.rdma)" { remote_addr: u64, rkey: u32 }
    struct AtomicTarget == "__typeof__(((struct ibv_send_wr*)0)->wr.atomic)" {
        remote_addr: u64,
        compare_add: u64,
        swap: u64,
        rkey: u32,
    }
    struct SendWr == "struct ibv_send_wr" {
        wr_id: u64,
        next: *mut SendWr,
        sg_list: *mut Sge,
        num_sge: c_int,
        opcode: c_int,
        send_flags: c_uint,
        imm_data: u32,
        wr: Target,
        _rest: [u64; 7],
    }
    struct RecvWr == "struct ibv_recv_wr" { wr_id: u64, next: *mut RecvWr, sg_list: *mut Sge, num_sge: c_int }
    struct Wc == "struct ibv_wc" {
        wr_id: u64,
        status: c_int,
        opcode: c_int,
        vendor_err: u32,
        byte_len: u32,
        imm_data: u32,
        qp_num: u32,
        _rest: [u32; 4],
    }
    struct AsyncEvent == "struct ibv_async_event" { element: Opaque, event_type: c_int }
}

c_functions!(Functions {
    fn ibv_get_device_list(*mut c_int) -> *mut *mut Device;
    fn ibv_free_device_list(*mut *mut Device);
    fn ibv_open_device(*mut Device) -> *mut Context;
    fn ibv_close_device(*mut Context) -> c_int;
    fn ibv_query_device(*mut Context, *mut DeviceAttr) -> c_int;
    fn ibv_query_port(*mut Context, u8, *mut PortAttr) -> c_int;
    fn ibv_query_gid(*mut Context, u8, c_int, *mut Gid) -> c_int;
    fn ibv_get_async_event(*mut Context, *mut AsyncEvent) -> c_int;
    fn ibv_ack_async_event(*mut AsyncEvent);
    fn ibv_event_type_str(c_int) -> *const c_char;
    fn ibv_alloc_pd(*mut Context) -> Opaque;
    fn ibv_dealloc_pd(Opaque) -> c_int;
    fn ibv_reg_mr(Opaque, *mut c_void, usize, c_int) -> *mut Mr;
    fn ibv_dereg_mr(*mut Mr) -> c_int;
    fn ibv_create_comp_channel(*mut Context) -> *mut CompChannel;
    fn ibv_destroy_comp_channel(*mut CompChannel) -> c_int;
    fn ibv_create_cq(*mut Context, c_int, Opaque, *mut CompChannel, c_int) -> Opaque;
    fn ibv_destroy_cq(Opaque) -> c_int;
    fn ibv_get_cq_event(*mut CompChannel, *mut Opaque, *mut Opaque) -> c_int;
    fn ibv_ack_cq_events(Opaque, c_uint);
    fn ibv_create_srq(Opaque, *mut SrqInitAttr) -> Opaque;
    fn ibv_destroy_srq(Opaque) -> c_int;
    fn ibv_create_qp(Opaque, *mut QpInitAttr) -> *mut Qp;
    fn ibv_modify_qp(*mut Qp, *mut QpAttr, c_int) -> c_int;
    fn ibv_destroy_qp(*mut Qp) -> c_int;
    fn ibv_wc_status_str(c_int) -> *const c_char;
});

pub(crate) struct Library {
    pub functions: Functions,
    /// Older versions lack it.
    pub ibv_reg_dmabuf_mr: Option<unsafe extern "C" fn(Opaque, u64, usize, u64, c_int, c_int) -> *mut Mr>,
}

pub(crate) fn library() -> Result<&'static Library> {
    static LIBRARY: LazyLock<Result<Library>> = LazyLock::new(|| {
        // SAFETY: this is the library that the declarations above describe.
        let library = unsafe {
            open_library("libibverbs.so.1").and_then(|library| {
                let ibv_reg_dmabuf_mr = library.get(b"ibv_reg_dmabuf_mr").ok().map(|symbol| *symbol);
                Ok(Library { functions: Functions::find(library)?, ibv_reg_dmabuf_mr })
            })
        };
        library.map_err(|error| Error::system(format!("{error}; install rdma-core (libibverbs and its providers)")))
    });
    LIBRARY.as_ref().map_err(Error::clone)
}

#[cfg(all(test, feature = "toolchain-tests"))]
#[test]
fn declarations_match_the_system_headers() {
    crate::net::c_types::check_against_headers(&["infiniband/verbs.h"], &assertions());
}
