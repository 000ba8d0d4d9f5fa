#include <chrono>
#include <format>

#include "cli/commands.hpp"
#include "cli/open_project.hpp"
#include "cli/output.hpp"
#include "cli/whole_run.hpp"
#include "files/file.hpp"
#include "formats/chosen_source.hpp"
#include "formats/reading.hpp"
#include "report/report_folder.hpp"
#include "runner/audit_tests.hpp"
#include "sql/macro_variables.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

class AuditCommand final : public Command {
 public:
  Usage usage() override {
    Flags flags{
        {"-s,--source", &source_, "SOURCE",
         "The database to audit: a name or an address (default: the project's only source, or Vulcan's gateway)"},
        {"--start", time("start"), "TIME", "Vulcan, SQLMesh: audit a time-range model only from here"},
        {"--end", time("end"), "TIME", "And only up to here; a date counts whole"},
        {"--execution-time", time("execution_time"), "TIME", "What the clock shows (default: now)"},
    };
    flags.append_range(project_.selection_flags());
    flags.append_range(project_.project_flags());
    flags.append_range(project_.running_flags());
    flags.append_range(output_.flags());
    flags.append_range(Flags{
        {"--shard", Flag::Reader([this](const std::string& text) { project_.shard = Shard::parse(text); }), "I/N",
         "The Ith of N even parts of the selection, from 1", "Selection"},
        {"--fail-fast", &fail_fast_, "", "Stop at the first failure or error", "Running"},
        {"--report", &report_, "DIR", "Also write an HTML site and junit.xml here", "Output"},
        {"--junit", &junit_, "FILE", "Also write a JUnit XML report", "Output"},
    });
    return {.name = "audit",
            .summary = "Check a database against the audits, assertions and expectations that a project declares",
            .flags = std::move(flags),
            .examples = {{"audit", "Every rule, on the project's only source"},
                         {"audit --source dwh --model mart.orders", "The rules of one model"},
                         {"audit --source warehouse.duckdb --start 2024-03-01 --end 2024-03-07", "One week's rows"}},
            .notes =
                "Exit codes: 0 no blocking rule is broken; 1 one is, or a rule erred; 2 there is nothing to audit, or "
                "rules could not be read; 130 interrupted."};
  }

  ExitCode run(const Context& context) override {
    const auto listener = output_.listener();

    std::optional<OpenProject> opened;
    std::optional<ReportFolder> folder;
    auto run = timed_run(context, [&](RunResult& result) {
      project_.reading.for_audits = true;
      const auto tests = select(opened.emplace(enter_project(project_), context), context, result);
      if (!report_.empty()) opened->running.report_folder = folder.emplace(context.origin / report_).draft();
      opened->running.fail_fast = fail_fast_;
      result.project = fs::current_path().filename();
      run_tests(tests, opened->running, opened->workspaces, *listener, result);
      if (!result.tests.empty() && result.not_run == 0 && result.count(Status::skipped) == result.tests.size())
        result.errors.push_back({.message = "every selected audit was skipped, so nothing was checked"});
    });
    write_reports(folder, true, junit_, context, run);
    listener->run_finished(run);
    return exit_code(run);
  }

 private:
  Flag::Reader time(const char* name) {
    return [this, name](const std::string& text) {
      if (!Moment::parse(text)) throw Error("a date or a timestamp, such as 2024-03-01 or 2024-03-01T06:00:00");
      vars_ = vars_.merged_with(Node::map({{name, Node(Node::Kind::moment, text)}}));
    };
  }

  std::vector<const Test*> select(OpenProject& opened, const Context& context, RunResult& result) const {
    auto& project = opened.session.project;
    result.warnings = project.warnings;
    result.errors = project.errors;
    // Its audits would be lost.
    for (auto unnamed : project.unnamed_models) {
      unnamed.message = "a model cannot be read: " + unnamed.message;
      result.errors.push_back(std::move(unnamed));
    }
    auto& workspace = opened.workspaces.front();
    workspace.deadline.start(project_.timeout_seconds.value_or(Deadline::never));
    const auto rules = declared_rules(workspace);
    if (rules.empty() && !result.errors.empty()) return {};
    if (rules.empty()) {
      throw Error("the project declares nothing to audit", {},
                  "rules are a model's `audits` or `assertions` (Vulcan, SQLMesh), a joint's `assert`, `audit` or "
                  "`quality` (Rivet), or "
                  "`expectations` (Starlake)");
    }
    if (const auto window = Window::of(vars_); vars_.has("end") && window.end.seconds < window.start.seconds)
      throw Error("there is no time between --start and --end");
    const auto file = context.origin / source_;
    const bool is_path = source_.contains('.') && !source_.contains(':') && is_file(file);
    const auto source =
        chosen_source(is_path ? file.string() : source_, "the source", project, project_.reading, workspace);
    workspace.tidy_up();
    if (!source)
      throw Error("the project has no source to audit", {},
                  "give --source an address, or name one under `sources` in veritable.yaml");
    project.tests = audit_tests(rules, source, vars_);
    // An audit of a warehouse takes as long as its data is large.
    opened.running.timeout_seconds = project_.timeout_seconds.value_or(Deadline::never);
    opened.errors = result.errors;
    auto tests = opened.select();
    result.errors = opened.errors;
    return tests;
  }

  ProjectOptions project_;
  OutputOptions output_;
  std::string source_;
  Node vars_ = Node::map({});
  bool fail_fast_ = false;
  std::string junit_;
  std::string report_;
};

}  // namespace

std::unique_ptr<Command> audit_command() { return std::make_unique<AuditCommand>(); }

}  // namespace veritable
