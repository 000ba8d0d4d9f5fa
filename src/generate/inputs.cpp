#include "generate/inputs.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/timestamp.hpp"
#include "compile/compiled_model.hpp"
#include "compile/fixture.hpp"
#include "compile/model_graph.hpp"
#include "files/spelling.hpp"
#include "generate/rewriting.hpp"

namespace veritable {
namespace {

using Kind = Type::Kind;

constexpr int most_digits = 38;

const Schema::Column* column_in(const Schema& schema, const std::string& name) {
  const auto found = std::ranges::find_if(
      schema.columns, [&](const Schema::Column& column) { return equal_ignoring_case(column.name, name); });
  return found != schema.columns.end() ? &*found : nullptr;
}

/// The DuckDB types that a source's column could have, the closest first.
Strings candidates_for(const Type& live, const WrittenRows& cells, bool has_arrows_types) {
  if (live.is_array || live.kind == Kind::null) return {};
  if (live.kind == Kind::text) return {"VARCHAR"};
  const auto whole = formatted("DECIMAL({},0)", most_digits);
  if (live.kind == Kind::integer && live.width > 64 && has_arrows_types) return {whole, live.sql};
  if (live.kind != Kind::decimal || live.width > 0) return {live.sql};
  // PostgreSQL's NUMERIC has its scale in each value.
  int scale = 0;
  for (const auto& row : cells.rows) scale = std::max(scale, row.cells[0].to_decimal().value_or(Decimal()).scale());
  return {cells.rows.empty() ? live.sql : formatted("DECIMAL({},{})", most_digits, scale), "DOUBLE"};
}

std::optional<Type> first_to_hold(const Strings& names, const WrittenRows& cells, Workspace& workspace) {
  for (const auto& name : names) {
    try {
      if (const auto& type = workspace.type_named(name); holds_column(type, cells, 0, workspace.caster())) return type;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the dialect lacks that type.
    }
  }
  return std::nullopt;
}

/// A test's types are read in the model's dialect first, where DuckDB's name may mean another type.
std::string name_in(const std::string& dialect, const Type& type, Workspace& workspace) {
  if (is_native(dialect)) return type.sql;
  std::vector<DeclaredColumn> spellings{{.type = type.sql}};
  for (const auto& [own, other] : {std::pair{"TIMESTAMP", "DATETIME"},
                                   {"TIMESTAMP", "TIMESTAMP_NTZ"},
                                   {"TIMESTAMPTZ", "TIMESTAMP"},
                                   {"FLOAT", "REAL"}}) {
    if (type.sql == own) spellings.push_back({.type = other});
  }
  for (const auto& column : workspace.resolve(spellings, dialect, false)) {
    if (column.type && column.type->sql == type.sql) return column.declared;
  }
  return type.sql;
}

void append_column(Draft::Input& input, const WrittenRows& cells, const Type& type, std::string declared) {
  input.rows.columns.push_back(cells.columns[0]);
  input.rows.rows.resize(cells.rows.size());
  for (std::size_t row = 0; row < cells.rows.size(); ++row)
    input.rows.rows[row].cells.push_back(cells.rows[row].cells[0]);
  input.types.push_back(type);
  input.declared.push_back(std::move(declared));
}

void add_column(Draft::Input& input, const WrittenRows& cells, const Type& live, const Schema::Column* known,
                const Draft& draft, Workspace& workspace) {
  const bool is_known = known != nullptr && known->type;
  if (is_known && holds_column(*known->type, cells, 0, workspace.caster())) {
    append_column(input, cells, *known->type, "");
    return;
  }
  const auto inferred = infer_types(cells, 0, {.wide_integers = draft.style->inference.wide_integers});
  auto candidates = candidates_for(live, cells, draft.style->type_name != nullptr);
  candidates.append_range(inferred);
  std::erase(candidates, "\"NULL\"");
  const auto type = first_to_hold(candidates, cells, workspace);
  if (!type) throw Error(formatted("no type can hold the values of `{}`", cells.columns[0].text()), {}, "cast it");
  const bool goes_without_saying = !is_known && type->sql == inferred[0];
  append_column(input, cells, *type, goes_without_saying ? "" : name_in(draft.model->dialect, *type, workspace));
}

Node sample_of(const Type& type) {
  std::vector<Node::Entry> fields;
  switch (type.kind) {
    case Kind::boolean: return Node::boolean(true);
    case Kind::integer: return Node::number(1);
    case Kind::decimal: {
      const auto zeros = static_cast<std::size_t>(std::min(type.scale, type.width - 1));
      return Node::plain(Decimal(false, "1" + std::string(zeros, '0'), type.scale).to_string());
    }
    case Kind::floating: return Node::plain("1.0");
    case Kind::text: return type.names.empty() ? "a" : type.names[0];
    case Kind::blob: return "a";
    case Kind::uuid: return "00000000-0000-0000-0000-000000000001";
    case Kind::date: return Node::plain(std::string(sample_day));
    case Kind::timestamp: return Node::plain(formatted("{} 00:00:00", sample_day));
    case Kind::time: return "12:00:00";
    case Kind::interval: return "1 day";
    case Kind::json: return Node::map({});
    case Kind::map: return Node::map({{sample_of(type.children[0]), sample_of(type.children[1])}});
    case Kind::list:
      return Node::list(std::vector(static_cast<std::size_t>(std::max(type.width, 1)), sample_of(type.children[0])));
    case Kind::structure:
      for (const auto& child : type.children) fields.emplace_back(type.names[fields.size()], sample_of(child));
      return Node::map(std::move(fields));
    default: return {};
  }
}

Node guesses_for(const Draft& draft, const Lineage& lineage, const std::vector<Schema>& schemas, Workspace& workspace) {
  const auto* query = std::get_if<Model::Query>(&draft.model->body);
  if (query == nullptr || schemas.empty()) return {};
  std::vector<std::pair<TableName, Schema>> tables;
  for (const auto& schema : schemas) tables.emplace_back(lineage.tables()[tables.size()], schema);
  return guess_columns({draft.model->name, query->render(draft.vars, workspace), draft.model->dialect}, tables,
                       workspace);
}

Schema with_live_types(Schema schema, const RowSet& live, Workspace& workspace) {
  if (schema.is_fully_typed()) return schema;
  schema = {.complete = true};
  for (std::size_t column = 0; column < live.names.size(); ++column) {
    schema.columns.push_back({.name = live.names[column],
                              .type = first_to_hold(candidates_for(live.types[column], {}, false), {}, workspace)});
  }
  return schema;
}

}  // namespace

Node time_now() { return Node::plain(Timestamp{.seconds = wall_clock().seconds}.to_string()); }

Draft::Input input_from(const RowSet& rows, const TableName& table, const Draft& draft, const Lineage& lineage,
                        Workspace& workspace) {
  const auto schema = schema_of(workspace, table);
  Draft::Input input{.table = table};
  for (std::size_t column = 0; column < rows.names.size(); ++column) {
    const auto& name = rows.names[column];
    const auto* known = column_in(schema, name);
    const bool is_named = lineage.names(table, name);
    if (known == nullptr && schema.complete && !is_named) continue;
    try {
      WrittenRows cells{.columns = {name}};
      for (const auto& row : rows.rows) cells.rows.push_back({.cells = {to_written(row[column], rows.types[column])}});
      add_column(input, cells, rows.types[column], known, draft, workspace);
    } catch (const Error&) {
      if (is_named || lineage.has_star()) throw;
    }
  }
  if (input.types.empty()) throw Error(formatted("the query for {} gives none of its columns", table.to_string()));
  return input;
}

std::vector<Draft::Input> sample_inputs(const Draft& draft, const Lineage& lineage, const RowSource* source,
                                        Workspace& workspace) {
  std::vector<Schema> schemas;
  for (const auto& table : lineage.tables()) {
    auto& schema = schemas.emplace_back(schema_of(workspace, table));
    if (source != nullptr) schema = with_live_types(schema, source->columns_of(table), workspace);
  }
  const auto guesses = guesses_for(draft, lineage, schemas, workspace);
  std::vector<Draft::Input> inputs;
  for (auto& schema : schemas) {
    const auto guessed = guesses.items().empty() ? Node() : guesses.items()[inputs.size()];
    Draft::Input input{.table = lineage.tables()[inputs.size()]};
    for (const auto& [name, guess] : guessed.entries()) {
      if (column_in(schema, name.text()) == nullptr) schema.columns.push_back({.name = guess["name"].text()});
    }
    if (schema.columns.empty()) schema.columns.push_back({.name = "id", .type = workspace.type_named("INTEGER")});
    for (const auto& column : schema.columns) {
      const auto guess = guessed[lower(column.name)];
      const auto type =
          column.type ? *column.type : workspace.type_named(guess.has("type") ? guess["type"].text() : "VARCHAR");
      auto value = guess["value"];
      if (type.kind == Kind::date || type.kind == Kind::timestamp)
        value = value.is_null() ? value : Node::plain(value.text());
      const bool is_usable = guess.has("value") && fits(read_as(value, type, workspace.caster()), type);
      append_column(input, {.columns = {column.name}, .rows = {{.cells = {is_usable ? value : sample_of(type)}}}}, type,
                    column.declared.empty() || column.dialect != draft.model->dialect
                        ? name_in(draft.model->dialect, type, workspace)
                        : column.declared);
    }
    inputs.push_back(input.narrowed(
        [&](const std::string& name) { return lineage.has_star() || lineage.names(input.table, name); }));
  }
  return inputs;
}

}  // namespace veritable
