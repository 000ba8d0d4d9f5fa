#include "runner/steps/interpreter.hpp"

#include <algorithm>
#include <ranges>

#include "runner/schemas.hpp"
#include "sql/clock.hpp"
#include "sql/macro_variables.hpp"
#include "sql/names.hpp"
#include "suite/format.hpp"

namespace veritable {

namespace {

Prepared wrapped(Prepared query, std::string_view selected, std::string_view rest) {
  query.tokens.insert_range(query.tokens.begin(),
                            generated(formatted("SELECT {} FROM (", selected), {}, query.tokens.at(0)));
  query.tokens.append_range(generated(formatted(") {}", rest), {}, query.tokens.back()));
  return query;
}

}  // namespace

Interpreter::Interpreter(Worksite& site, const Model& model, const Node& vars, TypeChoices& choices)
    : site_(site),
      model_(model),
      settings_{.model = model.name,
                .model_where = model.where,
                .vars = vars,
                .now = frozen_time(vars),
                .overrides_engine = true} {
  // The sandbox sees a DuckDB worksite's tables without copying them, and knows stand-ins and a frozen clock.
  const bool needs_sandbox =
      std::holds_alternative<Model::Python>(model.body) || std::holds_alternative<Data>(model.body);
  if (site.catalog_in_sandbox().empty() && site.dialect() == model.dialect && !needs_sandbox) return;
  stage_.emplace(site.workspace, settings_, choices);
  stage_->read_tables_by([this](const TableName& name) { return read_table(name); });
}

std::optional<Relation> Interpreter::read_table(const TableName& name) {
  const auto* model = site_.workspace.session.project.find(name);
  const auto table =
      site_.name_of(model != nullptr && model->name.parts.size() > name.parts.size() ? model->name : name);
  if (!site_.columns_of(table)) return std::nullopt;
  const auto& catalog = site_.catalog_in_sandbox();
  if (!catalog.empty() && name.parts.size() == 1 && name.parts[0].starts_with("vt_kept_")) {
    // Only the worksite's own session sees its temporary tables.
    const auto shared = formatted("{}.main.seen_{}", site_.workspace.sandbox().catalog(), name.parts[0]);
    site_.execute(formatted("CREATE TABLE {} AS FROM {}", shared, table), model_.where);
    return stage_->described("SELECT * FROM " + shared);
  }
  auto rows = catalog.empty() ? stage_->keep(site_.query("SELECT * FROM " + table, model_.where))
                              : stage_->described(formatted("SELECT * FROM {}.{}", quote_name(catalog), table));
  // A translation needs the warehouse's own types, where the project declares them.
  for (const auto& known :
       model_.dialect == "duckdb" ? std::vector<Schema::Column>() : schema_of(site_.workspace, name).columns) {
    for (auto& column : rows.columns) {
      if (equal_ignoring_case(column.name, known.name) && known.type && column.type &&
          known.type->sql == column.type->sql)
        column = known;
    }
  }
  return rows;
}

Prepared Interpreter::prepare() {
  model_.throw_if_broken();
  const auto* query = std::get_if<Model::Query>(&model_.body);
  if (query == nullptr) throw Error(formatted("{} is not a SQL model", model_.name.to_string()));
  return stage_ ? stage_->prepare(model_) : prepare(query->render(settings_.vars, site_.workspace));
}

Prepared Interpreter::prepare(const Rendered& query) {
  if (stage_) return stage_->prepare(query, model_);
  const auto whole = tokenize(query.sql, site_.syntax());
  Prepared prepared{.tokens = {std::from_range, only_statement(whole, query.sql.locate(0))}, .file = query.sql.file};
  if (settings_.now) freeze_clock_in(prepared.tokens, *settings_.now, site_.dialect());
  const auto is_dot = [](const Token& token) { return token.is("."); };
  const bool may_have_catalogs = std::ranges::any_of(
      prepared.tokens | std::views::slide(3), [&](const auto& three) { return is_dot(three[0]) && is_dot(three[2]); });
  if (site_.copy() == nullptr || !may_have_catalogs) return prepared;
  // A copy does not answer to its original's name.
  for (const auto& table : site_.workspace.outline(query.sql, model_.dialect, query.cacheable).tables)
    drop_catalog(prepared.tokens, table.name);
  return prepared;
}

RowSet Interpreter::query(const std::string& sql, const Location& where) {
  if (!stage_) return site_.query(sql, where);
  return site_.workspace.sandbox().query({.text = sql, .file = where.file, .marks = {{.line = where.line}}});
}

RowSet Interpreter::first_rows(const Prepared& query, std::size_t most) {
  if (!stage_) return site_.live().first_rows(site_.live().plan(to_text(query.tokens)), most);
  return stage_->run(wrapped(query, "*", formatted("LIMIT {}", most)));
}

std::uint64_t Interpreter::count(const Prepared& query) {
  if (!stage_) return site_.live().count(site_.live().plan(to_text(query.tokens)));
  return std::stoull(to_text(stage_->run(wrapped(query, "count(*)", "")).rows.at(0).at(0)));
}

Node Interpreter::call_python(const Node& request, const Prepared& query) {
  if (!stage_) throw Error(formatted("{} is not a Python model", model_.name.to_string()));
  return stage_->call_python(request, {stage_->keep(query)}, model_).body;
}

std::string Interpreter::land() {
  return stage_ ? site_.receive(stage_->build(model_), model_.where) : land(prepare());
}

std::string Interpreter::land(const Prepared& query) {
  const auto where = query.tokens.at(0).in(query.file);
  return stage_ ? site_.receive(stage_->keep(query), where) : site_.keep(to_text(query.tokens), where);
}

}  // namespace veritable
