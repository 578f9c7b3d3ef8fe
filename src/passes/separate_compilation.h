// Carries device code from the files that hold it to the link step.
//
// A region is compiled with everything that it calls inlined, so one that calls a `routine` of
// another file must wait. Its object file holds it as bitcode and calls it through a weak symbol;
// each file with routines holds those as bitcode too. The system's linker gathers both kinds, from
// just the objects and archive members that the program needs, and accord-link reads them from its
// output.

#pragma once

#include "ir/options.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <memory>

namespace llvm {
class Function;
class LLVMContext;
class Module;
} // namespace llvm

namespace accord::passes {

/// Stores the module's routines, and moves the `deferred` regions out of it.
void storeForLinking(llvm::Module &module, llvm::ArrayRef<llvm::Function *> deferred,
                     const ir::Options &options);

/// Joins the contents of both kinds of section into one module, in which only the regions are to be
/// emitted. `options` gets what the regions were compiled with.
llvm::Expected<std::unique_ptr<llvm::Module>>
loadForLinking(llvm::ArrayRef<llvm::StringRef> sections, llvm::LLVMContext &context,
               ir::Options &options);

} // namespace accord::passes
