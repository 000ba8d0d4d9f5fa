#include "report/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "base/format.hpp"
#include "platform/environment.hpp"
#include "report/github.hpp"

namespace veritable {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";
constexpr auto patience = std::chrono::milliseconds(300);

std::string duration_text(double milliseconds) {
  return milliseconds < 1000 ? formatted("{:.0f} ms", milliseconds) : formatted("{:.2f} s", milliseconds / 1000);
}

}  // namespace

void write_output(const std::string& text) {
  const auto safe = without_workflow_commands(text);
  (void)std::fwrite(safe.data(), 1, safe.size(), stdout);
  (void)std::fflush(stdout);
}

TerminalReport::TerminalReport(Options options)
    : options_(options), is_terminal_(isatty(STDOUT_FILENO) != 0 && environment("TERM") != "dumb") {
  style_.verbose = options.verbose;
  style_.colour =
      !options.no_colour && environment("NO_COLOR").empty() && (is_terminal_ || !environment("FORCE_COLOR").empty());
  if (winsize size{}; is_terminal_ && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    style_.width = size.ws_col;
}

void TerminalReport::print(const std::string& text) {
  write_output(std::exchange(shows_progress_, false) ? std::string(erase_line) + text : text);
}

void TerminalReport::progress(std::size_t done, std::size_t total, const std::string& waiting_for) {
  if (is_terminal_) show_activity(formatted("{}/{} tests, {}", done, total, waiting_for));
}

void TerminalReport::show_activity(const std::string& text) {
  const auto elapsed = std::chrono::steady_clock::now() - start_;
  if (!is_terminal_ || elapsed < patience) return;
  const auto line = formatted("{:.1f} s  {}", std::chrono::duration<double>(elapsed).count(),
                              replace_all(printable(text), "\n", " "));
  print(style_.paint(truncated(line, style_.width - 1), Ink::dim));
  shows_progress_ = true;
}

void TerminalReport::test_finished(const TestResult& test) {
  if (options_.quiet) return;
  std::string text;
  if (const auto group = group_of(test); std::exchange(group_, group) != group)
    text += style_.paint(printable(group_), Ink::bold) + "\n";
  text += formatted("  {} {}", badge(test.status, style_), printable(test.name));
  const bool is_explained_later = went_wrong(test);
  if (!is_explained_later && !test.message.empty())
    text += style_.paint(" (" + printable(test.message) + ")", Ink::dim);
  if (options_.verbose) text += style_.paint("  " + duration_text(test.duration_ms), Ink::dim);
  text += "\n";
  for (const auto& note : options_.verbose ? test.notes : Strings())
    text += style_.paint("        " + printable(note), Ink::dim) + "\n";
  if (options_.verbose && !is_explained_later) text += render_details(test, style_) + render_sql(test, style_);
  print(text);
}

std::string TerminalReport::totals(const RunResult& run) const {
  Strings parts;
  const auto add = [&](std::size_t count, const std::string& text, Ink ink) {
    if (count > 0) parts.push_back(style_.paint(text, ink));
  };
  add(1, formatted("{} passed", run.count(Status::passed)), run.count(Status::passed) > 0 ? Ink::green : Ink::bold);
  add(run.count(Status::failed), formatted("{} failed", run.count(Status::failed)), Ink::red);
  add(run.count(Status::error), count_of(run.count(Status::error), "error"), Ink::red);
  add(run.count(Status::skipped), formatted("{} skipped", run.count(Status::skipped)), Ink::yellow);
  add(run.not_run, formatted("{} not run", run.not_run), Ink::yellow);
  add(run.tests.empty() ? 0 : run.errors.size(), count_of(run.errors.size(), "project error"), Ink::red);
  return formatted("{}{} in {}\n", run.interrupted ? "Interrupted: " : "", join(parts, ", "),
                   duration_text(run.duration_ms));
}

void TerminalReport::run_finished(const RunResult& run) {
  Strings sections;
  if (!group_.empty()) sections.emplace_back();
  auto warnings = run.warnings;
  for (const auto& test : run.tests) warnings.append_range(test.warnings);
  std::set<std::string> seen;
  for (const auto& warning : warnings) {
    if (auto text = render(warning, "warning", style_); !options_.quiet && seen.insert(text).second)
      sections.push_back(std::move(text));
  }
  for (const auto& test : run.tests) {
    if (went_wrong(test)) sections.push_back(render(test, style_) + (options_.verbose ? render_sql(test, style_) : ""));
  }
  for (const auto& error : run.errors) sections.push_back(render(error, "error", style_));
  if (!run.tests.empty() || run.interrupted) sections.push_back(totals(run));
  if (!run.report.empty() && !run.tests.empty() && !options_.quiet)
    sections.back() += style_.paint("Report: " + printable(run.report), Ink::dim) + "\n";
  print(join(sections, "\n"));
}

}  // namespace veritable
