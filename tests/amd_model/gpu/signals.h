// HSA signals, as the command processor reads and writes them.
#pragma once

#include <hsa/amd_hsa_signal.h>

#include "../memory/page_table.h"
#include "events.h"

namespace amd_model {

inline bool meetsCondition(int64_t value, uint32_t condition, int64_t other) {
  switch (condition) {
    case HSA_SIGNAL_CONDITION_EQ:
      return value == other;
    case HSA_SIGNAL_CONDITION_NE:
      return value != other;
    case HSA_SIGNAL_CONDITION_LT:
      return value < other;
    default:
      return value >= other;
  }
}

inline int64_t readSignal(PageTable& pages, hsa_signal_t signal) {
  return __atomic_load_n(&pages.at<amd_signal_t>(signal.handle, Use::Read).value, __ATOMIC_ACQUIRE);
}

inline void addToSignal(PageTable& pages, hsa_signal_t handle, int64_t amount) {
  auto& signal = pages.at<amd_signal_t>(handle.handle, Use::Write);
  // Read first, since the runtime may destroy the signal as soon as it has changed.
  const bool interrupts = signal.event_mailbox_ptr != 0;
  const uint32_t event = signal.event_id;
  __atomic_fetch_add(&signal.value, amount, __ATOMIC_SEQ_CST);
  if (interrupts) events().set(event);
  events().signalChanged.ring();
}

}  // namespace amd_model
