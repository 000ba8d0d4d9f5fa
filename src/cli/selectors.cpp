// `--select` and `--exclude`, in dbt's syntax, on the graph of any format's models.

#include <algorithm>
#include <charconv>
#include <set>

#include "base/format.hpp"
#include "cli/selection.hpp"
#include "compile/model_graph.hpp"
#include "files/java_regex.hpp"

namespace veritable {
namespace {

using ModelSet = std::set<const Model*>;
using TestSet = std::set<const Test*>;

/// A method and its value, as in `tag:nightly`.
struct Criterion {
  std::string method;
  std::string value;

  [[nodiscard]] bool fits(const std::string& text) const { return matches_glob(lower(value), lower(text)); }
  [[nodiscard]] bool fits_any(const Strings& texts) const {
    return std::ranges::any_of(texts, [&](const std::string& text) { return fits(text); });
  }
  /// Whether the value is the dotted name, or its first parts.
  [[nodiscard]] bool fits_start_of(const std::string& name) const {
    return !name.empty() && (fits(name) || matches_glob(lower(value) + ".*", lower(name)));
  }
  [[nodiscard]] bool fits_file(const std::string& file) const {
    const std::filesystem::path path = file;
    if (method == "file") return fits(path.filename()) || fits(path.stem());
    auto wanted = std::filesystem::path(value).lexically_normal();
    if (!wanted.has_filename()) wanted = wanted.parent_path();
    return method == "path" && (is_within(file, wanted) || matches_glob(wanted, file));
  }
};

class Selectors {
 public:
  explicit Selectors(Workspace& workspace)
      : workspace_(workspace), project_(workspace.session.project), graph_(workspace) {}

  /// A blank between two selectors is a union, and a comma an intersection.
  TestSet tests_of(const Strings& arguments, std::string_view flag) {
    TestSet all;
    for (const auto& alternative : split(join(arguments, " "), ' ')) {
      std::optional<TestSet> common;
      for (const auto& selector : alternative.empty() ? Strings() : split(alternative, ',')) {
        auto own = tests_of_one(selector, flag);
        if (common) std::erase_if(own, [&](const Test* test) { return !common->contains(test); });
        common = std::move(own);
      }
      all.insert_range(common.value_or(TestSet()));
    }
    return all;
  }

 private:
  TestSet tests_of_one(const std::string& selector, std::string_view flag) {
    const JavaRegex syntax(R"((?<up>@|\d{0,6}\+)?(?:(?<method>[\w.]+):)?(?<value>[^+]+)(?<down>\+\d{0,6})?)", {});
    auto parts = syntax.match_whole(selector).value_or(JavaRegex::Groups());
    if (parts.empty()) throw Error(formatted("{}: `{}` is not a selector", flag, selector));
    const auto criterion = criterion_of(parts["method"], parts["value"], flag);
    ModelSet named;
    for (const auto& model : project_.models()) {
      if (fits(criterion, model)) named.insert(&model);
    }
    const auto depth = [](const std::string& sign) {
      return sign.size() == 1 ? everything : std::stoul(replace_all(sign, "+", ""));
    };
    const auto up = parts["up"];
    const auto down = up == "@" ? "+" : parts["down"];
    auto models = named;
    if (!down.empty()) models.merge(descendants(named, depth(down)));
    if (!up.empty()) models.merge(ancestors(up == "@" ? models : named, depth(up)));

    const auto is_taken = [&](const std::string& subject) {
      const auto name = models.empty() ? std::nullopt : name_in(subject);
      return name && models.contains(project_.find(*name));
    };
    TestSet tests;
    for (const auto& test : project_.tests) {
      if (fits(criterion, test) || is_taken(test.subject) || std::ranges::any_of(test.other_subjects, is_taken))
        tests.insert(&test);
    }
    // A slip in one of several selectors would otherwise leave tests unrun in a green run.
    if (named.empty() && tests.empty() && flag == "--select" && !criterion.method.ends_with("type")) {
      Strings names;
      for (const auto& model : project_.models()) names.push_back(model.name.to_string());
      for (const auto& test : project_.tests) names.push_back(test.name);
      throw Error(formatted("{} {} names no model and no test", flag, selector), {},
                  did_you_mean(criterion.value, names));
    }
    return tests;
  }

  static Criterion criterion_of(const std::string& method, const std::string& value, std::string_view flag) {
    const Strings methods{"fqn",    "tag",       "path",      "file",      "package",
                          "source", "unit_test", "test_name", "test_type", "resource_type"};
    if (method.empty() && value.contains('/')) return {"path", value};
    if (method.empty())
      return {value.ends_with(".sql") || value.ends_with(".py") || value.ends_with(".csv") ? "file" : "fqn", value};
    if (!std::ranges::contains(methods, method))
      throw Error(formatted("{}: there is no method `{}`", flag, method), {},
                  did_you_mean(method, methods, "the methods are"));
    return {method, value};
  }

  bool fits(const Criterion& criterion, const Model& model) {
    const auto& method = criterion.method;
    if (method == "fqn" || method == "package")
      return criterion.fits(model.name.to_string()) || criterion.fits_any(model.other_names);
    if (method == "source")
      return std::holds_alternative<Model::External>(model.body) &&
             (criterion.fits(model.name.to_string()) || criterion.fits(model.name.parts[0]) ||
              criterion.fits_any(model.other_names));
    if (method == "tag") return model.find_tags && criterion.fits_any(model.find_tags(workspace_));
    return criterion.fits_file(model.where.file);
  }

  static bool fits(const Criterion& criterion, const Test& test) {
    const auto& method = criterion.method;
    const auto label = [&](const std::string& key) { return test.labels.contains(key) ? test.labels.at(key) : ""; };
    const bool is_unit = std::holds_alternative<UnitTest>(test.body) || label("test_type") == "unit";
    // A case's name is its test's, with a slash and more.
    const bool is_named = criterion.fits(test.name) || criterion.fits(split(test.name, '/').at(0));
    const auto fqn = label("fqn");
    const auto package = fqn.substr(0, fqn.find('.'));
    if (method == "fqn")
      return is_named || criterion.fits_start_of(fqn) ||
             criterion.fits_start_of(fqn.substr(std::min(package.size() + 1, fqn.size())));
    if (method == "unit_test") return is_unit && (is_named || criterion.fits(formatted("{}.{}", package, test.name)));
    if (method == "tag") return criterion.fits_any(test.tags);
    if (method == "test_name") return criterion.fits(label(method));
    if (method == "test_type") return criterion.fits(is_unit ? "unit" : "data") || criterion.fits(label(method));
    if (method == "resource_type") return criterion.fits(is_unit ? "unit_test" : "test");
    return criterion.fits_file(test.where.file);
  }

  const ModelSet& parents_of(const Model& model) {
    const auto [entry, is_new] = parents_.try_emplace(&model);
    if (!is_new || !model.enabled) return entry->second;
    try {
      for (const auto& table :
           model.find_parents ? model.find_parents(workspace_) : graph_.vertex(model, project_.loading_vars).inputs) {
        if (const auto* parent = project_.find(table)) entry->second.insert(parent);
      }
    } catch (const Error&) {
      unreadable_.insert(&model);
    }
    return entry->second;
  }

  ModelSet ancestors(ModelSet last, std::size_t depth) {
    ModelSet all;
    for (; depth > 0 && !last.empty(); --depth) {
      for (const auto* model : std::exchange(last, {})) {
        for (const auto* parent : parents_of(*model)) {
          if (all.insert(parent).second) last.insert(parent);
        }
      }
    }
    return all;
  }

  /// A model that cannot be read may read any other, so it counts as a child.
  ModelSet descendants(ModelSet last, std::size_t depth) {
    ModelSet all;
    for (; depth > 0 && !last.empty(); --depth) {
      const auto parents = std::exchange(last, {});
      for (const auto& model : project_.models()) {
        const bool reads_one =
            std::ranges::any_of(parents_of(model), [&](const Model* one) { return parents.contains(one); });
        if ((reads_one || unreadable_.contains(&model)) && all.insert(&model).second) last.insert(&model);
      }
    }
    return all;
  }

  static constexpr auto everything = std::numeric_limits<std::size_t>::max();

  Workspace& workspace_;
  const Project& project_;
  ModelGraph graph_;
  std::map<const Model*, ModelSet> parents_;
  ModelSet unreadable_;
};

}  // namespace

Strings plain_words(const Filters& filters) {
  // Each filter must still find something by itself, so only one may narrow the reading.
  if (std::ranges::count(std::array{filters.paths.empty(), filters.selected.empty(), filters.models.empty()}, false) !=
      1)
    return {};
  auto words = filters.selected.empty() ? filters.models : split(join(filters.selected, " "), ' ');
  const auto is_name = [](const std::string& word) {
    return !word.empty() && std::ranges::all_of(word, is_word_character);
  };
  if (!std::ranges::all_of(words, is_name)) return {};
  for (const auto& path : filters.paths) words.push_back(path.path);
  return words;
}

std::vector<const Test*> apply_selectors(std::vector<const Test*> tests, const Filters& filters, Workspace& workspace) {
  if (tests.empty() || (filters.selected.empty() && filters.excluded.empty())) return tests;
  Selectors selectors(workspace);
  const auto selected = selectors.tests_of(filters.selected, "--select");
  const auto excluded = selectors.tests_of(filters.excluded, "--exclude");
  const auto total = tests.size();
  std::erase_if(tests, [&](const Test* test) {
    return (!filters.selected.empty() && !selected.contains(test)) || excluded.contains(test);
  });
  if (tests.empty()) throw Error(formatted("the selection matches none of the {}", count_of(total, "test")));
  return tests;
}

}  // namespace veritable
