/* kjit's C API: compiles kernels that are written in Python, and launches them.
 * docs/embedding.md is the manual. Later releases only add to this file.
 *
 * - A function that can fail returns a `kjit_error` for the caller to free, or
 *   NULL for success. Nothing prints, aborts or throws.
 * - Each handle that a function gives is freed by its `kjit_X_free`, which
 *   takes NULL too. Handles may be freed in any order.
 * - A pointer that an accessor returns lives as long as the handle.
 * - Threads may share any handle, except to change options or to free it.
 * - A stream is the driver's `CUstream`, or a `cudaStream_t`; NULL is the
 *   default stream. The CPU device does all work at the call. */

#ifndef KJIT_KJIT_H
#define KJIT_KJIT_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Rises whenever something is added. */
#define KJIT_API_VERSION 2
int kjit_api_version(void);
/* The release, such as "0.1.0". */
const char *kjit_version(void);

/* Errors ------------------------------------------------------------------- */

typedef struct kjit_error kjit_error;

typedef enum kjit_severity {
  KJIT_NOTE,
  KJIT_WARNING,
  KJIT_ERROR
} kjit_severity;

typedef struct kjit_diagnostic {
  kjit_severity severity;
  /* Stable, such as "unknown-name". A note has that of what it follows. */
  const char *name;
  const char *message;
  /* Empty, and 0, where there is no place. Both count from 1. */
  const char *file;
  unsigned line;
  unsigned column;
} kjit_diagnostic;

/* What a thread of a kernel raised. */
typedef struct kjit_exception {
  /* The Python class, such as "ValueError". */
  const char *type;
  const char *message;
  int64_t block[3];
  int64_t thread[3];
} kjit_exception;

/* All its diagnostics, as the command prints them. */
const char *kjit_error_text(const kjit_error *error);
/* NULL past the last. There is at least one. */
const kjit_diagnostic *kjit_error_diagnostic(const kjit_error *error,
                                             size_t index);
/* NULL unless a kernel raised the error. The device is then still usable. */
const kjit_exception *kjit_error_exception(const kjit_error *error);
void kjit_error_free(kjit_error *error);

/* Compiling ---------------------------------------------------------------- */

typedef struct kjit_options kjit_options;
/* A kernel at one signature, for any device. */
typedef struct kjit_kernel kjit_kernel;

typedef enum kjit_type {
  /* Any type that has no name here. In an argument: that of the parameter. */
  KJIT_OTHER,
  KJIT_BOOL,
  KJIT_INT8,
  KJIT_INT16,
  KJIT_INT32,
  KJIT_INT64,
  KJIT_UINT8,
  KJIT_UINT16,
  KJIT_UINT32,
  KJIT_UINT64,
  KJIT_FLOAT16,
  KJIT_BFLOAT16,
  KJIT_FLOAT32,
  KJIT_FLOAT64,
  KJIT_COMPLEX64,
  KJIT_COMPLEX128
} kjit_type;

/* The rank of what is no array. */
#define KJIT_SCALAR (-1)

typedef enum kjit_layout {
  KJIT_C_ORDER,
  KJIT_FORTRAN_ORDER,
  KJIT_STRIDED
} kjit_layout;

/* A number, an array, a record or a pointer. A tuple has one for each item. */
typedef struct kjit_parameter {
  const char *name;
  /* As in a signature: "float32[:, ::1]". */
  const char *spelling;
  kjit_type type;
  int rank;
  kjit_layout layout;
  int may_be_written;
  /* Its place among the parameters of the PTX entry. */
  size_t first_slot;
  size_t slots;
} kjit_parameter;

kjit_error *kjit_options_create(kjit_options **options);
/* The names are the command's flags: "opt", "checked", "lineinfo", "link",
 * "arch", "driver-version" and "ptx-version". The first two default to KJIT_OPT
 * and KJIT_CHECKED. Each "link" adds a file. The last three are for
 * `kjit_kernel_ptx` alone. */
kjit_error *kjit_options_set(kjit_options *options, const char *name,
                             const char *value);
/* Sets a module's constant to a Python expression. */
kjit_error *kjit_options_define(kjit_options *options, const char *name,
                                const char *expression);
void kjit_options_free(kjit_options *options);

/* `kernel_name` may be NULL if there is one kernel, `signature` if that
 * declares one, and `options` for the defaults. Text imports no files, and
 * `name` is what messages call it. */
kjit_error *kjit_compile_text(const char *name, const char *text, size_t size,
                              const char *kernel_name, const char *signature,
                              const kjit_options *options,
                              kjit_kernel **kernel);
kjit_error *kjit_compile_file(const char *path, const char *kernel_name,
                              const char *signature,
                              const kjit_options *options,
                              kjit_kernel **kernel);

/* These two give NULL past the last. */
const kjit_diagnostic *kjit_kernel_warning(const kjit_kernel *kernel,
                                           size_t index);
const kjit_parameter *kjit_kernel_parameter(const kjit_kernel *kernel,
                                            size_t index);
/* Its symbol in the PTX. */
const char *kjit_kernel_entry(const kjit_kernel *kernel);
/* PTX to launch without kjit, for the target of the options, or else for this
 * machine. */
kjit_error *kjit_kernel_ptx(kjit_kernel *kernel, const char **ptx);
void kjit_kernel_free(kjit_kernel *kernel);

/* Devices ------------------------------------------------------------------ */

typedef struct kjit_device kjit_device;

/* `kind` is "cuda", "cpu", "auto", or NULL for what KJIT_DEVICE says. A GPU is
 * used through the context that is current now, or else through the first
 * one's primary context. No call changes a thread's stack of contexts. */
kjit_error *kjit_device_open(const char *kind, kjit_device **device);
/* `context` is a `CUcontext`, which stays its owner's. */
kjit_error *kjit_device_open_context(void *context, kjit_device **device);
const char *kjit_device_name(const kjit_device *device);
/* Its `CUcontext`; NULL for the CPU. */
void *kjit_device_context(const kjit_device *device);
/* The size of the heap that kernels allocate from. */
kjit_error *kjit_device_set_heap_bytes(kjit_device *device, size_t bytes);
/* Queues a copy. Either address may be the host's. */
kjit_error *kjit_copy(kjit_device *device, void *to, const void *from,
                      size_t bytes, void *stream);
/* Waits for the stream, and gives the first error that a kernel has raised on
 * it, or in other streams' work that it comes after. */
kjit_error *kjit_wait(kjit_device *device, void *stream);
void kjit_device_free(kjit_device *device);

/* Launching ---------------------------------------------------------------- */

/* A kernel on a device. */
typedef struct kjit_function kjit_function;

typedef struct kjit_config {
  int64_t grid[3];
  int64_t block[3];
  int64_t shared_bytes;
  void *stream;
} kjit_config;

typedef struct kjit_argument {
  kjit_type type;
  int rank;
  /* A number on the host, which is converted to the parameter's type if it
   * fits. For an array, its first element on the device; for a record or a
   * pointer, its address there. */
  const void *data;
  const int64_t *shape;
  /* In bytes; NULL for C order. */
  const int64_t *strides;
} kjit_argument;

/* Generates and loads the kernel's general code. A launch generates a variant
 * if it needs or gains from one, a bounded number of times. */
kjit_error *kjit_load(kjit_device *device, const kjit_kernel *kernel,
                      kjit_function **function);
/* The kernel may still run on return. */
kjit_error *kjit_launch(kjit_function *function, const kjit_config *config,
                        const kjit_argument *arguments, size_t count);
/* How many variants it has generated, counting that of `kjit_load`. */
size_t kjit_function_variants(const kjit_function *function);
/* Waits for the device. */
void kjit_function_free(kjit_function *function);

/* Memory ------------------------------------------------------------------- */

typedef struct kjit_buffer kjit_buffer;
/* A stream-ordered allocator. */
typedef struct kjit_resource kjit_resource;

/* Memory for any stream. To free it waits for the device. */
kjit_error *kjit_allocate(kjit_device *device, size_t bytes,
                          kjit_buffer **buffer);
/* Memory for the work of one stream, which must outlive it. Nothing waits. */
kjit_error *kjit_allocate_on(kjit_device *device, void *stream, size_t bytes,
                             kjit_buffer **buffer);
void *kjit_buffer_data(const kjit_buffer *buffer);
void kjit_buffer_free(kjit_buffer *buffer);

/* Any thread may call these, and does so with the device's context current. */
typedef struct kjit_allocator {
  /* Memory aligned to 256 bytes for the stream's later work, or NULL. */
  void *(*allocate)(void *user, size_t bytes, void *stream);
  /* The stream's earlier work may still use it. */
  void (*deallocate)(void *user, void *data, size_t bytes, void *stream);
  /* If not NULL, the last call: once nothing uses the resource any more. */
  void (*release)(void *user);
} kjit_allocator;

typedef struct kjit_counts {
  uint64_t allocations;
  uint64_t frees;
  uint64_t live_bytes;
  uint64_t peak_bytes;
} kjit_counts;

/* If it fails, `release` is not called. */
kjit_error *kjit_resource_create(const kjit_allocator *allocator, void *user,
                                 kjit_resource **resource);
/* The one that the device uses now. */
kjit_error *kjit_resource_current(kjit_device *device,
                                  kjit_resource **resource);
/* `cuMemAlloc`, or on the CPU the C library's allocator. */
kjit_error *kjit_resource_direct(kjit_device *device, kjit_resource **resource);
/* These three wrap `upstream`. */
kjit_error *kjit_resource_pool(kjit_device *device, kjit_resource *upstream,
                               kjit_resource **resource);
kjit_error *kjit_resource_limit(kjit_resource *upstream, size_t bytes,
                                kjit_resource **resource);
kjit_error *kjit_resource_statistics(kjit_resource *upstream,
                                     kjit_resource **resource);
/* Of a resource from `kjit_resource_statistics`. */
kjit_error *kjit_resource_counts(const kjit_resource *resource,
                                 kjit_counts *counts);
/* Has a pool give back what it keeps for later. */
kjit_error *kjit_resource_trim(kjit_resource *resource);
void kjit_resource_free(kjit_resource *resource);
/* For later buffers and the heap. NULL brings back the device's first. */
kjit_error *kjit_device_set_resource(kjit_device *device,
                                     kjit_resource *resource);

/* Names a place in a GPU's memory to other processes. Send it as bytes. */
typedef struct kjit_ipc_handle {
  /* The `CUipcMemHandle` of the allocation that holds it. */
  char allocation[64];
  uint64_t offset;
} kjit_ipc_handle;

/* `data` may lie anywhere in memory that comes from `cuMemAlloc`. */
kjit_error *kjit_ipc_export(kjit_device *device, const void *data,
                            kjit_ipc_handle *handle);
/* The exporter, which may be this process, must keep the memory meanwhile. */
kjit_error *kjit_ipc_open(kjit_device *device, const kjit_ipc_handle *handle,
                          size_t bytes, kjit_buffer **buffer);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif /* KJIT_KJIT_H */
