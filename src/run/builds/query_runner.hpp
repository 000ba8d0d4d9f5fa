#pragma once

#include <optional>
#include <string>

#include "compile/model_runner.hpp"
#include "run/steps/step_run.hpp"
#include "run/steps/test_database.hpp"
#include "write/write_site.hpp"

namespace veritable {

/// Runs a model, or other SQL in a dialect, on a test database's tables: there, if that speaks the dialect, and else in
/// the sandbox, translated. Tables that it has once read into the sandbox stay as they were, so make one for each use.
class QueryRunner final : TableProvider {
 public:
  /// Python and seeds need the sandbox whatever the dialect. `choices` must outlive the runner.
  QueryRunner(TestDatabase& database, std::string dialect, const Node& vars, TypeChoices& choices,
              bool needs_sandbox = false);

  /// The dialect of what `prepare` gives and `query` takes.
  [[nodiscard]] std::string dialect() const { return runner_ ? "duckdb" : dialect_; }
  /// `reader` names the query in errors.
  CompiledModel prepare(const Rendered& query, const TableName& reader);
  /// Runs SQL that is made around what `prepare` gave. Its result must be small.
  RowSet query(const std::string& sql, const Location& where);
  /// These two suit a result that may be large: the engine applies the limit, and does the counting.
  RowSet first_rows(const CompiledModel& query, std::size_t most);
  std::uint64_t count(const CompiledModel& query);
  /// Hands the query's rows to the user's Python, with a request about a model.
  Node call_python(const Node& request, const CompiledModel& query, const Model& model);

  /// Each returns the test database's temporary table that holds the rows: of a query, or of a Python model or a seed.
  std::string materialize(const CompiledModel& query);
  std::string materialize(const Model& model);

 private:
  std::optional<Relation> rows_for(const TableName& name, const ModelQuery& reader, const Location& where,
                                   FixtureCatalog& fixtures) override;
  ModelRunner& sandboxed();

  TestDatabase& database_;
  std::string dialect_;
  std::optional<Timestamp> now_;
  /// Empty if the test database runs the SQL itself.
  std::optional<ModelRunner> runner_;
};

/// Answers a template's queries from the test database.
TemplateRows template_rows(StepRun& run, const std::string& dialect, const Node& vars);

/// The test database as a write site for a model in `dialect`, whose SQL may call `functions`. `vars` must outlive
/// the site.
WriteSite write_site(StepRun& run, const std::string& dialect, const Node& vars, const Location& where,
                     const std::vector<StandIn>& functions = {});

/// Runs a statement that comes before or after a model's query. In a dialect that the test database does not speak, one
/// that changes no row is left out, and one that cannot be translated is an error.
void run_model_statement(const Rendered& statement, const std::string& dialect, const Node& vars,
                         const std::string& how_to_skip, StepRun& run);

}  // namespace veritable
