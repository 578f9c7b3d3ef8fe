// Turns an entry of the catalogue and its arguments into words.

#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace accord::explain {

enum class Severity : uint8_t { Remark, Warning, Error };

enum class Id : uint16_t {
#define MESSAGE(name, ...) name,
#include "explain/messages/all.def"
#undef MESSAGE
};

/// A note about a place of its own.
struct Aside {
  std::string file;
  unsigned line;
  unsigned column;
  std::string text;
  /// A line that an editor may offer to put above that place.
  std::string newLine{};
};

struct Message {
  Severity severity;
  /// What happened, ending with the entry's id in brackets.
  std::string text;
  std::vector<std::string> notes;
  std::vector<Aside> asides{};
  Id id{};
};

Message format(Id id, std::initializer_list<std::string> arguments);

inline std::string spell(std::string_view text) { return std::string(text); }
std::string spell(std::integral auto number) { return std::to_string(number); }

/// The arguments are text or whole numbers.
Message message(Id id, const auto &...arguments) { return format(id, {spell(arguments)...}); }

std::string formatPhrase(Id id, std::initializer_list<std::string> arguments);

/// An entry's text alone, for words that become part of another message.
std::string phrase(Id id, const auto &...arguments) {
  return formatPhrase(id, {spell(arguments)...});
}

/// Lays a message out as a compiler would, after `where`: "heat.c:31" or a program's name.
std::string render(std::string_view where, const Message &message);

} // namespace accord::explain
