#include "frontend/inner_pointers.h"

#include "explain/message.h"

#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

namespace accord::frontend {
namespace {

using namespace clang;

// These keep the cost of a huge object small, in each construct that uses it.
constexpr unsigned mostParts = 512;
constexpr int64_t mostElements = 4;

std::string nameOf(const LambdaCapture &capture) {
  if (!capture.capturesVariable())
    return "*this";
  // The headers wrap a kernel and its arguments in a lambda of their own.
  const auto *parameter = dyn_cast<ParmVarDecl>(capture.getCapturedVar());
  const auto *owner =
      parameter != nullptr ? dyn_cast<NamedDecl>(parameter->getDeclContext()) : nullptr;
  if (owner != nullptr && owner->getQualifiedNameAsString() == "accord::detail::bind")
    return explain::phrase(explain::Id::KernelArgument, parameter->getFunctionScopeIndex());
  return capture.getCapturedVar()->getNameAsString();
}

struct Finder {
  const ASTContext &context;
  std::vector<ir::InnerPointer> pointers{};
  unsigned parts = 0;

  /// `joint` goes between `name` and a member. It is null inside a library's class, such as a
  /// vector, whose members mean nothing to the user.
  void visit(QualType type, int64_t offset, const std::string &name, const char *joint) {
    if (context.getBaseElementType(type)->isArithmeticType() || ++parts > mostParts)
      return;
    if (type->isPointerType() || type->isReferenceType())
      pointers.push_back({offset, name});
    if (const ConstantArrayType *array = context.getAsConstantArrayType(type)) {
      const QualType element = array->getElementType();
      for (int64_t i = 0; i < std::min(array->getSExtSize(), mostElements); ++i)
        visit(element, offset + (i * context.getTypeSizeInChars(element).getQuantity()),
              name + "[" + std::to_string(i) + "]", ".");
    }
    const RecordDecl *record = type->getAsRecordDecl();
    if (record == nullptr || !record->isCompleteDefinition())
      return;
    const ASTRecordLayout &layout = context.getASTRecordLayout(record);
    const auto offsetOf = [&](const FieldDecl *field) {
      return offset + context.toCharUnitsFromBits(layout.getFieldOffset(field->getFieldIndex()))
                          .getQuantity();
    };

    const auto *cxxRecord = dyn_cast<CXXRecordDecl>(record);
    if (cxxRecord != nullptr && cxxRecord->isLambda()) {
      for (auto [capture, field] : llvm::zip(cxxRecord->captures(), record->fields()))
        visit(field->getType(), offsetOf(field), nameOf(capture), ".");
      return;
    }
    if (context.getSourceManager().isInSystemHeader(record->getLocation()))
      joint = nullptr;
    if (cxxRecord != nullptr)
      for (const CXXBaseSpecifier &base : cxxRecord->bases())
        if (!base.isVirtual())
          visit(base.getType(),
                offset +
                    layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity(),
                name, joint);
    for (const FieldDecl *field : record->fields()) {
      if (joint == nullptr || field->isAnonymousStructOrUnion())
        visit(field->getType(), offsetOf(field), name, joint);
      else
        visit(field->getType(), offsetOf(field),
              (name == "*this" ? "" : name + joint) + field->getNameAsString(), ".");
    }
  }
};

} // namespace

std::vector<ir::InnerPointer> innerPointersOf(const ASTContext &context, const Expr *variable,
                                              const std::string &name) {
  const QualType type = variable->getType();
  const QualType object = type->isPointerType() ? type->getPointeeType() : type;
  Finder finder{context};
  if (object->isRecordType() || type->isArrayType())
    finder.visit(object, 0, name, type->isPointerType() ? "->" : ".");
  return std::move(finder.pointers);
}

} // namespace accord::frontend
