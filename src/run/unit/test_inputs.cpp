#include "run/unit/test_inputs.hpp"

#include <algorithm>
#include <ranges>

#include "base/format.hpp"
#include "compile/model_graph.hpp"

namespace veritable {

std::optional<Relation> TestInputs::rows_for(const TableName& name, const ModelQuery& reader, const Location& where,
                                             FixtureCatalog& catalog) {
  const auto& naming = workspace_.session.project.naming;
  const UnitTest::Input* found = nullptr;
  for (const auto& input : test_.inputs) {
    if (!naming.same(input.table, name)) continue;
    if (found != nullptr) {
      throw Error(formatted("the inputs `{}` and `{}` could both be `{}`", found->table.to_string(),
                            input.table.to_string(), name.to_string()),
                  input.where, "give each table once, with its catalog if that tells them apart");
    }
    found = &input;
  }
  if (const auto used = read_.find(found); used != read_.end() && !naming.same(used->second.name, name)) {
    throw Error(formatted("the input `{}` could be `{}` or `{}`", found->table.to_string(),
                          used->second.name.to_string(), name.to_string()),
                where, "give an input for each, with its catalog");
  }
  if (found == nullptr) return std::nullopt;
  if (const auto* model = name.parts.size() == 1 ? workspace_.session.project.find(name) : nullptr;
      model != nullptr && !model->reference.empty()) {
    throw Error(formatted("`{}` is read by its bare name, for which no input stands", name.to_string()), where,
                formatted("write {{{{ {} }}}}", model->reference));
  }
  if (!read_.contains(found)) {
    if (!started_.insert(found).second) {
      throw Error(formatted("the query for the input `{}` reads that table itself", found->table.to_string()), where,
                  "a unit test has no warehouse to read from: write the rows out");
    }
    const FixtureTyping typing{
        .table = found->table.to_string(), .known = known_of(*found, name), .where = found->where};
    try {
      read_[found] = {.name = name, .rows = catalog.fixture(found->data, typing, reader.dialect)};
    } catch (const Error&) {
      started_.erase(found);
      throw;
    }
  }
  return read_[found].rows;
}

Schema TestInputs::known_of(const UnitTest::Input& input, const TableName& name) const {
  if (input.is_whole) return {};
  auto known = schema_of(workspace_, name);
  if (const auto more = unlisted_.find(&input); more != unlisted_.end()) {
    for (const auto& column : more->second) known.columns.push_back({.name = column});
  }
  // A table needs a column, even before a query has shown which it reads.
  const auto* rows = std::get_if<Data::LazyRows>(&input.data.source);
  if (known.is_documented && known.columns.empty() && input.data.columns.empty() && rows != nullptr &&
      (*rows)().columns.empty())
    known.columns.push_back({.name = "vt_unknown"});
  return known;
}

UnlistedColumns TestInputs::find_unlisted(const std::vector<ModelQuery>& queries, const FixtureCatalog& catalog) const {
  std::map<std::string, const UnitTest::Input*> open;
  for (const auto& [input, table] : read_) {
    const auto known = input->is_whole ? Schema() : schema_of(workspace_, table.name);
    if (known.is_documented && !known.complete) open[table.name.key()] = input;
  }
  UnlistedColumns unlisted;
  std::set<std::string> mentioned;
  for (const auto& query : open.empty() ? std::vector<ModelQuery>() : queries) {
    for (const auto& token : query.tokens()) mentioned.insert(lower(token.value()));
    std::map<std::string, FixtureCatalog::Table> tables;
    for (const auto& [name, offset] : workspace_.outline(query.rendered, query.dialect).tables) {
      if (const auto* rows = catalog.placed(name)) tables[name.key()] = {name, *rows};
    }
    std::vector<std::pair<TableName, Schema>> schemas;
    for (const auto& [key, table] : tables)
      schemas.emplace_back(table.name, Schema{table.rows.columns, !open.contains(key)});
    const auto guesses = guess_columns(query, schemas, workspace_);
    for (const auto& [table, guessed] : std::views::zip(schemas, guesses.items())) {
      for (const auto& [key, guess] : table.second.complete ? std::span<const Node::Entry>() : guessed.entries()) {
        auto& names = unlisted[open.at(table.first.key())];
        if (column_named(table.second.columns, key.text()) == nullptr && !find_ignoring_case(names, key.text()))
          names.push_back(guess["name"].text());
      }
    }
  }
  std::erase_if(unlisted, [](const auto& entry) { return entry.second.empty(); });
  for (const auto& [input, names] : unlisted) {
    for (const auto& [given, stands_in_for] : read_.at(input).rows.undeclared) {
      const auto meant = mentioned.contains(lower(given.text())) ? std::nullopt : closest(given.text(), names);
      if (!meant) continue;
      throw Error(formatted("nothing reads `{}` of {}, and its rows lack `{}`, which the model reads", given.text(),
                            input->table.to_string(), *meant),
                  given.where(), formatted("correct the name, or add `{}: null` to a row", *meant));
    }
  }
  return unlisted;
}

bool TestInputs::overrides(const TableName& table) const {
  return std::ranges::any_of(test_.inputs, [&](const UnitTest::Input& input) {
    return workspace_.session.project.naming.same(input.table, table);
  });
}

Error TestInputs::no_rows_for(const TableName& name, const TableName& reader, const Location& where) const {
  Strings given;
  for (const auto& input : test_.inputs) {
    if (!read_.contains(&input)) given.push_back(input.table.to_string());
  }
  const auto* upstream = workspace_.session.project.find(name);
  std::string hint = "give its rows under `inputs`; for an empty table, `rows: []` with its `columns`";
  if (!test_.input_hint.empty()) hint = test_.input_hint;
  if (const auto nearest = closest(name.to_string(), given)) {
    hint = formatted("is the input `{}` meant to be it?", *nearest);
  } else if (upstream != nullptr && !std::holds_alternative<Model::External>(upstream->body) && !test_.chain &&
             !test_.chain_hint.empty()) {
    hint = formatted("give its rows under `inputs`, or let it run with `{}`", test_.chain_hint);
  }
  const auto shown = upstream != nullptr && upstream->documentation ? upstream->name.to_string() : name.to_string();
  return Error({.message = formatted("the test has no input for `{}`, which {} reads", shown, reader.to_string()),
                .where = where,
                .hint = hint},
               Error::Cause::no_input);
}

}  // namespace veritable
