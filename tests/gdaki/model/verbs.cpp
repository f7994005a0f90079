// The model's functions of libibverbs and libmlx5.
#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "model.h"

#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_get_device_list

using namespace model;

namespace {

constexpr size_t kPage = 4096, kDoorbellOffset = 0x800;
constexpr uint32_t kLargestQueue = 32768;

uint32_t powerOfTwoFrom(uint32_t least) {
  uint32_t power = 1;
  while (power < least) power *= 2;
  return power;
}

// Like the provider, it does not count on zeros.
template <typename T>
T* allocate(Domain& domain, size_t bytes, size_t alignment, uint64_t kind) {
  require(domain.parent.alloc != nullptr && domain.parent.free != nullptr, "queues come from the caller's allocator");
  void* memory = domain.parent.alloc(&domain, domain.parent.pd_context, bytes, alignment, kind);
  require(memory != nullptr && reinterpret_cast<uintptr_t>(memory) % alignment == 0, "the allocator aligns its memory");
  return static_cast<T*>(memset(memory, 0, bytes));
}

ibv_pd* makeDomain(ibv_context* context, ibv_parent_domain_init_attr* parent) {
  auto* domain = new Domain();
  domain->context = context;
  if (parent != nullptr) {
    require(parent->comp_mask == (IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT),
            "a parent domain announces its allocators");
    domain->parent = *parent;
    const std::lock_guard lock(nic().mutex);
    static_cast<Domain*>(parent->pd)->users++;
  }
  return domain;
}

}  // namespace

extern "C" {

ibv_device** ibv_get_device_list(int* count) {
  static ibv_device device = [] {
    ibv_device made{};  // NOLINT(bugprone-invalid-enum-default-initialization): node_type follows
    made.node_type = IBV_NODE_CA;
    made.transport_type = IBV_TRANSPORT_IB;
    snprintf(made.name, sizeof made.name, "model_0");
    return made;
  }();
  static ibv_device* list[] = {&device, nullptr};
  *count = 1;
  return list;
}

void ibv_free_device_list(ibv_device**) {}
bool mlx5dv_is_supported(ibv_device*) { return setting("MODEL_NIC_FOREIGN") == 0; }

ibv_context* ibv_open_device(ibv_device* device) {
  auto* extended = new verbs_context();
  extended->sz = sizeof *extended;
  extended->alloc_parent_domain = makeDomain;
  extended->alloc_td = [](ibv_context* context, ibv_td_init_attr*) { return new ibv_td{context}; };
  extended->dealloc_td = [](ibv_td* domain) { return delete domain, 0; };
  extended->context.device = device;
  extended->context.abi_compat = __VERBS_ABI_IS_EXTENDED;
  return &extended->context;
}

int ibv_close_device(ibv_context* context) { return delete verbs_get_ctx(context), 0; }

int ibv_query_device(ibv_context*, ibv_device_attr* attributes) {
  *attributes = {};
  attributes->phys_port_cnt = 1;
  attributes->atomic_cap = IBV_ATOMIC_HCA;
  attributes->max_qp_wr = attributes->max_cqe = kLargestQueue;
  attributes->max_qp_rd_atom = attributes->max_qp_init_rd_atom = 16;
  return 0;
}

int ibv_query_port(ibv_context*, uint8_t, _compat_ibv_port_attr* old) {
  auto* port = reinterpret_cast<ibv_port_attr*>(old);
  port->state = IBV_PORT_ACTIVE;
  port->active_mtu = port->max_mtu = IBV_MTU_4096;
  port->gid_tbl_len = port->lid = 1;
  port->pkey_tbl_len = 4;
  port->max_msg_sz = longestMessage();
  port->link_layer = IBV_LINK_LAYER_INFINIBAND;
  return 0;
}

int ibv_query_gid(ibv_context*, uint8_t, int, ibv_gid* gid) {
  *gid = {{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
  return 0;
}

ibv_pd* ibv_alloc_pd(ibv_context* context) { return makeDomain(context, nullptr); }

int ibv_dealloc_pd(ibv_pd* raw) {
  const std::lock_guard lock(nic().mutex);
  auto* domain = static_cast<Domain*>(raw);
  require(domain->users == 0, "a domain outlives all that was made in it");
  if (domain->parent.pd != nullptr) static_cast<Domain*>(domain->parent.pd)->users--;
  return delete domain, 0;
}

ibv_mr* ibv_reg_mr(ibv_pd* domain, void* address, size_t length, int access) {
  const std::lock_guard lock(nic().mutex);
  require((access & IBV_ACCESS_RELAXED_ORDERING) == 0, "writes keep their order, on which signals rely");
  // The two keys differ, as they may on any NIC, so that a mix-up shows.
  const uint32_t localKey = nic().nextNumber++, remoteKey = nic().nextNumber++;
  auto* region = new Region{{domain->context, domain, address, length, 0, localKey, remoteKey}, access};
  static_cast<Domain*>(domain)->users++;
  return nic().byLocalKey[localKey] = nic().byRemoteKey[remoteKey] = region;
}

int ibv_dereg_mr(ibv_mr* region) {
  const std::lock_guard lock(nic().mutex);
  nic().byLocalKey.erase(region->lkey);
  nic().byRemoteKey.erase(region->rkey);
  static_cast<Domain*>(region->pd)->users--;
  return delete static_cast<Region*>(region), 0;
}

ibv_cq_ex* mlx5dv_create_cq(ibv_context*, ibv_cq_init_attr_ex* attributes, mlx5dv_cq_init_attr* mlx5) {
  require(attributes->comp_mask == IBV_CQ_INIT_ATTR_MASK_PD, "a completion queue names its parent domain");
  require(mlx5->comp_mask == MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE && mlx5->cqe_size == sizeof(mlx5_cqe64),
          "completions are 64 bytes");
  auto* queue = new CompletionQueue();
  Domain& domain = *(queue->domain = static_cast<Domain*>(attributes->parent_domain));
  const uint32_t count = powerOfTwoFrom(attributes->cqe + 1);
  auto* ring = allocate<mlx5_cqe64>(domain, count * sizeof(mlx5_cqe64), kPage, MLX5DV_RES_TYPE_CQ);
  for (uint32_t i = 0; i < count; i++) ring[i].op_own = MLX5_CQE_INVALID << 4;
  queue->view = {ring, allocate<__be32>(domain, 8, 8, MLX5DV_RES_TYPE_DBR), count, sizeof(mlx5_cqe64), nullptr, 0, 0};
  domain.users++;
  return reinterpret_cast<ibv_cq_ex*>(static_cast<ibv_cq*>(queue));
}

int ibv_destroy_cq(ibv_cq* raw) {
  const std::lock_guard lock(nic().mutex);
  for (auto& [number, pair] : nic().pairs) require(pair->send_cq != raw, "a completion queue outlives its pair");
  auto* queue = static_cast<CompletionQueue*>(raw);
  queue->domain->users--;
  return delete queue, 0;
}

ibv_qp* mlx5dv_create_qp(ibv_context*, ibv_qp_init_attr_ex* attributes, mlx5dv_qp_init_attr* mlx5) {
  require(attributes->qp_type == IBV_QPT_RC && attributes->comp_mask == IBV_QP_INIT_ATTR_PD,
          "a pair is reliable, in a domain");
  require((mlx5->comp_mask & MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS) != 0 &&
              (mlx5->create_flags & MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE) != 0,
          "data is not scattered to completions");
  const uint32_t count = powerOfTwoFrom(attributes->cap.max_send_wr);
  if (count > kLargestQueue) return errno = EINVAL, nullptr;
  auto* pair = new Pair();
  pair->pd = attributes->pd;
  pair->send_cq = attributes->send_cq;
  pair->inlineLimit = attributes->cap.max_inline_data;
  require(pair->domain().parent.td != nullptr, "each pair has a thread domain, and so a doorbell");
  pair->view.sq = {allocate<void>(pair->domain(), size_t{count} * MLX5_SEND_WQE_BB, kPage, MLX5DV_RES_TYPE_QP), count,
                   MLX5_SEND_WQE_BB};
  pair->view.dbrec = allocate<__be32>(pair->domain(), 8, 8, MLX5DV_RES_TYPE_DBR);
  void* page = mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pair->view.bf.reg = static_cast<char*>(page) + kDoorbellOffset;
  const std::lock_guard lock(nic().mutex);
  pair->domain().users++;
  pair->qp_num = nic().nextNumber++;
  return nic().pairs[pair->qp_num] = pair;
}

int ibv_modify_qp(ibv_qp* raw, ibv_qp_attr* attributes, int mask) {
  const std::lock_guard lock(nic().mutex);
  auto& pair = *static_cast<Pair*>(raw);
  require((mask & IBV_QP_STATE) != 0 && attributes->qp_state == pair.state + 1,
          "a pair goes through its states in order");
  require((mask & IBV_QP_PKEY_INDEX) == 0 || attributes->pkey_index == setting("MODEL_NIC_PARTITION"),
          "a pair is in the job's partition");
  pair.state = attributes->qp_state;
  if ((mask & IBV_QP_ACCESS_FLAGS) != 0) pair.peerAccess = static_cast<int>(attributes->qp_access_flags);
  if ((mask & IBV_QP_DEST_QPN) != 0) pair.peerNumber = attributes->dest_qp_num;
  return 0;
}

int ibv_destroy_qp(ibv_qp* raw) {
  const std::lock_guard lock(nic().mutex);
  auto* pair = static_cast<Pair*>(raw);
  if (pair->fetched != 0 && setting("MODEL_NIC_REPORT") != 0) {
    printf("model NIC: entries=%lu deepest=%lu\n", pair->fetched, pair->deepest);
  }
  nic().pairs.erase(pair->qp_num);
  pair->domain().users--;
  munmap(static_cast<char*>(pair->view.bf.reg) - kDoorbellOffset, kPage);
  return delete pair, 0;
}

int mlx5dv_init_obj(mlx5dv_obj* objects, uint64_t kinds) {
  if ((kinds & MLX5DV_OBJ_QP) != 0) *objects->qp.out = static_cast<Pair*>(objects->qp.in)->view;
  if ((kinds & MLX5DV_OBJ_CQ) != 0) *objects->cq.out = static_cast<CompletionQueue*>(objects->cq.in)->view;
  return 0;
}

// The verbs transport looks these up, and GDAKI must not call them.
#define NOT_MODELLED(name)                  \
  void notModelled_##name() __asm__(#name); \
  void notModelled_##name() { require(false, #name " is not called"); }
NOT_MODELLED(ibv_get_async_event)
NOT_MODELLED(ibv_ack_async_event)
NOT_MODELLED(ibv_event_type_str)
NOT_MODELLED(ibv_create_comp_channel)
NOT_MODELLED(ibv_destroy_comp_channel)
NOT_MODELLED(ibv_create_cq)
NOT_MODELLED(ibv_get_cq_event)
NOT_MODELLED(ibv_ack_cq_events)
NOT_MODELLED(ibv_create_srq)
NOT_MODELLED(ibv_destroy_srq)
NOT_MODELLED(ibv_create_qp)
NOT_MODELLED(ibv_wc_status_str)
}
