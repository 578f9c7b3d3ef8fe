// Lets a pointer that is read out of an object go by the user's name for it, such as `grid.cells`.

#pragma once

#include "ir/directive.h"
#include "ir/markers.h"

namespace accord::ir {

void namePointersIn(Root object, llvm::ArrayRef<InnerPointer> pointers);

/// If it was given no name, this is a phrase.
std::string nameOfPointerIn(Root object, int64_t offset);

} // namespace accord::ir
