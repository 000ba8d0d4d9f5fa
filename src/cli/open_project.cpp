#include "cli/open_project.hpp"

#include <algorithm>
#include <thread>

#include "base/format.hpp"
#include "files/file.hpp"
#include "formats/formats.hpp"
#include "formats/reading.hpp"
#include "platform/system.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

// Each worker holds a database, and past this many a suite waits on its start more than on its tests.
constexpr std::size_t most_default_jobs = 8;

fs::path existing(const std::string& written, const fs::path& first_base) {
  std::error_code failure;
  for (const auto& base : {first_base, fs::current_path()}) {
    // Only the folder is resolved, so that a test file that is a link keeps its place in the project.
    const auto path = (base / written).lexically_normal();
    if (fs::is_directory(path, failure)) return fs::canonical(path);
    if (fs::exists(path, failure)) return fs::canonical(path.parent_path()) / path.filename();
  }
  throw Error(formatted("there is no file or folder {}", written), {},
              written.contains('/') || written.contains('.') ? "" : "-k selects tests by name");
}

void run_on_engine(const std::string& engine, Project& project, Host& host) {
  const auto source = named_source(engine, "--engine", "--engine", project, host);
  for (auto& test : project.tests) {
    if (auto* unit = std::get_if<UnitTest>(&test.body)) unit->engine = source;
  }
}

/// The formats' own flags: those that select tests, or the others.
Flags flags_of_formats(ProjectOptions& options, bool selecting) {
  Flags flags;
  for (const auto* format : all_formats()) {
    for (const auto& [name, value, help, key, selects] : format->flags) {
      if (selects != selecting) continue;
      // Formats may share a flag.
      if (const auto same = std::ranges::find(flags, name, &Flag::names); same != flags.end()) {
        same->group += formatted(" and {}", format->name);
        continue;
      }
      auto& flag = flags.emplace_back(std::string(name), Flag::Switch(), std::string(value), std::string(help),
                                      formatted("For {}", format->name));
      if (!selects) {
        flag.target = &options.reading.settings[std::string(key)];
      } else if (auto& labels = options.filters.labels[std::string(key)]; value.empty()) {
        flag.target = Flag::Switch([&labels, name] { labels.emplace_back(name.substr(2)); });
      } else {
        flag.target = &labels;
      }
    }
  }
  return flags;
}

}  // namespace

Flags ProjectOptions::project_flags() {
  Flags flags{{"-p,--project,--paths", &folder, "DIR", "The project's folder", "Project"}};
  flags.append_range(flags_of_formats(*this, false));
  return flags;
}

Flags ProjectOptions::selection_flags() {
  const std::string group = "Selection";
  Flags flags{
      {"selection", &paths, "PATH", "Test files, model files, folders, or FILE::TEST"},
      {"-k", &filters.patterns, "PATTERN", "Tests whose FILE::TEST holds the text, or matches it if it has a *", group},
      {"--model,--target,--select-model", &filters.models, "NAME", "Tests of this model or joint; * is a wildcard",
       group},
      {"-s,--select", &filters.selected, "SELECTOR...",
       "Tests, or tests of models, by name, tag:T or path; +M is M and its ancestors, M+ its descendants", group},
      {"--exclude", &filters.excluded, "SELECTOR...", "Leave out what these select", group},
      {"-t,--tag", &filters.tags, "TAG", "Tests with any of these tags", group},
      {"--tag-all", &filters.all_tags, "", "Require all the tags", group},
      {"--exclude-tag", &filters.excluded_tags, "TAG", "Leave out tests with this tag", group},
  };
  flags.append_range(flags_of_formats(*this, true));
  return flags;
}

Flags ProjectOptions::running_flags() {
  return {
      {"-j,--jobs", whole_number(jobs, 1, 256), "N", "Tests to run at once (default: the cores, up to 8)", "Running"},
      {"--timeout", seconds(timeout_seconds), "S",
       "Seconds for each test (default: 60; 600 with jobs; none for CAT and audits)", "Running"},
  };
}

Flag ProjectOptions::engine_flag() {
  return {"--engine", &engine, "SOURCE", "Run unit tests on this source, untranslated: its name or its address",
          "Running"};
}

ProjectOptions enter_project(ProjectOptions options) {
  const auto stated = options.folder.empty() ? fs::current_path() : existing(options.folder, fs::current_path());
  std::vector<fs::path> paths;
  for (const auto& argument : options.paths) {
    const auto mark = std::min(argument.find("::"), argument.size());
    paths.push_back(existing(argument.substr(0, mark), stated));
    options.filters.paths.push_back({.test = argument.substr(std::min(mark + 2, argument.size()))});
  }
  const auto start = options.folder.empty() && !paths.empty() ? paths[0] : stated;
  const auto root = find_project(start);
  if (!root)
    throw Error(formatted("there is no project in {} or above it", start.string()), {},
                formatted("`veritable init` starts one. A project has {}", for_each_format(&Format::marker)));

  for (std::size_t index = 0; index < paths.size(); ++index) {
    auto& path = options.filters.paths[index].path;
    path = paths[index].lexically_relative(*root);
    if (path.starts_with("../") || path == "..") {
      throw Error(formatted("{} is outside the project {}", options.paths[index], root->string()), {},
                  "run one project at a time");
    }
  }
  if (!options.reads_all_tests && std::ranges::all_of(options.filters.paths, is_test_file, &Filters::Path::path)) {
    for (const auto& path : options.filters.paths) options.reading.only_files.push_back(path.path);
  }
  if (!options.reads_all_tests) options.reading.only_words = plain_words(options.filters);
  fs::current_path(*root);
  return options;
}

OpenProject::OpenProject(const ProjectOptions& options, const Context& context)
    : session(context.installation, context.stop, context.secrets), filters(options.filters), shard(options.shard) {
  auto& project = session.project;
  auto& first = workspaces.emplace_back(session);
  first.open_sandbox_in_background();
  first.deadline.start(options.timeout_seconds.value_or(usual_timeout_seconds));
  read_project(project, options.reading, first);
  first.tidy_up();

  if (!options.engine.empty()) run_on_engine(context.anchored(options.engine), project, first);
  running.jobs = options.jobs.value_or(project.jobs.value_or(std::min(usable_cores(), most_default_jobs)));
  running.timeout_seconds = options.timeout_seconds;
  errors = project.errors;
  warnings = project.warnings;
  for (auto unnamed : project.unnamed_models) {
    unnamed.message = "a model cannot be read: " + unnamed.message;
    warnings.push_back(std::move(unnamed));
  }
}

// Freeing a large project takes as long as a test, so nothing waits for it.
OpenProject::~OpenProject() {
  workspaces.clear();
  try {
    std::thread([project = std::move(session.project)] {}).detach();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has then been freed here.
  }
}

std::vector<const Test*> OpenProject::select() {
  auto selected = select_tests(session.project, filters, errors);
  std::vector<const Test*> share;
  auto& workspace = workspaces.front();
  workspace.deadline.start(running.timeout_seconds.value_or(usual_timeout_seconds));
  collect_error(errors,
                [&] { share = shard.take(apply_selectors(std::move(selected), filters, workspace), session.project); });
  workspace.tidy_up();
  return share;
}

}  // namespace veritable
