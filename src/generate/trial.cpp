#include "generate/trial.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace veritable {
namespace {

class Silence final : public Listener {
 public:
  void run_finished(const RunResult& /*run*/) override {}
};

}  // namespace

Workspace& Trial::workspace() const {
  auto& first = workspaces->front();
  first.deadline.start(running.timeout_seconds.value_or(usual_timeout_seconds));
  return first;
}

std::vector<TestResult> Trial::run(const std::vector<const Test*>& tests) const {
  if (tests.empty()) return {};
  workspaces->front().session.keeps_compared_rows = true;
  Silence silence;
  RunResult result;
  run_tests(tests, running, *workspaces, silence, result);
  workspace().deadline.check();
  return std::move(result.tests);
}

const Test* Trial::find(const std::string& id) const {
  const auto& tests = project().tests;
  const auto found = std::ranges::find_if(tests, [&](const Test& test) {
    // The test of a model's version has that after its name.
    return test.id() == id || test.id().starts_with(id + "/");
  });
  return found != tests.end() ? &*found : nullptr;
}

TestResult Trial::result_of(const std::string& id) const {
  const auto* test = find(id);
  if (test == nullptr) throw Error(formatted("{} would not be read as a test", id));
  return run({test}).at(0);
}

void Trial::require_pass(const std::string& id) const {
  const auto result = result_of(id);
  if (result.status == Status::passed) return;
  throw Error("the new test was not kept, since it does not pass: " + result.message, {},
              result.error ? result.error->hint : "");
}

}  // namespace veritable
