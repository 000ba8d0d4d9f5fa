// What the project says of a table's columns, apart from its query.

#include <algorithm>
#include <ranges>

#include "base/format.hpp"
#include "base/timestamp.hpp"
#include "formats/dbt/dbt.hpp"
#include "sql/dialect.hpp"

namespace veritable::dbt {
namespace {

using ColumnList = std::vector<DeclaredColumn>;

/// The columns whose names start with `prefix` and have no further dot, without that prefix.
ColumnList with_fields_nested(const ColumnList& all, const std::string& prefix) {
  ColumnList level;
  for (const auto& column : all) {
    if (!lower(column.name).starts_with(prefix)) continue;
    const auto name = split(column.name.substr(prefix.size()), '.').at(0);
    if (std::ranges::contains(level, name, &DeclaredColumn::name)) continue;
    auto& own = level.emplace_back(name, column.name.size() == prefix.size() + name.size() ? column.type : "struct",
                                   column.where);
    const auto kind = lower(own.type);
    if (!find_ignoring_case({"struct", "record", "array"}, kind)) continue;
    const auto fields = with_fields_nested(all, lower(prefix + name) + ".");
    Strings parts;
    for (const auto& field : fields) parts.push_back(formatted("`{}` {}", field.name, field.type));
    own.type = formatted("struct<{}>", join(parts, ", "));
    if (kind == "array") own.type = formatted("array<{}>", own.type);
    if (fields.empty() || std::ranges::contains(fields, "", &DeclaredColumn::type)) own.type.clear();
  }
  return level;
}

std::string seed_type(const WrittenRows& rows, std::size_t column, const Dialect& syntax) {
  std::vector<Node> cells;
  for (const auto& row : rows.rows) {
    if (!row.cells[column].is_null()) cells.push_back(row.cells[column]);
  }
  const auto all = [&](const auto& holds) { return std::ranges::all_of(cells, holds); };
  const auto is_number = [](const Node& cell) { return Decimal::parse(trim(cell.text())).has_value(); };
  const auto is_whole = [&](const Node& cell) {
    return is_number(cell) && cell.text().find_first_of(".eE") == std::string::npos;
  };
  const auto is_small = [](const Node& cell) {
    return cell.to_decimal().value_or(Decimal()).abs() <= Decimal::of(INT32_MAX);
  };
  const auto is_moment = [](const Node& cell) { return Timestamp::parse(cell.text()).has_value(); };
  if (cells.empty()) return "";
  if (all(is_whole)) return all(is_small) ? "INTEGER" : "BIGINT";
  if (all(is_number)) return "DOUBLE";
  if (all(is_moment))
    return all([](const Node& cell) { return !cell.text().contains(':'); }) ? "DATE"
                                                                            : std::string(syntax.timestamp_type);
  if (all([](const Node& cell) { return find_ignoring_case({"true", "false"}, cell.text()).has_value(); }))
    return "BOOLEAN";
  return syntax.protocol == Dialect::Protocol::mysql ? "TEXT" : std::string(syntax.text_type);
}

}  // namespace

std::vector<DeclaredColumn> listed_columns(const Resource& resource, const Manifest& manifest) {
  ColumnList columns;
  const auto listed = manifest.properties_of(resource)["columns"];
  for (const auto& column : listed.items()) {
    if (column["name"].is_scalar())
      columns.push_back({column["name"].text(), column["data_type"].text(), column.where()});
  }
  return manifest.target.adapter == "bigquery" ? with_fields_nested(columns, "") : columns;
}

Model::Documentation documentation_of(const Resource& resource, const Manifest& manifest) {
  const auto stored = manifest.catalog_entry(resource)["columns"];
  auto in_catalog = std::ranges::to<std::vector>(std::views::values(stored.entries()));
  std::ranges::stable_sort(in_catalog, {}, [](const Node& column) { return column["index"].to_size(); });
  ColumnList columns;
  for (const auto& column : in_catalog) {
    // The catalog has a struct's whole type, and then each of its fields again.
    if (!column["name"].text().contains('.'))
      columns.push_back({column["name"].text(), column["type"].text(), column.where()});
  }
  for (const auto& own : listed_columns(resource, manifest)) {
    const auto known = std::ranges::find(columns, lower(own.name), [](const auto& one) { return lower(one.name); });
    if (known == columns.end())
      columns.push_back(own);
    else if (!own.type.empty())
      *known = own;
  }
  return {.columns = std::move(columns), .complete = !in_catalog.empty()};
}

std::vector<DeclaredColumn> seed_columns(const WrittenRows& rows, const Node& column_types, const Dialect& syntax) {
  ColumnList columns;
  for (const auto& name : rows.columns) {
    const auto stated = column_types[name.text()];
    columns.push_back(
        {name.text(), stated.is_scalar() ? stated.text() : seed_type(rows, columns.size(), syntax), stated.where()});
  }
  return columns;
}

}  // namespace veritable::dbt
