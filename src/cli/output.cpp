#include "cli/output.hpp"

#include "report/github.hpp"
#include "report/json_report.hpp"

namespace veritable {

Flags OutputOptions::flags() {
  const std::string group = "Output";
  return {
      {"-v,--verbose", &terminal.verbose, "", "Durations, unchecked columns, and more of each difference", group},
      {"-q,--quiet", &terminal.quiet, "", "Only what went wrong, and the totals", group},
      {"--no-color", &terminal.no_colour, "", "As with NO_COLOR set", group},
      {"-f,--format", &format, "FORMAT", "What goes to standard output", group, {"text", "json"}},
  };
}

std::unique_ptr<Listener> OutputOptions::listener() const {
  auto report = is_json() ? std::unique_ptr<Listener>(std::make_unique<JsonReport>())
                          : std::make_unique<TerminalReport>(terminal);
  if (!is_github_actions()) return report;
  return std::make_unique<AnnotatedReport>(std::move(report), is_json() ? stderr : stdout);
}

ExitCode exit_code(const RunResult& run) {
  if (run.interrupted) return ExitCode::interrupted;
  if (!run.errors.empty()) return ExitCode::discovery;
  return run.count(Status::failed) + run.count(Status::error) > 0 ? ExitCode::failed : ExitCode::passed;
}

}  // namespace veritable
