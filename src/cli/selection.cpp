#include "cli/selection.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "formats/formats.hpp"
#include "sql/dialect.hpp"

namespace veritable {
namespace {

bool tests_model(const Test& test, const TableName& model, const Naming& naming) {
  const auto subject = name_in(test.subject);
  if (subject && naming.same(*subject, model)) return true;
  const auto* unit = std::get_if<UnitTest>(&test.body);
  return unit != nullptr &&
         std::ranges::any_of(unit->outputs, [&](const auto& output) { return naming.same(output.model, model); });
}

bool matches_model(const Test& test, const std::string& written, const Naming& naming) {
  if (written.contains('*'))
    return matches_glob(lower(written), lower(name_in(test.subject).value_or(TableName()).to_string()));
  const auto name = name_in(written);
  return name && tests_model(test, *name, naming);
}

bool has_logic(const Model& model) {
  return model.enabled && !model.is_inline && !std::holds_alternative<Model::External>(model.body) &&
         !std::holds_alternative<Data>(model.body);
}

class PathMatcher {
 public:
  PathMatcher(const Filters::Path& wanted, const Project& project) : wanted_(wanted), naming_(project.naming) {
    for (const auto& model : project.models()) {
      if (is_within(model.where.file, wanted.path) && wanted.path != ".") models_.push_back(&model);
    }
  }

  bool operator()(const Test& test) const {
    if (!wanted_.test.empty() && test.name != wanted_.test && !is_a_case(test)) return false;
    return test.project_file == wanted_.path || is_within(test.where.file, wanted_.path) ||
           is_within(wanted_.path, test.where.file) ||
           std::ranges::any_of(models_, [&](const Model* model) { return tests_model(test, model->name, naming_); });
  }

 private:
  [[nodiscard]] bool is_a_case(const Test& test) const {
    return std::holds_alternative<Test::Steps>(test.body) && test.name.starts_with(wanted_.test + "/");
  }

  const Filters::Path& wanted_;
  const Naming& naming_;
  std::vector<const Model*> models_;
};

bool passes_name_and_tag_filters(const Test& test, const Filters& filters) {
  const auto has_tag = [&](const std::string& tag) { return std::ranges::contains(test.tags, tag); };
  const auto in_id = [&](const std::string& pattern) {
    if (!test.full_name.empty() && pattern.contains('*') && matches_glob(lower(pattern), lower(test.full_name)))
      return true;
    return pattern.contains('*') ? matches_glob(pattern, test.id()) || matches_glob(pattern, test.name)
                                 : test.id().contains(pattern);
  };
  const auto has_label = [&](const auto& wanted) {
    const auto own = test.labels.find(wanted.first);
    const auto allows = [&](const std::string& value) {
      return own != test.labels.end() && (value == own->second || matches_glob(value, own->second));
    };
    return wanted.second.empty() || std::ranges::any_of(wanted.second, allows);
  };
  if (!std::ranges::all_of(filters.labels, has_label)) return false;
  const bool tagged =
      filters.all_tags ? std::ranges::all_of(filters.tags, has_tag) : std::ranges::any_of(filters.tags, has_tag);
  return (filters.tags.empty() || tagged) && std::ranges::none_of(filters.excluded_tags, has_tag) &&
         (filters.patterns.empty() || std::ranges::any_of(filters.patterns, in_id));
}

Diagnostic nothing_at(const Filters::Path& wanted, const Project& project) {
  if (wanted.test.empty()) return {.message = formatted("{} selects no test", wanted.path)};
  Strings names;
  for (const auto& test : project.tests) {
    if (test.where.file == wanted.path) names.push_back(test.name);
  }
  return {.message = formatted("{} has no test `{}`", wanted.path, wanted.test),
          .hint = did_you_mean(wanted.test, names, "its tests are")};
}

Diagnostic nothing_selected(const Project& project, const Filters& filters) {
  if (project.tests.empty()) {
    Diagnostic none{.message = "the project has no tests",
                    .hint = "they are in " + for_each_format(&Format::tests_are_in)};
    for (const auto& file : project.passed_over)
      none.detail += formatted("{} was not read: {}\n", file.where.file, file.message);
    return none;
  }
  for (const auto& [label, values] : filters.labels) {
    Strings known;
    for (const auto& test : project.tests) {
      if (test.labels.contains(label) && !std::ranges::contains(known, test.labels.at(label)))
        known.push_back(test.labels.at(label));
    }
    if (values.size() == 1 && !values[0].contains('*') && !std::ranges::contains(known, values[0]) && label != "kind") {
      return {.message = formatted("--{} {} selects no test", label, values[0]),
              .hint = did_you_mean(values[0], known, "it may be")};
    }
  }
  Strings tags;
  for (const auto& test : project.tests) tags.append_range(test.tags);
  const auto unknown =
      std::ranges::find_if(filters.tags, [&](const std::string& tag) { return !std::ranges::contains(tags, tag); });
  return {.message = formatted("the selection matches none of the {}", count_of(project.tests.size(), "test")),
          .hint = unknown == filters.tags.end() ? "" : did_you_mean(*unknown, tags)};
}

}  // namespace

bool is_within(const std::string& file, const std::string& path) {
  return path == "." || file == path || file.starts_with(path + "/");
}

std::optional<TableName> name_in(const std::string& text) {
  try {
    return TableName::parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<const Test*> select_tests(const Project& project, const Filters& filters, std::vector<Diagnostic>& errors) {
  const bool was_read_whole = errors.empty();
  std::vector<PathMatcher> paths;
  for (const auto& path : filters.paths) {
    paths.emplace_back(path, project);
    if (was_read_whole && !project.tests.empty() && std::ranges::none_of(project.tests, paths.back()))
      errors.push_back(nothing_at(path, project));
  }
  for (const auto& model : filters.models) {
    if (std::ranges::any_of(project.tests,
                            [&](const Test& test) { return matches_model(test, model, project.naming); }))
      continue;
    Strings subjects;
    for (const auto& test : project.tests) subjects.push_back(test.subject);
    const auto namesake = std::ranges::find_if(subjects, [&](const auto& name) { return name.ends_with("." + model); });
    if (was_read_whole)
      errors.push_back({.message = formatted("no test is for the model `{}`", model),
                        .hint = did_you_mean(namesake != subjects.end() ? *namesake : model, subjects)});
  }

  std::vector<const Test*> selected;
  for (const auto& test : project.tests) {
    const bool by_path =
        paths.empty() || std::ranges::any_of(paths, [&](const PathMatcher& matcher) { return matcher(test); });
    const bool by_model = filters.models.empty() || std::ranges::any_of(filters.models, [&](const std::string& model) {
                            return matches_model(test, model, project.naming);
                          });
    if (by_path && by_model && passes_name_and_tag_filters(test, filters)) selected.push_back(&test);
  }
  if (selected.empty() && errors.empty()) errors.push_back(nothing_selected(project, filters));
  return selected;
}

std::vector<const Model*> select_models(const Project& project, const Filters& filters,
                                        const std::vector<const Test*>& selected) {
  const auto is_in_paths = [&](const Model& model) {
    return std::ranges::any_of(filters.paths,
                               [&](const auto& wanted) { return is_within(model.where.file, wanted.path); });
  };
  const bool paths_name_models = std::ranges::any_of(project.models(), is_in_paths);
  const bool has_selectors = !filters.selected.empty() || !filters.excluded.empty();
  std::vector<const Model*> models;
  for (const auto& model : project.models()) {
    const auto is_named = [&](const std::string& written) {
      return matches_model({.subject = quote_name(model.name)}, written, project.naming);
    };
    const auto is_for_it = [&](const Test* test) { return tests_model(*test, model.name, project.naming); };
    if (has_logic(model) && (filters.models.empty() || std::ranges::any_of(filters.models, is_named)) &&
        ((!has_selectors && (!paths_name_models || is_in_paths(model))) || std::ranges::any_of(selected, is_for_it)))
      models.push_back(&model);
  }
  return models;
}

std::vector<RunResult::Coverage> coverage_of(const Project& project) {
  std::multimap<std::string, const Test*> by_last_part;
  for (const auto& test : project.tests) {
    std::set<std::string> names{lower(name_in(test.subject).value_or(TableName{{""}}).parts.back())};
    if (const auto* unit = std::get_if<UnitTest>(&test.body)) {
      for (const auto& output : unit->outputs) names.insert(lower(output.model.parts.back()));
    }
    for (const auto& name : names) by_last_part.emplace(name, &test);
  }
  std::vector<RunResult::Coverage> coverage;
  for (const auto& model : project.models()) {
    if (!has_logic(model)) continue;
    const auto [first, end] = by_last_part.equal_range(lower(model.name.parts.back()));
    const auto tests = std::count_if(
        first, end, [&](const auto& entry) { return tests_model(*entry.second, model.name, project.naming); });
    coverage.push_back(
        {.name = model.name.to_string(), .file = model.where.file, .tests = static_cast<std::size_t>(tests)});
  }
  return coverage;
}

}  // namespace veritable
