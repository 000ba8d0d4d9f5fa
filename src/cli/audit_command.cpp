#include "cli/commands.hpp"
#include "cli/whole_run.hpp"
#include "formats/formats.hpp"
#include "run/builds/audits.hpp"
#include "sql/variables.hpp"

namespace veritable {
namespace {

class AuditCommand final : public Command {
 public:
  Usage usage() override {
    Flags flags{
        {"-s,--source", &source_, "SOURCE", "The database to audit: a name or an address (default: the project's own)"},
        {"--start", time("start"), "TIME", "Audit a time-range model only from here"},
        {"--end", time("end"), "TIME", "And only up to here; a date counts whole"},
        {"--execution-time", time("execution_time"), "TIME", "What the clock shows (default: now)"},
    };
    flags.append_range(request_.flags());
    flags.append_range(request_.verdict_flags());
    std::ranges::find(flags, "-s,--select", &Flag::names)->names = "--select";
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
    const auto listener = request_.output.listener(context.secrets);
    RunResult result;
    WholeRun whole(request_, context, result);
    std::optional<OpenProject> opened;
    whole.attempt([&] {
      whole.open_report();
      request_.project.reading.for_audits = true;
      const auto tests = select(opened.emplace(enter_project(request_.project), context), context, result);
      whole.run_tests(tests, *opened, *listener);
      whole.require_a_verdict("audit");
    });
    whole.write_reports();
    listener->run_finished(result);
    return exit_code(result);
  }

 private:
  Flag::Reader time(const char* name) {
    return [this, name](const std::string& text) {
      if (!Timestamp::parse(text)) throw Error("a date or a timestamp, such as 2024-03-01 or 2024-03-01T06:00:00");
      vars_ = vars_.merged_with(Node::map({{name, Node(Node::Kind::timestamp, text)}}));
    };
  }

  std::vector<const Test*> select(OpenProject& opened, const Context& context, RunResult& result) const {
    auto& project = opened.session.project;
    result.warnings = project.warnings;
    result.errors = project.errors;
    // An unreadable model is an error here, and not a warning, because its audits would be lost.
    for (auto unnamed : project.unnamed_models) {
      unnamed.message = "a model cannot be read: " + unnamed.message;
      result.errors.push_back(std::move(unnamed));
    }
    auto& workspace = opened.workspaces.front();
    // An audit of a warehouse takes as long as its data is large.
    const double timeout_seconds = request_.project.timeout_seconds.value_or(Deadline::never);
    workspace.deadline.start(timeout_seconds);
    const auto rules = declared_rules(workspace);
    if (rules.empty() && !result.errors.empty()) return {};
    if (rules.empty()) {
      throw Error("the project declares nothing to audit", {}, "rules are " + for_each_format(&Format::rules_are_in));
    }
    if (const auto window = Window::of(vars_); vars_.has("end") && window.end.seconds < window.start.seconds)
      throw Error("there is no time between --start and --end");
    const auto source =
        chosen_source(context.anchored(source_), "the source", project, request_.project.reading, workspace);
    workspace.tidy_up();
    if (!source)
      throw Error("the project has no source to audit", {},
                  "give --source an address, or name one under `sources` in veritable.yaml");
    if (const auto* unusable = std::get_if<Source::Unusable>(&source->address))
      throw Error(unusable->fault).at(source->where);
    project.tests = audit_tests(rules, source, vars_);
    opened.running.timeout_seconds = timeout_seconds;
    opened.errors = result.errors;
    auto tests = opened.select();
    result.errors = opened.errors;
    return tests;
  }

  RunRequest request_;
  std::string source_;
  Node vars_ = Node::map({});
};

}  // namespace

std::unique_ptr<Command> audit_command() { return std::make_unique<AuditCommand>(); }

}  // namespace veritable
