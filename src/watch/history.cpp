#include "watch/history.hpp"

#include <algorithm>
#include <filesystem>

#include "files/file.hpp"
#include "formats/formats.hpp"
#include "watch/file_watcher.hpp"
#include "watch/test_parts.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

std::set<std::string> words_in_file(const std::string& path) { return words_in(bytes_if_readable(path)); }

bool is_python(const std::string& path) { return extension_of(path) == ".py"; }

bool holds_macros(const std::string& path) { return role_of(path) == Format::Role::macros; }

bool is_configuration_code(const std::string& path) { return role_of(path) == Format::Role::configuration_code; }

/// The name after each `def` in Python, or after each `macro` in Jinja.
Strings macros_defined_in(const std::string& path) {
  const auto words = word_list(lower(bytes_if_readable(path)));
  Strings names;
  for (std::size_t index = 1; index < words.size(); ++index) {
    if (words[index - 1] == (is_python(path) ? "def" : "macro")) names.push_back(words[index]);
  }
  return names;
}

/// The words of the project's Python files, for finding those that may import or open a file.
class PythonSources {
 public:
  explicit PythonSources(const Strings& files) {
    for (const auto& path : files) {
      if (is_python(path)) words_[path] = words_in_file(path);
    }
  }

  [[nodiscard]] Strings mentioning(const std::string& path) const {
    const fs::path stem = stem_of(path);
    auto names = words_in(stem.filename().native());
    // A package is imported by its folder's name, and data may be found by listing its folder.
    if (!is_python(path) || stem.filename() == "__init__")
      names.merge(words_in(stem.parent_path().filename().native()));
    Strings found;
    for (const auto& [file, words] : words_) {
      if (file != path && std::ranges::any_of(names, [&](const auto& name) { return words.contains(name); }))
        found.push_back(file);
    }
    return found;
  }

 private:
  std::map<std::string, std::set<std::string>> words_;
};

}  // namespace

std::set<std::string> words_in(std::string_view text) { return {std::from_range, word_list(lower(text))}; }

std::string stem_of(const std::string& path) { return path.substr(0, path.find('.', path.rfind('/') + 1)); }

bool History::is_code(const std::string& path) {
  return is_yaml(path) || fs::path(path).filename() == ".env" ||
         find_ignoring_case({".sql", ".py", ".j2"}, extension_of(path));
}

bool History::defines_models(const std::string& path) const {
  return model_files_.contains(path) || model_stems_.contains(stem_of(path));
}

bool History::is_named(const std::string& path) const {
  return test_files_.contains(path) || test_folders_.contains(fs::path(path).parent_path()) || defines_models(path) ||
         data_files_.contains(path);
}

Strings History::named_files() const {
  Strings files(std::from_range, test_files_);
  files.append_range(model_files_);
  files.append_range(data_files_);
  std::erase(files, "");
  return files;
}

void History::learn_roles(const Project& project) {
  for (const auto& model : project.models()) {
    if (model.is_inline) continue;
    if (!std::holds_alternative<Model::LoadTarget>(model.body)) {
      model_files_.insert(model.where.file);
    } else if (!fs::path(model.where.file).filename().native().starts_with('_')) {
      // A task's SQL and its settings share a name. A file that starts with `_` is a whole domain's.
      model_stems_.insert(stem_of(model.where.file));
    }
    for (const auto& assertion : model.assertions) model_files_.insert(assertion.where.file);
    if (const auto* seed = std::get_if<Data>(&model.body)) data_files_.insert(seed->file);
  }
  for (const auto& unnamed : project.unnamed_models) model_files_.insert(unnamed.where.file);
  for (const auto& test : project.tests) {
    const auto parts = parts_of(test);
    test_files_.insert_range(parts.definitions);
    test_folders_.insert_range(parts.folders);
    data_files_.insert_range(parts.data_files);
  }
}

void History::trace_macros(const Strings& files) {
  if (std::ranges::none_of(changes_, [](const auto& change) { return holds_macros(change.first); })) return;
  // One macro may call another, so a file's macros are as new as any that it mentions.
  for (bool spreads = true; std::exchange(spreads, false);) {
    for (const auto& path : files) {
      if (!holds_macros(path)) continue;
      const auto round = std::max(of_file(path), of_macros_in(path));
      for (const auto& name : round > 0 ? macros_defined_in(path) : Strings()) {
        spreads = spreads || macros_[name] < round;
        macros_[name] = std::max(macros_[name], round);
      }
    }
  }
}

void History::survey(const Project& project, const Strings& files) {
  learn_roles(project);
  trace_macros(files);
  latest_ = {};
  if (changes_.empty()) return;
  const PythonSources python(files);
  const bool is_configured_by_code = std::ranges::any_of(files, is_configuration_code);
  const auto is_loose = [&](const std::string& path) { return !is_named(path) && !holds_macros(path); };
  for (const auto& [path, round] : changes_) {
    const auto reaches = [round](Round& latest, bool holds) { latest = holds ? std::max(latest, round) : latest; };
    const bool is_definition = defines_models(path) || test_files_.contains(path);
    const auto users = is_python(path) || !is_definition ? python.mentioning(path) : Strings();
    if (extension_of(path) == ".md" && users.empty()) continue;
    if (is_python(path)) {
      reaches(latest_.configuration, is_configured_by_code && (is_loose(path) || std::ranges::any_of(users, is_loose)));
    } else {
      reaches(latest_.configuration,
              (is_code(path) && is_loose(path)) || std::ranges::any_of(users, is_configuration_code));
    }
    reaches(latest_.python, !is_named(path) || !users.empty());
    reaches(latest_.data, !is_definition && !is_python(path) && !holds_macros(path));
    reaches(latest_.other_than_tests, !test_files_.contains(path));
  }
}

Round History::of_file(const std::string& path) const {
  const auto found = changes_.find(path);
  return found == changes_.end() ? 0 : found->second;
}

Round History::of_files(const std::function<bool(const std::string&)>& is_meant) const {
  Round latest = 0;
  for (const auto& [path, round] : changes_) {
    if (round > latest && is_meant(path)) latest = round;
  }
  return latest;
}

Round History::of_macros_in(const std::string& path) const {
  Round latest = 0;
  for (const auto& word : macros_.empty() ? std::set<std::string>() : words_in_file(path)) {
    if (const auto found = macros_.find(word); found != macros_.end()) latest = std::max(latest, found->second);
  }
  return latest;
}

}  // namespace veritable
