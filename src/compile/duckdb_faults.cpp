#include "base/format.hpp"
#include "compile/compiled_model.hpp"
#include "sql/tree.hpp"

namespace veritable {
namespace {

/// DuckDB ends a RANGE frame with an offset of 0 before some of the rows that tie. CURRENT ROW means the same.
void mend_range_frames(Tokens& tokens, Sandbox& sandbox) {
  if (std::ranges::none_of(tokens, [](const Token& token) { return token.is("RANGE"); })) return;
  const SqlTree tree(tokens);
  std::vector<SqlEdit> edits;
  for (const auto* frame : tree.root().descendants(SqlNode::Kind::clause)) {
    if (frame->word != "FRAME" || !tokens[frame->range.begin].is("RANGE")) continue;
    for (const auto& bound : frame->children) {
      const auto [first, end] = bound.range;
      if (end == tokens.size() || !tokens[end].is_any({"PRECEDING", "FOLLOWING"}) || tokens[first].is("UNBOUNDED"))
        continue;
      const auto offset = tree.text(bound.range);
      const auto is_zero = sandbox.evaluate(
          formatted("({0}) * 0 = ({0})", tokens[first].kind == Token::Kind::string ? "INTERVAL " + offset : offset));
      if (is_zero && to_text(*is_zero) != "true") continue;
      // An offset that is no constant is checked for each row.
      const auto mended = is_zero ? "CURRENT ROW"
                                  : formatted(
                                        "CASE WHEN ({0}) * 0 = ({0}) THEN error('cannot translate a RANGE frame whose "
                                        "offset varies and is 0') ELSE {0} END {1}",
                                        offset, tokens[end].text);
      edits.push_back({{first, end + 1}, generated(mended, dialect_named("duckdb"), tokens[first])});
    }
  }
  tokens = apply_edits(tokens, std::move(edits));
}

/// Given a first value, list_reduce lets its lambda read the columns of other rows. So that value goes into the list.
void mend_reductions(Tokens& tokens) {
  for (auto open = tokens.size(); open-- > 1;) {
    if (!tokens[open].is("(") || !tokens[open - 1].is_any({"list_reduce", "array_reduce", "reduce"})) continue;
    if (open > 1 && tokens[open - 2].is(".")) continue;
    const Range call{open - 1, step_over(tokens, open)};
    const auto parts = list_items(TokenSpan(tokens).subspan(open, call.end - open));
    const auto has_at = [&](std::size_t part, std::size_t at, const char* symbol) {
      return parts[part].size() > at && parts[part][at].is(symbol);
    };
    if (!(parts.size() == 4 && has_at(2, 1, ":")) && !(parts.size() == 3 && has_at(1, 5, "->"))) continue;
    const auto sql =
        formatted("CASE WHEN ({0}) IS NOT NULL THEN list_reduce(list_prepend({1}, {0}), {2}) END", to_text(parts[0]),
                  to_text(parts.back()), to_text({parts[1].data(), parts.back().data() - 1}));
    tokens = apply_edits(tokens, {{call, generated(sql, dialect_named("duckdb"), tokens[call.begin])}});
  }
}

/// When a row fails, a COALESCE inside TRY writes out of bounds, unless it is in a lambda.
void mend_tries(Tokens& tokens) {
  std::vector<SqlEdit> edits;
  for (std::size_t open = 1; open < tokens.size(); ++open) {
    if (!tokens[open - 1].is("TRY") || !tokens[open].is("(")) continue;
    const auto close = closing_of(tokens, open);
    if (close == tokens.size()) continue;
    const auto sql = [&](const std::string& text) { return generated(text, dialect_named("duckdb"), tokens[open]); };
    edits.push_back({{open, open + 1}, sql("(list_transform([0], lambda vt_try: ")});
    edits.push_back({{close, close + 1}, sql(")[1])")});
  }
  if (!edits.empty()) tokens = apply_edits(tokens, std::move(edits));
}

}  // namespace

void avoid_duckdb_faults(Tokens& tokens, Sandbox& sandbox) {
  mend_range_frames(tokens, sandbox);
  mend_reductions(tokens);
  mend_tries(tokens);
}

}  // namespace veritable
