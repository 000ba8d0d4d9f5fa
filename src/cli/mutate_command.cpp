#include <algorithm>
#include <chrono>

#include "cli/commands.hpp"
#include "cli/open_project.hpp"
#include "cli/output.hpp"
#include "files/json.hpp"
#include "formats/reading.hpp"
#include "mutate/judging.hpp"
#include "report/github.hpp"
#include "report/mutation_report.hpp"
#include "report/report_folder.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

/// Nobody gates on one percent or less, so such a number is a fraction.
double percent_in(std::string_view text) {
  const bool has_sign = text.ends_with('%');
  auto number = Decimal::parse(text.substr(0, text.size() - (has_sign ? 1 : 0)));
  if (number && !has_sign && *number <= Decimal::of(1)) number = *number * Decimal::of(100);
  if (!number || number->negative() || *number > Decimal::of(100))
    throw Error("it must be a percentage from 0 to 100, or a fraction such as 0.8");
  return number->to_double();
}

/// Under GitHub Actions each survivor is a warning at its line.
void annotate(const MutationResult& result, std::FILE* stream) {
  struct Silent final : Listener {
    void run_finished(const RunResult& /*run*/) override {}
  };
  auto run = result.run;
  for (const auto& model : result.models) {
    for (auto& survivor : survivors_of(model)) {
      survivor.message.insert(0, "a mutant survived: ");
      run.warnings.push_back(std::move(survivor));
    }
  }
  AnnotatedReport(std::make_unique<Silent>(), stream).run_finished(run);
}

class MutateCommand final : public Command {
 public:
  Usage usage() override {
    auto flags = project_.selection_flags();
    flags.append_range(project_.project_flags());
    flags.append_range(project_.running_flags());
    flags.append_range(output_.flags());
    std::ranges::find(flags, "-v,--verbose", &Flag::names)->help = "List every mutant, and every model with no score";
    flags.append_range(Flags{
        {"--shard", Flag::Reader([this](const std::string& text) { shard_ = Shard::parse(text); }), "I/N",
         "One of N parts of the models, each with all its tests", "Selection"},
        project_.engine_flag(),
        {"--min-score", Flag::Reader([this](const std::string& text) { min_score_ = percent_in(text); }), "PERCENT",
         "Exit with 1 if fewer of all the mutants are caught", "Running"},
        {"--report", &report_, "DIR", "Also write an HTML site here", "Output"},
    });
    return {.name = "mutate",
            .summary = "Put small faults in the models, and show those that no test notices",
            .flags = std::move(flags),
            .examples = {{"mutate", "Every model that has tests"},
                         {"mutate models/orders.sql", "One model"},
                         {"mutate --min-score 80 --report mutants", "Fail CI under 80%, and write a report"}},
            .notes =
                "No file of the project is changed. Exit codes: 0 scored; 1 under --min-score, or a test does not pass "
                "unmutated; 2 nothing could be scored, or tests could not be found or read; 130 interrupted."};
  }

  ExitCode run(const Context& context) override {
    const auto start = std::chrono::steady_clock::now();
    TerminalReport terminal(output_.terminal);
    MutationResult result{.run = {.started = std::chrono::system_clock::now()}, .min_score = min_score_};
    auto& run = result.run;
    std::optional<ReportFolder> folder;
    try {
      OpenProject opened(enter_project(project_), context);
      if (!report_.empty()) folder.emplace(context.origin / report_);
      judge(opened, terminal, result);
    } catch (const Error& error) {
      if (!context.stop.stop_requested()) run.errors.push_back(error.diagnostic);
    }
    run.interrupted = context.stop.stop_requested();
    run.duration_ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    if (folder) {
      collect_error(run.errors, [&] {
        folder->publish(run, Node::map({{"mutation", describe_for_site(result)}}));
        run.report = (folder->draft().parent_path() / "index.html").lexically_proximate(context.origin);
      });
    }
    terminal.print(output_.is_json() ? to_json(describe(result)) + "\n"
                                     : render(result, output_.terminal, terminal.style()));
    if (is_github_actions()) annotate(result, output_.is_json() ? stderr : stdout);
    const auto code = exit_code(run);
    return code == ExitCode::passed && result.is_under_minimum() ? ExitCode::failed : code;
  }

 private:
  void judge(OpenProject& opened, TerminalReport& terminal, MutationResult& result) const {
    const auto tests = opened.select();
    auto& run = result.run;
    run.project = std::filesystem::current_path().filename();
    run.errors = opened.errors;
    run.warnings = opened.warnings;
    if (tests.empty()) return;
    // Mutants run on workers of their own.
    opened.workspaces.clear();
    const auto show = [&](const std::string& activity) {
      if (!output_.is_json()) terminal.show_activity(activity);
    };
    const mutate::Scope scope{.tests = tests,
                              .models = select_models(opened.session.project, opened.filters, tests),
                              .shards = shard_.count,
                              .shard = shard_.number - 1};
    mutate::judge_mutants(opened.session, scope, opened.running, show, result);
    if (result.score().percent()) return;
    throw Error("no model was scored", {},
                formatted("{}a model needs SQL, and selected tests that pass as it is written",
                          shard_.count > 1 ? "each shard needs a model; " : ""));
  }

  ProjectOptions project_;
  OutputOptions output_;
  Shard shard_;
  std::optional<double> min_score_;
  std::string report_;
};

}  // namespace

std::unique_ptr<Command> mutate_command() { return std::make_unique<MutateCommand>(); }

}  // namespace veritable
