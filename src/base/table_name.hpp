#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace veritable {

/// `[[catalog.]schema.]table`, unquoted. Names are the same in any letter case.
struct TableName {
  Strings parts;

  /// Reads a name whose parts may be in double quotes, backticks or square brackets.
  static TableName parse(std::string_view text, const Location& where = {});

  [[nodiscard]] std::string to_string() const { return join(parts, "."); }
  /// A lookup key that is equal for two spellings of one name.
  [[nodiscard]] std::string key() const { return lower(join(parts, "\x1f")); }
};

/// How a project tells whether two names mean one table.
struct Naming {
  /// The catalog that completes a two-part name. If it is empty, such a name matches in any catalog.
  std::string default_catalog;
  /// The schema in which queries find the models whose names have one part, if that is not the usual one.
  std::string default_schema;
  /// Rivet's joints have one-part names, and answer under any schema.
  bool last_part_only = false;

  [[nodiscard]] bool same(const TableName& left, const TableName& right) const;
  [[nodiscard]] bool is_among(const TableName& table, const std::vector<TableName>& tables) const {
    return std::ranges::any_of(tables, [&](const TableName& other) { return same(table, other); });
  }
};

}  // namespace veritable
