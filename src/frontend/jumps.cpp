#include "frontend/jumps.h"

#include <llvm/ADT/SetVector.h>

namespace accord::frontend {

using namespace clang;

namespace {

void keepFirst(const Stmt *&first, const Stmt *jump) {
  if (first == nullptr)
    first = jump;
}

struct Scan {
  Crossings crossings;
  llvm::SetVector<const GotoStmt *> gotos;
  llvm::DenseSet<const LabelDecl *> labels;

  void visit(Stmt *s, bool inLoop = false, bool inSwitch = false) {
    if (isa<ReturnStmt, CoreturnStmt, IndirectGotoStmt>(s))
      keepFirst(crossings.escape, s);
    else if (isa<BreakStmt>(s) && !inLoop && !inSwitch)
      keepFirst(crossings.breakOut, s);
    else if (isa<ContinueStmt>(s) && !inLoop)
      keepFirst(crossings.continueOut, s);
    else if (isa<SwitchCase>(s) && !inSwitch)
      keepFirst(crossings.entry, s);
    else if (auto *jump = dyn_cast<GotoStmt>(s))
      gotos.insert(jump);
    else if (auto *label = dyn_cast<LabelStmt>(s))
      labels.insert(label->getDecl());

    inLoop |= isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(s);
    inSwitch |= isa<SwitchStmt>(s);
    forEachChild(s, [&](Stmt *child) { visit(child, inLoop, inSwitch); });
  }
};

} // namespace

Jumps::Jumps(Stmt *functionBody) {
  Scan scan;
  scan.visit(functionBody);
  gotos.assign(scan.gotos.begin(), scan.gotos.end());
}

Crossings Jumps::across(Stmt *statement) const {
  Scan scan;
  scan.visit(statement);
  for (const GotoStmt *jump : gotos) {
    const bool startsInside = scan.gotos.contains(jump);
    if (startsInside != scan.labels.contains(jump->getLabel()))
      keepFirst(startsInside ? scan.crossings.escape : scan.crossings.entry, jump);
  }
  return scan.crossings;
}

} // namespace accord::frontend
