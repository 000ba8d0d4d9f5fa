#include "base/table_name.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace veritable {

TableName TableName::parse(std::string_view text, const Location& where) {
  TableName name{.parts = {""}};
  char closing = 0;
  const auto written = trim(text);
  for (std::size_t index = 0; index < written.size(); ++index) {
    const char character = written[index];
    if (closing != 0 && character == closing) {
      const bool doubled = written.substr(index + 1).starts_with(closing);
      if (doubled) name.parts.back() += written[++index];
      closing = doubled ? closing : '\0';
    } else if (closing == 0 && (character == '"' || character == '`' || character == '[')) {
      closing = character == '[' ? ']' : character;
    } else if (character == '.' && (closing == 0 || closing == '`')) {  // BigQuery puts a whole path in backticks.
      name.parts.emplace_back();
    } else {
      name.parts.back() += character;
    }
  }
  if (closing != 0 || name.parts.size() > 3 || std::ranges::contains(name.parts, "")) {
    throw Error(formatted("`{}` is not a table's name", text), where, "write [[catalog.]schema.]table");
  }
  return name;
}

bool Naming::same(const TableName& left, const TableName& right) const {
  if (!equal_ignoring_case(left.parts.back(), right.parts.back())) return false;
  if (last_part_only) return true;
  if (left.parts.size() == right.parts.size()) return left.key() == right.key();
  const auto& [shorter, longer] =
      left.parts.size() < right.parts.size() ? std::tie(left.parts, right.parts) : std::tie(right.parts, left.parts);
  if (shorter.size() == 1) return longer.size() == 2 && equal_ignoring_case(longer[0], default_schema);
  return equal_ignoring_case(shorter[0], longer[1]) &&
         (default_catalog.empty() || equal_ignoring_case(longer[0], default_catalog));
}

}  // namespace veritable
