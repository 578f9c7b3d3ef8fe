#include "manual/search.h"
#include "manual/terminal.h"
#include "runtime/error.h"
#include "tool/commands.h"

#include <iostream>

namespace accord::tool {
namespace {

using explain::Id;

void print(const manual::Entries &entries) {
  for (const manual::Entry *entry : entries) {
    std::cout << (entry == entries.front() ? "" : "\n") << manual::spellEntry(*entry);
    // The name of a page stands for all that is on it.
    if (entry->names.front() != entry->page)
      continue;
    for (const manual::Entry *part : manual::entriesOn(entry->page))
      if (part != entry)
        std::cout << "\n" << manual::spellEntry(*part);
  }
}

/// Fails if a name is close to `part` of the query.
void suggestName(const std::string &query, const std::string &part) {
  if (const std::optional<std::string> guess = manual::nearestName(part))
    runtime::fail(Id::MisspeltName, "entry", query, *guess);
}

} // namespace

void explainWords(const std::vector<std::string> &words) {
  std::string query;
  for (const std::string &word : words)
    query += (query.empty() ? "" : " ") + word;
  if (query.empty() || query == "--help")
    query = "accord explain";
  if (const manual::Entries named = manual::lookUp(query); !named.empty()) {
    print(named);
    return;
  }

  // The letters of a flag are not words to search for.
  if (query.starts_with('-')) {
    suggestName(query, query);
    suggestName(query, query.substr(0, query.find('=')));
    runtime::fail(Id::UnknownFlag, query);
  }
  const manual::Findings findings = manual::search(query);
  if (!findings.knowsEveryWord || findings.entries.empty())
    suggestName(query, query);
  if (findings.entries.empty())
    runtime::fail(Id::NothingToExplain, query);
  std::cout << "No entry has that name. These come closest:\n\n"
            << manual::spellList(findings.entries)
            << "\n`accord explain NAME` shows one of them.\n";
}

void printHelp(const std::string &topic) {
  if (topic == "accord" || topic == "accord-cc" || topic == "accord-c++")
    std::cout << manual::spellHelp(topic);
  else if (const manual::Entries named = manual::lookUp("accord " + topic); !named.empty())
    print(named);
  else
    refuseCommand(topic);
}

void refuseCommand(const std::string &word) {
  if (const auto guess = manual::nearestName("accord " + word);
      guess && guess->starts_with("accord "))
    runtime::fail(Id::MisspeltName, "command", word, *guess);
  runtime::fail(Id::BadToolUsage, "'" + word + "' is not a command");
}

} // namespace accord::tool
