#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/decimal.hpp"
#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace veritable {

/// Two numbers match if they are within `absolute`, or within `relative` times the expected one.
struct Tolerance {
  Decimal absolute;
  Decimal relative;
  /// Whether `relative` applies to the smaller number instead, for when neither is the expected one.
  bool of_smaller = false;

  /// Reads `0.01` or `1%`.
  static std::optional<Tolerance> parse(std::string_view text);
};

/// How two sets of rows are compared. The first is the expected one, where there is one.
struct CompareOptions {
  enum class Order : std::uint8_t { as_query, strict, any };
  /// What a column means that the result has and the expectation leaves out.
  enum class Omitted : std::uint8_t { null, unchecked, refused };
  enum class Relation : std::uint8_t { same, first_contains_second, second_contains_first };

  Relation relation = Relation::same;
  /// Row order never counts between two results, neither of which is written in a test.
  Order order = Order::as_query;
  /// Whether columns pair by position, and not by name.
  bool by_position = false;
  Omitted omitted = Omitted::null;
  /// The key's columns, as names or as positions from 1.
  Strings key;
  Strings ignore;
  std::optional<Tolerance> tolerance;
  std::vector<std::pair<std::string, Tolerance>> column_tolerances;
  std::optional<Decimal> time_tolerance_seconds;
  bool null_equals_null = true;
  bool ignores_case = false;
  /// The tool that the test was written for, if that casts each expected value to the result's type. A long number is
  /// then rounded to a decimal of six places or more, and a failure says where only that tool's cast would pass.
  std::string casting_tool;
  /// Whether the key, the tolerances and `ignore` may name columns that this result lacks.
  bool may_name_absent_columns = false;
  Location where;
};

/// The side, 0 or 1, whose rows must be in the other. Returns nothing if both must hold the same rows.
constexpr std::optional<std::size_t> contained_side(CompareOptions::Relation relation) {
  if (relation == CompareOptions::Relation::same) return std::nullopt;
  return relation == CompareOptions::Relation::first_contains_second ? 1 : 0;
}

}  // namespace veritable
