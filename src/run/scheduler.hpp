#pragma once

#include <deque>
#include <span>
#include <vector>

#include "compile/workspace.hpp"
#include "model/result.hpp"

namespace veritable {

constexpr double usual_timeout_seconds = 60;

struct RunOptions {
  std::size_t jobs = 1;
  /// The timeout for a test that states none of its own.
  std::optional<double> timeout_seconds;
  bool fail_fast = false;
  /// Whether results keep the SQL that ran, which takes memory.
  bool keeps_sql = false;
  /// Where tests leave their attachments; empty if there is no report.
  std::filesystem::path report_folder;
};

/// Runs one test on the calling thread. Another thread must enforce the workspace's deadline.
TestResult run_test(const Test& test, const RunOptions& options, Workspace& workspace);

/// Runs the tests on worker threads, and adds their results to `run` in the tests' own order. The calling thread
/// enforces deadlines and is the only one that talks to the listener. `workspaces` grows to as many as are used.
void run_tests(std::span<const Test* const> tests, const RunOptions& options, std::deque<Workspace>& workspaces,
               Listener& listener, RunResult& run);

}  // namespace veritable
