#include "formats/draft.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "files/spelling.hpp"
#include "sql/variables.hpp"

namespace veritable {
namespace {

constexpr std::size_t longest_line = 120;

bool fits_line(std::size_t depth, const std::string& text) {
  return (depth * 2) + character_count(text) <= longest_line;
}

}  // namespace

void YamlLines::line(std::size_t depth, const std::string& content) {
  text.append(depth * 2, ' ').append(content).append("\n");
}

void YamlLines::comment(std::size_t depth, const std::string& content) {
  if (!content.empty() && !content.contains('\n') && fits_block_scalar(content)) line(depth, "# " + content);
}

void YamlLines::map(std::size_t depth, const std::string& key, const Node& entries) {
  if (const auto whole = key + ": " + yaml_text(entries); fits_line(depth, whole)) {
    line(depth, whole);
    return;
  }
  line(depth, key + ":");
  for (const auto& [name, value] : entries.entries())
    line(depth + 1, formatted("{}: {}", yaml_text(name), yaml_text(value)));
}

void YamlLines::maps(std::size_t depth, const std::string& key, const WrittenRows& rows) {
  line(depth, key + (rows.rows.empty() ? ": []" : ":"));
  std::vector<Strings> entries;
  bool all_fit = true;
  for (const auto& row : rows.rows) {
    auto& own = entries.emplace_back();
    for (const auto& cell : row.cells)
      own.push_back(formatted("{}: {}", yaml_text(rows.columns[own.size()]), yaml_text(cell)));
    all_fit = all_fit && fits_line(depth + 3, join(own, ", "));
  }
  const auto between = "\n" + std::string((depth + 2) * 2, ' ');
  for (const auto& own : entries)
    line(depth + 1, all_fit ? formatted("- {{{}}}", join(own, ", ")) : "- " + join(own, between));
}

bool Draft::Input::declares_types() const { return !std::ranges::all_of(declared, &std::string::empty); }

Strings Draft::Input::type_names(const TestStyle& style) const {
  Strings names;
  for (const auto& type : style.type_name != nullptr && declares_types() ? types : std::vector<Type>()) {
    const auto name = style.type_name(type);
    if (!name) return {};
    names.push_back(*name);
  }
  return names;
}

Draft::Input Draft::Input::narrowed(const std::function<bool(const std::string&)>& wanted) const {
  Input result{.table = table, .rows = {.rows = std::vector<WrittenRows::Row>(rows.rows.size())}};
  const bool wants_none = std::ranges::none_of(rows.names(), wanted);
  for (std::size_t column = 0; column < rows.columns.size(); ++column) {
    if (wants_none ? column > 0 : !wanted(rows.columns[column].text())) continue;
    result.rows.columns.push_back(rows.columns[column]);
    result.types.push_back(types[column]);
    result.declared.push_back(declared[column]);
    for (std::size_t row = 0; row < rows.rows.size(); ++row)
      result.rows.rows[row].cells.push_back(rows.rows[row].cells[column]);
  }
  return result;
}

UnitTest Draft::unit() const {
  UnitTest test{.model = model->name,
                .model_where = model->where,
                .vars = vars,
                .now = frozen_time(vars),
                .chain = chain,
                .overrides_engine = style->overrides_engine,
                .inference = style->inference};
  for (const auto& input : inputs) {
    Data data{.source = [rows = input.rows] { return rows; }};
    for (std::size_t column = 0; style->declares_types && input.file.path.empty() && column < input.types.size();
         ++column) {
      const auto& type = !input.type_names(*style).empty() ? input.types[column].sql : input.declared[column];
      if (!type.empty()) data.columns.push_back({.name = input.rows.columns[column].text(), .type = type});
    }
    if (!input.file.path.empty()) data.source = input.file;
    test.inputs.push_back({.table = input.table, .data = std::move(data)});
  }
  for (const auto& output : outputs)
    test.outputs.push_back(
        {.model = model->name, .cte = output.cte, .expected = {.source = [] { return WrittenRows(); }}});
  return test;
}

}  // namespace veritable
