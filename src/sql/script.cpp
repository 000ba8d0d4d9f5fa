#include "sql/script.hpp"

namespace veritable {
namespace {

/// The index of the semicolon that ends the first statement, or the size.
std::size_t end_of_statement(TokenSpan tokens) {
  bool is_routine = false;
  int depth = 0;
  std::size_t index = 0;
  for (; index < tokens.size() && (depth > 0 || !tokens[index].is(";")); index = step_over(tokens, index)) {
    const auto& token = tokens[index];
    is_routine = is_routine || (tokens[0].is("CREATE") && token.is_any({"TRIGGER", "FUNCTION", "PROCEDURE"}));
    if (!is_routine) continue;
    const bool ends_a_branch = index + 1 < tokens.size() && tokens[index + 1].is_any({"IF", "LOOP", "WHILE", "REPEAT"});
    if (token.is("BEGIN") || (token.is("CASE") && !tokens[index - 1].is("END"))) ++depth;
    if (token.is("END") && !ends_a_branch) --depth;
  }
  return std::min(index, tokens.size());
}

}  // namespace

std::vector<WrittenStatement> statements_of(const Script& script, const Syntax& syntax) {
  const std::string_view text = script.text;
  const auto plain = tokenize(text, syntax, {.file = script.where.file, .line = script.where.line, .column = 1});
  // Tokens come in order, so one pass finds them all.
  std::size_t offset = 0;
  Location at{.line = std::max(script.where.line, 1), .column = 1};
  const auto offset_of = [&](const Token& token) {
    for (; at.line < token.line; ++at.line, at.column = 1) offset = text.find('\n', offset) + 1;
    offset += byte_offset(text.substr(offset), static_cast<std::size_t>(token.column - at.column));
    at.column = token.column;
    return offset;
  };
  std::vector<WrittenStatement> statements;
  for (TokenSpan rest = plain; !rest.empty();) {
    const auto tokens = rest.first(end_of_statement(rest));
    rest = rest.subspan(std::min(tokens.size() + 1, rest.size()));
    if (tokens.empty()) continue;
    const auto start = offset_of(tokens.front());
    const auto end = offset_of(tokens.back()) + tokens.back().text.size();
    statements.push_back({.tokens = {std::from_range, tokens}, .text = std::string(text.substr(start, end - start))});
  }
  return statements;
}

}  // namespace veritable
