#include "base/format.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "files/file.hpp"
#include "files/secrets.hpp"
#include "files/spelling.hpp"
#include "formats/dbt/dbt.hpp"
#include "formats/draft.hpp"
#include "formats/reading.hpp"

namespace veritable::dbt {
namespace {

bool marks_a_project(const std::filesystem::path& folder) { return is_file(folder / project_file); }

/// The files that may have a test which one of the words selects. Returns nothing if any file may.
std::optional<std::set<const PropertyFile*>> files_for(const Strings& words, const Manifest& manifest) {
  if (words.empty()) return std::nullopt;
  std::set<const PropertyFile*> files;
  for (const auto& word : words) {
    auto name = word;
    for (const auto& resource : manifest.resources) {
      const auto is_word = [&](const std::string& part) { return equal_ignoring_case(part, word); };
      const bool is_folder = std::ranges::any_of(resource.fqn | std::views::take(resource.fqn.size() - 1), is_word);
      if (is_folder) return std::nullopt;
      if (resource.kind == "model" && (is_word(resource.table.parts[0]) || resource.where.file == word))
        name = resource.name;
    }
    if (std::filesystem::is_directory(word)) return std::nullopt;
    bool is_found = false;
    const bool is_path = is_yaml(word);
    const auto folder = formatted("/{}/", lower(word));
    for (const auto& file : manifest.files) {
      if (lower(file.path).contains(folder)) return std::nullopt;
      if (is_path ? file.path != word : !file.text.contains(name)) continue;
      files.insert(&file);
      is_found = true;
    }
    // A message about a word that selects nothing needs all the names.
    if (!is_found) return std::nullopt;
  }
  return files;
}

std::vector<Node> written_unit_tests(const Manifest& manifest, const ReadOptions& options, Project& project) {
  std::vector<Node> tests;
  const auto wanted = files_for(options.only_words, manifest);
  for (const auto& file : manifest.files) {
    if (file.package != &manifest.root() || !options.wants(file.path) || (wanted && !wanted->contains(&file)) ||
        !file.text.contains("unit"))
      continue;
    collect_error(project.errors, [&] {
      // A key that is written twice must not lose the tests under the first.
      for (const auto& [key, list] : file.document().entries()) {
        if (key.text() == "unit_tests")
          tests.append_range(list.expect_list("`unit_tests`"));
        else if (key.text() == "unit_test" || closest(key.text(), {"unit_tests"}))
          throw Error(formatted("unknown key `{}`", key.text()), key.where(), "did you mean `unit_tests`?");
      }
    });
  }
  return tests;
}

void read_dbt_project(Project& project, const ReadOptions& options, Host& host) {
  // A project that has moved to another tool may still have dbt's file.
  if (std::ranges::any_of(project.models(),
                          [](const Model& model) { return !std::holds_alternative<Model::External>(model.body); }))
    return;
  const auto manifest = std::make_shared<Manifest>(options, host);
  host.secrets().add_settings(manifest->target.connection);
  if (manifest->target.dialect.empty()) {
    throw Error("nothing in the project says which SQL dialect its models are in", {.file = project_file, .line = 1},
                "write it in a veritable.yaml beside this file, as in `dialect: snowflake`");
  }
  manifest->discover(project.unnamed_models);
  project.naming.default_schema = models_schema;
  project.model_from = [manifest](const Node& sql) { return inline_model(sql, manifest); };

  const auto tests = written_unit_tests(*manifest, options, project);
  std::set<std::string> tested;
  for (const auto& test : tests) tested.insert(test["model"].text());
  for (const auto& resource : manifest->resources) {
    const bool matters = options.for_audits || tested.contains(resource.name) || manifest->has_namesake(resource);
    project.add(model_of(resource, manifest, matters, host));
  }
  add_unit_tests(tests, *manifest, project, host);
  if (options.for_audits) add_singular_tests(manifest, project, host);
}

std::shared_ptr<const Source> target_source(const Project& project, const ReadOptions& options, Host& host) {
  if (!project.sources.empty() && options.setting("profile").empty()) return nullptr;
  const Manifest manifest(options, host);
  auto source =
      source_of(manifest.target, [&](const Node& written) { return manifest.evaluated(written, nullptr, host); });
  if (source == nullptr) return nullptr;
  host.secrets().add(*source);
  // Without a warehouse at hand, the queries of `create_test` can still read files.
  const auto* file = std::get_if<Source::DuckDb>(&source->address);
  const bool is_absent =
      std::holds_alternative<Source::Unusable>(source->address) || (file != nullptr && !is_file(file->file));
  return is_absent && !options.for_audits ? nullptr : source;
}

/// dbt renders a cell as a template.
WrittenRows with_jinja_escaped(WrittenRows rows) {
  for (auto& row : rows.rows) {
    for (auto& cell : row.cells) {
      if (cell.is_scalar() && has_jinja(cell)) cell = Node(replace_all(cell.text(), "{", "{{ '{' }}"));
    }
  }
  return rows;
}

std::string text_of_unit_test(const Draft& draft) {
  const auto& model = *draft.model;
  YamlLines yaml;
  yaml.line(0, "name: " + yaml_text(draft.name));
  yaml.line(0, "model: " + yaml_text(model.other_names.at(0)));
  if (const auto version = model.reference.rfind("v="); version != std::string::npos)
    yaml.line(0, formatted("versions: {{include: [{}]}}",
                           model.reference.substr(version + 2, model.reference.size() - version - 3)));
  if (!draft.description.empty()) yaml.line(0, "description: " + yaml_text(draft.description));
  if (read_text(model.where.file).contains("incremental")) yaml.line(0, "overrides: {macros: {is_incremental: false}}");
  yaml.line(0, draft.inputs.empty() ? "given: []" : "given:");
  for (const auto& input : draft.inputs) {
    const auto* table = draft.project->find(input.table);
    if (table == nullptr) {
      throw Error(formatted("a dbt test cannot give rows for `{}`, which is read without ref() or source()",
                            input.table.to_string()),
                  model.where, "a --path that ends in .vt.yaml can");
    }
    yaml.line(1, "- input: " + table->reference);
    yaml.maps(2, "rows", with_jinja_escaped(input.rows));
  }
  yaml.line(0, "expect:");
  yaml.comment(1, draft.outputs.back().comment);
  yaml.maps(1, "rows", with_jinja_escaped(draft.outputs.back().rows));
  return std::move(yaml.text);
}

}  // namespace

const Format& format() {
  static const Format dbt{
      .name = "dbt",
      .marker = project_file,
      .tests_are_in = "`unit_tests` in the YAML beside the models",
      .rules_are_in = "`data_tests`, and the SQL files in the folder of tests",
      .flags = {{"--profile", "P", "The target of the project's profile, or another profile", "profile"},
                {"--vars", "YAML", "Values for var(), as a map", "vars"}},
      .marks = marks_a_project,
      .read = read_dbt_project,
      .role_of =
          [](const std::string& path) {
            const bool has_macros =
                extension_of(path) == ".sql" && (path.starts_with("macros/") || path.contains("/macros/"));
            return has_macros ? Format::Role::macros : Format::Role::other;
          },
      .default_source = target_source,
      .unit_tests = TestStyle{.name = "dbt",
                              .is_anywhere = true,
                              .list_key = "unit_tests",
                              .declares_types = false,
                              .chains = false,
                              .has_variables_and_ctes = false,
                              .takes_model = [](const Model& model) { return !model.reference.empty(); },
                              .text_of = text_of_unit_test,
                              .csv_settings = [](const std::string& /*file*/,
                                                 const Node& /*block*/) { return std::optional(CsvSettings()); }}};
  return dbt;
}

}  // namespace veritable::dbt
