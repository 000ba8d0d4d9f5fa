#include "compile/compiled_model.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/format.hpp"
#include "sql/selection.hpp"
#include "sql/tokens.hpp"

namespace veritable {
namespace {

void collect_called(const Tokens& tokens, std::vector<StandIn>& available, std::vector<StandIn>& called) {
  while (true) {
    const auto next =
        std::ranges::find_if(available, [&](const StandIn& function) { return calls(tokens, function.name); });
    if (next == available.end()) return;
    auto function = std::move(*next);
    available.erase(next);
    collect_called(tokenize(function.body, dialect_named("duckdb"), function.where), available, called);
    called.push_back(std::move(function));
  }
}

Node describe(const CompiledModel::Input& table, const std::string& dialect) {
  std::vector<Node> columns;
  for (const auto& column : table.columns) {
    std::vector<Node> offsets;
    for (const auto minutes : column.offsets) offsets.push_back(Node::plain(std::to_string(minutes)));
    columns.push_back(Node::map({{"name", column.name},
                                 {"type", column.type.value_or(Type()).sql},
                                 {"declared", column.dialect == dialect ? column.declared : ""},
                                 {"guessed", Node::boolean(column.is_guessed)},
                                 {"offsets", Node::list(std::move(offsets))}}));
  }
  return Node::map({{"name", table.name.parts}, {"columns", Node::list(std::move(columns))}});
}

void translate(const ModelQuery& query, CompiledModel& compiled, Workspace& workspace) {
  std::vector<Node> tables;
  for (const auto& input : compiled.inputs) tables.push_back(describe(input, query.dialect));
  std::vector<Node> stand_ins;
  for (const auto& function : compiled.stand_ins) {
    stand_ins.push_back(Node::map(
        {{"name", lower(function.name.to_string())}, {"parameters", function.parameters}, {"body", function.body}}));
  }
  const auto request = Node::map({{"op", "translate"},
                                  {"sql", query.rendered.sql.text},
                                  {"dialect", query.dialect},
                                  {"settings", workspace.session.project.settings},
                                  {"tables", Node::list(std::move(tables))},
                                  {"stand_ins", Node::list(std::move(stand_ins))}});
  const auto reply = workspace.ask_about(query.rendered.sql, request, !query.rendered.dependencies.is_private);
  const auto& source = query.rendered.sql;
  Sql translation{.text = reply["sql"].text(), .file = source.file};
  Sql::Constructs constructs;
  for (const auto& place : reply["places"].items()) {
    const auto& parts = place.items();
    const auto where = source.locate(parts[1].to_size());
    translation.marks.push_back({.offset = parts[0].to_size(), .line = where.line, .column = where.column});
    if (!parts[2].text().empty()) constructs.try_emplace({where.line, where.column}, parts[2].text());
  }
  compiled.tokens = tokenize(translation, dialect_named("duckdb"));
  compiled.constructs = std::make_shared<const Sql::Constructs>(std::move(constructs));
  const auto place_of = [&](const Node& part) {
    return source.locate(byte_offset(source.text, part["offset"].to_size()));
  };
  for (const auto& part : reply["irreproducible"].items()) {
    compiled.irreproducible.emplace_back(
        part["cte"].text(), part["column"].text(),
        Diagnostic{
            .message = formatted("cannot translate {} so that `{}` has the warehouse's value", part["construct"].text(),
                                 part["column"].text()),
            .where = place_of(part),
            .hint = "leave the column out of the test with `partial` or `ignore`, or give the function a stand-in"});
  }
  if (const auto reason = reply["approximation"]; !reason.is_null())
    workspace.approximations.push_back(
        {.message = "the translation is approximate: " + reason["message"].text(), .where = place_of(reason)});
  compiled.macros = reply["macros"].expect_texts("macros");
  compiled.with_offsets = reply["with_offsets"].expect_texts("with_offsets");
  compiled.padded = reply["padded"].expect_texts("padded");
}

}  // namespace

ModelQuery ModelQuery::of(const std::string& sql, const std::string& dialect, const Location& where) {
  const auto tokens = generated(sql, dialect_named(dialect), {.line = where.line});
  return {.model = {{"this query"}},
          .rendered = {.sql = to_sql(tokens, where.file), .dependencies = {.is_private = true}},
          .dialect = dialect};
}

Tokens ModelQuery::tokens() const {
  return {std::from_range, only_statement(tokenize(rendered.sql, dialect_named(dialect)), rendered.sql.locate(0))};
}

Sql CompiledModel::sql() const {
  auto sql = to_sql(tokens, file);
  sql.constructs = constructs;
  return sql;
}

CompiledModel CompiledModel::as(Tokens other, const std::string& cte) const {
  CompiledModel part{
      .tokens = std::move(other), .file = file, .padded = cte.empty() ? padded : Strings(), .constructs = constructs};
  for (const auto& one : irreproducible) {
    if (equal_ignoring_case(one.cte, cte)) part.irreproducible.push_back({.column = one.column, .fault = one.fault});
  }
  return part;
}

const CompiledModel& CompiledModel::exact() const {
  if (const auto found = std::ranges::find(irreproducible, "", &Irreproducible::cte); found != irreproducible.end())
    throw Error(found->fault);
  return *this;
}

CompiledModel CompiledModel::wrapped(std::string_view selected, std::string_view rest) const {
  auto outer = *this;
  outer.tokens.insert_range(outer.tokens.begin(), generated(formatted("SELECT {} FROM (", selected), {}, tokens.at(0)));
  outer.tokens.append_range(generated(formatted(") {}", rest), {}, tokens.back()));
  return outer;
}

std::vector<StandIn> stand_ins_called_by(const Tokens& tokens, std::vector<StandIn> available) {
  std::vector<StandIn> called;
  collect_called(tokens, available, called);
  return called;
}

Node guess_columns(const ModelQuery& query, const std::vector<std::pair<TableName, Schema>>& tables,
                   Workspace& workspace) {
  std::vector<Node> described;
  for (const auto& [name, schema] : tables) {
    Strings names;
    for (const auto& column : schema.columns) names.push_back(column.name);
    described.push_back(
        Node::map({{"name", name.parts}, {"columns", names}, {"complete", Node::boolean(schema.complete)}}));
  }
  const auto request = Node::map({{"op", "guess_columns"},
                                  {"sql", query.rendered.sql.text},
                                  {"dialect", query.dialect},
                                  {"tables", Node::list(std::move(described))}});
  try {
    return workspace.ask_about(query.rendered.sql, request, !query.rendered.dependencies.is_private)["tables"];
  } catch (const Error&) {
    // DuckDB parses more of its own dialect than SQLGlot does.
    return {};
  }
}

CompiledModel compile(const ModelQuery& query, std::vector<CompiledModel::Input> inputs, Workspace& workspace) {
  CompiledModel compiled{.tokens = query.tokens(), .file = query.rendered.sql.file, .inputs = std::move(inputs)};
  auto available = workspace.session.project.functions;
  available.append_range(query.rendered.functions);
  compiled.stand_ins = stand_ins_called_by(compiled.tokens, std::move(available));
  if (is_native(query.dialect)) {
    name_cast_columns(compiled.tokens);
  } else {
    translate(query, compiled, workspace);
  }
  Sandbox::check_allowed(compiled.tokens, compiled.file);
  std::vector<TableName> names;
  for (const auto& input : compiled.inputs) names.push_back(input.name);
  for (const auto& function : compiled.stand_ins) names.push_back(function.name);
  Sandbox::localize(compiled.tokens, names);
  return compiled;
}

}  // namespace veritable
