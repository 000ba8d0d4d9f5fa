#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace veritable {

struct ComparedRows;

/// One row of a failure, ready to print.
struct Difference {
  enum class Kind : std::uint8_t { missing, unexpected, changed, misplaced };

  Kind kind = Kind::changed;
  /// A cell for each of the failure's columns, or none where that side has no row.
  Strings expected;
  Strings actual;
  /// The columns that differ, where both sides have a row.
  std::vector<std::size_t> cells;
  /// Where the expected row is written.
  Location where;
};

/// A check that does not hold.
struct Failure {
  /// What the differences' `expected` and `actual` are.
  enum class Sides : std::uint8_t { expected_and_actual, first_and_second, before_and_after };

  /// What was checked: a model, a CTE or an assertion.
  std::string subject;
  std::string summary;
  Location where;
  Strings columns;
  /// A sample; `omitted` counts the rest.
  std::vector<Difference> differences;
  std::size_t omitted = 0;
  Strings notes;
  Sides sides = Sides::expected_and_actual;
};

struct SqlRun {
  std::string label;
  std::string text;
  /// Whether this is a template's output, which `-v` shows even for a test that passed.
  bool is_from_template = false;
};

/// A record that a load did not take.
struct Rejection {
  struct Fault {
    /// Empty if the record is broken as a whole.
    std::string column;
    std::string reason;
    /// The faulty value. Unset if the value is NULL, or must not be shown.
    std::optional<std::string> text;
  };

  Location where;
  std::vector<Fault> faults;

  [[nodiscard]] std::string describe() const;
};

/// Each record that is read is accepted, rejected or filtered.
struct LoadSummary {
  std::size_t read = 0;
  std::size_t accepted = 0;
  std::size_t rejected = 0;
  std::size_t filtered = 0;
  /// The first few of the rejected records.
  std::vector<Rejection> rejections;
};

enum class Status : std::uint8_t { passed, failed, error, skipped };

constexpr std::string_view name_of(Status status) {
  return std::array{"passed", "failed", "error", "skipped"}.at(static_cast<std::size_t>(status));
}

constexpr std::string_view name_of(Difference::Kind kind) {
  return std::array{"missing", "unexpected", "changed", "misplaced"}.at(static_cast<std::size_t>(kind));
}

struct TestResult {
  std::string id;
  std::string name;
  Location where;
  std::string description;
  std::string subject;
  std::string suite;
  std::string full_name;
  std::string project_file;
  std::vector<std::pair<std::string, std::string>> definition;
  Status status = Status::passed;
  /// False for a generated test that turned out not to apply, which no report shows.
  bool applies = true;
  /// One line: why the test did not pass, or what a pass leaves unsaid.
  std::string message;
  std::optional<Diagnostic> error;
  /// Why the test ended in an error, and whether that was a timeout.
  Error::Cause cause = Error::Cause::input;
  bool was_stopped = false;
  std::vector<Failure> failures;
  std::vector<Diagnostic> warnings;
  /// Remarks that the terminal shows only with `-v`.
  Strings notes;
  /// What the user's Python printed.
  std::string output;
  std::vector<SqlRun> sql;
  std::optional<LoadSummary> load;
  /// Each check of rows, if the session keeps them.
  std::vector<std::shared_ptr<const ComparedRows>> compared;
  /// Files that the test left in the report's folder, by their paths in that folder.
  Strings attachments;
  std::chrono::system_clock::time_point started;
  double duration_ms = 0;
};

/// A file that a project asks each run's results to be written to.
struct ResultFile {
  enum class Format : std::uint8_t { junit, json, yaml, trx, xlsx };

  Format format = Format::junit;
  /// `{timestamp}` in the path stands for the time of the run.
  std::string path;
  /// The project file whose tests are reported.
  std::string tests;
};

/// A whole run, in the tests' order.
struct RunResult {
  /// A model, a task or a table, and how many of the project's tests are for it.
  struct Coverage {
    std::string name;
    std::string file;
    std::size_t tests = 0;
  };

  std::string project;
  std::chrono::system_clock::time_point started;
  /// The site that was written, if any.
  std::string report;
  std::vector<Coverage> coverage;
  std::vector<TestResult> tests;
  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> warnings;
  /// How many tests were selected but never judged: after `--fail-fast` or Ctrl-C.
  std::size_t not_run = 0;
  bool interrupted = false;
  double duration_ms = 0;

  [[nodiscard]] std::size_t count(Status status) const {
    return static_cast<std::size_t>(std::ranges::count(tests, status, &TestResult::status));
  }
};

/// Receives a run's progress, from one thread, and its tests in their stable order.
class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  /// `waiting_for` is the first test that has no verdict yet.
  virtual void progress(std::size_t /*done*/, std::size_t /*total*/, const std::string& /*waiting_for*/) {}
  virtual void test_finished(const TestResult& /*test*/) {}
  virtual void run_finished(const RunResult& run) = 0;
};

inline bool went_wrong(const TestResult& test) { return test.status == Status::failed || test.status == Status::error; }

}  // namespace veritable
