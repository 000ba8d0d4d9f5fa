#include <algorithm>
#include <map>

#include "compile/fixture.hpp"
#include "compile/model_graph.hpp"
#include "sql/tree.hpp"

namespace veritable {
namespace {

/// Until the end, a column that is a cast has its `declared` type and no `type`.
class ColumnFinder {
 public:
  ColumnFinder(const SqlTree& tree, const Dialect& syntax, Workspace& workspace)
      : tree_(tree), syntax_(syntax), workspace_(workspace) {}

  Schema of_query(const SqlNode& query) {
    // A recursive CTE finds this entry still empty.
    if (const auto [known, is_new] = queries_.try_emplace(&query); !is_new) return known->second;
    const auto selects = query.find_all(Part::select);
    auto schema = of_select(*selects.at(0));
    for (const auto* select : std::span(selects).subspan(1)) {
      const auto other = of_select(*select);
      const bool by_name = tree_.tokens()[select->range.begin - 1].is("NAME");
      const bool lines_up =
          !by_name && schema.complete && other.complete && other.columns.size() == schema.columns.size();
      for (std::size_t place = 0; place < schema.columns.size(); ++place) {
        auto& column = schema.columns[place];
        if (!lines_up || !have_one_type(column, other.columns[place])) column = {.name = column.name};
      }
      schema.complete = schema.complete && !by_name;
    }
    return queries_[&query] = std::move(schema);
  }

 private:
  using Part = SqlNode::Kind;
  using Tables = std::vector<const SqlNode*>;

  static bool have_one_type(const Schema::Column& one, const Schema::Column& other) {
    if (one.type && other.type) return one.type->sql == other.type->sql;
    return equal_ignoring_case(one.declared, other.declared) && !one.type && !other.type;
  }

  Schema of_select(const SqlNode& select) {
    const auto items = select.items();
    if (items.empty())
      return select.children.size() == 1 && select.find(Part::table) != nullptr ? of_table(select.children[0])
                                                                                : Schema();
    if (tree_.tokens()[items[0]->range.begin].is("AS")) return {};
    Tables tables;
    if (const auto* from = select.clause("FROM")) {
      for (const auto& part : from->children) tables.push_back(part.is(Part::join) ? part.children.data() : &part);
    }
    Schema schema{.complete = true};
    const auto add = [&](Schema::Column column) {
      if (column_named(schema.columns, column.name) == nullptr) schema.columns.push_back(std::move(column));
    };
    for (const auto* item : items) {
      if (item->word == "*") {
        auto all = of_star(item->children[0], tables);
        std::ranges::for_each(all.columns, add);
        schema.complete = schema.complete && all.complete;
      } else if (item->word.empty()) {
        schema.complete = false;
      } else {
        auto column = of_value(item->children[0].bare(), tables);
        column.name = tree_.tokens()[item->mark.begin].value();
        add(std::move(column));
      }
    }
    return schema;
  }

  Schema of_table(const SqlNode& table) {
    if (table.range.empty()) return {};
    const auto& tokens = tree_.tokens();
    const auto end = table.mark.empty() ? step_over(tokens, table.range.begin) : table.mark.end;
    // Anything but an alias after the table, such as a PIVOT or a list of names, changes its columns.
    const auto alias = table.alias.empty() ? 0U : 1U + static_cast<unsigned>(tokens[end].is("AS"));
    if (end + alias != table.range.end) return {};
    if (table.mark.empty()) return table.find(Part::query) != nullptr ? of_query(*table.find(Part::query)) : Schema();
    if (const auto* cte = tree_.cte_named_by(table))
      return cte->mark.size() == 1 ? of_query(cte->children[0]) : Schema();
    return tree_.names_a_table(table) ? schema_of(workspace_, TableName::parse(tree_.text(table.mark))) : Schema();
  }

  /// The tables that a name may be of: the one that it names, or else all.
  [[nodiscard]] Tables owners_of(const SqlNode& name, Tables tables) const {
    const auto parts = name.mark.begin - name.range.begin;
    const auto owner = parts == 2 ? upper(tree_.tokens()[name.range.begin].value()) : "";
    std::erase_if(tables, [&](const SqlNode* table) { return parts > 0 && (parts > 2 || table->word != owner); });
    return tables;
  }

  Schema of_star(const SqlNode& star, const Tables& tables) {
    const auto owners = owners_of(star, tables);
    Schema schema{.complete = !owners.empty()};
    for (const auto* table : owners) {
      const auto* join = table->parent;
      if (join->is(Part::join) && (tree_.mentions(join->mark, "SEMI") || tree_.mentions(join->mark, "ANTI"))) continue;
      auto own = of_table(*table);
      schema.columns.append_range(own.columns);
      schema.complete = schema.complete && own.complete;
    }
    for (auto rest = tree_.tokens({star.mark.end, star.range.end}); !rest.empty();) {
      if (rest.size() < 2 || !rest[0].is_any({"EXCEPT", "EXCLUDE", "REPLACE"})) return {};
      const auto end = step_over(rest, 1);
      for (const auto item : list_items(rest.subspan(1, end - 1))) {
        const auto is_meant = [&](const auto& column) { return equal_ignoring_case(column.name, item.back().value()); };
        if (!rest[0].is("REPLACE")) std::erase_if(schema.columns, is_meant);
        for (auto& column : schema.columns) column = is_meant(column) ? Schema::Column{.name = column.name} : column;
      }
      rest = rest.subspan(end);
    }
    return schema;
  }

  Schema::Column of_value(const SqlNode& value, const Tables& tables) {
    if (value.is(Part::cast)) return {.declared = tree_.text(value.mark)};
    if (value.is(Part::name)) {
      for (const auto* table : owners_of(value, tables)) {
        const auto schema = of_table(*table);
        if (const auto* column = column_named(schema.columns, value.word)) return *column;
      }
    }
    if (value.is(Part::call, {"MIN", "MAX", "ANY_VALUE", "FIRST_VALUE", "LAST_VALUE"}) && value.arguments().size() == 1)
      return of_value(value.arguments()[0]->bare(), tables);
    if (value.is(Part::call, {"LOWER", "UPPER", "TRIM", "TO_HEX"})) return {.type = workspace_.type_named("VARCHAR")};
    if (value.is(Part::call, {"COUNT", "ROW_NUMBER"})) return {.type = workspace_.type_named("BIGINT")};
    const bool is_condition = std::ranges::contains(
        std::array{Part::or_, Part::and_, Part::not_, Part::comparison, Part::is_null, Part::between, Part::in},
        value.kind);
    if (is_condition && syntax_.has_booleans) return {.type = workspace_.type_named("BOOLEAN")};
    return {};
  }

  const SqlTree& tree_;
  const Dialect& syntax_;
  Workspace& workspace_;
  std::map<const SqlNode*, Schema> queries_;
};

}  // namespace

Schema result_columns(const Sql& query, const std::string& dialect, Workspace& workspace) {
  const auto& syntax = dialect_named(dialect);
  const auto tokens = tokenize(query, syntax);
  const SqlTree tree({std::from_range, only_statement(tokens, query.locate(0))});
  if (tree.root().children.size() != 1) return {};
  auto schema = ColumnFinder(tree, syntax, workspace).of_query(tree.root().children[0]);
  std::vector<DeclaredColumn> casts;
  for (const auto& column : schema.columns) casts.push_back({column.name, column.type ? "" : column.declared});
  auto resolved = workspace.resolve(casts, dialect, false);
  for (std::size_t place = 0; place < resolved.size(); ++place) {
    if (!schema.columns[place].type) schema.columns[place] = std::move(resolved[place]);
  }
  return schema;
}

}  // namespace veritable
