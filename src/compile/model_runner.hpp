#pragma once

#include <map>

#include "compile/fixture_catalog.hpp"
#include "model/result.hpp"

namespace veritable {

/// Where a runner gets the tables that its models read. The base class provides none.
class TableProvider {
 public:
  TableProvider() = default;
  TableProvider(const TableProvider&) = delete;
  TableProvider& operator=(const TableProvider&) = delete;
  virtual ~TableProvider() = default;

  virtual std::optional<Relation> rows_for(const TableName& /*name*/, const ModelQuery& /*reader*/,
                                           const Location& /*where*/, FixtureCatalog& /*catalog*/) {
    return std::nullopt;
  }
  /// Whether the provider's rows for a table stand even after that table's model has run.
  [[nodiscard]] virtual bool overrides(const TableName& /*table*/) const { return false; }
  [[nodiscard]] virtual Error no_rows_for(const TableName& name, const TableName& reader, const Location& where) const;
};

/// Runs SQL models, Python models and seeds in a catalog of its own, each at most once.
class ModelRunner {
 public:
  struct Options {
    FixtureCatalog::Options catalog;
    Node vars;
    /// Whether a model runs to give a table that the provider lacks.
    bool chains = false;
    /// Whether a model that names another engine may run in the sandbox.
    bool overrides_engine = true;
    /// Where models' queries run, if not in the sandbox.
    std::shared_ptr<const Source> engine;
    /// The location of the model's name in the test.
    Location where;
  };

  /// The provider and the choices must outlive the runner.
  ModelRunner(Workspace& workspace, TypeChoices& choices, TableProvider& tables, Options options);

  /// A SQL model's query, for `run`. Under an engine it is in that engine's dialect, and holds its tables' rows.
  const CompiledModel& prepare(const Model& model);
  RowSet run(const CompiledModel& query);
  /// Runs a model and keeps its rows.
  const Relation& build(const Model& model);
  /// Sends rows to the user's Python along with a request, whose `tables` then describes them.
  Message call_python(const Node& request, const std::vector<Relation>& tables, const Model& model);

  /// The models that `build` has run, in order.
  [[nodiscard]] const std::vector<const Model*>& built() const { return built_; }
  /// The models' queries as they were rendered, and as they were run.
  [[nodiscard]] const std::vector<ModelQuery>& queries() const { return queries_; }
  /// Those queries, and any that could not be prepared.
  [[nodiscard]] const std::vector<ModelQuery>& attempted() const { return attempted_; }
  [[nodiscard]] const std::vector<SqlRun>& log() const { return log_; }
  FixtureCatalog& catalog() { return catalog_; }

 private:
  const Relation* provide(const TableName& name, const ModelQuery& reader, const Location& where);
  Relation no_rows_of(const Model& model, const Location& where);
  Relation run_python(const Model& model, const Model::Python& python);
  /// A query that the model's template or Python runs.
  CompiledModel prepare_asked(const Model& model, const std::string& sql);
  CompiledModel prepare_for_engine(const ModelQuery& query);
  /// Notes that the model is waiting for its inputs, and throws if it already is.
  void enter(const Model& model);

  Workspace& workspace_;
  TypeChoices& choices_;
  TableProvider& tables_;
  Options options_;
  FixtureCatalog catalog_;
  std::map<const Model*, CompiledModel> prepared_;
  std::map<const Model*, Relation> results_;
  std::vector<const Model*> built_;
  std::vector<const Model*> preparing_;
  std::vector<ModelQuery> queries_;
  std::vector<ModelQuery> attempted_;
  std::vector<SqlRun> log_;
};

/// A query in the dialect that gives the rows. Names that `reader` has in quotes keep their letter case.
std::string rows_as_query(Workspace& workspace, const Relation& rows, const Tokens& reader, std::string_view dialect);

/// The query as a real engine can run it. Its tables' rows go into it as subqueries, so nothing is created there.
Tokens with_rows_inlined(ModelQuery query, const FixtureCatalog::Provider& provide, const std::string& dialect,
                         Workspace& workspace);

/// Stores an engine's result in the sandbox.
Relation to_temp_table(FixtureCatalog& catalog, const RowSet& rows);

}  // namespace veritable
