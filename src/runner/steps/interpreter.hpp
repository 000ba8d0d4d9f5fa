#pragma once

#include <optional>
#include <string>

#include "runner/stage.hpp"
#include "runner/steps/worksite.hpp"

namespace veritable {

/// Runs a model, or other SQL in its dialect, on a worksite's tables: there, if that speaks the dialect, and else in
/// the sandbox, translated. Tables that it has once read into the sandbox stay as they were, so make one for each use.
class Interpreter {
 public:
  /// `model` and `choices` must outlive it.
  Interpreter(Worksite& site, const Model& model, const Node& vars, TypeChoices& choices);

  /// That of what `prepare` gives and `query` takes.
  [[nodiscard]] std::string dialect() const { return stage_ ? "duckdb" : model_.dialect; }
  /// The model's own query.
  Prepared prepare();
  /// A query in the model's dialect.
  Prepared prepare(const Rendered& query);
  /// Runs SQL that is made around what `prepare` gave. Its result must be small.
  RowSet query(const std::string& sql, const Location& where);
  /// For a result that may be large: the engine stops at these, and counts by itself.
  RowSet first_rows(const Prepared& query, std::size_t most);
  std::uint64_t count(const Prepared& query);
  /// Hands the query's rows to the user's Python, with a request. The model must be a Python one.
  Node call_python(const Node& request, const Prepared& query);
  /// Runs the model, be it SQL, Python or a seed, and returns the worksite's temporary table that holds its rows.
  std::string land();
  /// The same for another query.
  std::string land(const Prepared& query);

 private:
  std::optional<Relation> read_table(const TableName& name);

  Worksite& site_;
  const Model& model_;
  UnitTest settings_;
  /// Nothing if the worksite runs the SQL itself.
  std::optional<Stage> stage_;
};

}  // namespace veritable
