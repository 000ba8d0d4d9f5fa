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
  /// What an INSERT says before its rows, so that they may have values for an identity column.
  std::string_view overriding;
  /// Of a kind of object `{0}` and a name `{1}`: drops a temporary one, and never another of that name.
  std::string_view drop_temporary;
  /// Statements that undo what a script has set for its session.
  std::string_view reset_session;
  /// A query with a row if a table is a view. Its schema `{0}` (or NULL), its name `{1}` and the whole of it as SQL
  /// `{2}` are strings, the first two in lower case.
  std::string_view find_view;
  /// Of a table's name as a string: a query for the definitions of its constraints and indexes.
  std::string_view find_constraints;
  /// Whether an alias can name a subquery's columns.
  bool renames_columns = true;
  bool sorts_subqueries = true;
  bool has_booleans = true;
  bool has_boolean_literals = true;
  /// Otherwise only values have types, and a result's are those of its rows.
  bool types_columns = true;
  bool has_schemas = true;
  /// Whether ROLLBACK is sure to take a statement back.
  bool rolls_back = false;
  /// Whether `CREATE TEMPORARY TABLE` makes one that outlasts another program's visit.
  bool keeps_temporary_tables = false;
  /// Whether `begin` and `end` make it safe to call a procedure; and to run several statements.
  bool runs_procedures = false;
  bool runs_scripts = false;
};

/// For an unknown product, one that assumes nothing.
const Flavor& flavor_of(std::string_view product);

}  // namespace veritable
