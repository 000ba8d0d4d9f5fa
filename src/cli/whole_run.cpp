#include "cli/whole_run.hpp"

#include "files/replacing.hpp"
#include "formats/reading.hpp"
#include "report/junit.hpp"

namespace veritable {

RunResult timed_run(const Context& context, const std::function<void(RunResult&)>& work) {
  const auto start = std::chrono::steady_clock::now();
  RunResult run{.started = std::chrono::system_clock::now()};
  try {
    work(run);
  } catch (const Error& error) {
    if (!context.stop.stop_requested()) run.errors.push_back(error.diagnostic);
  } catch (const std::exception& error) {
    run.errors.push_back({.message = error.what()});
  }
  run.interrupted = context.stop.stop_requested();
  run.duration_ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  return run;
}

void write_reports(std::optional<ReportFolder>& site, bool asked_for, const std::string& junit, const Context& context,
                   RunResult& run) {
  if (site) {
    collect_error(asked_for ? run.errors : run.warnings, [&] {
      site->publish(run);
      run.report = (site->draft().parent_path() / "index.html").lexically_proximate(context.origin);
    });
  }
  if (!junit.empty()) collect_error(run.errors, [&] { write_atomically(context.origin / junit, junit_xml(run)); });
}

}  // namespace veritable
