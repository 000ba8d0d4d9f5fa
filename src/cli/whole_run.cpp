#include "cli/whole_run.hpp"

#include <algorithm>
#include <chrono>

#include "base/format.hpp"
#include "formats/reading.hpp"
#include "platform/replacing.hpp"
#include "report/masking.hpp"
#include "report/result_files.hpp"

namespace veritable {
namespace fs = std::filesystem;

Flags RunRequest::flags() {
  auto all = project.selection_flags();
  all.append_range(project.project_flags());
  all.append_range(project.running_flags());
  all.append_range(output.flags());
  all.append_range(Flags{
      {"--shard", Flag::Reader([this](const std::string& text) { project.shard = Shard::parse(text); }), "I/N",
       "The Ith of N even parts of the selection, from 1", "Selection"},
      {"--report,--outputDir", &report, "DIR", "Also write an HTML site and junit.xml here", "Output"},
  });
  return all;
}

Flags RunRequest::verdict_flags() {
  return {
      {"--fail-fast", &fail_fast, "", "Stop at the first failure or error", "Running"},
      {"--no-fail-fast", Flag::Switch([this] { fail_fast = false; })},
      {"--junit", &junit, "FILE", "Also write a JUnit XML report", "Output"},
  };
}

WholeRun::WholeRun(const RunRequest& request, const Context& context, RunResult& result)
    : request_(request), context_(context), result_(result) {
  if (!request.junit.empty()) check_replaceable(context.origin / request.junit, ResultFile::Format::junit);
}

void WholeRun::attempt(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  result_.started = std::chrono::system_clock::now();
  try {
    work();
  } catch (const Error& error) {
    if (!context_.stop.stop_requested()) result_.errors.push_back(error.diagnostic);
  } catch (const Stopped& stop) {
    if (!context_.stop.stop_requested()) result_.errors.push_back(stop.diagnostic);
  } catch (const std::exception& error) {
    result_.errors.push_back({.message = error.what()});
  }
  result_.interrupted = context_.stop.stop_requested();
  result_.duration_ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// A report that was asked for must be written. A format's default one falls back to a subfolder, and stops no test.
void WholeRun::open_report(const std::string& usual) {
  if (report_) return;
  if (!request_.report.empty()) {
    report_.emplace(context_.origin / request_.report);
  } else if (!usual.empty()) {
    const auto folder = fs::absolute(usual);
    collect_error(result_.warnings, [&] { report_.emplace(folder); });
    if (std::vector<Diagnostic> again; !report_) collect_error(again, [&] { report_.emplace(folder / "veritable"); });
  }
}

void WholeRun::run_tests(std::span<const Test* const> tests, OpenProject& opened, Listener& listener) {
  opened.running.fail_fast = request_.fail_fast;
  opened.running.keeps_sql = report_ || request_.output.terminal.verbose;
  if (report_) opened.running.report_folder = report_->draft();
  veritable::run_tests(tests, opened.running, opened.workspaces, listener, result_);
}

void WholeRun::require_a_verdict(std::string_view noun) {
  if (result_.not_run > 0 || context_.stop.stop_requested()) return;
  // Where all are skipped, a shard may be left with no test and no error.
  const bool is_explained = result_.tests.empty() && !result_.errors.empty();
  if (!is_explained && result_.count(Status::skipped) == result_.tests.size())
    result_.errors.push_back({.message = formatted("every selected {} was skipped, so nothing was checked", noun)});
}

void WholeRun::write_reports(const Node& more) {
  if (report_) {
    collect_error(request_.report.empty() ? result_.warnings : result_.errors, [&] {
      result_.project = fs::current_path().filename();
      result_.report = report_->publish(masked(result_, context_.secrets), more).lexically_proximate(context_.origin);
    });
  }
  if (request_.junit.empty()) return;
  collect_error(result_.errors, [&] {
    check_replaceable(context_.origin / request_.junit, ResultFile::Format::junit);
    write_atomically(context_.origin / request_.junit, junit_xml(masked(result_, context_.secrets)));
  });
}

ExitCode exit_code(const RunResult& run) {
  if (run.interrupted) return ExitCode::interrupted;
  if (!run.errors.empty()) return ExitCode::discovery;
  return std::ranges::any_of(run.tests, went_wrong) ? ExitCode::failed : ExitCode::passed;
}

}  // namespace veritable
