// A typed place in a window, the same on every rank.
#pragma once

#include <nccl_device/core.h>

template <typename T>
struct ncclSymPtr {
  using ElementType = T;

  ncclWindow_t window;
  size_t offset;  // in bytes

  SYMLANE_HOST_DEVICE constexpr ncclSymPtr(ncclWindow_t inWindow = nullptr, size_t byteOffset = 0)
      : window(inWindow), offset(byteOffset) {}

  template <typename U>
  SYMLANE_HOST_DEVICE operator ncclSymPtr<U>() const {
    return {window, offset};
  }

  // Arithmetic is in elements, as with a pointer.
  template <typename Int>
  SYMLANE_HOST_DEVICE ncclSymPtr& operator+=(Int elements) {
    offset += static_cast<size_t>(elements) * sizeof(T);
    return *this;
  }

  template <typename Int>
  SYMLANE_HOST_DEVICE ncclSymPtr& operator-=(Int elements) {
    offset -= static_cast<size_t>(elements) * sizeof(T);
    return *this;
  }

#if SYMLANE_DEVICE_CODE
  SYMLANE_DEVICE T* localPtr() const { return static_cast<T*>(ncclGetLocalPointer(window, offset)); }
  SYMLANE_DEVICE T* lsaPtr(int peer) const { return static_cast<T*>(ncclGetLsaPointer(window, offset, peer)); }
  SYMLANE_DEVICE T* peerPtr(int peer) const { return static_cast<T*>(ncclGetPeerPointer(window, offset, peer)); }

  SYMLANE_DEVICE T* peerPtr(ncclTeam team, int peer) const {
    return static_cast<T*>(ncclGetPeerPointer(window, offset, team, peer));
  }

  SYMLANE_DEVICE T* multimemPtr(ncclMultimemHandle mmHandle) const {
    return static_cast<T*>(ncclGetMultimemPointer(window, offset, mmHandle));
  }

  SYMLANE_DEVICE T* lsaMultimemPtr(const ncclDevComm& comm) const { return multimemPtr(comm.lsaMultimem); }
#endif
};

template <typename T, typename Int>
SYMLANE_HOST_DEVICE ncclSymPtr<T> operator+(ncclSymPtr<T> pointer, Int elements) {
  return pointer += elements;
}

template <typename T, typename Int>
SYMLANE_HOST_DEVICE ncclSymPtr<T> operator-(ncclSymPtr<T> pointer, Int elements) {
  return pointer -= elements;
}

template <typename T>
SYMLANE_HOST_DEVICE ptrdiff_t operator-(ncclSymPtr<T> a, ncclSymPtr<T> b) {
  return static_cast<ptrdiff_t>(a.offset - b.offset) / static_cast<ptrdiff_t>(sizeof(T));
}

template <typename T>
SYMLANE_HOST_DEVICE bool operator==(ncclSymPtr<T> a, ncclSymPtr<T> b) {
  return a.window == b.window && a.offset == b.offset;
}

template <typename T>
SYMLANE_HOST_DEVICE bool operator!=(ncclSymPtr<T> a, ncclSymPtr<T> b) {
  return !(a == b);
}

#if SYMLANE_DEVICE_CODE
SYMLANE_DEVICE ncclSymPtr<char> ncclGetResourceBuffer(const ncclDevComm& comm, ncclDevResourceHandle handle) {
  return {comm.resourceWindow, ncclGetResourceBufferOffset(handle)};
}
#endif
