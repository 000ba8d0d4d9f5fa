#include <algorithm>
#include <format>

#include "runner/steps/steps.hpp"
#include "sql/script.hpp"

namespace veritable {
namespace {

/// A copy must not lead to its original, nor the sandbox to any file.
void check_stays_inside(TokenSpan statement, const std::string& file, StepRun& run) {
  const auto& verb = statement[0];
  if (!run.site.catalog_in_sandbox().empty()) {
    if (verb.is_any(
            {"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SET", "RESET", "USE", "CHECKPOINT", "VACUUM"})) {
      Sandbox::admit(statement, file);
    } else {
      Sandbox::admit_statement(statement, file);
    }
    return;
  }
  const bool names_a_database =
      verb.is_any({"CREATE", "ALTER", "DROP"}) && statement.size() > 1 && statement[1].is("DATABASE");
  const bool opens_a_file =
      verb.is("ATTACH") || (verb.is("VACUUM") && find_outside_brackets(statement, "INTO") < statement.size());
  if (run.site.copy() != nullptr && (names_a_database || opens_a_file)) {
    throw Error(
        std::format("{} would reach beyond the test's copy", upper(to_text(statement.first(names_a_database ? 2 : 1)))),
        verb.in(file), "a test's SQL may change only its own tables");
  }
}

/// DuckDB and PostgreSQL say at which line of a statement they stumbled.
Error placed(Error error, Location start) {
  constexpr std::string_view mark = "LINE ";
  const auto& detail = error.diagnostic.detail;
  if (const auto found = detail.find(mark); found != std::string::npos && error.diagnostic.where.file.empty()) {
    const auto number = detail.substr(found + mark.size(), detail.find(':', found) - found - mark.size());
    start.line += std::max(static_cast<int>(Node(number).to_size()), 1) - 1;
  }
  return error.at({.file = start.file, .line = start.line});
}

}  // namespace

Failures perform(const Step::RunSql& sql, StepRun& run) {
  const auto path = run.filled(sql.file, StepRun::Context::plain);
  const Script script{.text = run.filled(path.empty() ? sql.text : read_text(path, sql.where), StepRun::Context::sql),
                      .where = path.empty() ? sql.where : Location{.file = path, .line = 1, .column = 1}};
  const auto statements = statements_of(script, run.site.syntax());
  if (statements.empty()) throw Error("there is no statement to run", script.where);
  run.result.sql.push_back({.label = path.empty() ? "sql" : sql.file, .text = run.without_passwords(script.text)});
  if (run.site.live().flavor().runs_scripts) {
    run.site.execute(script.text, script.where);
    return {};
  }
  std::optional<Location> transaction;
  for (const auto& [tokens, text] : statements) {
    const auto where = tokens[0].in(script.where.file);
    // The extensions that a test can use are built in.
    if (tokens[0].is_any({"INSTALL", "LOAD"}) && run.site.dialect() == "duckdb") continue;
    check_stays_inside(tokens, where.file, run);
    run.prepare_for(tokens);
    try {
      run.site.live().execute(text);
    } catch (const Error& error) {
      throw placed(error, where);
    }
    const bool is_block = find_outside_brackets(tokens, ";") < tokens.size();
    if (tokens[0].is_any({"BEGIN", "START"}) && !is_block) transaction = where;
    if (tokens[0].is_any({"COMMIT", "END", "ROLLBACK", "ABORT"}) &&
        find_outside_brackets(tokens, "TO") == tokens.size())
      transaction.reset();
  }
  if (transaction) throw Error("this transaction is never committed, so its changes would be lost", *transaction);
  return {};
}

void StepRun::prepare_for(TokenSpan tokens) {
  if (site.catalog_in_sandbox().empty()) return;
  for (const auto& token : tokens) {
    if (token.is_name()) choices.note_name(token.value());
  }
  for (const auto& function : workspace.session.project.functions) {
    const auto calls = [&](const Token& name, const Token& next) {
      return next.is("(") && equal_ignoring_case(name.value(), function.name.parts.back());
    };
    if (std::ranges::adjacent_find(tokens, calls) == tokens.end() || !defined_.insert(function.name.key()).second)
      continue;
    admit(function.body, function.where);
    Strings parameters;
    for (const auto& parameter : function.parameters) parameters.push_back(quote_name(parameter));
    // A source that stays must not be left with it.
    if (test.source && test.source->is_scratch) continue;
    site.execute(std::format("CREATE MACRO IF NOT EXISTS {}({}) AS ({}\n)",
                             site.make_room_for(function.name, function.where), join(parameters, ", "), function.body),
                 function.where);
  }
}

}  // namespace veritable
