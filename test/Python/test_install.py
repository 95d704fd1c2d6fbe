"""What `cmake --install` gives, as other projects use it."""

import re
import shlex
import shutil

import pytest

from processes import BUILD, ROOT, build_setting, cuda_headers, run, write

pytestmark = pytest.mark.skipif(
    not (BUILD / "cmake_install.cmake").exists(), reason="needs a build folder"
)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    run("cmake", "--install", BUILD, "--prefix", folder / "first", "--component", "mlir")
    yield (folder / "first").rename(folder / "moved here")
    shutil.rmtree(folder)


def build(source, folder, prefix, *options):
    run(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        source,
        "-B",
        folder,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *options,
    )
    run("cmake", "--build", folder)


@pytest.mark.slow
def test_the_examples_pass_their_tests(prefix, tmp_path):
    build(ROOT / "examples/embed", tmp_path, prefix)
    report = run("ctest", "--test-dir", tmp_path, "--output-on-failure").stdout
    assert {"saxpy", "row_medians", "arrow_columns"} <= set(
        re.findall(r"(\w+) \.+ +Passed", report)
    )


def test_pkg_config_serves_strict_c(prefix, tmp_path):
    (folder,) = prefix.glob("lib*/**/pkgconfig")
    flags = run("pkg-config", "--cflags", "--libs", "kjit", env={"PKG_CONFIG_PATH": folder}).stdout
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    source, program = ROOT / "examples/embed/saxpy.c", tmp_path / "saxpy"
    run("cc", *strict, source, "-o", program, *shlex.split(flags))
    assert "48.5" in run(program, env={"LD_LIBRARY_PATH": folder.parent}).stdout


def test_the_library_exports_all_of_its_header_and_only_its_own(prefix):
    (library,) = prefix.glob("lib*/**/libkjit.so")
    symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", library).stdout.split()
    assert [name for name in symbols if not re.match(r"kjit_|_Z(N|NK|T[ISV]N)4kjit", name)] == []
    declared = re.findall(r"\b(kjit_\w+)\(", (prefix / "include/kjit/kjit.h").read_text())
    assert set(declared) == {name for name in symbols if name.startswith("kjit_")}


def test_a_header_is_made_again_when_an_imported_file_changes(prefix, tmp_path):
    write(
        tmp_path / "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.20)
        project(user C)
        find_package(kjit REQUIRED)
        add_library(user user.c)
        target_include_directories(user PRIVATE "{cuda_headers()}")
        kjit_add_kernels(user "a b/k.py" OPTIONS --arch sm_80)
        """,
    )
    write(tmp_path / "user.c", '#include "k.h"\n')
    write(
        tmp_path / "a b/k.py",
        """
        from numba import cuda
        from values import VALUE

        @cuda.jit("void(int64[::1])")
        def k(out):
            out[0] = VALUE
        """,
    )
    headers = set()
    for value in (1, 2):
        write(tmp_path / "a b/values.py", f"VALUE = {value}")
        build(tmp_path, tmp_path / "build", prefix)
        headers.add(next(tmp_path.glob("build/**/k.h")).read_text())
    assert len(headers) == 2


@pytest.mark.slow
def test_an_mlir_project_runs_the_passes(prefix, tmp_path):
    write(
        tmp_path / "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.20)
        project(user C CXX)
        find_package(kjit REQUIRED COMPONENTS mlir)
        add_executable(user user.cpp)
        target_link_libraries(user PRIVATE kjit::mlir MLIRParser)
        """,
    )
    write(
        tmp_path / "user.cpp",
        """
        #include "kjit/Dialect/Transforms/Passes.h"
        #include "mlir/IR/BuiltinOps.h"
        #include "mlir/Parser/Parser.h"
        #include "mlir/Pass/PassManager.h"

        int main() {
          mlir::MLIRContext context;
          context.loadDialect<kjit::kj::KJDialect>();
          auto module = mlir::parseSourceString<mlir::ModuleOp>(
              "kj.func private @unused() { kj.return } kj.func @k() { kj.return }", &context);
          mlir::PassManager passes(&context);
          kjit::kj::addGeneralPasses(passes, 3);
          if (failed(passes.run(*module)))
            return 1;
          module->print(llvm::outs());
        }
        """,
    )
    compiler = f"-DCMAKE_CXX_COMPILER={build_setting('CMAKE_CXX_COMPILER')}"
    build(tmp_path, tmp_path / "build", prefix, compiler)
    assert re.findall(r"@\w+", run(tmp_path / "build/user").stdout) == ["@k"]
