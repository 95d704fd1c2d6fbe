#ifndef KJIT_TOOLS_KJIT_EXAMPLELAUNCH_H
#define KJIT_TOOLS_KJIT_EXAMPLELAUNCH_H

#include "kjit/Compiler/Explanation.h"

namespace kjit::command {

/// The findings on a made-up launch of the only kernel, of which `facts` hold.
std::vector<Diagnostic> explainExample(const Specialization &code,
                                       const TargetRequest &request,
                                       const LaunchFacts &facts);

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_EXAMPLELAUNCH_H
