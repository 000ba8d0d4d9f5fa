#include "run/builds/query_runner.hpp"

#include "base/format.hpp"
#include "compile/model_graph.hpp"
#include "compile/model_runner.hpp"
#include "sql/clock.hpp"
#include "sql/tokens.hpp"
#include "sql/variables.hpp"

namespace veritable {

TemplateRows template_rows(StepRun& run, const std::string& dialect, const Node& vars) {
  return {.of = [&run, dialect, vars](const std::string& sql) {
    constexpr std::size_t most_rows = 100'000;
    QueryRunner runner(run.database, dialect, vars, run.choices);
    auto rows =
        runner.first_rows(runner.prepare(ModelQuery::of(sql, dialect, {}).rendered, {{"the template"}}), most_rows + 1);
    if (rows.rows.size() > most_rows)
      throw Error(formatted("a template's query gives more than {}", count_of(most_rows, "row")));
    return rows;
  }};
}

QueryRunner::QueryRunner(TestDatabase& database, std::string dialect, const Node& vars, TypeChoices& choices,
                         bool needs_sandbox)
    : database_(database), dialect_(std::move(dialect)), now_(frozen_time(vars)) {
  // The sandbox sees a DuckDB test database's tables without copying them, and knows stand-ins and a frozen clock.
  if (needs_sandbox || !database.catalog_in_sandbox().empty() || database.dialect().name != dialect_)
    runner_.emplace(database.workspace, choices, static_cast<TableProvider&>(*this),
                    ModelRunner::Options{.catalog = {.now = now_}, .vars = vars});
}

std::optional<Relation> QueryRunner::rows_for(const TableName& name, const ModelQuery& /*reader*/,
                                              const Location& where, FixtureCatalog& fixtures) {
  if (is_provided_by_duckdb(name)) return std::nullopt;
  const auto* model = database_.workspace.session.project.find(name);
  const auto table =
      database_.name_of(model != nullptr && model->name.parts.size() > name.parts.size() ? model->name : name);
  if (!database_.columns_of(table)) return std::nullopt;
  const auto& catalog = database_.catalog_in_sandbox();
  if (!catalog.empty() && name.parts.size() == 1 && name.parts[0].starts_with("vt_kept_")) {
    // Only the test database's own session sees its temporary tables.
    const auto shared = formatted("{}.main.seen_{}", database_.workspace.sandbox().catalog(), name.parts[0]);
    database_.execute(formatted("CREATE TABLE {} AS FROM {}", shared, table), where);
    return fixtures.described("SELECT * FROM " + shared);
  }
  auto rows = catalog.empty() ? to_temp_table(fixtures, database_.query("SELECT * FROM " + table, where))
                              : fixtures.described(formatted("SELECT * FROM {}.{}", quote_name(catalog), table));
  // A translation needs the warehouse's own types, where the project declares them.
  for (const auto& known :
       is_native(dialect_) ? std::vector<Schema::Column>() : schema_of(database_.workspace, name).columns) {
    for (auto& column : rows.columns) {
      if (equal_ignoring_case(column.name, known.name) && known.type && column.type &&
          known.type->sql == column.type->sql)
        column = known;
    }
  }
  return rows;
}

CompiledModel QueryRunner::prepare(const Rendered& query, const TableName& reader) {
  const ModelQuery own{reader, query, dialect_};
  if (runner_) return runner_->catalog().prepare(own);
  CompiledModel prepared{.tokens = own.tokens(), .file = query.sql.file};
  if (now_) freeze_clock_in(prepared.tokens, *now_, dialect_, prepared.file);
  bool may_have_catalogs = false;
  for (std::size_t index = 2; index < prepared.tokens.size(); ++index)
    may_have_catalogs |= prepared.tokens[index].is(".") && prepared.tokens[index - 2].is(".");
  if (database_.copy() == nullptr || !may_have_catalogs) return prepared;
  // A copy does not answer to its original's name.
  for (const auto& table : database_.workspace.outline(query, dialect_).tables)
    drop_catalog(prepared.tokens, table.name);
  return prepared;
}

RowSet QueryRunner::query(const std::string& sql, const Location& where) {
  if (!runner_) return database_.query(sql, where);
  return database_.workspace.sandbox().query({.text = sql, .file = where.file, .marks = {{.line = where.line}}});
}

RowSet QueryRunner::first_rows(const CompiledModel& query, std::size_t most) {
  if (!runner_) return database_.live().first_rows(database_.live().plan(to_text(query.tokens)), most);
  return runner_->run(query.wrapped("*", formatted("LIMIT {}", most)));
}

std::uint64_t QueryRunner::count(const CompiledModel& query) {
  if (!runner_) return database_.live().count(database_.live().plan(to_text(query.tokens)));
  return std::stoull(to_text(runner_->run(query.wrapped("count(*)", "")).rows.at(0).at(0)));
}

ModelRunner& QueryRunner::sandboxed() {
  if (!runner_) throw Error("internal error: Python and seeds need the sandbox");
  return *runner_;
}

Node QueryRunner::call_python(const Node& request, const CompiledModel& query, const Model& model) {
  return sandboxed().call_python(request, {sandboxed().catalog().to_temp_table(query)}, model).body;
}

std::string QueryRunner::materialize(const Model& model) {
  return database_.receive(sandboxed().build(model), model.where);
}

std::string QueryRunner::materialize(const CompiledModel& query) {
  const auto where = query.tokens.at(0).in(query.file);
  return runner_ ? database_.receive(runner_->catalog().to_temp_table(query), where)
                 : database_.to_temp_table(to_text(query.tokens), where);
}

}  // namespace veritable
