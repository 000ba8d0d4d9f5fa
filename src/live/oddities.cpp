#include "live/oddities.hpp"

#include <algorithm>

#include "sql/syntax.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

bool is_unnamed(const std::string& name) {
  constexpr std::string_view stem = "column";
  return name.starts_with(stem) && name.size() > stem.size() && std::ranges::all_of(name.substr(stem.size()), is_digit);
}

/// A title leaves most columns unnamed or, with no separator in it, makes the file one column of whole lines.
bool starts_with_title(const RowSet& start) {
  const auto& names = start.names;
  if (names.size() > 1)
    return !is_unnamed(names[0]) && 2 * std::ranges::count_if(names, is_unnamed) >= std::ssize(names);
  const auto is_separated = [](const Row& row) { return to_text(row[0]).find_first_of(",;\t|") != std::string::npos; };
  return 2 * std::ranges::count_if(start.rows, is_separated) > std::ssize(start.rows);
}

}  // namespace

Strings oddities_of(Connection& database, const std::string& table) {
  const auto start = database.stream(formatted("FROM {} LIMIT 20", table))->take_all();
  const auto holds = [&](const std::string& aggregate) {
    return to_text(database.stream(formatted("SELECT {} FROM {}", aggregate, table))->take_all().rows.at(0).at(0)) ==
           "true";
  };
  Strings found;
  Strings nulls;
  for (std::size_t column = 0; column < start.names.size(); ++column) {
    const auto name = quote_name(start.names[column]);
    nulls.push_back(name + " IS NULL");
    if (start.types[column].kind == Type::Kind::text &&
        holds(formatted(R"(bool_and(regexp_full_match({0}, ' *[+-]?\d[\d.,\pZ]*')) AND bool_or(contains({0}, ',')))",
                        name)))
      found.push_back(formatted("`{}` is text, because its numbers have commas", start.names[column]));
  }
  if (found.empty() && starts_with_title(start))
    return {"the first row names the columns, and seems to be a title: remove what is above the header"};
  if (nulls.size() > 1 && holds(formatted("bool_or({})", join(nulls, " AND "))))
    found.emplace_back("a line of only separators is a row of NULLs: remove it if it is an empty row");
  if (is_unnamed(start.names.back()) && holds(formatted("bool_and({})", nulls.back())))
    found.emplace_back("each line ends in a separator, which makes one more column");
  return found;
}

}  // namespace veritable
