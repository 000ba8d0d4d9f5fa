#include "runner/steps/dimension_job.hpp"

#include <algorithm>

#include "compare/explanation.hpp"
#include "runner/steps/extract_editor.hpp"
#include "runner/steps/steps.hpp"
#include "suite/format.hpp"
#include "suite/moment.hpp"

namespace veritable {
namespace {

using Case = Dimension::Case;
using Literals = ExtractEditor::Literals;
using Fault = std::optional<std::string>;

/// What was done to the extract, and what should follow.
struct Edit {
  std::string done;
  std::string expected;
  /// Their keys are the edited ones.
  std::vector<Literals> rows;
  Fault (Transition::*rule)() const = &Transition::unchanged;
  /// Where the rule starts from, if not from the rows just before the run.
  std::optional<Versions> since;
  bool is_second_run = false;
};

void add_rows(Failure& failure, const Transition& transition, const Versions& before, const Versions& after,
              const std::vector<Type>& types) {
  const auto successors = transition.successors();
  for (std::size_t old = 0; old < before.size(); ++old) {
    Difference row{.kind = Difference::Kind::missing, .expected = show(before[old].row, types)};
    if (const auto next = successors[old]) {
      row.kind = Difference::Kind::changed;
      row.actual = show(after[*next].row, types);
      for (std::size_t column = 0; column < row.actual.size(); ++column) {
        if (row.actual[column] != row.expected[column]) row.cells.push_back(column);
      }
    }
    failure.differences.push_back(std::move(row));
  }
  for (std::size_t next = 0; next < after.size(); ++next) {
    if (!std::ranges::contains(successors, next))
      failure.differences.push_back({.kind = Difference::Kind::unexpected, .actual = show(after[next].row, types)});
  }
}

class Trial {
 public:
  explicit Trial(StepRun& run) : run_(run), declared_(*run.test.dimension), job_(*run.test.job()) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() {
    if (editor_ && run_.test.source && run_.test.source->is_scratch) editor_->undo();
  }

  Failures check() {
    if (!catch_up()) return failures_;
    if (run_.test.tested_case == Case::rerun) {
      follows({.done = "no change in " + from(), .expected = "nothing changes"});
      return failures_;
    }
    DimensionTables tables(run_);
    auto& editor = editor_.emplace(run_, tables);
    const auto rows = editor.live_rows(tables);
    if (run_.test.tested_case == Case::insert)
      follows_insert({editor.add_like(rows[0], declared_.key.size() - 1), editor.add_like(rows[0], 0)});
    if (run_.test.tested_case == Case::update) update(editor, tables, rows[0]);
    if (run_.test.tested_case == Case::null_update) update_nulls(editor, tables, rows[0]);
    if (run_.test.tested_case >= Case::leave) remove(editor, tables, rows);
    return failures_;
  }

 private:
  [[nodiscard]] const std::string& from() const { return std::get<Set::Table>(declared_.from.origin).name; }

  /// The columns that tell a row from all others, by which two states of the table are set side by side.
  [[nodiscard]] Strings identity() const {
    auto names = declared_.key;
    if (declared_.keeps_history)
      names.push_back(declared_.surrogate_key.empty() ? declared_.valid_from : declared_.surrogate_key);
    std::erase_if(names,
                  [&](const std::string& name) { return find_ignoring_case(declared_.ignore, name).has_value(); });
    return names;
  }

  /// Sets the clock. If the extract is ahead of the dimension, a first run takes what waits, so that a case sees only
  /// its own edit.
  bool catch_up() {
    const bool exists = run_.site.columns_of(run_.site.name_of(declared_.table)).has_value();
    auto tables = exists ? std::optional<DimensionTables>(std::in_place, run_) : std::nullopt;
    // A job may read the real clock too, and an edit must not seem older than what it wrote then.
    const auto latest =
        std::max(wall_clock().seconds, (tables ? tables->latest_time() : std::nullopt).value_or(Moment()).seconds);
    run_.now = {.seconds = ((latest / seconds_per_day) + 1) * seconds_per_day};
    if (tables && tables->check(Case::source).empty()) {
      for (const auto tested : {Case::surrogate_key, Case::current_row, Case::ranges})
        failures_.append_range(tables->check(tested));
      for (auto& failure : failures_)
        failure.notes.emplace_back("this is so before any edit, so the job was not tried");
      return failures_.empty();
    }
    const std::string done = "the job ran once to bring it up to date";
    if (!run_job(done)) return false;
    DimensionTables loaded(run_);
    run_.now.seconds = std::max(
        run_.now.seconds, ((loaded.latest_time().value_or(Moment()).seconds / seconds_per_day) + 1) * seconds_per_day);
    failures_ = loaded.check_all();
    for (auto& failure : failures_)
      failure.notes.push_back(formatted("this is so after {}, and before any edit", done));
    return failures_.empty();
  }

  bool run_job(const std::string& done) {
    auto job = job_;
    if (auto* build = std::get_if<Step::Build>(&job.body))
      build->vars =
          build->vars.merged_with(Node::map({{"execution_time", Node(Node::Kind::moment, run_.now.to_string())}}));
    try {
      failures_ = watched(run_, "job", [&] {
        if (auto* copy = run_.site.copy()) copy->forget_visits();
        return run_.perform(job);
      });
    } catch (Error& error) {
      if (editor_ && error.cause != Error::Cause::stopped && error.cause != Error::Cause::astray)
        error.diagnostic.message = formatted("after {}: {}", done, error.diagnostic.message);
      throw error.at(job.where);
    }
    for (auto& failure : failures_) failure.notes.push_back("this was after " + done);
    run_.now.seconds += seconds_per_day;
    return failures_.empty();
  }

  bool follows(const Edit& edit) {
    DimensionTables earlier(run_);
    Strings keys;
    std::vector<Versions> before;
    for (const auto& row : edit.rows)
      before.push_back(earlier.versions_where(keys.emplace_back(editor().key_in_dimension(row))));
    const auto others =
        keys.empty() ? "" : formatted("WHERE CASE WHEN ({}) THEN 1 ELSE 0 END = 0", join(keys, ") OR ("));
    const auto kept = run_.keep(run_.open(earlier.table.select("*", others), earlier.table.label));
    if (!run_job(edit.done)) return false;

    DimensionTables tables(run_);
    const auto& columns = tables.table.columns;
    if (columns.names != earlier.table.columns.names)
      throw Error(formatted("the job changed the columns of {}", tables.table.label), job_.where);
    Failure story{.subject = tables.table.label, .columns = columns.names, .sides = Failure::Sides::before_and_after};
    Fault fault;
    for (std::size_t key = 0; key < keys.size(); ++key) {
      const auto after = tables.versions_where(keys[key]);
      const auto& start = edit.since ? *edit.since : before[key];
      if (!fault) {
        fault = (Transition(declared_, columns.names, start, after).*edit.rule)();
        if (fault && keys.size() > 1) fault = replace_all(*fault, "the key", editor().describe_key(edit.rows[key]));
      }
      add_rows(story, Transition(declared_, columns.names, before[key], after), before[key], after, columns.types);
    }
    if (!fault) {
      failures_ = differences(kept.query, tables.table.select("*", others),
                              {.key = identity(), .ignore = declared_.ignore}, Failure::Sides::before_and_after,
                              keys.empty() ? tables.table.label : "the rows of other keys", run_);
      if (failures_.empty()) failures_ = tables.check_all();
      if (failures_.empty()) return true;
    }
    story.notes.push_back("expected: " + edit.expected);
    if (keys.empty()) {
      failures_[0].summary = formatted("the job ran again with {}, and left {}", edit.done, failures_[0].summary);
      failures_[0].notes.emplace_back(
          "expected: nothing changes. List a column that any run may change under `ignore`");
      return false;
    }
    story.summary = formatted("after {} and the job ran{}, {}", edit.done, edit.is_second_run ? " twice" : "",
                              fault.value_or("the dimension is not sound"));
    failures_.insert(failures_.begin(), std::move(story));
    return false;
  }

  ExtractEditor& editor() {
    if (!editor_) throw Error("internal error: there is no editor");
    return *editor_;
  }

  bool follows_insert(const std::vector<Literals>& rows) {
    Strings keys;
    for (const auto& row : rows) keys.push_back(editor().describe_key(row));
    return follows(
        {.done = formatted("{} {} added to {}", join(keys, " and "), keys.size() == 1 ? "was" : "were", from()),
         .expected = "each new key gets one live row",
         .rows = rows,
         .rule = &Transition::inserted});
  }

  bool follows_change(const Literals& old, const Literals& row, const std::string& column) {
    const auto* expected = declared_.keeps_history
                               ? "its row is closed with its values intact, and a new one opens with the new value"
                               : "its row is overwritten, and keeps its keys";
    const bool passed = follows(
        {.done = formatted("`{}` of {} went from {} to {} in {}", column, editor().describe_key(row),
                           shortened(editor().shown(old, column)), shortened(editor().shown(row, column)), from()),
         .expected = expected,
         .rows = {row},
         .rule = &Transition::updated});
    if (passed || !failures_[0].summary.ends_with("nothing changed")) return passed;
    auto& notes = failures_[0].notes;
    if (run_.test.tested_case == Case::null_update) {
      notes.emplace_back("`<>` is never true of NULL: compare with IS DISTINCT FROM");
    } else if (declared_.changed_at.empty()) {
      notes.emplace_back("if the job sees a change only by a time in the extract, name that column as `changed_at`");
    }
    return false;
  }

  void update(ExtractEditor& editor, const DimensionTables& tables, Literals row) {
    Strings columns;
    for (const auto& name : declared_.tracked) {
      if (!editor.is_generated(tables.source_name(name))) columns.push_back(tables.source_name(name));
    }
    if (columns.empty())
      throw Error(formatted("every tracked column of {} is generated, so none can be edited", from()));
    // Some edit must find a closed version, which the job could spoil.
    if (columns.size() == 1 && declared_.keeps_history) columns.push_back(columns[0]);
    for (const auto& column : columns) {
      const auto old = std::exchange(row, editor.change(row, column));
      if (!follows_change(old, row, column)) return;
    }
    follows({.done = editor.describe_key(row) + " was changed in " + from(),
             .expected = "a second run changes nothing",
             .rows = {row},
             .is_second_run = true});
  }

  void update_nulls(ExtractEditor& editor, const DimensionTables& tables, Literals row) {
    run_.result.applies = false;
    for (const auto& name : declared_.tracked) {
      const auto column = tables.source_name(name);
      if (equal_ignoring_case(column, declared_.changed_at) || editor.is_generated(column) ||
          !editor.dimension_allows_null(row, name))
        continue;
      const bool is_null = editor.value(row, column) == "NULL";
      const auto there = is_null ? editor.change(row, column) : editor.set(row, column, "NULL");
      if (!there) continue;
      run_.result.applies = true;
      if (!follows_change(row, *there, column)) return;
      const auto back = editor.set(*there, column, editor.value(row, column));
      if (!back) editor.cannot(formatted("give `{}` its value back", column));
      row = *back;
      if (!follows_change(*there, row, column)) return;
    }
  }

  [[nodiscard]] std::string after_leaving() const {
    if (declared_.never_deletes) return "its row stays live, as `deleted: never` says";
    if (!declared_.deleted.empty()) return "its row, or a new one, is marked as deleted";
    return "its row is closed. If keys that leave are marked, or stay live, say so under `deleted`";
  }

  void remove(ExtractEditor& editor, DimensionTables& tables, const std::vector<Literals>& rows) {
    auto removed = editor.remove(rows);
    if (!removed) {
      // Other tables may refer to every key, but not to a new one.
      const auto added = editor.add_like(rows[0], 0);
      if (!follows_insert({added})) return;
      removed = editor.remove({added});
    }
    if (!removed) editor.cannot("remove a key");
    const auto& row = *removed;
    const auto key = editor.describe_key(row);
    const auto at_first = tables.versions_where(editor.key_in_dimension(row));
    const auto left = formatted("{} was removed from {}", key, from());
    if (!follows({.done = left, .expected = after_leaving(), .rows = {row}, .rule = &Transition::deleted})) return;
    if (run_.test.tested_case == Case::leave) {
      follows({.done = left, .expected = "a second run changes nothing", .rows = {row}, .is_second_run = true});
      return;
    }
    editor.put_back(row);
    follows({.done = formatted("{} left {}, came back", key, from()),
             .expected = "the key is live again",
             .rows = {row},
             .rule = &Transition::returned,
             .since = at_first});
  }

  StepRun& run_;
  const Dimension& declared_;
  const Step& job_;
  std::optional<ExtractEditor> editor_;
  Failures failures_;
};

}  // namespace

Failures watched(StepRun& run, std::string_view part, const std::function<Failures()>& action) {
  if (run.site.copy() == nullptr || !run.test.dimension) return action();
  const auto key = formatted("{} {}", part, static_cast<const void*>(run.test.dimension.get()));
  auto& watch = *run.workspace.session.jobs.get(key, [] { return std::make_unique<Session::JobWatch>(); });
  std::unique_lock lock(watch.first_run, std::defer_lock);
  while (!lock.try_lock_for(std::chrono::milliseconds(20))) run.workspace.deadline.check();
  if (watch.uses_the_copy == false) run.missed_the_copy();
  if (watch.uses_the_copy) {
    lock.unlock();
    auto failures = action();
    run.trust_commands();
    return failures;
  }
  Failures failures;
  try {
    failures = action();
  } catch (const Error& error) {
    if (error.cause == Error::Cause::astray || (error.cause != Error::Cause::stopped && !run.commands_reached_it()))
      watch.uses_the_copy = false;
    throw;
  }
  if (!run.commands_reached_it()) watch.uses_the_copy = false;
  if (watch.uses_the_copy == false) run.missed_the_copy();
  if (failures.empty()) watch.uses_the_copy = true;
  return failures;
}

Failures check_job(StepRun& run) { return Trial(run).check(); }

}  // namespace veritable
