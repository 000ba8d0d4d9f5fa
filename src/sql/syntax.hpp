#pragma once

#include <string>
#include <string_view>

#include "suite/table_name.hpp"

namespace veritable {

/// The little that must be known of a dialect to split its text into tokens and to write values in it.
struct Syntax {
  /// The first is the one that we write.
  std::string_view name_quotes = "\"";
  std::string_view string_quotes = "'";
  bool backslash_escapes = false;
  bool hash_comments = false;
  bool slash_comments = false;
  bool nested_comments = false;
  bool dollar_strings = false;
  bool triple_quotes = false;
  std::string_view text_type = "VARCHAR";
  std::string_view timestamp_type = "TIMESTAMP";
  /// Empty if the dialect's timestamps take no offset.
  std::string_view zoned_type;
};

Syntax syntax_of(std::string_view dialect);
/// A dialect's bare name: `DuckDB, normalization_strategy=...` is `duckdb`.
std::string dialect_name(std::string_view written);

std::string quote_name(std::string_view name, const Syntax& syntax = {});
std::string quote_name(const TableName& name, const Syntax& syntax = {});
/// With commas between them.
std::string quote_names(const Strings& names, const Syntax& syntax = {});
std::string quote_string(std::string_view text, const Syntax& syntax = {});

}  // namespace veritable
