#include "load/write_site.hpp"

#include <algorithm>

#include "sql/syntax.hpp"
#include "suite/format.hpp"

namespace veritable {

std::optional<std::size_t> Columns::find(const std::string& name) const {
  const auto exact = std::ranges::find(names, name);
  return exact != names.end() ? std::optional(static_cast<std::size_t>(exact - names.begin()))
                              : find_ignoring_case(names, name);
}

std::string WriteSite::quote(const std::string& name) const { return quote_name(name, syntax_of(dialect)); }

std::string WriteSite::new_column(const std::string& name) const {
  return quote(dialect == "postgres" && std::ranges::all_of(name, is_word_character) ? lower(name) : name);
}

std::optional<Columns> WriteSite::columns_of(const std::string& table) const {
  auto found = describe(table);
  if (!found) return std::nullopt;
  Columns columns{.names = std::move(found->names), .types = std::move(found->types)};
  for (const auto& type : columns.types) columns.own_types.push_back(dialect == "duckdb" ? type.sql : "");
  if (dialect != "postgres" || table.starts_with('(')) return columns;
  const auto listed =
      query(formatted("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = CAST({} AS "
                      "regclass) AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
                      quote_string(table)));
  for (std::size_t place = 0; place < listed.rows.size(); ++place)
    columns.own_types.at(place) = to_text(listed.rows[place][0]);
  return columns;
}

std::string WriteSite::assignable(const std::string& value, const Type& from, const Columns& columns,
                                  std::size_t place) const {
  // PostgreSQL does not assign text to other types, and a cast to a type of text would cut a long value in silence.
  const auto& type = columns.own_types[place];
  const bool needs_cast =
      dialect == "postgres" && from.kind == Type::Kind::text && !type.starts_with("character") && type != "text";
  return needs_cast ? cast(value, type) : value;
}

std::string WriteSite::cast(const std::string& value, const std::string& type) const {
  return type.empty() || dialect == "sqlite" ? value : formatted("CAST({} AS {})", value, type);
}

std::string WriteSite::place_of(const std::string& alias) const {
  // A partitioned table's parts each count their rows anew.
  if (dialect == "postgres") return formatted("(CAST({0}.tableoid AS TEXT) || CAST({0}.ctid AS TEXT))", alias);
  if (dialect == "duckdb" || dialect == "sqlite") return alias + ".rowid";
  throw Error("this way of writing works only on DuckDB, PostgreSQL and SQLite");
}

std::string WriteSite::snapshot(const std::string& table) const {
  if (dialect != "postgres" && find_ignoring_case(describe(table).value_or(RowSet()).names, "rowid"))
    throw Error(formatted("{} has a column named rowid, so its rows cannot be told apart here", table));
  return keep(formatted("SELECT {} AS vt_place, stored.* FROM {} AS stored", place_of("stored"), table));
}

}  // namespace veritable
