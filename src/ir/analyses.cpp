#include "ir/analyses.h"

#include <llvm/IR/Module.h>

namespace accord::ir {

Analyses::Analyses(llvm::Function &function)
    : libraryFacts(function.getParent()->getTargetTriple()), library(libraryFacts, &function),
      assumptions(function), dominators(function), loops(dominators),
      evolution(function, library, assumptions, dominators, loops),
      basicAliases(function.getDataLayout(), function, library, assumptions, &dominators),
      typeAliases(/*UsingTypeSanitizer=*/false), aliases(library) {
  aliases.addAAResult(basicAliases);
  aliases.addAAResult(typeAliases);
}

} // namespace accord::ir
