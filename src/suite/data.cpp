#include "suite/data.hpp"

#include <unordered_map>

#include "suite/format.hpp"

namespace veritable {

WrittenRows WrittenRows::from_maps(std::span<const Node> maps) {
  WrittenRows written;
  std::unordered_map<std::string, std::size_t> places;
  for (const auto& map : maps) {
    if (!map.is_map()) throw Error("a row must be a map from column to value, not " + map.describe(), map.where());
    auto& row = written.rows.emplace_back(Row{.where = map.where()});
    std::vector<bool> given;
    for (const auto& [key, value] : map.entries()) {
      const auto [found, added] = places.try_emplace(lower(key.text()), written.columns.size());
      if (added) written.columns.push_back(key);
      // Each row has a cell for every key of any row.
      if (constexpr std::size_t most_cells = 20'000'000; maps.size() * written.columns.size() > most_cells) {
        throw Error(formatted("{} with {} or more are over the limit of {} cells", count_of(maps.size(), "row"),
                              count_of(written.columns.size(), "column"), most_cells),
                    key.where());
      }
      row.cells.resize(written.columns.size());
      given.resize(written.columns.size());
      if (given[found->second]) throw Error(formatted("the row has the column `{}` twice", key.text()), key.where());
      given[found->second] = true;
      row.cells[found->second] = value;
    }
  }
  for (auto& row : written.rows) row.cells.resize(written.columns.size());
  return written;
}

WrittenRows WrittenRows::from_lists(std::span<const Node> names, std::span<const Node> lists) {
  WrittenRows written;
  Strings seen;
  for (const auto& name : names) {
    if (find_ignoring_case(seen, name.expect_text("a column's name"))) {
      throw Error(formatted("the column `{}` is named twice", name.text()), name.where());
    }
    seen.push_back(name.text());
    written.columns.push_back(name);
  }
  for (const auto& list : lists) {
    const auto cells = list.expect_list("a row");
    if (cells.size() != names.size()) {
      throw Error(
          formatted("the row has {}, for {}", count_of(cells.size(), "value"), count_of(names.size(), "column")),
          list.where(), "the columns are " + join(seen, ", "));
    }
    written.rows.push_back({.cells = {cells.begin(), cells.end()}, .where = list.where()});
  }
  return written;
}

Strings WrittenRows::names() const {
  Strings result;
  for (const auto& column : columns) result.push_back(column.text());
  return result;
}

}  // namespace veritable
