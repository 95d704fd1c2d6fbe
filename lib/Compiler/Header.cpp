// A user's text reaches the header only as an identifier or as numbers, so none
// can become code.

#include "kjit/Compiler/Header.h"

#include "kjit/ABI/ArraySlots.h"
#include "kjit/Support/Text.h"
#include "kjit/Types/Compound.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace kjit;

static constexpr const char *commonTypes = R"(
#ifndef KJIT_DEFINES_grid
#define KJIT_DEFINES_grid
typedef struct {
  unsigned blocks[3];
  unsigned threads[3];
  unsigned shared_bytes;
  CUstream stream;
} kjit_grid;
typedef struct { float real, imag; } kjit_complex64;
typedef struct { double real, imag; } kjit_complex128;
#endif
)";

static std::string identifier(std::string_view text) {
  std::string name;
  for (char letter : text)
    name += llvm::isAlnum(letter) ? letter : '_';
  return name;
}

static std::string scalarName(const ParameterType &type) {
  ScalarType element = type.element;
  if (type.compound)
    return "void";
  if (element.isBool())
    return "bool";
  if (element.isComplex())
    return concat("kjit_", element);
  if (element.isTime())
    return "int64_t";
  if (element.isHalf())
    return "uint16_t";
  if (element.isFloat())
    return element == dtype::float32 ? "float" : "double";
  return concat(element, "_t");
}

static std::string typeName(const ParameterType &type) {
  if (!type.rank)
    return scalarName(type) + (type.compound ? " *" : "");
  return concat("kjit_",
                type.compound ? "record" : identifier(type.element.name()), "_",
                *type.rank, "cfs"[size_t(type.layout)]);
}

static void defineArray(std::ostream &out, const ParameterType &type) {
  std::string name = typeName(type);
  out << "\n#ifndef KJIT_DEFINES_" << name << "\n#define KJIT_DEFINES_" << name
      << "\ntypedef struct {\n  " << scalarName(type) << " *data;\n";
  if (*type.rank)
    out << "  int64_t shape[" << *type.rank << "];\n";
  if (*type.rank && type.layout == Layout::Strided)
    out << "  int64_t strides[" << *type.rank << "]; /* In bytes. */\n";
  out << "} " << name << ";\n#endif\n";
}

/// The expressions for an array's part of the parameter list.
static std::vector<std::string> slotsOfArray(const std::string &name,
                                             const ParameterType &type) {
  std::vector<std::string> shape;
  shape.reserve(*type.rank);
  for (unsigned axis = 0; axis < *type.rank; ++axis)
    shape.push_back(concat(name, ".shape[", axis, "]"));
  auto product = [&](std::string first, size_t begin, size_t end) {
    for (size_t axis = begin; axis < end; ++axis)
      first += " * " + shape[axis];
    return first;
  };

  std::string bytes = concat(itemBytes(type.element, type.compound));
  ArraySlots places{shape.size()};
  std::vector<std::string> slots(places.count(), "0");
  slots[ArraySlots::items] = product("1", 0, shape.size());
  slots[ArraySlots::itemBytes] = bytes;
  slots[ArraySlots::data] = concat("(int64_t)(intptr_t)", name, ".data");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    slots[places.extent(axis)] = shape[axis];
    slots[places.stride(axis)] =
        type.layout == Layout::Strided ? concat(name, ".strides[", axis, "]")
        : type.layout == Layout::C     ? product(bytes, axis + 1, shape.size())
                                       : product(bytes, 0, axis);
  }
  return slots;
}

static void writeLauncher(std::ostream &out, const std::string &prefix,
                          const KernelInfo &kernel, size_t index) {
  out << "\nstatic inline CUresult " << prefix << "_launch_"
      << identifier(kernel.entry) << "(\n    const " << prefix
      << "_module *module, kjit_grid grid";
  std::set<std::string> names;
  std::vector<std::string> values;
  std::vector<std::string> addresses;
  for (const KernelInfo::Parameter &parameter : kernel.parameters) {
    std::string name = "arg_" + identifier(parameter.name);
    while (!names.insert(name).second)
      name += "_";
    const ParameterType &type = parameter.type;
    out << ",\n    " << typeName(type) << " " << name;
    if (type.rank) {
      for (std::string &slot : slotsOfArray(name, type)) {
        addresses.push_back(concat("slots + ", values.size()));
        values.push_back(std::move(slot));
      }
    } else if (type.element.isComplex()) {
      addresses.push_back("&" + name + ".real");
      addresses.push_back("&" + name + ".imag");
    } else {
      addresses.push_back("&" + name);
    }
  }
  out << ") {\n";
  if (!values.empty())
    out << "  int64_t slots[] = {" << join(values) << "};\n";
  addresses.emplace_back("NULL");
  out << "  void *parameters[] = {" << join(addresses) << "};\n"
      << "  CUfunction function = module->functions[" << index << R"(];
  /* With the static arrays, more than 48 KiB must be asked for. */
  CUresult result = !grid.shared_bytes ? CUDA_SUCCESS : cuFuncSetAttribute(
      function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      (int)grid.shared_bytes);
  if (result != CUDA_SUCCESS)
    return result;
  return )"
      << (kernel.cooperative ? "cuLaunchCooperativeKernel" : "cuLaunchKernel")
      << R"((
      function, grid.blocks[0], grid.blocks[1], grid.blocks[2],
      grid.threads[0], grid.threads[1], grid.threads[2], grid.shared_bytes,
      grid.stream, parameters)"
      << (kernel.cooperative ? "" : ", NULL") << ");\n}\n";
}

static void writeLoader(std::ostream &out, const std::string &prefix,
                        std::string_view code,
                        std::span<const KernelInfo> kernels) {
  out << "\ntypedef struct {\n  CUmodule handle;\n  CUfunction functions["
      << kernels.size() << "];\n} " << prefix << "_module;\n\n"
      << "static inline CUresult " << prefix << "_unload(" << prefix
      << "_module *module) {\n  return cuModuleUnload(module->handle);\n}\n\n"
      << "/* Loads the code into the current context. */\n"
      << "static inline CUresult " << prefix << "_load(" << prefix
      << "_module *module) {\n"
      << "  static const unsigned char code[] __attribute__((aligned(16))) = {";
  constexpr size_t bytesInLine = 20;
  for (size_t index = 0; index < code.size(); ++index)
    out << (index % bytesInLine ? "" : "\n") << int(uint8_t(code[index]))
        << ",";
  out << "0};\n  CUresult result = cuModuleLoadData(&module->handle, code);\n"
      << "  if (result != CUDA_SUCCESS)\n    return result;\n";
  for (size_t index = 0; index < kernels.size(); ++index)
    out << "  if (result == CUDA_SUCCESS)\n    result = cuModuleGetFunction("
        << "module->functions + " << index << ", module->handle, \""
        << kernels[index].entry << "\");\n";
  out << "  if (result != CUDA_SUCCESS)\n    " << prefix
      << "_unload(module);\n  return result;\n}\n";
}

std::string kjit::writeHeader(std::string_view name, std::string_view code,
                              std::span<const KernelInfo> kernels) {
  std::string prefix = identifier(name);
  if (prefix.empty() || !llvm::isAlpha(prefix.front()))
    prefix = "k" + prefix;
  std::ostringstream out;
  out << "/* Made by kjit. It needs the CUDA driver, and nothing of kjit. "
         "*/\n\n"
      << "#ifndef KJIT_KERNELS_" << prefix << "\n#define KJIT_KERNELS_"
      << prefix
      << "\n\n#include <cuda.h>\n#include <stdbool.h>\n#include <stdint.h>\n"
      << commonTypes;
  std::set<std::string> defined;
  for (const KernelInfo &kernel : kernels)
    for (const KernelInfo::Parameter &parameter : kernel.parameters)
      if (parameter.type.rank &&
          defined.insert(typeName(parameter.type)).second)
        defineArray(out, parameter.type);
  writeLoader(out, prefix, code, kernels);
  for (size_t index = 0; index < kernels.size(); ++index)
    writeLauncher(out, prefix, kernels[index], index);
  out << "\n#endif\n";
  return out.str();
}
