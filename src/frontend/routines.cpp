#include "frontend/routines.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Mangle.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringSet.h>

#include <map>

namespace accord::frontend {
namespace {

using namespace clang;
using explain::Id;

/// The function that calling `declaration` runs: itself, or the lambda that it is or holds.
FunctionDecl *functionOf(Decl *declaration) {
  if (FunctionDecl *function = declaration->getAsFunction())
    return function;
  auto *record = dyn_cast<CXXRecordDecl>(declaration);
  if (auto *variable = dyn_cast<VarDecl>(declaration))
    record = variable->getType()->getAsCXXRecordDecl();
  return record != nullptr && record->isLambda() ? record->getLambdaCallOperator() : nullptr;
}

/// The functions and variables that the file declares, by place and by name.
class Index {
public:
  explicit Index(const ASTContext &context) : sources(context.getSourceManager()) {
    addAll(context.getTranslationUnitDecl());
  }

  /// Null at the end of the file.
  [[nodiscard]] NamedDecl *after(SourceLocation location) const {
    const FileIDAndOffset place = sources.getDecomposedExpansionLoc(location);
    const auto next = byPlace.lower_bound(place);
    return next != byPlace.end() && next->first.first == place.first ? next->second : nullptr;
  }

  /// Every overload, in any scope that fits what there is of a qualifier.
  [[nodiscard]] SmallVector<FunctionDecl *> named(StringRef name) const {
    name.consume_front("::");
    name = name.take_until([](char c) { return c == '<'; });
    SmallVector<FunctionDecl *> functions;
    for (NamedDecl *declaration : byName.lookup(name.substr(name.rfind(':') + 1)))
      if (StringRef("::" + declaration->getQualifiedNameAsString()).ends_with(("::" + name).str()))
        functions.push_back(functionOf(declaration));
    return functions;
  }

private:
  void addAll(const DeclContext *context) {
    for (Decl *declaration : context->decls())
      add(declaration);
  }

  void add(Decl *declaration) {
    if (auto *befriending = dyn_cast<FriendDecl>(declaration))
      declaration = befriending->getFriendDecl();
    if (auto *pattern = dyn_cast_or_null<TemplateDecl>(declaration))
      declaration = pattern->getTemplatedDecl();
    if (declaration == nullptr || isa<ParmVarDecl>(declaration))
      return;
    const bool callable = functionOf(declaration) != nullptr;
    if (auto *named = dyn_cast<NamedDecl>(declaration);
        callable || isa<VarDecl, FieldDecl>(declaration)) {
      if (!named->isImplicit() || isa<CXXRecordDecl>(named))
        byPlace.try_emplace(sources.getDecomposedExpansionLoc(named->getLocation()), named);
      if (callable && named->getIdentifier() != nullptr)
        byName[named->getName()].push_back(named);
    }
    if (auto *context = dyn_cast<DeclContext>(declaration))
      addAll(context);
  }

  const SourceManager &sources;
  std::map<FileIDAndOffset, NamedDecl *> byPlace;
  llvm::StringMap<SmallVector<NamedDecl *, 1>> byName;
};

bool canStandIn(const ASTContext &context, const FunctionDecl *bound,
                const FunctionDecl *function) {
  const auto takesObject = [](const FunctionDecl *f) {
    const auto *method = dyn_cast<CXXMethodDecl>(f);
    return method != nullptr && method->isInstance() &&
           !(isLambdaCallOperator(method) && method->getParent()->capture_size() == 0);
  };
  return !bound->isDependentContext() && takesObject(bound) == takesObject(function) &&
         context.hasSameUnqualifiedType(bound->getReturnType(), function->getReturnType()) &&
         llvm::equal(bound->parameters(), function->parameters(),
                     [&](const ParmVarDecl *a, const ParmVarDecl *b) {
                       return context.hasSameUnqualifiedType(a->getType(), b->getType());
                     });
}

class Describer {
public:
  Describer(Unit &unit, ArrayRef<FunctionDecl *> instantiations)
      : unit(unit), index(unit.context), names(unit.context) {
    for (FunctionDecl *function : instantiations)
      if (const FunctionDecl *pattern = function->getTemplateInstantiationPattern())
        instancesOf[pattern->getCanonicalDecl()].push_back(function);
  }

  void describe(const Pragma &pragma) {
    const Clause *bind = pragma.syntax.find(ClauseName::Bind);
    for (FunctionDecl *subject : subjectsOf(pragma)) {
      const SmallVector<FunctionDecl *> functions =
          subject->isDependentContext() ? instancesOf.lookup(subject->getCanonicalDecl())
                                        : SmallVector<FunctionDecl *>{subject};
      for (FunctionDecl *function : functions) {
        const std::string bound = bind != nullptr ? resolve(pragma, *bind, function) : "";
        std::vector<std::string> symbols = names.getAllManglings(function);
        if (symbols.empty())
          symbols = {names.getName(function)};
        for (std::string &symbol : symbols)
          if (listed.insert((Twine(symbol) + " " + bound).str()).second)
            unit.directives.routines.push_back({std::move(symbol), bound});
      }
    }
  }

  std::vector<FunctionDecl *> takeBound() { return std::move(boundFunctions); }

private:
  SmallVector<FunctionDecl *> subjectsOf(const Pragma &pragma) {
    const std::string &name = pragma.syntax.routine;
    if (!name.empty()) {
      SmallVector<FunctionDecl *> functions = index.named(name);
      if (functions.empty())
        unit.diagnostics.report(pragma.tokens[2], Id::RoutineNotFound, name);
      return functions;
    }
    NamedDecl *next = index.after(pragma.location());
    if (FunctionDecl *function = next != nullptr ? functionOf(next) : nullptr)
      return {function};
    // In a template, a variable that holds a lambda has no type yet, and needs no entry.
    if (next == nullptr || !next->getDeclContext()->isDependentContext())
      unit.diagnostics.report(pragma.location(), Id::RoutineWithoutFunction);
    return {};
  }

  /// The symbol that `bind` means. A string that names nothing in this file is one already.
  std::string resolve(const Pragma &pragma, const Clause &bind, const FunctionDecl *function) {
    const SmallVector<FunctionDecl *> candidates = index.named(bind.word);
    for (FunctionDecl *candidate : candidates) {
      if (!canStandIn(unit.context, candidate, function))
        continue;
      if (FunctionDecl *definition = candidate->getDefinition())
        boundFunctions.push_back(definition);
      return names.getName(candidate);
    }
    if (!candidates.empty())
      unit.diagnostics.report(pragma.tokens[bind.token], Id::BindMismatch, bind.word,
                              function->getNameAsString());
    else if (!bind.quoted)
      unit.diagnostics.report(pragma.tokens[bind.token], Id::RoutineNotFound, bind.word);
    return bind.word;
  }

  Unit &unit;
  Index index;
  ASTNameGenerator names;
  llvm::DenseMap<const FunctionDecl *, SmallVector<FunctionDecl *>> instancesOf;
  llvm::StringSet<> listed;
  std::vector<FunctionDecl *> boundFunctions;
};

} // namespace

std::vector<FunctionDecl *> describeRoutines(Unit &unit, ArrayRef<FunctionDecl *> instantiations) {
  const auto isRoutine = [](const Pragma &pragma) {
    return pragma.syntax.name == DirectiveName::Routine;
  };
  if (llvm::none_of(unit.pragmas.all, isRoutine))
    return {};
  Describer describer(unit, instantiations);
  for (const Pragma &pragma : llvm::make_filter_range(unit.pragmas.all, isRoutine))
    describer.describe(pragma);
  return describer.takeBound();
}

} // namespace accord::frontend
