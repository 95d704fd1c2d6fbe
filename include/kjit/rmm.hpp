// Lets kjit allocate from a resource of the RAPIDS Memory Manager.
// libkjit itself needs no RMM.

#ifndef KJIT_RMM_HPP
#define KJIT_RMM_HPP

#include "kjit/kjit.hpp"

#include <rmm/resource_ref.hpp>

namespace kjit {
inline namespace v1 {

/// What `upstream` refers to must outlive the devices that are given the
/// result, and their buffers and functions.
inline Resource fromRmm(rmm::device_async_resource_ref upstream) {
  struct Adapter {
    void *allocate(size_t bytes, void *stream) {
      return upstream.allocate(refer(stream), bytes, alignment);
    }
    void deallocate(void *data, size_t bytes, void *stream) {
      upstream.deallocate(refer(stream), data, bytes, alignment);
    }
    static ::cuda::stream_ref refer(void *stream) {
      return static_cast<cudaStream_t>(stream);
    }

    rmm::device_async_resource_ref upstream;
    size_t alignment = 256;
  };
  return Resource::from(Adapter{upstream});
}

} // namespace v1
} // namespace kjit

#endif // KJIT_RMM_HPP
