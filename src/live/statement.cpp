#include "live/statement.hpp"

#include <algorithm>

#include "sql/tokens.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

std::size_t start_of(const Token& token, std::string_view text) {
  std::size_t line_start = 0;
  for (int line = 1; line < token.line; ++line) line_start = text.find('\n', line_start) + 1;
  return line_start + byte_offset(text.substr(line_start), static_cast<std::size_t>(token.column - 1));
}

[[noreturn]] void refuse(const std::string& what) {
  throw Error(formatted("checks run read-only, so a query cannot hold {}", what));
}

bool starts_query(const Token& token) {
  return token.is_any({"SELECT", "WITH", "VALUES", "TABLE", "FROM", "PIVOT", "UNPIVOT", "SUMMARIZE", "("});
}

/// The engines that have no read-only mode rest on this alone.
void check_reads_only(TokenSpan tokens, const Flavor& flavor) {
  if (flavor.runs_scripts) {
    if (std::ranges::any_of(tokens, [](const Token& token) { return token.is_any({"COMMIT", "ROLLBACK"}); }))
      refuse("COMMIT or ROLLBACK");
    return;
  }
  if (std::ranges::any_of(tokens, [](const Token& token) { return token.is(";"); })) refuse("a second statement");
  const auto& first = tokens[0];
  if (!starts_query(first) && !first.is_any({"SHOW", "DESCRIBE", "DESC"}) &&
      !(flavor.runs_procedures && first.is("CALL")))
    refuse(upper(first.text));
  for (std::size_t index = 1; index < tokens.size(); index = step_over(tokens, index)) {
    // Elsewhere these words may be names.
    const bool follows_ctes = first.is("WITH") && tokens[index - 1].is(")");
    if (tokens[index].is("INTO") && !first.is("UNPIVOT")) refuse("INTO");
    if (follows_ctes && tokens[index].is_any({"INSERT", "UPDATE", "DELETE", "MERGE", "CALL"}))
      refuse(upper(tokens[index].text));
    if (first.is("FROM") && tokens[index].is("INSERT")) refuse("INSERT");
  }
}

/// How many tokens come before an ORDER BY that can be dropped.
std::size_t unsorted_size(TokenSpan tokens) {
  auto size = tokens.size();
  for (std::size_t index = 0; index + 1 < tokens.size(); index = step_over(tokens, index)) {
    const auto& token = tokens[index];
    const bool picks_by_order =
        token.is_any({"LIMIT", "OFFSET", "FETCH", "TOP", "FOR", "FILL", "OPTION", "SETTINGS", "PIVOT", "|"}) ||
        (token.is("DISTINCT") && tokens[index + 1].is("ON"));
    if (picks_by_order) return tokens.size();
    if (token.is("ORDER") && tokens[index + 1].is("BY")) size = index;
  }
  return size;
}

}  // namespace

Statement::Statement(const std::string& written, const Flavor& flavor) {
  auto tokens = tokenize(written, syntax_of(flavor.dialect));
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  if (tokens.empty()) throw Error("the query is empty");
  check_reads_only(tokens, flavor);
  const auto first = [&](std::size_t count) {
    const auto& last = tokens.at(std::max<std::size_t>(count, 1) - 1);
    return written.substr(0, start_of(last, written) + last.text.size());
  };
  is_query = starts_query(tokens[0]) && find_outside_brackets(tokens, ";") == tokens.size();
  text = first(tokens.size());
  unsorted = is_query ? first(unsorted_size(tokens)) : text;
}

}  // namespace veritable
