#pragma once

#include <chrono>
#include <string>

#include "report/rendering.hpp"

namespace veritable {

/// A line for each test as it ends, then the explanations, then the totals, on standard output.
class TerminalReport final : public Listener {
 public:
  struct Options {
    bool verbose = false;
    /// Only what went wrong, and the totals.
    bool quiet = false;
    bool no_colour = false;
  };

  explicit TerminalReport(Options options);

  void progress(std::size_t done, std::size_t total, const std::string& waiting_for) override;
  void test_finished(const TestResult& test) override;
  void run_finished(const RunResult& run) override;

  /// A line that the next output replaces, once the wait has grown long.
  void show_activity(const std::string& text);
  void print(const std::string& text);
  [[nodiscard]] const Style& style() const { return style_; }

 private:
  [[nodiscard]] std::string totals(const RunResult& run) const;

  Options options_;
  Style style_;
  bool is_terminal_ = false;
  bool shows_progress_ = false;
  /// The last heading that was printed.
  std::string group_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Writes to standard output. A reader that has gone away is no reason to stop, or to change the exit code.
void write_output(const std::string& text);

}  // namespace veritable
