// Code to link, and NVRTC on its own.

#include "Bindings.h"

#include "kjit/Compiler/LiveFunction.h"
#include "kjit/Cuda/Machine.h"
#include "kjit/Cuda/Nvrtc.h"
#include "kjit/Cuda/Toolkit.h"
#include "kjit/Support/Text.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

using namespace kjit;
using namespace nb::literals;

/// Any thread may drop the last copy, with or without the GIL.
static std::shared_ptr<PyObject> share(nb::object object) {
  return {object.release().ptr(), [](PyObject *owned) {
            if (!nb::is_alive())
              return;
            nb::gil_scoped_acquire gil;
            Py_DECREF(owned);
          }};
}

static void initialise(LinkInput *self, LinkKind kind, std::string name,
                       const nb::bytes &data,
                       std::vector<std::string> includeFolders,
                       nb::object onLoad) {
  new (self) LinkInput{kind,
                       std::move(name),
                       {data.c_str(), data.size()},
                       std::move(includeFolders)};
  if (onLoad.is_none())
    return;
  self->onLoad = [callback = share(std::move(onLoad))](LoadedModule loaded) {
    nb::gil_scoped_acquire gil;
    return share(nb::handle(callback.get())(loaded.module, loaded.library));
  };
}

static LinkInput fromFile(const std::string &path,
                          const std::vector<std::string> &includeFolders) {
  LinkInput input = LinkInput::fromFile(path);
  input.includeFolders.insert(input.includeFolders.end(),
                              includeFolders.begin(), includeFolders.end());
  return input;
}

static std::pair<LinkInput, std::string>
compileSource(const LinkInput &source, std::string_view arch, bool ltoIr,
              bool lineInfo, bool debug) {
  nb::gil_scoped_release released;
  auto [code, log] = cuda::compileForLinking(source, parseArch(arch),
                                             {ltoIr, lineInfo, debug});
  return {std::move(code), std::move(log)};
}

static Object makeExternal(std::string name, DeclaredSignature signature,
                           Linkage abi, bool cooperative, LinkInputs links) {
  return {.kind = Object::Kind::External,
          .text = std::move(name),
          .external = std::make_shared<ExternalFunction>(ExternalFunction{
              std::move(signature), abi, cooperative, std::move(links)})};
}

void python::bindLinking(nb::module_ &module) {
  nb::enum_<LinkKind>(module, "LinkKind")
      .value("CU", LinkKind::Source)
      .value("PTX", LinkKind::Ptx)
      .value("CUBIN", LinkKind::Cubin)
      .value("FATBIN", LinkKind::Fatbin)
      .value("OBJECT", LinkKind::Object)
      .value("ARCHIVE", LinkKind::Archive)
      .value("LTOIR", LinkKind::LtoIr);

  nb::class_<LinkInput>(module, "LinkInput")
      .def("__init__", initialise, "kind"_a, "name"_a, "data"_a,
           "include_folders"_a, "on_load"_a.none())
      .def_static("from_file", fromFile)
      .def_ro("kind", &LinkInput::kind)
      .def_ro("name", &LinkInput::name)
      .def_prop_ro("data", [](const LinkInput &input) {
        return nb::bytes(input.bytes.data(), input.bytes.size());
      });

  module.def("external_function", makeExternal);
  module.def("compile_source", compileSource, "source"_a, "arch"_a, "ltoir"_a,
             "lineinfo"_a, "debug"_a);
  module.def("nvrtc_capabilities", [] {
    std::vector<std::pair<unsigned, unsigned>> capabilities;
    for (Arch arch : cuda::nvrtcArchs())
      capabilities.emplace_back(arch.number / 10, arch.number % 10);
    return capabilities;
  });
  module.def("header_folders", cuda::findHeaderFolders);
  module.def("default_arch", [] {
    return concat(chooseTarget({.arch = cuda::assumedArch()}).target.arch);
  });
}
