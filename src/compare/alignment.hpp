#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "compare/equality.hpp"
#include "compare/read_value.hpp"
#include "model/data.hpp"

namespace veritable {

/// What a test expects: rows as written, or another result.
using Expectation = std::variant<WrittenRows, RowSet>;

/// Both sides of a comparison, cut down to the columns that count and in the result's order of columns.
struct Alignment {
  Strings names;
  std::vector<Type> types;
  std::vector<CellRule> rules;
  /// Each column's place in the result.
  std::vector<std::size_t> places;
  std::vector<std::size_t> key;
  /// Columns that are expected to be NULL only because the expectation leaves them out.
  std::vector<std::size_t> implied;
  Strings unchecked;
  /// As in CompareOptions.
  std::string casting_tool;

  std::vector<Row> expected;
  std::vector<Location> expected_where;
  std::vector<Row> actual;
  /// For each column, the type that the result's values are compared with: another result's, or that of written cells.
  std::vector<std::optional<Type>> expected_types;

  /// Converts a value of the result to the form in which `actual` holds it.
  [[nodiscard]] Value faced(std::size_t column, const Value& value, const CastText& cast) const;
};

/// Converts a value for comparison with a column of type `other`: text is read as that type, and records go by key.
Value facing(const Value& value, const Type& own, const Type& other, const CastText& cast);

/// Binds columns by name. Throws if the expectation or the options name a column that the result lacks, or if nothing
/// would be checked.
Alignment align(const Expectation& expected, const RowSet& actual, const CompareOptions& options, const CastText& cast,
                const Location& where);

}  // namespace veritable
