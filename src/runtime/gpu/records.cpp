#include "runtime/gpu/records.h"

#include "image/abi.h"

#include <algorithm>
#include <bit>
#include <cstdio>

namespace accord::runtime {
namespace {

std::string_view takeWhile(std::string_view &text, std::string_view letters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(taken.size());
  return taken;
}

/// The values and the texts of one record; past their end come zeros and empty texts.
struct Arguments {
  std::string_view values;
  std::string_view texts;

  uint64_t value() {
    uint64_t value = 0;
    values.remove_prefix(values.copy(reinterpret_cast<char *>(&value), sizeof value));
    return value;
  }

  std::string text() {
    std::string text(texts.substr(0, texts.find('\0')));
    texts.remove_prefix(std::min(text.size() + 1, texts.size()));
    return text;
  }
};

std::string printed(const std::string &conversion, auto value) {
  std::string text(std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

std::string takeNumber(std::string_view &format, Arguments &arguments) {
  if (!format.starts_with('*'))
    return std::string(takeWhile(format, "0123456789"));
  format.remove_prefix(1);
  return std::to_string(static_cast<int>(arguments.value()));
}

/// Takes one conversion from `format`, which starts just after its percent sign. The conversion is
/// put together afresh, so printf is never asked to read a type that it was not given.
std::string convert(std::string_view &format, Arguments &arguments) {
  std::string conversion = "%" + std::string(takeWhile(format, "-+ #0'"));
  conversion += takeNumber(format, arguments);
  if (format.starts_with('.')) {
    format.remove_prefix(1);
    if (const std::string precision = takeNumber(format, arguments); !precision.starts_with('-'))
      conversion += "." + precision;
  }
  const std::string length(takeWhile(format, "hlLqjzt"));
  if (format.empty())
    return conversion + length;
  const char letter = format.front();
  format.remove_prefix(1);

  const auto isAmong = [&](std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (letter == '%')
    return "%";
  if (!isAmong("diouxXcfFeEgGaAspn"))
    return conversion + length + letter;
  const uint64_t value = arguments.value();
  if (isAmong("fFeEgGaA"))
    return printed(conversion + letter, std::bit_cast<double>(value));
  if (letter == 's')
    return printed(conversion + letter, arguments.text().c_str());
  if (letter == 'p')
    return printed(conversion + letter, std::bit_cast<void *>(value));
  if (letter == 'n')
    return "";
  if (letter == 'c' || length.empty())
    return printed(conversion + letter, static_cast<int>(value));
  if (length == "h" || length == "hh")
    return printed(conversion + length + letter, static_cast<int>(value));
  return printed(conversion + "ll" + letter, static_cast<long long>(value));
}

std::string formatRecord(Arguments arguments) {
  const std::string whole = arguments.text();
  std::string text;
  for (std::string_view format = whole; !format.empty();) {
    const char letter = format.front();
    format.remove_prefix(1);
    if (letter == '%')
      text += convert(format, arguments);
    else
      text += letter;
  }
  return text;
}

} // namespace

std::vector<Printed> formatRecords(std::string_view records) {
  std::vector<Printed> all;
  for (abi::Record record{};
       records.copy(reinterpret_cast<char *>(&record), sizeof record) == sizeof record;
       records.remove_prefix(record.bytes)) {
    if (record.bytes < sizeof record || record.bytes > records.size())
      break;
    const std::string_view body = records.substr(sizeof record, record.bytes - sizeof record);
    if (record.argumentCount > body.size() / sizeof(uint64_t))
      break;
    const size_t valueBytes = record.argumentCount * sizeof(uint64_t);
    all.push_back(
        {record.stream == 2, formatRecord({body.substr(0, valueBytes), body.substr(valueBytes)})});
  }
  return all;
}

} // namespace accord::runtime
