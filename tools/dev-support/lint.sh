# Part of tools/dev: the formatters and linters.

# Sets paths to the given ones, or else to all that hold code.
choose_paths() {
  paths=()
  local path
  for path in "$@"; do
    paths+=("$(realpath --canonicalize-existing --no-symlinks "$path")")
  done
  cd "$root"
  ((${#paths[@]})) || paths=(benchmarks cmake examples include lib python runtime test tools)
}

need_llvm_tool() {
  llvm_tool "$1" || die "found no $1 22 beside $mlir_dir or on the PATH"
}

clang_format() {
  local tool
  tool=$(need_llvm_tool clang-format) || return
  find "${paths[@]}" \( -name '*.[ch]pp' -o -name '*.[ch]' \) -print0 |
    xargs -0 --no-run-if-empty "$tool" "$@"
}

# Headers are checked through the sources that include them.
clang_tidy() {
  local tool
  tool=$(need_llvm_tool clang-tidy) || return
  # One example needs RMM's headers, which are not installed.
  find "${paths[@]}" -name '*.cpp' ! -name rmm_pool.cpp -print0 |
    xargs -0 --no-run-if-empty "$venv/bin/python" "$support/tidy.py" "$tool" "$build"
}

ruff() {
  find "${paths[@]}" \( -name '*.py' -o -name '*.pyi' \) -print0 |
    xargs -0 --no-run-if-empty "$venv/bin/ruff" "$@" --force-exclude
}

lint() {
  choose_paths "$@"
  local failed=()
  check() { stage "$@" || failed+=("$1"); }
  check clang-format clang_format --dry-run --Werror
  check ruff-format ruff format --check
  check ruff ruff check
  check mypy "$venv/bin/mypy"
  check clang-tidy clang_tidy
  ((${#failed[@]} == 0)) || die "lint failed: ${failed[*]}"
  say "Lint passed"
}

format() {
  choose_paths "$@"
  clang_format -i
  ruff check --select I --fix --quiet
  ruff format
}
