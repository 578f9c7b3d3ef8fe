#include "explain/message.h"

#include <array>
#include <span>

namespace accord::explain {
namespace {

struct Entry {
  std::string_view id;
  Severity severity;
  std::string_view text;
  std::string_view advice;
};

const Entry &lookUp(Id id) {
  static constexpr std::initializer_list<Entry> catalogue = {
#define MESSAGE(name, id, severity, text, advice) {id, Severity::severity, text, advice},
#include "explain/messages/all.def"
#undef MESSAGE
  };
  return catalogue.begin()[static_cast<size_t>(id)];
}

// One pass, so that braces in an argument stay text.
std::string fill(std::string_view pattern, std::span<const std::string> arguments) {
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const bool braced = pattern[i] == '{' && i + 2 < pattern.size() && pattern[i + 2] == '}';
    const size_t index = braced ? static_cast<size_t>(pattern[i + 1] - '0') : arguments.size();
    if (index < arguments.size()) {
      text += arguments[index];
      i += 2;
    } else {
      text += pattern[i];
    }
  }
  return text;
}

} // namespace

Message format(Id id, std::initializer_list<std::string> arguments) {
  const Entry &entry = lookUp(id);
  Message message{entry.severity, fill(entry.text, arguments), {}, {}, id};
  message.text.append(" [").append(entry.id).append("]");
  for (std::string_view rest = entry.advice; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    message.notes.push_back(fill(line, arguments));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return message;
}

std::string formatPhrase(Id id, std::initializer_list<std::string> arguments) {
  return fill(lookUp(id).text, arguments);
}

std::string render(std::string_view where, const Message &message) {
  static constexpr std::array labels = {": remark: ", ": warning: ", ": error: "};
  std::string text(where);
  text += labels.at(static_cast<size_t>(message.severity)) + message.text + "\n";
  for (const std::string &note : message.notes)
    text += "note: " + note + "\n";
  for (const Aside &aside : message.asides)
    text += aside.file + ":" + std::to_string(aside.line) + ":" + std::to_string(aside.column) +
            ": note: " + aside.text + "\n";
  return text;
}

} // namespace accord::explain
