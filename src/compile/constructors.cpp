// Cells of a fixture that are SQL for a struct, an array or a map, or PostgreSQL's text for an array.

#include <algorithm>

#include "base/format.hpp"
#include "compile/fixture_catalog.hpp"
#include "files/java_regex.hpp"
#include "files/spelling.hpp"
#include "sql/dialect.hpp"

namespace veritable {

WrittenRows FixtureCatalog::with_constructed_values(WrittenRows rows, const Schema& known, const std::string& dialect) {
  const auto& inference = options_.inference;
  if (!inference.reads_constructors && !inference.reads_array_literals) return rows;
  const JavaRegex constructor(R"((?i)^\s*(\[\s*)?(struct|named_struct|array|map)\s*[(<\[])", {});
  const auto is_sql = [&](const Node& cell) {
    return inference.reads_constructors && cell.kind() == Node::Kind::text && constructor.is_found_in(cell.text());
  };
  for (std::size_t place = 0; place < rows.columns.size(); ++place) {
    const auto* column = column_named(known.columns, rows.columns[place].text());
    const bool is_typed = column != nullptr && column->type;
    if (is_typed && column->type->children.empty()) continue;
    for (auto& row : rows.rows) {
      auto& cell = row.cells[place];
      const bool lists_sql = !cell.items().empty() && std::ranges::all_of(cell.items(), is_sql);
      const bool is_array_literal = inference.reads_array_literals && is_typed && column->declared.ends_with("[]") &&
                                    cell.text().starts_with('{');
      if (!lists_sql && !is_sql(cell) && !is_array_literal) continue;
      auto sql = lists_sql ? formatted("[{}]", join(cell.expect_texts("a list"), ", ")) : cell.text();
      if (is_array_literal) sql = quote_string(sql);
      if (is_typed && !column->declared.empty()) sql = formatted("CAST({} AS {})", sql, column->declared);
      auto query = ModelQuery::of(formatted("SELECT {} AS vt_value", sql), dialect, cell.where());
      query.rendered.dependencies.is_private = false;
      const auto result = run(prepare(std::move(query)).exact());
      cell = to_written(result.rows.at(0).at(0), result.types.at(0)).at(cell);
    }
  }
  return rows;
}

}  // namespace veritable
