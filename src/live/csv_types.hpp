#pragma once

#include <string>

#include "engine/connection.hpp"

namespace veritable {

/// A call of DuckDB's `read_csv`.
struct CsvReader {
  /// The path, and then the options.
  Strings arguments;
  /// The names of the options that the user stated.
  Strings stated;
  /// Types that replace DuckDB's guesses, each as `'column': 'TYPE'`.
  Strings types;

  void read_as(const std::string& column, const std::string& type);
  [[nodiscard]] bool states(const Strings& names) const;
  [[nodiscard]] std::string sql(const std::string& more_options = "") const;
};

/// Makes the table, as text in any column that DuckDB's own guess does not fit.
void read_with_guesses(Connection& database, const std::string& table, CsvReader& reader);
/// Corrects those of DuckDB's guesses at the types of a table that could hide a difference. Stated types stay.
void correct_csv_types(Connection& database, const std::string& table, const CsvReader& reader);

}  // namespace veritable
