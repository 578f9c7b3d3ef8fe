// A C++ kernel is compiled as a compute construct, but its author wrote no directive, and cannot
// follow advice that is about clauses.

#pragma once

#include "ir/reporter.h"

namespace accord::plugin {

/// Passes on the messages about one region, with advice that suits a kernel if it is one.
class KernelAdviser final : public ir::Reporter {
public:
  KernelAdviser(ir::Reporter &next, bool isKernel) : next(next), isKernel(isKernel) {}

private:
  void show(const ir::Location &location, const explain::Message &message) override;

  ir::Reporter &next;
  bool isKernel;
};

} // namespace accord::plugin
