#include "Helpers/Fails.h"
#include "Helpers/Sandbox.h"

#include "kjit/Cuda/Discovery.h"
#include "kjit/Cuda/Nvrtc.h"
#include "kjit/Cuda/Ptxas.h"
#include "kjit/Cuda/Toolkit.h"
#include "kjit/Target/Tables.h"

using namespace kjit;
using namespace kjit::cuda;
using testing::HasSubstr;
using testing::StartsWith;

static const std::string elfMagic = "\177ELF";

static bool isInstalled(Component component) {
  return tryDiscover(component, SearchEnvironment::ofThisProcess()).has_value();
}

TEST(Ptxas, AssemblesOrGivesItsLog) {
  if (!isInstalled(Component::Ptxas))
    GTEST_SKIP() << "ptxas is not installed";
  EXPECT_GE(ptxasVersion(findPtxas()), oldestCuda);
  std::string head = ".version 7.8\n.target sm_75\n.address_size 64\n";
  EXPECT_THAT(assemble(findPtxas(), head + ".entry k() { ret; }", {90}),
              StartsWith(elfMagic));
  EXPECT_FAILS(assemble(findPtxas(), head + ".entry k() { frob; }", {90}),
               "ptxas-failed", "frob");
}

TEST(Ptxas, RefusesOtherPrograms) {
  Sandbox box;
  std::string silent = box.script("silent", "true");
  EXPECT_FAILS(ptxasVersion(silent), "not-ptxas", silent);
  EXPECT_FAILS(assemble(silent, "", {90}), "ptxas-failed", "wrote no cubin");
  EXPECT_FAILS(ptxasVersion(box.script("angry", "echo no >&2; exit 3")),
               "ptxas-failed", "exit status 3");
  for (const std::string &path :
       {box.path("missing"), box.write("text"), box.path(""), std::string()})
    EXPECT_FAILS(ptxasVersion(path), "ptxas-failed", "no such program");
}

TEST(Ptxas, LeavesNoTemporaryFiles) {
  Sandbox box;
  std::string ptxas = box.script("ptxas", R"(cp "$4" "$3")");
  ScopedVariable temporary("TMPDIR", box.root);
  EXPECT_EQ(assemble(ptxas, "text", {90}), "text");
  EXPECT_EQ(box.entries(), 1);
}

TEST(Nvrtc, CompilesOrGivesItsLog) {
  if (!isInstalled(Component::Nvrtc))
    GTEST_SKIP() << "NVRTC is not installed";
  std::string source = R"(extern "C" __global__ void k(int *p) { *p = N; })";
  std::string options[] = {"-DN=4711"};
  NvrtcOutput output = compileCuda(source, "k.cu", {90}, options);
  EXPECT_THAT(output.ptx, HasSubstr("4711"));
  EXPECT_EQ(output.ptx.find('\0'), std::string::npos);
  EXPECT_THAT(output.cubin, StartsWith(elfMagic));
  EXPECT_FAILS(compileCuda(source, "k.cu", {90}), "nvrtc-failed",
               "\"N\" is undefined");
}
