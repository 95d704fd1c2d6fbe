#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"

#include "kjit/Cuda/Discovery.h"

#include <algorithm>
#include <map>

using namespace kjit::cuda;

namespace {
struct Discovery : testing::Test {
  std::string find(Component component) {
    return discover(component,
                    {[&](const char *name) { return variables[name]; },
                     box.path("build/lib"), box.root});
  }

  Sandbox box;
  std::map<std::string, std::string> variables;
};
} // namespace

TEST_F(Discovery, FollowsTheDocumentedOrder) {
  variables = {{"CUDA_HOME", box.path("home")},
               {"CUDA_PATH", box.path("path")},
               {"VIRTUAL_ENV", box.path("env")},
               {"CONDA_PREFIX", box.path("conda")},
               {"PATH", ":" + box.path("none") + ":" + box.path("links")}};
  box.write("links/other");
  std::filesystem::create_symlink(box.script("opt/bin/ptxas", ""),
                                  box.path("links/ptxas"));

  std::string wheels = "/lib/python3.12/site-packages/nvidia/";
  std::vector<std::string> roots{"home",
                                 "path",
                                 "env" + wheels + "cu13",
                                 "env" + wheels + "cuda_nvcc",
                                 "build/venv" + wheels + "cu13",
                                 "conda" + wheels + "cu13",
                                 "conda",
                                 "opt",
                                 "usr/local/cuda",
                                 "usr/lib/cuda"};
  // Each new place must win over all that were filled before it.
  std::reverse(roots.begin(), roots.end());
  for (const std::string &root : roots) {
    std::string file = box.write(root + "/nvvm/libdevice/libdevice.10.bc");
    EXPECT_EQ(find(Component::Libdevice), file);
  }
  variables["KJIT_LIBDEVICE"] = box.write("mine.bc");
  EXPECT_EQ(find(Component::Libdevice), box.path("mine.bc"));
}

TEST_F(Discovery, FindsTheWheelsBesideThePackage) {
  std::string file =
      box.write("site/nvidia/cu13/nvvm/libdevice/libdevice.10.bc");
  EXPECT_EQ(
      discover(Component::Libdevice, {[](const char *) { return ""; },
                                      box.path("site/kjit/lib"), box.root}),
      file);
}

TEST_F(Discovery, KnowsDebiansLayout) {
  std::string libdevice =
      box.write("usr/lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc");
  std::string ptxas = box.write("usr/bin/ptxas");
  box.write("usr/lib/x86_64-linux-gnu/libnvrtc.so.11.2");
  std::string nvrtc = box.write("usr/lib/x86_64-linux-gnu/libnvrtc.so.12");
  EXPECT_EQ(find(Component::Libdevice), libdevice);
  EXPECT_EQ(find(Component::Ptxas), ptxas);
  EXPECT_EQ(find(Component::Nvrtc), nvrtc);
}

TEST_F(Discovery, TakesPtxasFromAnyFolderOnThePath) {
  box.write("usr/local/cuda/bin/ptxas");
  box.write("notes/ptxas");
  std::string ptxas = box.script("tools/ptxas", "");
  variables["PATH"] = box.path("notes") + ":" + box.path("tools");
  EXPECT_EQ(find(Component::Ptxas), ptxas);
}

TEST_F(Discovery, NeverIgnoresAWrongVariable) {
  box.write("usr/bin/ptxas");
  variables["KJIT_PTXAS"] = box.path("missing");
  EXPECT_FAILS(find(Component::Ptxas), "component-not-found", "KJIT_PTXAS is");
}

TEST_F(Discovery, ListsThePlacesTriedAndThePackage) {
  variables["CUDA_HOME"] = box.path("home");
  for (const std::string &text :
       {box.path("home"), box.path("usr/local/cuda"),
        std::string("pip install nvidia-nvvm"), std::string("KJIT_LIBDEVICE")})
    EXPECT_FAILS(find(Component::Libdevice), "component-not-found", text);
}

TEST_F(Discovery, KnowsEachLayoutOfTheLinkerAndTheHeaders) {
  struct Layout {
    const char *variable;
    std::string library, headers, cccl;
  };
  std::string wheels = "lib/python3.12/site-packages/nvidia/";
  const Layout layouts[] = {
      {"VIRTUAL_ENV", wheels + "cu13/lib", wheels + "cu13/include",
       wheels + "cu13/include/cccl"},
      {"VIRTUAL_ENV", wheels + "nvjitlink/lib", wheels + "cuda_runtime/include",
       wheels + "cuda_cccl/include"},
      {"CONDA_PREFIX", "lib", "targets/x86_64-linux/include",
       "targets/x86_64-linux/include/cccl"},
      {"CONDA_PREFIX", "lib", "targets/x86_64-linux/include",
       "targets/x86_64-linux/include"},
      {"CUDA_HOME", "lib64", "include", "include/cccl"},
      {"CUDA_HOME", "lib64", "include", "include"}};
  for (int count = 0;
       const auto &[variable, library, headers, cccl] : layouts) {
    std::string root = std::to_string(++count) + "/";
    variables = {{variable, box.path(std::to_string(count))}};
    std::string linker = box.write(root + library + "/libnvJitLink.so.12");
    box.write(root + headers + "/cuda_fp16.h");
    box.write(root + cccl + "/cuda/atomic");
    EXPECT_EQ(find(Component::NvJitLink), linker);
    EXPECT_EQ(find(Component::Headers), box.path(root + headers));
    EXPECT_EQ(find(Component::Cccl), box.path(root + cccl));
  }
}

TEST_F(Discovery, FindsTheCrtHeadersInTheWheelOfNvcc) {
  SearchEnvironment environment{[](const char *) { return ""; }, {}, box.root};
  environment.newestMajor = 12;
  environment.companion = box.write("nvidia/cuda_nvrtc/lib/libnvrtc.so.12");
  EXPECT_FAILS(discover(Component::Crt, environment), "component-not-found",
               "pip install nvidia-cuda-nvcc-cu12");
  box.write("usr/local/cuda/include/crt/mma.h");
  box.write("nvidia/cuda_nvcc/include/crt/mma.h");
  EXPECT_EQ(discover(Component::Crt, environment),
            box.path("nvidia/cuda_nvcc/include"));
}

TEST_F(Discovery, PrefersWhatTheDriverCanFollowAndItsOwnHeaders) {
  std::string newer = box.write("usr/local/cuda/lib64/libnvrtc.so.13");
  box.write("usr/local/cuda/include/cuda_fp16.h");
  SearchEnvironment environment{[](const char *) { return ""; }, {}, box.root};
  environment.newestMajor = 12;
  EXPECT_EQ(discover(Component::Nvrtc, environment), newer);
  EXPECT_FAILS(discover(Component::NvJitLink, environment),
               "component-not-found", "pip install nvidia-nvjitlink-cu12");

  std::string older = box.write("usr/lib/libnvrtc.so.12");
  box.write("usr/include/cuda_fp16.h");
  EXPECT_EQ(discover(Component::Nvrtc, environment), older);
  environment.companion = older;
  EXPECT_EQ(discover(Component::Headers, environment), box.path("usr/include"));
}
