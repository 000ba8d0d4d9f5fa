#include "compile/fixture_catalog.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "files/file.hpp"
#include "sql/clock.hpp"

namespace veritable {

FixtureCatalog::FixtureCatalog(Workspace& workspace, TypeChoices& choices, Provider provider, Options options)
    : workspace_(workspace),
      choices_(choices),
      provider_(std::move(provider)),
      options_(std::move(options)),
      sandbox_(workspace.sandbox()),
      scope_(sandbox_) {
  if (options_.variation.now) options_.now = options_.variation.now;
  if (options_.variation.draws > 0) sandbox_.execute({.text = options_.variation.random_macros()});
}

const Relation& FixtureCatalog::place(const TableName& name, const Relation& rows) {
  sandbox_.execute({.text = formatted("CREATE OR REPLACE VIEW {} AS {}", scope_.ensure_schema(name), rows.select)});
  return (placed_[name.key()] = {.name = name, .rows = rows}).rows;
}

const Relation* FixtureCatalog::placed(const TableName& name) const {
  const auto found = placed_.find(name.key());
  return found == placed_.end() ? nullptr : &found->second.rows;
}

void FixtureCatalog::forget(const TableName& table) {
  std::erase_if(placed_,
                [&](const auto& entry) { return workspace_.session.project.naming.same(entry.second.name, table); });
}

CompiledModel FixtureCatalog::prepare(ModelQuery query) {
  const auto tokens = query.tokens();
  const auto& rendered = query.rendered;
  std::vector<CompiledModel::Input> inputs;
  for (const auto& table : workspace_.outline(rendered, query.dialect).tables) {
    if (std::ranges::any_of(inputs, [&](const auto& input) { return input.name.key() == table.name.key(); })) continue;
    if (const auto* rows = provider_(table.name, query, rendered.sql.locate(table.offset)))
      inputs.push_back({.name = table.name, .columns = rows->columns});
  }
  for (const auto& token : tokens) {
    if (!token.is_name()) continue;
    choices_.note_name(token.value());
    if (token.is("setseed")) sandbox_.use_only_once();
    for (const auto& [column, fault] : contents_.unreadable) {
      if (equal_ignoring_case(column, token.value())) throw Error(fault);
    }
  }
  if (options_.variation.draws > 0)
    query.rendered.functions.push_back({.name = {{std::string(tie_breaker)}}, .body = "random()"});

  auto compiled = compile(query, std::move(inputs), workspace_);
  for (const auto& function : compiled.stand_ins) define(function);
  for (const auto& macro : compiled.macros) {
    freeze_clock(macro);
    sandbox_.execute_once(macro);
  }
  if (options_.now) freeze_clock(to_text(compiled.tokens));
  avoid_duckdb_faults(compiled.tokens, sandbox_);
  return compiled;
}

Tokens FixtureCatalog::prepare_statement(Tokens statement) {
  std::vector<TableName> names;
  for (const auto& function : stand_ins_called_by(statement, workspace_.session.project.functions)) {
    define(function);
    names.push_back(function.name);
  }
  freeze_clock(to_text(statement));
  Sandbox::localize(statement, names);
  return statement;
}

void FixtureCatalog::define(const StandIn& function) {
  if (!defined_.insert(function.name.key()).second) return;
  contents_.stand_ins.push_back(function);
  freeze_clock(function.body);
  auto body = tokenize(function.body, dialect_named("duckdb"), function.where);
  Sandbox::check_allowed(body, function.where.file);
  std::vector<TableName> names;
  for (const auto& other : workspace_.session.project.functions) names.push_back(other.name);
  Sandbox::localize(body, names);
  const auto statement = formatted("CREATE OR REPLACE MACRO {}({}) AS ({})", scope_.ensure_schema(function.name),
                                   quote_names(function.parameters), to_text(body));
  sandbox_.execute({.text = statement, .file = function.where.file, .marks = {{.line = function.where.line}}});
}

void FixtureCatalog::freeze_clock(const std::string& sql) {
  if (!options_.now) return;
  for (const auto& [name, statement] : clock_macros(sql, *options_.now)) {
    if (defined_.insert(name).second) sandbox_.execute({.text = statement});
  }
}

RowSet FixtureCatalog::run(const CompiledModel& query) {
  auto result = sandbox_.query(query.sql());
  for (const auto& [cte, name, fault] : query.irreproducible) {
    if (const auto column = find_ignoring_case(result.names, name); column && cte.empty())
      result.types[*column].irreproducible = std::make_shared<const Diagnostic>(fault);
  }
  for (const auto& name : query.padded) {
    const auto column = find_ignoring_case(result.names, name);
    if (!column || result.types[*column].kind != Type::Kind::text) continue;
    result.types[*column].padded = true;
    for (auto& row : result.rows) {
      if (auto* text = std::get_if<std::string>(&row[*column])) text->erase(text->find_last_not_of(' ') + 1);
    }
  }
  return result;
}

Relation FixtureCatalog::described(std::string select) {
  const auto empty = sandbox_.query({.text = select + " LIMIT 0"});
  Relation relation{.select = std::move(select)};
  for (std::size_t column = 0; column < empty.names.size(); ++column)
    relation.columns.push_back({.name = empty.names[column], .type = empty.types[column]});
  return relation;
}

Relation FixtureCatalog::to_temp_table(const CompiledModel& query) {
  const auto table = formatted("vt_rows_{}", ++kept_);
  auto creation = query;
  creation.tokens[0].before = ' ';
  creation.tokens.insert_range(creation.tokens.begin(),
                               generated(formatted("CREATE TABLE {} AS", table), {}, query.tokens[0]));
  sandbox_.execute(creation.sql());
  auto rows = described("SELECT * FROM " + table);
  const auto guesses = [](const auto& input) {
    return std::ranges::any_of(input.columns, &Schema::Column::is_guessed);
  };
  for (auto& column : rows.columns) {
    column.is_guessed = std::ranges::any_of(query.inputs, guesses);
    // Two offsets tell a translation that no row's is known.
    if (find_ignoring_case(query.with_offsets, column.name)) column.offsets = {0, 1};
  }
  // Whoever reads an irreproducible column, in a later query or to store it, gets the error.
  for (const auto& [cte, name, fault] : query.irreproducible) {
    if (!cte.empty()) continue;
    rows.select = formatted("SELECT * REPLACE (CASE WHEN error({0}) THEN {1} END AS {1}) FROM ({2})",
                            quote_string(fault.message), quote_name(name), rows.select);
  }
  return rows;
}

Relation FixtureCatalog::to_temp_table(const PackedArrow& rows) {
  const auto table = formatted("vt_rows_{}", ++kept_);
  scope_.create_table(table, rows);
  return described("SELECT * FROM " + table);
}

Relation FixtureCatalog::typed_rows(const Data& data, const std::string& dialect) {
  try {
    if (const auto* query = std::get_if<Data::Query>(&data.source)) {
      if (!query->dialect.empty()) {
        const auto tokens = tokenize(query->sql, dialect_named(query->dialect), data.where);
        return to_temp_table(prepare(
            {.model = {{"this query"}},
             .rendered = {.sql = to_sql(tokens, data.where.file), .dependencies = {.is_private = query->is_private}},
             .dialect = query->dialect}));
      }
      try {
        return to_temp_table(prepare(ModelQuery::of(query->sql, "duckdb", data.where)));
      } catch (const Error&) {
        // The SQL may be in the dialect of the engine that the peer tool tests on, such as the warehouse.
        if (is_native(dialect)) throw;
        return to_temp_table(prepare(ModelQuery::of(query->sql, dialect, data.where)));
      }
    }
    const auto& file = std::get<Data::TypedFile>(data.source);
    if (file.format == Data::TypedFile::Format::parquet) {
      const auto copy = workspace_.stage_parquet(file.path, data.where);
      try {
        return to_temp_table(
            prepare(ModelQuery::of("FROM read_parquet(" + quote_string(copy) + ")", "duckdb", data.where)));
      } catch (Error& error) {
        error.diagnostic.message = replace_all(error.diagnostic.message, copy, file.path);
        throw;
      }
    }
    read_bytes(file.path, data.where);  // For its limit on size, and its message if the file is missing.
    auto reply = workspace_.call_tools({.body = Node::map({{"op", "read_arrow"}, {"path", file.path}})});
    return to_temp_table(PackedArrow{.layout = reply.body["table"], .bytes = std::move(reply.bytes)});
  } catch (const Error& error) {
    throw error.at(data.where);
  }
}

Relation FixtureCatalog::fixture(const Data& data, FixtureTyping typing, const std::string& dialect) {
  typing.declared = workspace_.resolve(data.columns, dialect, true);
  typing.inference = options_.inference;
  const auto table = typing.table;
  const auto* read = std::get_if<Data::LazyRows>(&data.source);
  auto rows = read != nullptr ? make_fixture(with_constructed_values((*read)(), typing.known, dialect), typing,
                                             choices_, workspace_)
                              : make_fixture(typed_rows(data, dialect), std::move(typing), choices_, workspace_);
  contents_.unreadable.append_range(rows.unreadable);
  contents_.remarks.append_range(rows.remarks);
  contents_.undeclared.append_range(rows.undeclared);
  if (options_.variation.row_order > 0 && rows.size.value_or(2) > 1)
    rows.select = options_.variation.reordered(rows.select);
  contents_.fixtures.push_back({.name = {split(table, '.')}, .rows = rows});
  return rows;
}

Expectation FixtureCatalog::expectation(const Data& data, const RowSet& actual, const std::string& dialect) {
  if (const auto* read = std::get_if<Data::LazyRows>(&data.source)) {
    Schema result;
    for (const auto& name : actual.names)
      result.columns.push_back({.name = name, .type = actual.types[result.columns.size()]});
    return with_constructed_values((*read)(), result, dialect);
  }
  return sandbox_.query({.text = typed_rows(data, dialect).select});
}

}  // namespace veritable
