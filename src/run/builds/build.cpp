#include <algorithm>

#include "base/format.hpp"
#include "compile/model_graph.hpp"
#include "run/builds/audits.hpp"
#include "run/builds/query_runner.hpp"
#include "run/steps/steps.hpp"
#include "sql/variables.hpp"
#include "write/writing.hpp"

namespace veritable {
namespace {

using StrategyKind = WriteStrategy::Kind;

BuildPlan plan_of(const Model& model, const Node& vars, StepRun& run) {
  model.throw_if_broken();
  if (!model.enabled) throw Error(formatted("{} is disabled, so it cannot be built", model.name.to_string()));
  if (!model.materialization) return {.strategy = {.kind = StrategyKind::replace, .where = model.where}};
  auto plan = model.materialization->plan(vars, run.workspace);
  const bool is_stored = plan.once_stored && plan.table && run.database.columns_of(run.database.name_of(*plan.table));
  return is_stored ? *plan.once_stored : plan;
}

/// One build of one model.
class Builder {
 public:
  Builder(const Model& model, const Node& vars, StepRun& run)
      : model_(model),
        run_(run),
        database_(run.database),
        vars_(run_variables(&model, vars, run)),
        plan_(plan_of(model, vars_, run)),
        maker_(plan_.maker.value_or(model)),
        tables_(database_, vars_, false),
        writer_(write_site(run, maker_.dialect, vars_, plan_.strategy.where)),
        name_(plan_.table.value_or(ModelTables::table_of(model))),
        table_(database_.ensure_schema(name_, model.where)) {}

  Failures build() {
    check_interval();
    if (const auto* other = name_.key() == model_.name.key() ? tables_.namesake_of(model_) : nullptr) {
      throw Error(formatted("{} cannot be built, because the table of that name is {}'s", model_.name.to_string(),
                            other->name.to_string()),
                  {}, "a build of what reads it works it out");
    }
    const auto audits = model_.materialization ? model_.materialization->audits(run_.workspace) : std::vector<Audit>();
    auto& history = plan_.strategy.history;
    if (!history.time_type.empty())
      history.time_type =
          own_type({.name = plan_.strategy.start_column, .type = history.time_type, .where = plan_.strategy.where});
    const bool is_new = !database_.columns_of(table_);
    if (!is_new) turn_view_into_table();
    const bool is_first_load =
        run_.built.insert(table_).second &&
        (is_new || database_.query(formatted("SELECT 1 FROM {} LIMIT 1", table_), {}).rows.empty());

    if (is_new && !plan_.before.empty()) create_ahead();
    run_all(plan_.before, is_new);
    const auto rows = shaped(materialize());
    if (auto failures = check(audits, rows); !failures.empty()) return failures;
    write({.table = table_,
           .rows = rows,
           .strategy = plan_.strategy,
           .site = writer_,
           .now = Window::of(vars_).execution_time,
           .is_first_load = is_first_load});
    run_all(plan_.after, is_new);
    return check(audits, "");
  }

 private:
  void check_interval() const {
    const auto& range = plan_.strategy.range;
    if (plan_.strategy.kind == StrategyKind::overwrite_range && range.end.seconds < range.start.seconds)
      throw Error(formatted("the interval from {} to {} is empty", vars_["start"].text(), vars_["end"].text()), {},
                  "a date as `end` is a whole day, and a timestamp is the first moment that is left out");
  }

  /// A declared type, as the test database spells it.
  std::string own_type(const DeclaredColumn& column) {
    const bool takes_duckdbs = is_native(database_.dialect().name) || !database_.dialect().types_columns;
    if (database_.dialect().name == maker_.dialect && !takes_duckdbs &&
        database_.columns_of(formatted("(SELECT CAST(NULL AS {}) AS vt_value) AS vt_probe", column.type)))
      return column.type;
    const auto resolved = run_.workspace.resolve({column}, maker_.dialect, true);
    auto type = resolved[0].type.value_or(Type()).sql;
    if (takes_duckdbs) return type;
    const auto sent = database_.receive({.select = formatted("SELECT CAST(NULL AS {}) AS vt_value", type),
                                         .columns = {{.name = "vt_value", .type = resolved[0].type}}},
                                        column.where);
    return writer_.columns_of(sent).value_or(Columns()).own_types.at(0);
  }

  /// SQLMesh's warehouses have a view under each model's name.
  void turn_view_into_table() {
    const auto& parts = name_.parts;
    const auto schema = parts.size() > 1 ? quote_string(lower(parts[parts.size() - 2])) : "NULL";
    const auto question =
        filled_in(database_.dialect().find_view, schema, quote_string(lower(parts.back())), quote_string(table_));
    if (question.empty() || database_.query(question, {}).rows.empty()) return;
    const auto rows = database_.to_temp_table(
        formatted("SELECT * FROM {}{}", table_, plan_.strategy.kind == StrategyKind::replace ? " WHERE 1 = 0" : ""),
        {});
    writer_.apply({"DROP VIEW " + table_, formatted("CREATE TABLE {} AS SELECT * FROM {}", table_, rows)});
  }

  void create_from(const std::string& rows) {
    create_if_missing({.table = table_, .rows = rows, .strategy = plan_.strategy, .site = writer_});
  }

  /// Creates the table from the columns that the project knows. Returns false if some type is unknown.
  bool create_from_schema() {
    const auto schema = schema_of(run_.workspace, model_.name);
    if (!schema.is_fully_typed()) return false;
    Strings columns;
    for (const auto& column : schema.columns)
      columns.push_back(formatted("CAST(NULL AS {}) AS {}", column.type.value_or(Type()).sql, quote_name(column.name)));
    create_from(database_.receive(
        {.select = formatted("SELECT {} WHERE FALSE", join(columns, ", ")), .columns = schema.columns}, model_.where));
    return true;
  }

  /// Creates the table early, for statements that come before the query and may expect it.
  void create_ahead() {
    if (create_from_schema() || !std::holds_alternative<Model::Query>(maker_.body)) return;
    try {
      create_from(shaped(materialize()));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The query may read what those statements make. If not, it fails again.
    }
  }

  [[nodiscard]] Rendered with_own_table(Rendered sql) const {
    if (plan_.table) return sql;
    return with_this_model(std::move(sql), maker_.dialect, model_.name,
                           {.sql = {.text = table_sql(name_, maker_.dialect)}});
  }

  void run_all(const std::vector<BuildPlan::Statement>& statements, bool is_new) {
    for (const auto& statement : statements) {
      if (is_new || !statement.only_on_creation)
        run_model_statement(with_own_table(statement.text), maker_.dialect, vars_, plan_.how_to_skip, run_);
    }
  }

  void create_if_read_by(const Rendered& query) {
    if (database_.columns_of(table_) || !lower(query.sql.text).contains(lower(name_.parts.back())) ||
        name_.key() != model_.name.key())
      return;
    const auto& project = run_.workspace.session.project;
    const auto is_own = [&](const Outline::Table& table) { return project.naming.same(table.name, model_.name); };
    if (std::ranges::none_of(run_.workspace.outline(query, maker_.dialect).tables, is_own) || create_from_schema())
      return;
    throw Error(formatted("{} reads its own table, which does not exist yet and whose columns are not known",
                          model_.name.to_string()),
                {}, "cast each column of its query, declare its `columns`, or make the table in an earlier step");
  }

  /// Computes the model's rows, and returns the temporary table that holds them.
  std::string materialize() {
    if (std::holds_alternative<Model::Query>(maker_.body)) {
      const auto rendered = with_own_table(run_.workspace.render_with(
          template_rows(run_, maker_.dialect, vars_), [&] { return run_.workspace.render(model_, vars_, &maker_); }));
      create_if_read_by(rendered);
      const auto resolved = tables_.resolved(rendered, maker_.dialect);
      run_.result.sql.push_back({.label = model_.name.to_string(), .text = resolved.sql.text});
      QueryRunner runner(database_, maker_.dialect, vars_, run_.choices);
      return runner.materialize(runner.prepare(resolved, maker_.name));
    }
    auto runnable = maker_;
    if (auto* python = std::get_if<Model::Python>(&runnable.body)) {
      if (!database_.columns_of(table_)) create_from_schema();
      for (auto& argument : python->arguments) argument = tables_.table_for(argument);
    }
    return QueryRunner(database_, maker_.dialect, vars_, run_.choices, true).materialize(runnable);
  }

  /// Returns a table of the rows in the model's declared columns and types. A history's timestamp gets its time type.
  std::string shaped(const std::string& rows) {
    const auto& strategy = plan_.strategy;
    auto declared = model_.declared_columns(run_.workspace);
    const bool is_dated = strategy.history.resumes;
    if (declared.empty() && !is_dated) return rows;
    const auto arriving = writer_.columns_of(rows).value_or(Columns());
    if (declared.empty()) {
      for (const auto& name : arriving.names) declared.push_back({.name = name});
    }
    for (const auto& name : plan_.refuses_other_columns ? arriving.names : Strings()) {
      if (!std::ranges::contains(declared, lower(name), [](const auto& column) { return lower(column.name); }))
        throw Error(
            formatted("{} gives the column `{}`, which its contract does not list", model_.name.to_string(), name),
            model_.where);
    }
    Strings shape;
    Strings chosen;
    for (const auto& column : declared) {
      if (strategy.kind == StrategyKind::history &&
          find_ignoring_case({strategy.start_column, strategy.end_column}, column.name))
        continue;
      const auto place = arriving.find(column.name);
      if (!place) {
        throw Error(
            formatted("{} declares the column `{}`, which its rows do not have", model_.name.to_string(), column.name),
            column.where.file.empty() ? model_.where : column.where,
            did_you_mean(column.name, arriving.names, "their columns are"));
      }
      chosen.push_back(writer_.quote(arriving.names[*place]));
      auto type = column.type.empty() || !database_.dialect().types_columns ? "" : own_type(column);
      if (is_dated && equal_ignoring_case(column.name, strategy.timestamp))
        type = strategy.history.time_type.empty() ? "TIMESTAMP" : strategy.history.time_type;
      shape.push_back(formatted("{} AS {}", type.empty() ? chosen.back() : writer_.cast("NULL", type), chosen.back()));
    }
    const auto select = formatted("SELECT {} FROM {}", join(chosen, ", "), rows);
    if (!database_.dialect().types_columns) return database_.to_temp_table(select, model_.where);
    auto typed =
        database_.to_temp_table(formatted("SELECT {} FROM {} WHERE 1 = 0", join(shape, ", "), rows), model_.where);
    write_rows({.table = typed, .rows = "(" + select + ")", .strategy = {.where = model_.where}, .site = writer_});
    return typed;
  }

  /// Writes the rows. A table that `given` made is widened first, since its columns were guessed from a few rows.
  void write(const Writing& writing) {
    const auto guessed = run_.guessed_columns.find(table_);
    if (guessed != run_.guessed_columns.end() && plan_.strategy.kind == StrategyKind::replace) {
      run_.guessed_columns.erase(guessed);
    } else if (guessed != run_.guessed_columns.end()) {
      const auto stored = writer_.columns_of(table_).value_or(Columns());
      const auto arriving = writer_.columns_of(writing.rows).value_or(Columns());
      for (std::size_t place = 0; place < arriving.names.size(); ++place) {
        if (!stored.find(arriving.names[place]))
          writer_.apply({formatted("ALTER TABLE {} ADD COLUMN {} {}", table_, writer_.quote(arriving.names[place]),
                                   arriving.own_types[place])});
      }
      widen_columns(writing, guessed->second);
    }
    write_rows(writing);
  }

  /// Runs the blocking audits: those of the `arriving` rows or, if that name is empty, those of the written table.
  Failures check(const std::vector<Audit>& audits, const std::string& arriving) {
    AuditSubject subject{.model = &model_, .vars = vars_, .arriving = arriving};
    if (plan_.strategy.kind == StrategyKind::overwrite_range) subject.range = plan_.strategy;
    Failures failures;
    for (const auto& audit : audits) {
      if (!audit.blocking || audit.skipped || audit.precedes_writing == arriving.empty()) continue;
      run_.has_audited = true;
      for (auto& failure : run_audit(audit, subject, tables_, run_)) {
        failure.subject = "fails the audit " + failure.subject;
        failures.push_back(std::move(failure));
      }
    }
    return failures;
  }

  const Model& model_;
  StepRun& run_;
  TestDatabase& database_;
  Node vars_;
  BuildPlan plan_;
  /// The model whose body gives the rows.
  Model maker_;
  ModelTables tables_;
  WriteSite writer_;
  TableName name_;
  std::string table_;
};

}  // namespace

Failures perform(const Step::Build& build, StepRun& run) {
  std::vector<Node::Entry> vars;
  for (const auto& [name, value] : build.vars.entries()) {
    const bool has_variable = value.text().contains("${VERITABLE_");
    vars.emplace_back(name, has_variable ? Node(run.filled(value.text(), StepRun::Context::plain)).at(value) : value);
  }
  return Builder(run.workspace.session.project.get(build.model, {}), Node::map(std::move(vars)), run).build();
}

}  // namespace veritable
