#pragma once

#include <vector>

#include "model/project.hpp"
#include "model/result.hpp"

namespace veritable {

/// Each kind of filter that is given narrows the selection. Within a kind, any one may match.
struct Filters {
  /// A file or a folder, relative to the project, and perhaps one test of that file.
  struct Path {
    std::string path;
    std::string test;
  };

  std::vector<Path> paths;
  Strings patterns;
  Strings models;
  Strings tags;
  bool all_tags = false;
  Strings excluded_tags;
  /// The values that each of a test's labels may have. `*` is a wildcard.
  std::map<std::string, Strings> labels;
  /// The values of `--select` and `--exclude`.
  Strings selected;
  Strings excluded;
};

class Workspace;

/// Whether the file is at the path, or below it.
bool is_within(const std::string& file, const std::string& path);
/// Returns nothing if the text is not a table's name.
std::optional<TableName> name_in(const std::string& text);

/// Names and paths, of which one selects each test that the filters take. Empty if the filters are not that simple.
Strings plain_words(const Filters& filters);

/// The tests among `tests` that `--select` takes and `--exclude` does not. Throws for a selector that names nothing.
std::vector<const Test*> apply_selectors(std::vector<const Test*> tests, const Filters& filters, Workspace& workspace);

/// A path or a model that selects nothing adds to `errors`, as does an empty selection: such a mistake would
/// otherwise leave tests unrun in a green run.
std::vector<const Test*> select_tests(const Project& project, const Filters& filters, std::vector<Diagnostic>& errors);

/// The models with logic that a selection is about: those that it names, by file or by name, or else all.
std::vector<const Model*> select_models(const Project& project, const Filters& filters,
                                        const std::vector<const Test*>& selected);

/// Each model that has logic to test, with the number of its tests.
std::vector<RunResult::Coverage> coverage_of(const Project& project);

/// One of several parts of a suite, which together hold each test once.
struct Shard {
  /// Shards are numbered from 1.
  std::size_t number = 1;
  std::size_t count = 1;

  /// Parses `I/N`.
  static Shard parse(const std::string& text);
  /// This shard's tests, in the order given. Throws if it would check nothing although other shards would.
  [[nodiscard]] std::vector<const Test*> take(const std::vector<const Test*>& tests, const Project& project) const;
};

}  // namespace veritable
