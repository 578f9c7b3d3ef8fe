// Entries are ranked by Okapi BM25: a word counts for more the fewer entries have it, for less with
// each repetition, and for less in a long entry. Words of a name or a summary count several times.

#include "manual/search.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace accord::manual {
namespace {

constexpr size_t mostFindings = 6;

/// Makes "copies", "copied", "copying" and "copy" the same.
std::string stem(std::string word) {
  for (const std::string_view ending : {"s", "ing", "ed", "ly", "er", "e"})
    if (word.size() >= ending.size() + 3 && word.ends_with(ending) && !word.ends_with("ss"))
      word.resize(word.size() - ending.size());
  if (word.size() > 3 && word.back() == word[word.size() - 2])
    word.pop_back();
  if (word.back() == 'y')
    word.back() = 'i';
  return word;
}

bool saysNothing(const std::string &word) {
  constexpr std::string_view common =
      " a an and are as at be by can do does for from get how i if in is it me my need of on or "
      "should that the this to want what when which why with you your ";
  return common.find(" " + word + " ") != std::string_view::npos;
}

using Counts = std::unordered_map<std::string, double>;

/// A name such as `cluster_dims` counts both whole and in parts.
void countWords(std::string text, double weight, Counts &counts) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' ? static_cast<char>(std::tolower(c)) : ' ';
  });
  for (const std::string_view word : split(text, ' ')) {
    std::vector<std::string_view> terms = split(word, '_');
    if (terms.size() > 1)
      terms.push_back(word);
    for (const std::string_view term : terms)
      if (!term.empty() && !saysNothing(std::string(term)))
        counts[stem(std::string(term))] += weight;
  }
}

struct Candidate {
  explicit Candidate(const Entry &entry) : entry(&entry) {
    if (entry.kind != Entry::Kind::Section)
      countWords(entry.names.front(), 3, counts);
    countWords(plainText(entry.summary), 3, counts);
    for (const Block &block : entry.body)
      countWords(block.kind == Block::Kind::Verbatim ? block.text : plainText(block.text), 1,
                 counts);
    for (const auto &[word, count] : counts)
      length += count;
  }

  /// Someone with a need wants a feature sooner than a guide, and either sooner than an error.
  [[nodiscard]] double preference() const {
    switch (entry->kind) {
    case Entry::Kind::Reference:
      return 1;
    case Entry::Kind::Section:
      return 0.8;
    case Entry::Kind::Message:
      return 0.7;
    default:
      return 0;
    }
  }

  const Entry *entry;
  Counts counts;
  double length = 0;
  double score = 0;
};

/// Any number looks like the capitals that stand for one.
std::string shapeOf(std::string_view name) {
  std::string shape = essenceOf(name);
  if (name.starts_with('-'))
    std::ranges::replace_if(shape, [](unsigned char c) { return std::isdigit(c) != 0; }, 'N');
  return shape;
}

} // namespace

Findings search(std::string_view query) {
  std::vector<Candidate> candidates(catalogue().begin(), catalogue().end());
  const auto total = static_cast<double>(candidates.size());
  double meanLength = 0;
  for (const Candidate &candidate : candidates)
    meanLength += candidate.length / total;

  Findings findings;
  Counts words;
  countWords(std::string(query), 1, words);
  for (const auto &[word, repeats] : words) {
    const auto holders = static_cast<double>(std::ranges::count_if(
        candidates, [&](const Candidate &candidate) { return candidate.counts.contains(word); }));
    findings.knowsEveryWord &= holders > 0;
    const double rarity = std::log(1 + (total - holders + 0.5) / (holders + 0.5));
    for (Candidate &candidate : candidates)
      if (const auto found = candidate.counts.find(word); found != candidate.counts.end())
        candidate.score += candidate.preference() * rarity * found->second /
                           (found->second + 0.6 + 0.6 * candidate.length / meanLength);
  }

  std::ranges::sort(candidates, {},
                    [](const Candidate &c) { return std::pair(-c.score, c.entry); });
  for (const Candidate &candidate : candidates)
    if (findings.entries.size() < mostFindings && candidate.score > candidates.front().score / 2)
      findings.entries.push_back(candidate.entry);
  return findings;
}

size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> twoBack(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    twoBack.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t changed = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, changed});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], twoBack[j - 2] + 1);
    }
  }
  return row.back();
}

std::optional<std::string> nearestName(std::string_view typed) {
  const std::string essence = shapeOf(typed);
  std::optional<std::string> nearest;
  // In a flag, what counts is the word that tells it from its neighbours.
  const size_t letters =
      essence.size() - (typed.starts_with('-') ? essence.find_last_of("-=") + 1 : 0);
  size_t tooFar = letters < 3 ? 1 : letters < 6 ? 2 : 3;
  for (const Entry &entry : catalogue()) {
    for (const std::string &name : entry.names) {
      const std::string other = shapeOf(name);
      if (essence.size() >= other.size() + tooFar ||
          name.starts_with('-') != typed.starts_with('-'))
        continue;
      if (const size_t distance = editDistance(essence, other); distance < tooFar) {
        nearest = name;
        tooFar = distance;
      }
    }
  }
  return nearest;
}

} // namespace accord::manual
