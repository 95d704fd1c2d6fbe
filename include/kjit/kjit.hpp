// kjit's C++17 API: kjit.h, with owners and exceptions. It is all in this
// header, so a program needs neither kjit's compiler nor its C++ library.
// Copies of an object share what it stands for.

#ifndef KJIT_KJIT_HPP
#define KJIT_KJIT_HPP

#include "kjit/kjit.h"

#include <array>
#include <complex>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace kjit {
inline namespace v1 {

namespace detail {
template <typename Item, typename Handle>
std::vector<Item> listOf(const Item *(*at)(const Handle *, size_t),
                         const Handle *handle) {
  std::vector<Item> items;
  while (const Item *item = at(handle, items.size()))
    items.push_back(*item);
  return items;
}

inline const char *orNull(const std::string &text) {
  return text.empty() ? nullptr : text.c_str();
}
} // namespace detail

/// What every function here throws.
class Error : public std::runtime_error {
public:
  explicit Error(kjit_error *owned)
      : std::runtime_error(kjit_error_text(owned)),
        error(owned, kjit_error_free) {}

  /// Their strings live as long as the error.
  std::vector<kjit_diagnostic> diagnostics() const {
    return detail::listOf<kjit_diagnostic, kjit_error>(kjit_error_diagnostic,
                                                       error.get());
  }
  /// Null unless a kernel raised it.
  const kjit_exception *exception() const {
    return kjit_error_exception(error.get());
  }

private:
  std::shared_ptr<kjit_error> error;
};

inline void check(kjit_error *error) {
  if (error)
    throw Error(error);
}

template <typename T, void (*Free)(T *)>
class Handle {
public:
  /// For the C API.
  T *get() const { return owned.get(); }

protected:
  Handle() = default;
  template <typename Create, typename... Arguments>
  explicit Handle(Create create, Arguments... arguments) {
    T *made = nullptr;
    check(create(arguments..., &made));
    owned.reset(made, Free);
  }

private:
  std::shared_ptr<T> owned;
};

class Options : public Handle<kjit_options, kjit_options_free> {
public:
  Options() : Handle(kjit_options_create) {}

  Options &set(const std::string &name, const std::string &value) {
    check(kjit_options_set(get(), name.c_str(), value.c_str()));
    return *this;
  }
  Options &define(const std::string &name, const std::string &expression) {
    check(kjit_options_define(get(), name.c_str(), expression.c_str()));
    return *this;
  }
};

class Kernel : public Handle<kjit_kernel, kjit_kernel_free> {
public:
  /// An empty `kernel` is the only one, and an empty `signature` its own.
  static Kernel fromText(const std::string &name, const std::string &text,
                         const std::string &kernel = {},
                         const std::string &signature = {},
                         const Options &options = {}) {
    return Kernel(kjit_compile_text, name.c_str(), text.data(), text.size(),
                  detail::orNull(kernel), detail::orNull(signature),
                  options.get());
  }
  static Kernel fromFile(const std::string &path,
                         const std::string &kernel = {},
                         const std::string &signature = {},
                         const Options &options = {}) {
    return Kernel(kjit_compile_file, path.c_str(), detail::orNull(kernel),
                  detail::orNull(signature), options.get());
  }

  /// The strings of these two live as long as the kernel.
  std::vector<kjit_diagnostic> warnings() const {
    return detail::listOf<kjit_diagnostic, kjit_kernel>(kjit_kernel_warning,
                                                        get());
  }
  std::vector<kjit_parameter> parameters() const {
    return detail::listOf<kjit_parameter, kjit_kernel>(kjit_kernel_parameter,
                                                       get());
  }
  std::string entry() const { return kjit_kernel_entry(get()); }
  std::string ptx() const {
    const char *text = nullptr;
    check(kjit_kernel_ptx(get(), &text));
    return text;
  }

private:
  using Handle::Handle;
};

/// Specialise it for a type of your own, such as `__half`.
template <typename T>
constexpr kjit_type typeOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return KJIT_BOOL;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    int first = std::is_signed_v<T> ? KJIT_INT8 : KJIT_UINT8;
    return kjit_type(first + __builtin_ctz(sizeof(T)));
  } else if constexpr (std::is_same_v<T, float>) {
    return KJIT_FLOAT32;
  } else if constexpr (std::is_same_v<T, double>) {
    return KJIT_FLOAT64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return KJIT_COMPLEX64;
  } else {
    static_assert(std::is_same_v<T, std::complex<double>>,
                  "kernels have no such type; pass a kjit_argument");
    return KJIT_COMPLEX128;
  }
}

/// Elements in a device's memory. It owns nothing.
template <typename T>
struct Array {
  Array(T *data, std::vector<int64_t> shape, std::vector<int64_t> strides = {})
      : data(data), shape(std::move(shape)), strides(std::move(strides)) {}

  T *data;
  std::vector<int64_t> shape;
  /// In bytes; none for C order.
  std::vector<int64_t> strides;
};

struct Dim3 {
  Dim3(int64_t x = 1, int64_t y = 1, int64_t z = 1) : x(x), y(y), z(z) {}

  int64_t x, y, z;
};

struct Config {
  Config(Dim3 grid, Dim3 block, int64_t sharedBytes = 0, void *stream = nullptr)
      : plain{{grid.x, grid.y, grid.z},
              {block.x, block.y, block.z},
              sharedBytes,
              stream} {}

  kjit_config plain;
};

class Function : public Handle<kjit_function, kjit_function_free> {
public:
  /// Each argument is a number, an `Array` or a `kjit_argument`.
  template <typename... Arguments>
  void launch(const Config &config, const Arguments &...arguments) const {
    std::array<kjit_argument, sizeof...(Arguments)> all{describe(arguments)...};
    check(kjit_launch(get(), &config.plain, all.data(), all.size()));
  }
  size_t variants() const { return kjit_function_variants(get()); }

private:
  friend class Device;
  using Handle::Handle;

  static kjit_argument describe(const kjit_argument &given) { return given; }
  template <typename T>
  static kjit_argument describe(const T &number) {
    return {typeOf<T>(), KJIT_SCALAR, &number, nullptr, nullptr};
  }
  template <typename T>
  static kjit_argument describe(const Array<T> &array) {
    if (!array.strides.empty() && array.strides.size() != array.shape.size())
      throw std::invalid_argument("an array needs one stride for each axis");
    return {typeOf<std::remove_const_t<T>>(), int(array.shape.size()),
            array.data, array.shape.data(),
            array.strides.empty() ? nullptr : array.strides.data()};
  }
};

class Buffer : public Handle<kjit_buffer, kjit_buffer_free> {
public:
  Buffer() = default;

  template <typename T = void>
  T *data() const {
    return static_cast<T *>(kjit_buffer_data(get()));
  }

private:
  friend class Device;
  using Handle::Handle;
};

class Resource : public Handle<kjit_resource, kjit_resource_free> {
public:
  /// Given to `Device::setResource`, it brings back the device's first.
  Resource() = default;

  /// Keeps an object that has `void *allocate(size_t, void *stream)` and
  /// `deallocate(void *, size_t, void *stream)`, as in `kjit_allocator`. The
  /// first may also throw when there is no room.
  template <typename Allocator>
  static Resource from(Allocator allocator) {
    kjit_allocator calls{
        [](void *user, size_t bytes, void *stream) noexcept -> void * {
          try {
            return static_cast<Allocator *>(user)->allocate(bytes, stream);
          } catch (...) {
            return nullptr;
          }
        },
        [](void *user, void *data, size_t bytes, void *stream) noexcept {
          static_cast<Allocator *>(user)->deallocate(data, bytes, stream);
        },
        [](void *user) noexcept { delete static_cast<Allocator *>(user); }};
    auto kept = std::make_unique<Allocator>(std::move(allocator));
    Resource resource(kjit_resource_create, &calls, kept.get());
    std::ignore = kept.release();
    return resource;
  }

  Resource withLimit(size_t bytes) const {
    return Resource(kjit_resource_limit, get(), bytes);
  }
  Resource withStatistics() const {
    return Resource(kjit_resource_statistics, get());
  }
  kjit_counts counts() const {
    kjit_counts result{};
    check(kjit_resource_counts(get(), &result));
    return result;
  }
  void trim() const { check(kjit_resource_trim(get())); }

private:
  friend class Device;
  using Handle::Handle;
};

class Device : public Handle<kjit_device, kjit_device_free> {
public:
  /// "cuda", "cpu", "auto", or empty for what KJIT_DEVICE says.
  static Device open(const std::string &kind = {}) {
    return Device(kjit_device_open, detail::orNull(kind));
  }
  static Device ofContext(void *context) {
    return Device(kjit_device_open_context, context);
  }

  std::string name() const { return kjit_device_name(get()); }
  void *context() const { return kjit_device_context(get()); }

  Function load(const Kernel &kernel) const {
    return Function(kjit_load, get(), kernel.get());
  }
  void copy(void *to, const void *from, size_t bytes,
            void *stream = nullptr) const {
    check(kjit_copy(get(), to, from, bytes, stream));
  }
  void wait(void *stream = nullptr) const { check(kjit_wait(get(), stream)); }

  Buffer allocate(size_t bytes) const {
    return Buffer(kjit_allocate, get(), bytes);
  }
  Buffer allocateOn(void *stream, size_t bytes) const {
    return Buffer(kjit_allocate_on, get(), stream, bytes);
  }
  void setHeapBytes(size_t bytes) const {
    check(kjit_device_set_heap_bytes(get(), bytes));
  }

  Resource resource() const { return Resource(kjit_resource_current, get()); }
  Resource directResource() const {
    return Resource(kjit_resource_direct, get());
  }
  Resource createPool(const Resource &upstream) const {
    return Resource(kjit_resource_pool, get(), upstream.get());
  }
  void setResource(const Resource &resource) const {
    check(kjit_device_set_resource(get(), resource.get()));
  }

  kjit_ipc_handle exportMemory(const void *data) const {
    kjit_ipc_handle handle{};
    check(kjit_ipc_export(get(), data, &handle));
    return handle;
  }
  Buffer openMemory(const kjit_ipc_handle &handle, size_t bytes) const {
    return Buffer(kjit_ipc_open, get(), &handle, bytes);
  }

private:
  using Handle::Handle;
};

} // namespace v1
} // namespace kjit

#endif // KJIT_KJIT_HPP
