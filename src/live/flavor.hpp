#pragma once

#include <string_view>

namespace veritable {

/// How one kind of database differs from the others, as far as the SQL that we write for it goes.
struct Flavor {
  /// Part of the name that a driver gives for it, in lower case.
  std::string_view product;
  std::string_view dialect;
  /// Around each query, so that it can change nothing.
  std::string_view begin;
  std::string_view end;
  /// Undoes `begin` where `end` does not.
  std::string_view allow_writing;
  /// Of `{}`: a value that is the same for two texts only if every byte is. If there is none, sets are never compared
  /// on the engine, which suits those that run in our own process.
  std::string_view exact_text;
  /// Of a query `{0}` and a number `{1}`.
  std::string_view first_rows = "SELECT * FROM ({0}) vt_rows LIMIT {1}";
  std::string_view count = "COUNT(*)";
  /// Whether an alias can name a subquery's columns.
  bool renames_columns = true;
  bool has_booleans = true;
  /// Whether `begin` and `end` make it safe to call a procedure; and to run several statements.
  bool runs_procedures = false;
  bool runs_scripts = false;
};

/// For an unknown product, one that assumes nothing.
const Flavor& flavor_of(std::string_view product);

}  // namespace veritable
