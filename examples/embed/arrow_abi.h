/* The two structs of Apache Arrow's C data interface, whose layout its
 * specification fixes: https://arrow.apache.org/docs/format/CDataInterface.html
 */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

/* NOLINTBEGIN(modernize-*, readability-identifier-naming) */
#include <stdint.h>

struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  struct ArrowSchema **children, *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void **buffers;
  struct ArrowArray **children, *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif /* ARROW_C_DATA_INTERFACE */
