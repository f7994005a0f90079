//! One collective: its checks, and the launch that carries it out.

use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;

use symlane_device_api::collectives::{
    Collective, CollectiveCall, CollectiveLaunch, Form, OP_PRE_MUL_SUM, OP_WITH_BIAS, Operand, Operator,
};
use symlane_device_api::comm::WindowHandle;
use symlane_device_api::declare::DevicePtr;
use symlane_device_api::host_api::{DataType, RedOp};

use super::Collectives;
use super::grid::Plan;
use super::operators::{Combine, element_bytes};
use super::order::{Order, Target};
use super::resources::Resources;
use crate::base::error::{Error, Result};
use crate::base::overlap::overlap;
use crate::base::sync::lock;
use crate::topology::Topology;
use crate::watch::UserCall;
use crate::window::{Window, Windows};

/// A collective as the user gave it. Buffers are device addresses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub kind: Collective,
    pub input: u64,
    pub output: u64,
    pub count: usize,
    pub data_type: DataType,
    pub combine: Combine,
    pub root: i64,
    /// What an all-reduce combines with its result.
    pub bias: Option<u64>,
    pub tuning: Tuning,
}

/// What one call's own options choose.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tuning {
    pub form: Option<Form>,
    pub max_blocks: Option<NonZero<u32>>,
    /// Whether its policy has `NCCL_CTA_POLICY_ZERO`.
    pub zero_ctas: Option<bool>,
    /// The user's event, to record before the kernel.
    pub launch_event: Option<usize>,
}

/// A collective that has passed its checks. A buffer that this rank does not use is empty.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub(super) request: Request,
    pub(super) bytes: u64,
    pub(super) input: Range<u64>,
    pub(super) output: Range<u64>,
}

impl Request {
    pub(crate) fn check(self, topology: &Topology) -> Result<Call> {
        let is_root = check_rank(topology, "root", self.root)? == topology.rank;
        let (input_pieces, output_pieces) = pieces(self.kind, topology.size, is_root);
        let input = check_buffer("sendbuff", self.input, self.count, input_pieces, self.data_type)?;
        let output = check_buffer("recvbuff", self.output, self.count, output_pieces, self.data_type)?;
        let bytes = self.count as u64 * element_bytes(self.data_type)? as u64;

        let my_piece = topology.rank as u64 * bytes;
        let (in_place, rule) = match self.kind {
            Collective::REDUCE_SCATTER | Collective::SCATTER => {
                (output.start == input.start + my_piece, "recvbuff == sendbuff + rank * count")
            }
            Collective::ALL_GATHER | Collective::GATHER => {
                (input.start == output.start + my_piece, "sendbuff == recvbuff + rank * count")
            }
            _ => (input.start == output.start, "sendbuff == recvbuff"),
        };
        if overlap(&input, &output) && !in_place {
            return Err(Error::invalid_argument(format!("the buffers overlap, which is allowed only with {rule}")));
        }
        let bias = self.bias.map(|bias| check_buffer("acc", bias, self.count, 1, self.data_type)).transpose()?;
        if bias.is_some_and(|bias| overlap(&bias, &output) && bias != output) {
            return Err(Error::invalid_argument(
                "the bias overlaps the output, which is allowed only with acc == recvbuff",
            ));
        }
        Ok(Call { request: self, bytes, input, output })
    }
}

/// How many times `count` elements a rank's input and output hold.
pub(crate) fn pieces(kind: Collective, ranks: usize, is_root: bool) -> (usize, usize) {
    match kind {
        Collective::REDUCE_SCATTER => (ranks, 1),
        Collective::ALL_GATHER => (1, ranks),
        Collective::ALL_TO_ALL => (ranks, ranks),
        Collective::BROADCAST => (is_root.into(), 1),
        Collective::REDUCE => (1, is_root.into()),
        Collective::GATHER => (1, if is_root { ranks } else { 0 }),
        Collective::SCATTER => (if is_root { ranks } else { 0 }, 1),
        _ => (1, 1),
    }
}

pub(super) fn check_rank(topology: &Topology, name: &str, rank: i64) -> Result<usize> {
    let refuse = || Error::invalid_argument(format!("{name} is {rank}, and the ranks are 0 to {}", topology.size - 1));
    usize::try_from(rank).ok().filter(|&rank| rank < topology.size).ok_or_else(refuse)
}

/// The addresses of `pieces` times `count` elements.
pub(crate) fn check_buffer(
    name: &str,
    address: u64,
    count: usize,
    pieces: usize,
    data_type: DataType,
) -> Result<Range<u64>> {
    let size = element_bytes(data_type)?;
    let bytes = count.checked_mul(size * pieces).filter(|&bytes| bytes <= isize::MAX as usize);
    let Some(end) = bytes.and_then(|bytes| address.checked_add(bytes as u64)) else {
        return Err(Error::invalid_argument(format!("count is {count}, which is more than any memory holds")));
    };
    if end == address {
        Ok(0..0)
    } else if address == 0 {
        Err(Error::invalid_argument(format!("{name} is null")))
    } else if !address.is_multiple_of(size as u64) {
        Err(Error::invalid_argument(format!("{name} is {address:#x}, which is not aligned for {size}-byte elements")))
    } else {
        Ok(address..end)
    }
}

impl Call {
    /// What the busiest rank sends or receives.
    pub(super) fn bytes_moved(&self, ranks: usize) -> u64 {
        let others = ranks as u64 - 1;
        match self.request.kind {
            Collective::ALL_REDUCE => 2 * (self.bytes / ranks as u64) * others,
            Collective::BROADCAST | Collective::REDUCE => self.bytes,
            _ => self.bytes.saturating_mul(others),
        }
    }

    /// An empty call is launched too, since a peer's may not be empty.
    ///
    /// # Safety
    /// The call's buffers, and what it adds to `windows`, must stay valid until the stream has passed it.
    pub(super) unsafe fn launch(
        &self,
        owner: &Collectives,
        resources: &Resources,
        target: &Target,
        windows: &mut Vec<Arc<Window>>,
    ) -> Result<()> {
        let order = &mut *lock(&owner.order);
        let Request { kind, count, data_type, root, bias, tuning, .. } = self.request;
        let form = owner.forms.choose(kind, self.bytes, bias.map(|_| Form::TWO_SHOT).or(tuning.form));
        let among = |channels| owner.room.divide(&resources.handle, channels, kind, form, self.bytes);
        let unlimited = among(resources.handle.n_channels);
        // Ranks need agree only on options that change the call. The limit is a power of two, to fit in the signature.
        let asked_form = Some(form).filter(|&form| form != owner.forms.choose(kind, self.bytes, None));
        let max_blocks = tuning.max_blocks.or_else(|| owner.forms.max_blocks(kind, self.bytes, form));
        let limit = max_blocks.map(|blocks| blocks.ilog2()).filter(|bits| 1 << bits < unlimited.grid.blocks);
        let plan @ Plan { form, block_bytes, grid, .. } = limit.map_or(unlimited, |bits| among(1 << bits));
        let (operator, scalar) = match self.request.combine {
            Combine::BuiltIn(op) => (Operator { op, scales: 0, scalar: 0 }, 0),
            Combine::PreMulSum(scalar) => (Operator { op: RedOp::SUM, scales: 1, scalar }, 0),
            Combine::PreMulSumAt(address) => (Operator { op: RedOp::SUM, scales: 1, scalar: 0 }, address),
        };
        let buffers = [(&self.input, self.request.input), (&self.output, self.request.output)];
        let [input, output] = buffers.map(|(range, given)| {
            // Where the root alone uses a buffer, what the others give tells where to expect the root's.
            let range =
                if range.is_empty() && given != 0 { given..given.saturating_add(self.bytes) } else { range.clone() };
            operand(&owner.windows, &range, form, windows)
        });
        let user_call = UserCall {
            count: count as u64,
            kind: kind.0,
            data_type: data_type.0,
            op: if operator.scales == 0 { operator.op.0 } else { OP_PRE_MUL_SUM } | bias.map_or(0, |_| OP_WITH_BIAS),
            asked_form: asked_form.map_or(0, |form| form.0),
            root: root as u32,
            block_bits: limit.map_or(0, |bits| bits + 1),
            origin: order.next_origin(target, None),
            ..UserCall::default()
        };
        let bias = DevicePtr::new(bias.unwrap_or(0));
        let argument = CollectiveLaunch {
            signature: user_call.signature(),
            call: CollectiveCall {
                input,
                output,
                bytes: self.bytes,
                stride: self.bytes,
                kind,
                root: root as i32,
                bias,
            },
            block_bytes,
            form,
            data_type,
            operator,
            scalar: DevicePtr::new(scalar),
            comm: resources.dev_comm.view,
            handle: resources.handle,
        };
        log!(TRACE, "{user_call} in form {} on {grid:?}", form.0);
        let kernels = owner.kernels()?;
        // SAFETY: the caller vouches for the buffers, and shutdown keeps the resources until the launch has ended.
        Order::queue(&mut [order], target, || unsafe {
            tuning.launch_event.map_or(Ok(()), |event| target.stream.record_raw(event))?;
            kernels.collective(&target.stream, &plan, &argument)
        })
    }
}

/// Only the two-shot form has a use for windows.
fn operand(known: &Windows, range: &Range<u64>, form: Form, used: &mut Vec<Arc<Window>>) -> Operand {
    let wanted = form == Form::TWO_SHOT && !range.is_empty();
    let place = wanted.then(|| known.find(range.start, (range.end - range.start) as usize)).flatten();
    let (window, offset) = place.as_ref().map_or((0, 0), |(window, offset)| (window.handle, *offset as u64));
    used.extend(place.map(|(window, _)| window));
    Operand { data: DevicePtr::new(range.start), window: WindowHandle(DevicePtr::new(window)), offset }
}
