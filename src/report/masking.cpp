// Each result is taken apart by a structured binding, so that a new field does not compile until it is named here.
#include "report/masking.hpp"

#include <algorithm>
#include <map>

#include "files/file.hpp"

namespace veritable {
namespace {

using Text = Secrets::Text;

constexpr std::string_view differs_unseen = " (they differ in a masked secret)";

class Masker {
 public:
  explicit Masker(const Secrets& secrets) : secrets_(secrets) {}

  template <class Result>
  Result operator()(Result result) {
    mask(result);
    return result;
  }

 private:
  void all(auto&... fields) { (mask(fields), ...); }
  void all_as(Text kind, std::same_as<std::string> auto&... texts) { ((texts = secrets_.masked(texts, kind)), ...); }

  void mask(std::string& text) { all_as(Text::prose, text); }
  template <class Plain>
    requires std::is_arithmetic_v<Plain> || std::is_enum_v<Plain>
  void mask(Plain& /*holds_no_text*/) {}
  void mask(std::chrono::system_clock::time_point& /*holds_no_text*/) {}
  void mask(std::ranges::range auto& items) {
    for (auto& item : items) mask(item);
  }
  template <class Item>
  void mask(std::optional<Item>& item) {
    if (item) mask(*item);
  }
  template <class First, class Second>
  void mask(std::pair<First, Second>& pair) {
    all(pair.first, pair.second);
  }

  void mask_names(Strings& names) {
    for (auto& name : names) all_as(Text::name, name);
  }

  /// A program's colours would show as escapes, and could split a secret.
  void mask_output(std::string& output) { output = secrets_.masked(without_terminal_codes(output), Text::quotation); }

  std::string excerpt_at(const Location& where) {
    if (where.line <= 0) return "";
    const auto [file, is_new] = lines_.try_emplace(where.file);
    auto& lines = file->second;
    try {
      if (is_new) lines = split(read_text(where.file), '\n');
    } catch (const Error&) {
      return "";
    }
    if (std::cmp_greater(where.line, lines.size())) return "";
    const auto line = replace_all(replace_all(lines[static_cast<std::size_t>(where.line) - 1], "\t", " "), "\r", "");
    return printable(secrets_.masked(line, extension_of(where.file) == ".sql" ? Text::sql : Text::quotation));
  }

  void mask(Location& location) {
    auto& [file, line, column] = location;
    all_as(Text::name, file);
  }

  void mask(Diagnostic& diagnostic) {
    auto& [message, where, hint, detail, excerpt] = diagnostic;
    excerpt = excerpt_at(where);
    mask_output(detail);
    all(message, where, hint);
  }

  void mask(Difference& difference) {
    auto& [kind, expected, actual, cells, where] = difference;
    all(kind, expected, actual, cells, where);
  }

  /// Returns whether cells that differ now read alike.
  bool mask_rows(std::vector<Difference>& differences) {
    const auto plain = differences;
    mask(differences);
    std::map<std::pair<std::size_t, std::string>, std::string> meanings;
    bool are_alike = false;
    for (std::size_t row = 0; row < plain.size(); ++row) {
      for (const auto side : {&Difference::expected, &Difference::actual}) {
        for (std::size_t column = 0; column < (plain[row].*side).size(); ++column) {
          const auto& meant = (plain[row].*side)[column];
          const auto seen = meanings.try_emplace({column, (differences[row].*side)[column]}, meant).first;
          are_alike = are_alike || seen->second != meant;
        }
      }
      auto& shown = differences[row];
      for (const auto column : shown.cells) {
        if (shown.expected[column] == shown.actual[column]) shown.actual[column] += " (differs)";
      }
    }
    return are_alike;
  }

  void mask(Failure& failure) {
    auto& [subject, summary, where, columns, differences, omitted, notes, sides] = failure;
    all(subject, summary, where, omitted, notes, sides);
    mask_names(columns);
    if (!mask_rows(differences)) return;
    if (summary.contains("***")) summary += differs_unseen;
    notes.emplace_back("*** stands for a secret, and values that read alike here differ in it");
  }

  void mask(SqlRun& run) {
    auto& [label, text, is_from_template] = run;
    all_as(Text::name, label);
    all_as(Text::sql, text);
  }

  void mask(Rejection::Fault& fault) {
    auto& [column, reason, text] = fault;
    all_as(Text::name, column);
    all(reason, text);
  }

  void mask(Rejection& rejection) {
    auto& [where, faults] = rejection;
    all(where, faults);
  }

  void mask(LoadSummary& load) {
    auto& [read, accepted, rejected, filtered, rejections] = load;
    all(read, accepted, rejected, filtered, rejections);
  }

  void mask(TestResult& test) {
    auto& [id, name, where, description, subject, suite, full_name, project_file, definition, status, applies, message,
           error, cause, was_stopped, failures, warnings, notes, output, sql, load, compared, attachments, started,
           duration_ms] = test;
    all_as(Text::name, id, name, subject, suite, full_name, project_file);
    mask_names(attachments);
    mask_output(output);
    all(where, description, definition, status, applies, message, error, failures, warnings, notes, sql, load, started,
        duration_ms);
    compared.clear();
    if (std::ranges::any_of(failures, [](const Failure& one) { return one.summary.ends_with(differs_unseen); }))
      message += differs_unseen;
  }

  void mask(RunResult::Coverage& coverage) {
    auto& [name, file, tests] = coverage;
    all_as(Text::name, name, file);
  }

  void mask(RunResult& run) {
    auto& [project, started, report, coverage, tests, errors, warnings, not_run, interrupted, duration_ms] = run;
    all_as(Text::name, project, report);
    all(started, coverage, tests, errors, warnings, not_run, interrupted, duration_ms);
  }

  void mask(DiffResult& diff) {
    auto& [error, failures, unpaired_columns, rows, is_pushed_down, changed, only_in, columns] = diff;
    all(error, failures, rows, is_pushed_down, changed, only_in);
    for (auto& names : unpaired_columns) mask_names(names);
    for (auto& [name, changed_rows] : columns) all_as(Text::name, name);
  }

  void mask(Mutant& mutant) {
    auto& [where, original, replacement, kind, column, advice, status, excerpt] = mutant;
    excerpt = excerpt_at(where);
    all_as(Text::sql, original, replacement, advice);
    all_as(Text::name, kind, column);
    all(where, status);
  }

  void mask(MutatedModel& model) {
    auto& [name, file, tests, mutants, unscored] = model;
    all_as(Text::name, name, file);
    all(tests, mutants, unscored);
  }

  void mask(MutationResult& mutation) {
    auto& [run, models, min_score] = mutation;
    all(run, models, min_score);
  }

  const Secrets& secrets_;
  /// The lines of each file that has been quoted, by its path.
  std::map<std::string, Strings> lines_;
};

}  // namespace

Diagnostic masked(Diagnostic diagnostic, const Secrets& secrets) { return Masker(secrets)(std::move(diagnostic)); }
Failure masked(Failure failure, const Secrets& secrets) { return Masker(secrets)(std::move(failure)); }
RunResult masked(RunResult run, const Secrets& secrets) { return Masker(secrets)(std::move(run)); }
DiffResult masked(DiffResult diff, const Secrets& secrets) { return Masker(secrets)(std::move(diff)); }
MutationResult masked(MutationResult mutation, const Secrets& secrets) { return Masker(secrets)(std::move(mutation)); }

void MaskedReport::progress(std::size_t done, std::size_t total, const std::string& waiting_for) {
  report_->progress(done, total, secrets_.masked(waiting_for, Text::name));
}

void MaskedReport::test_finished(const TestResult& test) { report_->test_finished(Masker(secrets_)(test)); }
void MaskedReport::run_finished(const RunResult& run) { report_->run_finished(masked(run, secrets_)); }

}  // namespace veritable
