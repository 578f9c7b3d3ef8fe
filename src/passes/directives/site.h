// One directive as the front end left it in a function: its operands, and the blocks of its
// statement.

#pragma once

#include "ir/directive.h"
#include "ir/parallel_loop.h"

#include <llvm/IR/IRBuilder.h>

namespace accord::passes {

/// The bytes that an Object names: `bytes` of them, `offset` from its base.
struct Extent {
  llvm::Value *offset;
  llvm::Value *bytes;
};

/// Blocks that hold a statement and nothing else.
struct Statement {
  ir::Blocks blocks;
  /// The end marker, first in its block; null if the statement never finishes.
  llvm::CallInst *end = nullptr;
};

class Site {
public:
  Site(llvm::CallInst *begin, const ir::Directives &directives);

  /// A directive comes before those in its statement.
  static llvm::SmallVector<Site, 4> allIn(llvm::Function &function,
                                          const ir::Directives &directives);

  [[nodiscard]] const ir::Directive &directive() const { return *description; }
  [[nodiscard]] llvm::CallInst *begin() const { return marker; }
  [[nodiscard]] llvm::Value *operator[](ir::Operand operand) const {
    return marker->getArgOperand(operand + 1);
  }
  [[nodiscard]] bool isCompute() const;
  /// Whether `instruction` is this directive's marker of that name.
  [[nodiscard]] bool owns(const llvm::Instruction &instruction, llvm::StringRef markerName) const;

  Extent extentOf(llvm::IRBuilderBase &builder, const ir::Object &object) const;
  /// The address through which the statement reaches the object.
  [[nodiscard]] llvm::Value *baseOf(const ir::Object &object) const;

  /// Splits blocks around the statement. Fails if a jump leaves it, other than an exception.
  [[nodiscard]] std::optional<Statement> isolate() const;

private:
  llvm::CallInst *marker;
  const ir::Directive *description;
};

/// Whether the statement's uses of the variable at `address` can be told from the rest.
bool canRedirect(const llvm::Value *address);

/// Makes `blocks` use `replacement` wherever they compute `address`. An access that plainly lies
/// outside `extent` is left alone, so that two elements of one array can go separate ways.
void redirect(const ir::Blocks &blocks, llvm::Value *address, llvm::Value *replacement,
              std::optional<Extent> extent = std::nullopt);

/// Private memory for an object. The address that stands for its base is `second`.
std::pair<llvm::AllocaInst *, llvm::Value *> createCopy(llvm::IRBuilderBase &builder, Extent extent,
                                                        llvm::StringRef name);

/// The functions that hold directives.
llvm::SmallVector<llvm::Function *> functionsWithDirectives(llvm::Module &module);

/// Removes every marker of the front end that is still in the module.
void eraseDirectiveMarkers(llvm::Module &module);

} // namespace accord::passes
