#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/timestamp.hpp"
#include "compare/alignment.hpp"
#include "compile/compiled_model.hpp"
#include "compile/fixture.hpp"

namespace veritable {

/// How a rerun of a test differs from the test as written. A rerun is repeatable, except for what a sample draws.
struct Variation {
  /// The order of each fixture's rows: 0 as written, 1 reversed, 2 rotated by half, and above that shuffled.
  std::size_t row_order = 0;
  /// What `random()` and the tie breaker give: 0 real random numbers, 1 nearly one and falling, 2 nearly zero and
  /// rising, and above that a series of its own.
  std::size_t draws = 0;
  std::optional<Timestamp> now;
  /// Whether the result's rows may come in any order, whatever the query says.
  bool ignores_result_order = false;
  /// Queries to run instead of rendering their models.
  std::vector<ModelQuery> queries;

  /// A DuckDB query for the rows of another, in `row_order`.
  [[nodiscard]] std::string reordered(const std::string& select) const;
  /// Statements that replace DuckDB's random functions with the series that `draws` selects.
  [[nodiscard]] std::string random_macros() const;
};

/// A catalog of the sandbox for one attempt at one test, in which fixtures are made and compiled queries run. It asks
/// its provider for each table when a query first reads it.
class FixtureCatalog {
 public:
  /// Makes the name resolve to a table, and returns its rows. Returns null for a table that DuckDB itself provides.
  using Provider = std::function<const Relation*(const TableName&, const ModelQuery& reader, const Location&)>;
  struct Options {
    /// What the clock shows, if it is frozen.
    std::optional<Timestamp> now;
    Inference inference;
    Variation variation;
  };
  struct Table {
    TableName name;
    Relation rows;
  };
  /// What the catalog has made so far, for explaining a verdict.
  struct Contents {
    std::vector<Table> fixtures;
    std::vector<StandIn> stand_ins;
    /// The remarks, undeclared columns and unreadable columns of all the fixtures.
    Strings remarks;
    std::vector<Relation::Undeclared> undeclared;
    std::vector<std::pair<std::string, Diagnostic>> unreadable;
  };

  FixtureCatalog(Workspace& workspace, TypeChoices& choices, Provider provider, Options options);

  /// Compiles a query for the tables that the provider gives it, and defines what it calls.
  CompiledModel prepare(ModelQuery query);
  /// Like `prepare`, for a DuckDB statement that is not a query and whose tables exist already.
  Tokens prepare_statement(Tokens statement);
  RowSet run(const CompiledModel& query);

  /// Stores rows in a table with a generated name.
  Relation to_temp_table(const CompiledModel& query);
  Relation to_temp_table(const PackedArrow& rows);
  Relation described(std::string select);

  Relation fixture(const Data& data, FixtureTyping typing, const std::string& dialect);
  Expectation expectation(const Data& data, const RowSet& actual, const std::string& dialect);

  /// Makes the rows the table of this name, replacing any earlier one.
  const Relation& place(const TableName& name, const Relation& rows);
  [[nodiscard]] const Relation* placed(const TableName& name) const;
  /// Lets the provider decide again what the names of this table mean.
  void forget(const TableName& table);

  Sandbox::Scope& scope() { return scope_; }
  [[nodiscard]] const Contents& contents() const { return contents_; }

 private:
  Relation typed_rows(const Data& data, const std::string& dialect);
  /// The rows, with its value in place of each text that `Inference::reads_constructors` takes for SQL.
  WrittenRows with_constructed_values(WrittenRows rows, const Schema& known, const std::string& dialect);
  void define(const StandIn& function);
  void freeze_clock(const std::string& sql);

  Workspace& workspace_;
  TypeChoices& choices_;
  Provider provider_;
  Options options_;
  Sandbox& sandbox_;
  Sandbox::Scope scope_;
  std::map<std::string, Table> placed_;
  std::set<std::string> defined_;
  Contents contents_;
  int kept_ = 0;
};

}  // namespace veritable
