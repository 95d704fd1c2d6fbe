// A launch's rules for shapes and strides, for the package's device arrays.

#include "CompilerObjects.h"

#include "kjit/Host/Launch/Staging.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

using namespace kjit;
using namespace kjit::python;
using namespace nb::literals;
using Numbers = std::vector<int64_t>;

static constexpr std::array layoutNames{"C", "F", "A"};

const char *python::nameOf(Layout layout) {
  return layoutNames[size_t(layout)];
}

Layout python::layoutNamed(std::string_view name) {
  const auto *found = std::ranges::find(layoutNames, name);
  if (found == layoutNames.end())
    throw nb::value_error("the layout must be 'C', 'F' or 'A'");
  return Layout(found - layoutNames.begin());
}

static Layout orderNamed(nb::handle order) {
  std::string_view name;
  if (!nb::try_cast(order, name) || (name != "C" && name != "F"))
    throw nb::value_error(
        nb::str("order must be 'C' or 'F', not {!r}").format(order).c_str());
  return layoutNamed(name);
}

static nb::tuple toTuple(const Numbers &numbers) {
  return nb::tuple(nb::cast(numbers));
}

/// Only the size of the elements counts, so they are strings of that size.
static CompoundRef itemOf(int64_t bytes) {
  return Compound{.kind = Compound::Kind::Bytes, .bytes = bytes};
}

static ArrayView viewOf(Numbers shape, Numbers strides, int64_t itemBytes) {
  if (shape.size() != strides.size())
    throw nb::value_error(
        nb::str("the shape {} and the strides {} differ in length")
            .format(toTuple(shape), toTuple(strides))
            .c_str());
  return {0, dtype::uint8, std::move(shape), std::move(strides),
          itemOf(itemBytes)};
}

static std::pair<int64_t, int64_t> byteRangeOf(const ArrayView &view) {
  if (view.isEmpty())
    return {0, 0};
  auto [begin, end] = view.byteRange();
  if (end - begin > INT64_MAX)
    throw nb::value_error(nb::str("an array of shape {} is too large")
                              .format(toTuple(view.shape))
                              .c_str());
  return {int64_t(begin), int64_t(end)};
}

/// A function of a view, as one of its shape, its strides and its items' size.
template <typename Answer, typename... Rest>
static auto ofView(Answer (*ask)(const ArrayView &, Rest...)) {
  return [ask](Numbers shape, Numbers strides, int64_t bytes, Rest... rest) {
    return ask(viewOf(std::move(shape), std::move(strides), bytes), rest...);
  };
}

void python::bindLayouts(nb::module_ &module) {
  module.def(
      "contiguous_strides",
      [](Numbers shape, int64_t bytes, nb::handle order) {
        return toTuple(ArrayView::contiguous(0, dtype::uint8, std::move(shape),
                                             orderNamed(order), itemOf(bytes))
                           .strides);
      },
      "shape"_a, "itemsize"_a, "order"_a.none() = "C");
  module.def("byte_range", ofView(byteRangeOf));
  module.def("packed_strides", ofView(+[](const ArrayView &view) {
               return toTuple(packedStrides(view));
             }));
  module.def("is_contiguous",
             ofView(+[](const ArrayView &view, nb::handle order) {
               return view.hasLayout(orderNamed(order));
             }));
  module.def("order_of", ofView(+[](const ArrayView &view) {
               return nameOf(typeOf(view).layout);
             }));
}
