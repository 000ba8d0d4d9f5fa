#include "compile/fixture.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "files/json.hpp"

namespace veritable {
namespace {

using Kind = Type::Kind;
using TableColumns = std::vector<Schema::Column>;

std::string string_literal(const std::string& text) {
  return replace_all(quote_string(text), std::string_view("\0", 1), "' || chr(0) || '");
}

/// Converts a value to the node that a user could have written for it.
Node node_of(const Value& value, bool in_json) {
  const auto nodes = [&](const std::vector<Value>& values) {
    std::vector<Node> result;
    for (const auto& item : values) result.push_back(node_of(item, in_json));
    return result;
  };
  if (value.is_null() || value.get<JsonNull>() != nullptr) return {};
  if (const auto* list = value.get<List>()) return Node::list(nodes(list->items));
  if (const auto* record = value.get<Record>()) {
    std::vector<Node::Entry> entries;
    for (const auto& item : nodes(record->values)) entries.emplace_back(to_text(record->keys[entries.size()]), item);
    return Node::map(std::move(entries));
  }
  return in_json && value.get<std::string>() == nullptr ? Node::plain(to_text(value)) : Node(to_text(value));
}

/// Every scalar is a string, so that DuckDB's cast to the column's type is the only conversion.
std::string literal(const Value& value, const Type& type) {
  if (value.is_null()) return "NULL";
  if (type.kind == Kind::json) return string_literal(json_text(value));
  const auto list_of = [](const std::vector<Value>& items, const Type& element) {
    Strings parts;
    for (const auto& item : items) parts.push_back(literal(item, element));
    return "[" + join(parts, ", ") + "]";
  };
  std::string nested;
  if (const auto* list = value.get<List>()) {
    nested = list_of(list->items, type.children[0]);
  } else if (const auto* record = value.get<Record>(); record == nullptr) {
    const auto* number = value.get<Number>();
    return string_literal(number != nullptr ? number->value.reduced().to_string() : to_text(value));
  } else if (type.kind == Kind::map) {
    nested =
        formatted("MAP({}, {})", list_of(record->keys, type.children[0]), list_of(record->values, type.children[1]));
  } else {
    Strings fields;
    for (const auto& item : record->values) fields.push_back(literal(item, type.children[fields.size()]));
    nested = "ROW(" + join(fields, ", ") + ")";
  }
  return formatted("CAST({} AS {})", nested, type.sql);
}

std::string cell_literal(const Node& cell, const Schema::Column& column, const Type& type, const FixtureTyping& typing,
                         const CastText& cast) {
  const auto value = read_as(cell, type, cast);
  const auto* text = value.get<std::string>();
  const bool is_too_long = text != nullptr && column.longest > 0 && byte_offset(*text, column.longest) < text->size();
  if (is_too_long || !fits(value, type)) {
    const Error error(formatted("`{}` of {} is {}, which cannot hold {}", column.name, typing.table,
                                is_too_long ? column.declared : type.sql, cell.describe()),
                      cell.where(),
                      typing.known.is_documented
                          ? "correct the value, or the type that the project gives the column"
                          : "correct the value, or declare another type for the column in the test");
    throw error.at(typing.where);
  }
  // JSON goes in as it was written, with its keys in their order.
  if (type.kind == Kind::json && !value.is_null())
    return string_literal(cell.kind() == Node::Kind::text ? cell.text() : to_json(cell));
  // A Decimal has no negative zero.
  if (type.kind == Kind::floating && cell.text().starts_with('-') && cell.to_decimal() == Decimal()) return "'-0.0'";
  return literal(value, type);
}

/// The sandbox keeps only an instant, where some warehouses keep its offset too.
void note_offset(const Node& cell, Schema::Column& column, const CastText& cast) {
  const auto instant = read_as(cell, *column.type, cast);
  const std::string_view text = trim(cell.text());
  const auto local =
      Timestamp::parse(trim(text.substr(0, text.find_first_of("+-Zz", std::string_view("2000-01-01").size()))));
  if (const auto* moment = instant.get<Timestamp>(); moment != nullptr && local)
    column.offsets.insert((local->seconds - moment->seconds) / 60);
}

void check_names(const WrittenRows& rows, const FixtureTyping& typing) {
  const auto given = rows.names();
  Strings known;
  Strings left_out;
  for (const auto* columns : {&typing.known.columns, &typing.declared}) {
    for (const auto& column : *columns) {
      known.push_back(column.name);
      if (!find_ignoring_case(given, column.name)) left_out.push_back(column.name);
    }
  }
  for (const auto& name : rows.columns) {
    if (find_ignoring_case(known, name.text())) continue;
    // A likely slip for a column that would then be NULL throughout is refused even where the schema is not sure.
    if (typing.known.is_fully_typed() ||
        (typing.known.complete && (typing.known.is_documented || closest(name.text(), left_out)))) {
      throw Error(formatted("{} has no column `{}`", typing.table, name.text()), name.where(),
                  did_you_mean(name.text(), known, "its columns are"))
          .at(typing.where);
    }
  }
}

std::string alternative_to(std::size_t column, const WrittenRows& rows) {
  const auto letters = [&](std::size_t place) {
    auto name = rows.columns[place].text();
    std::erase_if(name, is_digit);
    return name;
  };
  // A cell that its row leaves out has no location.
  const auto has = [](const WrittenRows::Row& row, std::size_t place) { return row.cells[place].where().line > 0; };
  const auto has_own = [&](const WrittenRows::Row& row) { return has(row, column); };
  if (std::ranges::all_of(rows.rows, has_own)) return "";
  for (std::size_t other = 0; other < rows.columns.size(); ++other) {
    const auto& name = rows.columns[other].text();
    if (std::ranges::none_of(rows.rows, [&](const auto& row) { return has_own(row) && has(row, other); }) &&
        letters(other) != letters(column) && closest(rows.columns[column].text(), {name}))
      return name;
  }
  return "";
}

/// The project's columns in their order, then the declared ones, then any others of the rows.
TableColumns columns_for(const Strings& given, const FixtureTyping& typing) {
  TableColumns columns = typing.known.columns;
  const auto add = [&](const Schema::Column& column) {
    const auto* existing = column_named(columns, column.name);
    if (existing == nullptr) {
      columns.push_back(column);
    } else if (column.type) {
      columns[static_cast<std::size_t>(existing - columns.data())] = column;
    }
  };
  // Without a whole schema, `SELECT *` should see the columns in the order that the rows give them.
  if (!typing.known.complete) {
    columns.clear();
    if (std::ranges::all_of(given, [&](const auto& name) { return column_named(typing.declared, name) != nullptr; }))
      std::ranges::for_each(typing.declared, add);
    for (const auto& name : given) add({.name = name});
    std::ranges::for_each(typing.known.columns, add);
  }
  std::ranges::for_each(typing.declared, add);
  for (const auto& name : given) add({.name = name});
  return columns;
}

}  // namespace

const Schema::Column* column_named(const TableColumns& columns, const std::string& name) {
  const auto found = std::ranges::find_if(
      columns, [&](const Schema::Column& column) { return equal_ignoring_case(column.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

std::string json_text(const Value& value) { return to_json(node_of(value, true)); }

Relation make_fixture(const WrittenRows& rows, const FixtureTyping& typing, TypeChoices& choices,
                      Workspace& workspace) {
  check_names(rows, typing);
  const auto given = rows.names();
  Relation relation{.columns = columns_for(given, typing), .size = rows.rows.size()};
  if (relation.columns.empty()) {
    throw Error(formatted("the columns of {} are not known, and its rows name none", typing.table), typing.where,
                "declare them under `columns`");
  }
  const auto is_empty = [](const WrittenRows::Row& row) { return std::ranges::all_of(row.cells, &Node::is_null); };
  if (const auto empty = std::ranges::find_if(rows.rows, is_empty);
      rows.csv && given.size() > 1 && empty != rows.rows.end())
    relation.remarks.push_back(
        formatted("{}:{} has only separators, and is a row of NULLs", empty->where.file, empty->where.line));
  const auto cast = workspace.caster();
  Strings selected;
  std::vector<Strings> literals(rows.rows.size(), Strings(std::max<std::size_t>(given.size(), 1), "NULL"));
  for (auto& column : relation.columns) {
    // Other tools' tests often hold an id that is longer than the project declares, and no value changes by it.
    if (column_named(typing.declared, column.name) == nullptr) column.longest = 0;
    const auto source = find_ignoring_case(given, column.name);
    if (!source && !rows.rows.empty()) relation.left_out.push_back(column.name);
    if (!column.type) {
      if (source && !typing.known.complete)
        relation.undeclared.push_back({.name = rows.columns[*source], .stands_in_for = alternative_to(*source, rows)});
      const auto types = source ? infer_types(rows, *source, typing.inference) : infer_types({}, 0, {});
      column.is_guessed = true;
      column.type = workspace.type_named(choices.choose(typing.table, column.name, types));
      if (const auto* odd = source && types[0] == "VARCHAR" ? odd_cell(rows, *source) : nullptr) {
        relation.remarks.push_back(formatted("`{}` of {} is text because of {} at {}:{}", column.name, typing.table,
                                             odd->describe(), odd->where().file, odd->where().line));
      }
    }
    const auto& type = *column.type;
    const bool has_values = source && !rows.rows.empty() && type.kind != Kind::null;
    auto value = has_values ? formatted("col{}", *source) : "NULL";
    try {
      for (std::size_t row = 0; source && row < rows.rows.size(); ++row) {
        literals[row][*source] = cell_literal(rows.rows[row].cells[*source], column, type, typing, cast);
        if (type.zoned) note_offset(rows.rows[row].cells[*source], column, cast);
      }
    } catch (const Error& error) {
      if (column_named(typing.declared, column.name) != nullptr) throw;
      relation.unreadable.emplace_back(column.name, error.diagnostic);
      value = formatted("error({})", string_literal(error.diagnostic.message));
    }
    if (type.kind != Kind::null) value = formatted("CAST({} AS {})", value, type.sql);
    selected.push_back(value + " AS " + quote_name(column.name));
  }
  Strings tuples;
  for (const auto& row : literals) tuples.push_back("(" + join(row, ", ") + ")");
  relation.select = "SELECT " + join(selected, ", ") +
                    (tuples.empty() ? " WHERE false" : " FROM (VALUES " + join(tuples, ", ") + ")");
  return relation;
}

Relation make_fixture(const Relation& typed, FixtureTyping typing, TypeChoices& choices, Workspace& workspace) {
  WrittenRows rows;
  for (const auto& column : typed.columns) rows.columns.emplace_back(column.name);
  check_names(rows, typing);
  const auto wanted = columns_for(rows.names(), typing);
  const auto type_of = [](const Schema::Column& column) { return column.type.value_or(Type()).sql; };
  const auto needs_nothing = [&](const Schema::Column& column, const Schema::Column& own) {
    return equal_ignoring_case(column.name, own.name) && (!column.type || type_of(column) == type_of(own));
  };
  if (std::ranges::equal(wanted, typed.columns, needs_nothing)) return typed;

  for (const auto& own : typed.columns) {
    if (!column_named(wanted, own.name)->type) typing.declared.push_back(own);
  }
  const auto result = workspace.sandbox().query({.text = typed.select});
  for (const auto& row : result.rows) {
    auto& cells = rows.rows.emplace_back().cells;
    for (const auto& value : row) {
      const bool is_json = result.types[cells.size()].kind == Kind::json && !value.is_null();
      cells.push_back(is_json ? Node(json_text(value)) : node_of(value, false));
    }
  }
  return make_fixture(rows, typing, choices, workspace);
}

}  // namespace veritable
