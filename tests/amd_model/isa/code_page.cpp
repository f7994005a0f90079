#include "code_page.h"

#include <mutex>
#include <unordered_map>

namespace amd_model::isa {

CodePage& CodePage::at(u64 address, Dialect dialect, MemoryPort& memory) {
  std::array<char, kBytes + kLongestEncoding> copy;
  const std::string_view bytes(copy.data(), memory.fetch(address, std::as_writable_bytes(std::span(copy))));

  // Never destroyed, since kernels may still be running while the process exits.
  static std::mutex lock;
  static auto& known = *new std::array<std::unordered_map<std::string_view, CodePage*>, Dialect::kCount>;
  const std::lock_guard held(lock);
  auto& pages = known[dialect.index()];
  if (const auto found = pages.find(bytes); found != pages.end()) return *found->second;
  auto* const page = new CodePage(dialect, bytes);
  return *(pages[page->bytes_] = page);
}

const Instruction& CodePage::decodeAt(size_t offset) {
  if (offset >= bytes_.size()) throw Fault("no code is mapped");
  const Instruction& instruction = decode(dialect_, std::as_bytes(std::span(bytes_)).subspan(offset / 4 * 4));
  decoded_[offset / 4].store(&instruction, std::memory_order_release);
  return instruction;
}

}  // namespace amd_model::isa
