# Part of tools/dev: fuzzes the parsers. See test/Fuzz.

# Each target keeps its corpus in build/fuzz, so a run goes on from the last.
fuzz() {
  local inputs=$root/test/Fuzz/Inputs targets=("$@") target
  ((${#targets[@]})) || mapfile -t targets < <(ls "$inputs")
  for target in "${targets[@]}"; do
    [[ -d $inputs/$target ]] || die "no fuzz target '$target'; there are:" $(ls "$inputs")
  done
  install_tools
  install_packages apt-packages-fuzz.txt
  configure
  build_targets --target kjit-fuzz
  # Sanitized code has large frames.
  ulimit -s 262144
  for target in "${targets[@]}"; do
    say "Fuzzing $target"
    mkdir -p "$build/fuzz/$target"
    ASAN_SYMBOLIZER_PATH=$(llvm_tool llvm-symbolizer) UBSAN_OPTIONS=print_stacktrace=1 \
      "$build/bin/kjit-fuzz" --target="$target" -max_total_time="${KJIT_FUZZ_SECONDS:-1200}" \
      -max_len=4096 -timeout=10 -artifact_prefix="$build/fuzz/$target-" \
      "$build/fuzz/$target" "$inputs/$target" ||
      die "$target has a fault. Once it is fixed, keep its input in $inputs/$target"
  done
  say "No findings"
}
