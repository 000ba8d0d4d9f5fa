#include "cli/output.hpp"

#include <algorithm>
#include <iostream>

#include "report/github.hpp"
#include "report/json_report.hpp"
#include "report/masking.hpp"

namespace veritable {

Flags OutputOptions::flags() {
  const std::string group = "Output";
  return {
      {"-v,--verbose", &terminal.verbose, "",
       "Durations, unchecked columns, the SQL that ran, and more of each difference", group},
      {"-q,--quiet", &terminal.quiet, "", "Only what went wrong, and the totals", group},
      {"--no-color", &terminal.no_colour, "", "As with NO_COLOR set", group},
      {"-f,--format", &format, "FORMAT", "What goes to standard output", group, {"text", "json"}},
  };
}

std::unique_ptr<Listener> OutputOptions::listener(const Secrets& secrets) const {
  auto report = is_json() ? std::unique_ptr<Listener>(std::make_unique<JsonReport>())
                          : std::make_unique<TerminalReport>(terminal);
  if (is_github_actions()) report = std::make_unique<AnnotatedReport>(std::move(report), is_json() ? stderr : stdout);
  return std::make_unique<MaskedReport>(std::move(report), secrets);
}

void OutputOptions::tell(const std::string& text) const {
  if (is_json()) {
    std::cerr << without_workflow_commands(text);
  } else {
    write_output(text);
  }
}

std::string shell_word(const std::string& text) {
  const bool is_plain = std::ranges::all_of(text, [](char character) {
    return is_word_character(character) || std::string_view("./:-").contains(character);
  });
  return printable(is_plain ? text : "'" + replace_all(text, "'", "'\\''") + "'");
}

}  // namespace veritable
