#include <chrono>

#include "cli/authoring.hpp"
#include "cli/commands.hpp"
#include "cli/open_project.hpp"
#include "cli/output.hpp"
#include "cli/watching.hpp"
#include "cli/whole_run.hpp"
#include "formats/reading.hpp"
#include "report/report_folder.hpp"
#include "report/result_files.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

/// A report that was asked for must be written. One that the format writes unasked makes way, and stops no test.
void open_report(const std::string& asked_for, const Project& project, std::optional<ReportFolder>& report,
                 RunResult& run) {
  if (!asked_for.empty()) {
    report.emplace(asked_for);
  } else if (!project.report_folder.empty()) {
    const auto usual = fs::absolute(project.report_folder);
    collect_error(run.warnings, [&] { report.emplace(usual); });
    if (std::vector<Diagnostic> again; !report) collect_error(again, [&] { report.emplace(usual / "veritable"); });
  }
}

void write_result_files(const std::vector<ResultFile>& files, const Installation& installation, RunResult& run) {
  const Deadline none({});
  PythonWorker python(installation.tool_command(), none);
  const auto make_workbook = [&](const Node& rows) {
    auto reply = python.call({.body = Node::map({{"op", "write_workbook"}, {"rows", rows}})});
    if (reply.body.has("error")) throw Error("cannot make a workbook: " + reply.body["error"]["message"].text());
    return std::move(reply.bytes);
  };
  for (const auto& file : files) collect_error(run.errors, [&] { write_result_file(file, run, make_workbook); });
}

class TestCommand final : public Command {
 public:
  Usage usage() override {
    auto flags = project_.selection_flags();
    flags.append_range(project_.project_flags());
    flags.append_range(project_.running_flags());
    flags.append_range(output_.flags());
    flags.append_range(Flags{
        {"--shard", Flag::Reader([this](const std::string& text) { project_.shard = Shard::parse(text); }), "I/N",
         "The Ith of N even parts of the selection, from 1", "Selection"},
        project_.engine_flag(),
        {"-w,--watch", &watches_, "", "Keep running, and rerun the tests that each saved file affects", "Running"},
        {"--fail-fast", &fail_fast_, "", "Stop at the first failure or error", "Running"},
        {"--no-fail-fast", Flag::Switch([this] { fail_fast_ = false; })},
        {"--update-snapshots", &updates_snapshots_, "",
         "First rewrite the expected rows that fail with the actual ones", "Running"},
        {"--report,--outputDir", &report_, "DIR", "Also write an HTML site and junit.xml here", "Output"},
        {"--junit", &junit_, "FILE", "Also write a JUnit XML report", "Output"},
        {"-n,--no-outputs", &writes_no_outputs_, "", "CAT: write none of the project's outputs", "Output"},
        // SQLMesh's flag for what every run here is, and Starlake's for what every report here has.
        {"--local,--site", Flag::Switch([] {})},
    });
    return {.name = "test",
            .summary = "Run a project's tests",
            .flags = std::move(flags),
            .examples = {{"test", "All tests of the project in or above this folder"},
                         {"test tests/test_orders.yaml::test_vat", "One test"},
                         {"test models/orders.sql", "The tests of one model"},
                         {"test --watch", "Rerun tests as files are saved"},
                         {"test -t smoke --shard 1/4 --junit report.xml",
                          "A quarter of the tests with a tag, and a report for CI"}},
            .notes =
                "Exit codes: 0 all passed; 1 a test failed or erred; 2 tests could not be found or read; "
                "130 interrupted."};
  }

  ExitCode run(const Context& context) override {
    if (!junit_.empty()) junit_ = context.origin / junit_;
    if (!report_.empty()) report_ = context.origin / report_;
    // A report says which models have no test, and for that all tests must be read.
    project_.reads_all_tests = !report_.empty();
    if (watches_) return watch(context);
    const auto listener = output_.listener();
    const auto result = *run_once(context, *listener);
    listener->run_finished(result);
    return exit_code(result);
  }

 private:
  ExitCode watch(const Context& context) {
    if (updates_snapshots_)
      throw Error("--watch and --update-snapshots exclude each other", {},
                  "every mistake that you saved would become the expected result");
    entered_ = enter_project(project_);
    watch_.emplace();
    if (!junit_.empty()) watch_->ignore(junit_);
    keep_watching(*watch_, [&](Listener& listener) { return run_once(context, listener); }, output_, context.stop);
    return ExitCode::interrupted;
  }

  /// Runs the tests and writes the reports. Only a watch that has no news gives nothing.
  std::optional<RunResult> run_once(const Context& context, Listener& listener) {
    std::optional<OpenProject> opened;
    std::optional<ReportFolder> folder;
    bool has_news = true;
    auto run = timed_run(context, [&](RunResult& result) {
      if (!entered_) entered_ = enter_project(project_);
      const auto snapshots = updates_snapshots_ ? update_and_show(*entered_, output_, context) : Snapshots();
      auto tests = opened.emplace(*entered_, context).select();
      if (watch_) tests = watch_->stale(tests, opened->workspaces.front(), opened->running);
      has_news = !watch_ || watch_->has_news(opened->errors);
      if (!has_news) return;
      run_selected(tests, *opened, listener, folder, result);
      snapshots.annotate(result.tests);
    });
    if (!has_news) return std::nullopt;
    if (opened && !writes_no_outputs_)
      write_result_files(opened->session.project.result_files, context.installation, run);
    write_reports(folder, !report_.empty(), junit_, context, run);
    return run;
  }

  void run_selected(const std::vector<const Test*>& tests, OpenProject& opened, Listener& listener,
                    std::optional<ReportFolder>& report, RunResult& run) {
    run.errors = opened.errors;
    run.warnings = opened.warnings;
    opened.running.fail_fast = fail_fast_;
    open_report(report_, opened.session.project, report, run);
    if (report) {
      opened.running.report_folder = report->draft();
      run.project = fs::current_path().filename();
      run.coverage = coverage_of(opened.session.project);
    }
    run_tests(tests, opened.running, opened.workspaces, listener, run);
    if (watch_) watch_->complete(run, opened.running);
    if (!run.tests.empty() && run.not_run == 0 && run.count(Status::skipped) == run.tests.size()) {
      run.errors.push_back({.message = "every selected test was skipped, so nothing was checked"});
    }
  }

  ProjectOptions project_;
  std::optional<ProjectOptions> entered_;
  std::optional<Watch> watch_;
  OutputOptions output_;
  bool watches_ = false;
  bool fail_fast_ = false;
  bool updates_snapshots_ = false;
  bool writes_no_outputs_ = false;
  std::string junit_;
  std::string report_;
};

}  // namespace

std::unique_ptr<Command> test_command() { return std::make_unique<TestCommand>(); }

}  // namespace veritable
