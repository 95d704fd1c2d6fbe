// What kjit does for one launch on a GPU, and what still holds that back.

#ifndef KJIT_COMPILER_EXPLANATION_H
#define KJIT_COMPILER_EXPLANATION_H

#include "kjit/ABI/LaunchSketch.h"
#include "kjit/Compiler/Specialization.h"
#include "kjit/Target/Choice.h"

#include <span>

namespace kjit {

struct Explanation {
  /// A remark says what is done, and a warning what holds the launch back.
  std::vector<Diagnostic> findings;
  /// Those that the variant assumes.
  LaunchFacts facts;
  ThreadMapping mapping;
  /// The local memory that a thread has before the assembler spills into it.
  std::optional<int64_t> frameBytes;
};

/// With the facts and the real launch among its findings. Needs no GPU.
KJIT_EXPORT Explanation explainForGpu(const Specialization &code,
                                      const KernelInfo &kernel,
                                      const TargetRequest &request,
                                      LaunchFacts facts,
                                      const LaunchSketch &launch);

/// A finding on the launch as a whole.
KJIT_EXPORT Diagnostic findingOn(const KernelInfo &kernel, Severity severity,
                                 DiagnosticName name, std::string message);

/// Such as "radius" or "taps.shape[0]".
KJIT_EXPORT std::string nameOf(const KernelInfo &kernel, LaunchNumber number);

/// Those of the parameters whose bit is set, in quotes.
KJIT_EXPORT std::string namesOf(const KernelInfo &kernel, uint32_t parameters);

/// The findings under two headings.
KJIT_EXPORT std::string renderFindings(std::span<const Diagnostic> findings);

} // namespace kjit

#endif // KJIT_COMPILER_EXPLANATION_H
