#pragma once

#include <memory>

#include "cli/command.hpp"
#include "report/terminal.hpp"

namespace veritable {

/// What goes to standard output.
struct OutputOptions {
  TerminalReport::Options terminal;
  std::string format = "text";

  /// `--verbose`, `--quiet`, `--no-color` and `--format`.
  Flags flags();
  [[nodiscard]] bool is_json() const { return format == "json"; }
  [[nodiscard]] std::unique_ptr<Listener> listener() const;
};

ExitCode exit_code(const RunResult& run);

}  // namespace veritable
