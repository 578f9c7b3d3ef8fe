#include "plugin/pipeline.h"

namespace accord::plugin {

void compileDirectives(llvm::Module &, const ir::Directives &, const ir::Options &,
                       ir::Reporter &) {}

} // namespace accord::plugin
