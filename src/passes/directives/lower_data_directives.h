// Turns the directives that move data or manage devices into calls to the runtime.

#pragma once

#include "passes/directives/site.h"

namespace accord::passes {

/// Lowers every directive of `function` but compute constructs, loops and atomics.
void lowerDataDirectives(llvm::Function &function, const ir::Directives &directives);

/// Calls accord_enter for a construct, and returns the region's handle.
llvm::Value *enterConstruct(const Site &site);

/// Whether `call` is one of those made here. Device code ignores them.
bool isDataDirectiveCall(const llvm::CallBase &call);

} // namespace accord::passes
