// A caller's buffer, which is a `T*` or an `ncclSymPtr<T>`.
#pragma once

#include <symlane/detail/collectives/numbers.h>

#include <type_traits>

namespace symlane::detail::coll {

template <typename Pointer>
struct Pointee;
template <typename T>
struct Pointee<T*> : TypeTag<std::remove_const_t<T>> {};
template <typename T>
struct Pointee<ncclSymPtr<T>> : TypeTag<std::remove_const_t<T>> {};

template <typename Pointer>
using ElementOf = typename Pointee<Pointer>::Type;

// Where `bytes` bytes of the caller's lie on this rank.
template <typename T>
SYMLANE_DEVICE T* localBuffer(T* pointer, size_t /*bytes*/) {
  return pointer;
}

template <typename T>
SYMLANE_DEVICE T* localBuffer(ncclSymPtr<T> pointer, size_t bytes) {
  if (bytes == 0) return nullptr;
  if constexpr (kChecked) {
    const Check check = checkOf(pointer.window, "symlane::Collectives");
    check.range(pointer.window, pointer.window->worldRank, pointer.offset, bytes);
  }
  return static_cast<T*>(ncclGetLocalPointer(pointer.window, pointer.offset));
}

}  // namespace symlane::detail::coll
