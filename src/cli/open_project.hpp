#pragma once

#include <deque>

#include "cli/command.hpp"
#include "cli/selection.hpp"
#include "formats/formats.hpp"
#include "run/scheduler.hpp"

namespace veritable {

/// Which project to read and how, which of its tests to take, and how to run them.
struct ProjectOptions {
  /// The selection's arguments as typed: `PATH` or `FILE::TEST`.
  Strings paths;
  std::string folder;
  Filters filters;
  Shard shard;
  ReadOptions reading;
  /// If this is false and all the paths are test files, no other test file is read.
  bool reads_all_tests = false;
  /// The value of `--jobs`, which overrides the project's own setting.
  std::optional<std::size_t> jobs;
  std::optional<double> timeout_seconds;
  /// The name or address of the source that runs unit tests; empty for none.
  std::string engine;

  /// `--project`, and the formats' own settings.
  Flags project_flags();
  /// The paths, `-k`, `--model`, the tags, and the formats' own labels.
  Flags selection_flags();
  /// `--jobs` and `--timeout`.
  Flags running_flags();
  Flag engine_flag();
};

/// Finds the project, makes it the working directory, and returns the options for use from there.
ProjectOptions enter_project(ProjectOptions options);

/// The project in the working directory, once read, with the session and the workspaces that run its tests.
struct OpenProject {
  /// `options` are what `enter_project` returned.
  OpenProject(const ProjectOptions& options, const Context& context);
  OpenProject(const OpenProject&) = delete;
  OpenProject& operator=(const OpenProject&) = delete;
  ~OpenProject();

  /// The tests that the options select. A selection that looks like a mistake adds to `errors`.
  std::vector<const Test*> select();

  Session session;
  /// The first workspace is ready for use, once its deadline is started.
  std::deque<Workspace> workspaces;
  RunOptions running;
  Filters filters;
  Shard shard;
  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> warnings;
};

}  // namespace veritable
