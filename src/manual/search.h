// Finds entries for a user who does not know, or has misspelt, their names.

#pragma once

#include "manual/catalogue.h"

#include <optional>

namespace accord::manual {

struct Findings {
  /// The best first, and no more than fit on a screen.
  Entries entries;
  /// The manual has each word of the query somewhere, so none of them is a slip.
  bool knowsEveryWord = true;
};

Findings search(std::string_view query);

/// Insertions, removals, changes and swaps of neighbours.
size_t editDistance(std::string_view a, std::string_view b);

/// The name that `typed` is a slip of the fingers away from.
std::optional<std::string> nearestName(std::string_view typed);

} // namespace accord::manual
