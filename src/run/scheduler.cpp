#include "run/scheduler.hpp"

#include <chrono>
#include <condition_variable>
#include <map>
#include <thread>

#include "base/format.hpp"
#include "platform/limits.hpp"
#include "run/runners.hpp"

namespace veritable {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto tick = std::chrono::milliseconds(25);
// Another worker costs about as much to start as this many tests take.
constexpr std::size_t tests_per_worker = 8;

double usual_seconds_for(const Test& test) {
  constexpr double seconds_for_a_job = 600;
  // A check of a warehouse takes as long as its data is large.
  if (std::holds_alternative<SetTest>(test.body)) return Deadline::never;
  const auto* steps = std::get_if<Test::Steps>(&test.body);
  return steps != nullptr && works_outside(*steps->test) ? seconds_for_a_job : usual_timeout_seconds;
}

void set_error(TestResult& result, Diagnostic fault) {
  if (fault.where.file.empty()) fault.where = result.where;
  result.status = Status::error;
  result.failures.clear();
  result.message = fault.message;
  result.error = std::move(fault);
}

/// What the workers and the supervisor share.
class Schedule {
 public:
  Schedule(std::span<const Test* const> tests, const RunOptions& options)
      : tests_(tests), options_(options), results_(tests.size()), end_(tests.size()) {}

  void work(Workspace& workspace) {
    std::unique_lock lock(mutex_);
    while (next_ < end_ && !workspace.session.stop.stop_requested()) {
      // Neighbouring tests of one model go to one worker, so that two do not translate it at once.
      const auto first = next_++;
      const bool has_plenty = end_ - first > 4 * tests_per_worker * options_.jobs;
      while (has_plenty && next_ - first < tests_per_worker && tests_[next_]->subject == tests_[first]->subject)
        ++next_;
      for (auto index = first, last = next_; index < std::min(last, end_); ++index) {
        running_[&workspace] = index;
        lock.unlock();
        auto result = run_test(*tests_[index], options_, workspace);
        lock.lock();
        running_.erase(&workspace);
        if (workspace.session.stop.stop_requested()) break;
        if (options_.fail_fast && went_wrong(result)) end_ = std::min(end_, index + 1);
        results_[index] = std::move(result);
        ++done_;
      }
    }
    ++retired_;
    changed_.notify_one();
  }

  /// Waits a moment, and passes on what has become ready. Returns whether there is more to wait for.
  bool report(std::size_t workers, Listener& listener, RunResult& run) {
    std::unique_lock lock(mutex_);
    const bool finished = changed_.wait_for(lock, tick, [&] { return retired_ == workers; });
    const auto reported = run.tests.size();
    for (; reported_ < end_ && (results_[reported_] || finished); ++reported_) {
      auto& result = results_[reported_];
      if (result && result->applies) run.tests.push_back(std::move(*result));
      if (result && !result->applies) ++void_;
    }
    std::string activity;
    for (const auto& [workspace, index] : running_) {
      if (index == reported_) activity = workspace->progress.describe();
      if (index >= end_) workspace->deadline.expire();
    }
    const auto done = done_;
    const auto* waiting_for = reported_ < end_ ? tests_[reported_] : nullptr;
    lock.unlock();
    for (const auto& result : std::span(run.tests).subspan(reported)) listener.test_finished(result);
    if (waiting_for != nullptr)
      listener.progress(done, tests_.size(),
                        activity.empty() ? waiting_for->name : activity + ": " + waiting_for->name);
    return !finished;
  }

  /// How many tests turned out not to apply.
  [[nodiscard]] std::size_t void_tests() const { return void_; }

  /// Whether tests are left that no worker has taken.
  bool has_backlog() {
    const std::scoped_lock lock(mutex_);
    return next_ < end_;
  }

 private:
  std::span<const Test* const> tests_;
  const RunOptions& options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::optional<TestResult>> results_;
  /// With `fail_fast`, the first failure in the tests' order ends the run, whichever worker was quicker.
  std::size_t end_;
  std::map<Workspace*, std::size_t> running_;
  std::size_t next_ = 0;
  std::size_t done_ = 0;
  std::size_t reported_ = 0;
  std::size_t retired_ = 0;
  std::size_t void_ = 0;
};

}  // namespace

TestResult run_test(const Test& test, const RunOptions& options, Workspace& workspace) {
  const auto start = Clock::now();
  TestResult result{.id = test.id(),
                    .name = test.name,
                    .where = test.where,
                    .description = test.description,
                    .subject = test.subject,
                    .suite = test.suite,
                    .full_name = test.full_name,
                    .project_file = test.project_file,
                    .definition = test.definition,
                    .warnings = test.warnings,
                    .started = std::chrono::system_clock::now()};
  if (test.skip) {
    result.status = Status::skipped;
    result.message = *test.skip;
    return result;
  }
  const double seconds = test.timeout_seconds.value_or(options.timeout_seconds.value_or(usual_seconds_for(test)));
  workspace.deadline.start(seconds);
  try {
    std::visit(Overloaded{
                   [](const Test::Broken& broken) { throw Error(broken.fault); },
                   [&](const SetTest& sets) { run_set_test(sets, workspace, result); },
                   [&](const Test::Steps& steps) { run_step_test(*steps.test, seconds, workspace, result); },
                   [&](const UnitTest& unit) { run_unit_test(unit, workspace, result); },
                   [&](const Test::LazyTableTest& lazy) {
                     const auto evidence = options.report_folder.empty() ? options.report_folder
                                                                         : options.report_folder / test.evidence_folder;
                     run_table_test(lazy.read(workspace), workspace, evidence, result);
                   },
               },
               test.body);
  } catch (const Error& error) {
    set_error(result, error.diagnostic);
    result.cause = error.cause;
  } catch (const Stopped& stop) {
    set_error(result, stop.diagnostic);
    result.was_stopped = true;
  } catch (const std::bad_alloc&) {
    set_error(result, {.message = "out of memory", .hint = memory_limit_hint()});
  } catch (const std::exception& error) {
    set_error(result, {.message = formatted("internal error: {}", error.what())});
  }
  if (result.status == Status::passed && !result.failures.empty()) {
    Strings summaries;
    for (const auto& failure : result.failures) summaries.push_back(failure.subject + ": " + failure.summary);
    result.status = Status::failed;
    result.message = join(summaries, "; ");
  }
  for (const auto& warning : workspace.approximations) {
    if (!std::ranges::contains(result.warnings, warning.message, &Diagnostic::message))
      result.warnings.push_back(warning);
    if (result.message.empty()) result.message = "approximate";
  }
  for (auto& attachment : result.attachments) attachment.insert(0, test.evidence_folder + "/");
  if (!options.keeps_sql) result.sql.clear();
  result.output = workspace.tidy_up();
  result.duration_ms = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  return result;
}

void run_tests(std::span<const Test* const> tests, const RunOptions& options, std::deque<Workspace>& workspaces,
               Listener& listener, RunResult& run) {
  Schedule schedule(tests, options);
  std::vector<std::jthread> workers;
  const auto hire = [&] {
    if (workspaces.size() == workers.size()) workspaces.emplace_back(workspaces.front().session);
    workers.emplace_back([&schedule, &workspace = workspaces[workers.size()]] { schedule.work(workspace); });
  };
  hire();
  while (workers.size() < std::min(options.jobs, tests.size() / tests_per_worker)) hire();
  while (schedule.report(workers.size(), listener, run)) {
    for (auto& workspace : workspaces) workspace.enforce_deadline();
    if (workers.size() < options.jobs && schedule.has_backlog()) hire();
  }
  run.not_run = tests.size() - run.tests.size() - schedule.void_tests();
  if (!tests.empty() && schedule.void_tests() == tests.size())
    run.errors.push_back({.message = "no selected case applies, so nothing was checked"});
}

}  // namespace veritable
