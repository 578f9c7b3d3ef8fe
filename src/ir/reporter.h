// How passes and targets speak to the user, without knowing who shows the message.

#pragma once

#include "explain/message.h"
#include "ir/directive.h"

namespace accord::ir {

class Reporter {
public:
  Reporter() = default;
  Reporter(const Reporter &) = delete;
  Reporter &operator=(const Reporter &) = delete;
  virtual ~Reporter() = default;

  void report(const Location &location, const explain::Message &message) {
    failed |= message.severity == explain::Severity::Error;
    show(location, message);
  }
  [[nodiscard]] bool hasFailed() const { return failed; }

private:
  virtual void show(const Location &location, const explain::Message &message) = 0;

  bool failed = false;
};

} // namespace accord::ir
