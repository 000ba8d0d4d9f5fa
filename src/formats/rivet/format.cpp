#include "base/format.hpp"

#include "files/file.hpp"
#include "files/spelling.hpp"
#include "files/yaml.hpp"
#include "formats/draft.hpp"
#include "formats/reading.hpp"
#include "formats/rivet/rivet.hpp"

namespace veritable::rivet {
namespace {

std::string folder_of_tests() {
  const auto manifest = read_yaml_document("rivet.yaml", {}, YamlVersion::v1_1);
  return manifest.has("tests") ? path_in(manifest["tests"], "`tests`") : "tests";
}

std::optional<CsvSettings> csv_settings_of(const std::string& file, const Node& /*block*/) {
  const auto extension = extension_of(file);
  if (extension != ".csv" && extension != ".tsv") return std::nullopt;
  return CsvSettings{.separator = extension == ".tsv" ? "\t" : ",",
                     .blanks = {"NULL", "null", "NA", "N/A", "n/a", "#N/A"}};
}

void add_lists(YamlLines& yaml, std::size_t depth, const WrittenRows& rows, const Strings& types) {
  yaml.line(depth, "columns: " + yaml_text(rows.names()));
  if (!types.empty()) yaml.line(depth, "types: " + yaml_text(types));
  yaml.line(depth, rows.rows.empty() ? "rows: []" : "rows:");
  for (const auto& row : rows.rows) {
    Strings cells;
    // Rivet reads a value as a date only if it is in quotes.
    for (const auto& cell : row.cells)
      cells.push_back(yaml_text(cell, cell.kind() == Node::Kind::timestamp ? '"' : '\0'));
    yaml.line(depth + 1, formatted("- [{}]", join(cells, ", ")));
  }
}

std::string text_of_test(const Draft& draft) {
  YamlLines yaml;
  yaml.line(0, "name: " + yaml_text(draft.name));
  yaml.line(0, "target: " + yaml_text(draft.model->name.to_string()));
  if (!draft.description.empty()) yaml.line(0, "description: " + yaml_text(draft.description));
  if (draft.chain) yaml.line(0, "scope: assembly");
  if (draft.model->foreign_engine) yaml.line(0, "engine: duckdb");
  if (!draft.is_sorted) yaml.line(0, "compare: unordered");
  if (!draft.inputs.empty()) yaml.line(0, "inputs:");
  for (const auto& input : draft.inputs) {
    yaml.line(1, yaml_text(input.table.parts.back()) + ":");
    if (!input.file.path.empty()) {
      yaml.line(2, "file: " + yaml_text(input.file.path));
      continue;
    }
    add_lists(yaml, 2, input.rows, input.type_names(*draft.style));
  }
  yaml.comment(0, draft.outputs.back().comment);
  yaml.line(0, "expected:");
  add_lists(yaml, 1, draft.outputs.back().rows, {});
  return std::move(yaml.text);
}

}  // namespace

const Format& format() {
  static const Format rivet{
      .name = "Rivet",
      .marker = "rivet.yaml",
      .tests_are_in = "*.test.yaml",
      .rules_are_in = "a joint's `assert`, `audit` or `quality`",
      .flags = {{"--profile", "P", "The profile that names the engines; for dbt, also a target of the project's",
                 "profile"}},
      .marks = marks,
      .read = read,
      .is_test_file = [](const std::string& path) { return is_yaml_marked(path, ".test"); },
      .unit_tests = TestStyle{
          .name = "Rivet",
          .suffix = ".test",
          .folder = folder_of_tests,
          .is_documents = true,
          .has_variables_and_ctes = false,
          .overrides_engine = true,
          .inference = {.wide_integers = true},
          .takes_model = [](const Model& model) { return model.name.parts.size() == 1; },
          .takes_file = [](const std::string& path) { return is_yaml_marked(path, ".test") || !is_yaml(path); },
          .text_of = text_of_test,
          .type_name = arrow_name,
          .csv_settings = csv_settings_of}};
  return rivet;
}

}  // namespace veritable::rivet
