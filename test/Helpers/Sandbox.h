#ifndef KJIT_TEST_CUDA_SANDBOX_H
#define KJIT_TEST_CUDA_SANDBOX_H

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

/// A temporary folder, removed with this object.
class Sandbox {
public:
  Sandbox() {
    // The name has what a shell or a glob pattern would trip over.
    std::string name =
        std::filesystem::temp_directory_path() / "kjit [test] XXXXXX";
    root = std::filesystem::canonical(mkdtemp(name.data()));
  }
  Sandbox(const Sandbox &) = delete;
  ~Sandbox() { std::filesystem::remove_all(root); }

  std::string path(const std::string &name) const { return root / name; }

  std::string write(const std::string &name,
                    const std::string &contents = "") const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name, std::ios::binary) << contents;
    return path(name);
  }

  std::string script(const std::string &name, const std::string &body) const {
    std::string file = write(name, "#!/bin/sh\n" + body + "\n");
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
    return file;
  }

  std::string read(const std::string &name) const {
    std::ostringstream contents;
    contents << std::ifstream(root / name, std::ios::binary).rdbuf();
    return contents.str();
  }

  ptrdiff_t entries() const {
    return std::distance(std::filesystem::directory_iterator(root), {});
  }

  std::filesystem::path root;
};

/// Sets an environment variable for as long as it lives.
class ScopedVariable {
public:
  ScopedVariable(const char *name, const std::string &value) : name(name) {
    if (const char *old = std::getenv(name))
      before = old;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable &) = delete;
  ~ScopedVariable() {
    if (before)
      setenv(name, before->c_str(), 1);
    else
      unsetenv(name);
  }

private:
  const char *name;
  std::optional<std::string> before;
};

#endif // KJIT_TEST_CUDA_SANDBOX_H
