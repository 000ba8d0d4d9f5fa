#include "sql/from_clause.hpp"

#include <algorithm>
#include <ranges>

namespace veritable {
namespace {

TokenSpan inside(TokenSpan bracketed) { return bracketed.subspan(1, bracketed.size() - 2); }

bool starts_query(TokenSpan tokens) {
  if (tokens.empty()) return false;
  if (!tokens[0].is("(")) return tokens[0].starts_query() || tokens[0].is("TABLE");
  const auto after = std::min(step_over(tokens, 0), tokens.size());
  const bool is_whole =
      after == tokens.size() || tokens[after].is_any({"UNION", "EXCEPT", "INTERSECT", "MINUS", "ORDER", "LIMIT"});
  return is_whole && starts_query(tokens.subspan(1, after < 2 ? 0 : after - 2));
}

bool follows_dot_or_as(TokenSpan tokens, std::size_t index) {
  return index > 0 && tokens[index - 1].is_any({".", "AS"});
}

bool starts_clause(TokenSpan tokens, std::size_t index) {
  if (follows_dot_or_as(tokens, index)) return false;
  const auto& token = tokens[index];
  const auto next_is = [&](std::string_view word) { return index + 1 < tokens.size() && tokens[index + 1].is(word); };
  if (token.is("FROM"))
    return index < 2 || !tokens[index - 1].is("DISTINCT") || !tokens[index - 2].is_any({"IS", "NOT"});
  if (token.is("EXCEPT")) return index == 0 || !tokens[index - 1].is("*");
  return token.is_any(
             {"SELECT", "WHERE", "HAVING", "QUALIFY", "WINDOW", "LIMIT", "FETCH", "UNION", "INTERSECT", "MINUS"}) ||
         (token.is("OFFSET") && (index == 0 || !tokens[index - 1].is("WITH"))) ||
         (token.is_any({"GROUP", "ORDER", "CLUSTER", "DISTRIBUTE", "SORT"}) && next_is("BY")) ||
         (token.is("USING") && next_is("SAMPLE"));
}

/// How many of the tokens are the keywords of a join, or its comma.
std::size_t join_length(TokenSpan tokens) {
  if (tokens[0].is(",")) return 1;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index].is_any({"JOIN", "STRAIGHT_JOIN"}) || (index > 0 && tokens[index].is("APPLY"))) return index + 1;
    if (!tokens[index].is_any(
            {"NATURAL", "INNER", "LEFT", "RIGHT", "FULL", "OUTER", "CROSS", "ASOF", "SEMI", "ANTI", "POSITIONAL"}))
      break;
  }
  return 0;
}

FromClause::Join::Kind kind_of(TokenSpan keywords) {
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(keywords, [&](const Token& token) { return token.is_any(words); });
  };
  if (has({"RIGHT", "FULL", "SEMI", "ANTI", "APPLY", "POSITIONAL", "CROSS", ","})) return FromClause::Join::Kind::other;
  return has({"LEFT"}) ? FromClause::Join::Kind::left : FromClause::Join::Kind::inner;
}

FromClause::Table table_in(TokenSpan tokens) {
  FromClause::Table table{.tokens = tokens, .is_lateral = tokens[0].is("LATERAL")};
  const auto rest = tokens.subspan(tokens.size() > 1 && tokens[0].is_any({"LATERAL", "ONLY"}) ? 1 : 0);
  auto end = step_over(rest, 0);
  while (end + 1 < rest.size() && rest[end].is(".")) end += 2;
  const auto name = rest[0].opens() ? TokenSpan() : rest.first(std::min(end, rest.size()));
  const bool is_function = !name.empty() && end < rest.size() && rest[end].is("(");
  if (is_function) end = step_over(rest, end);
  if (end + 1 < rest.size() && rest[end].is("WITH") && rest[end + 1].is("ORDINALITY")) end += 2;
  if (end < rest.size() && rest[end].is("AS")) ++end;
  table.is_lateral = table.is_lateral || is_function;
  if (end < rest.size() && rest[end].is_name() &&
      !rest[end].is_any({"TABLESAMPLE", "WITH", "FOR", "PIVOT", "UNPIVOT", "USE", "FORCE"})) {
    table.alias = rest[end].text;
  } else if (!name.empty() && name.back().is_name()) {
    table.alias = name.back().text;
    table.name = name;
  }
  table.label = name.empty() ? table.alias : to_text(name);
  if (table.label.empty()) table.label = "a subquery";
  return table;
}

void read_joins(TokenSpan tokens, FromClause& from) {
  for (std::size_t start = 0; start < tokens.size();) {
    const auto keywords = tokens.subspan(start, start == 0 ? 0 : join_length(tokens.subspan(start)));
    const auto first = start + keywords.size();
    auto end = first;
    std::vector<std::size_t> conditions;
    for (; end < tokens.size(); end = step_over(tokens, end)) {
      if (follows_dot_or_as(tokens, end)) continue;
      if (end > first && join_length(tokens.subspan(end)) > 0) break;
      if (tokens[end].is_any({"ON", "USING"})) conditions.push_back(end);
    }
    end = std::min(end, tokens.size());
    conditions.push_back(end);
    const auto item = tokens.subspan(first, conditions[0] - first);
    if (item.empty()) return;
    FromClause::Join join{.kind = kind_of(keywords), .keywords = keywords, .first = from.tables.size()};
    if (is_bracketed(item) && !starts_query(item)) {
      read_joins(inside(item), from);
    } else {
      from.tables.push_back(table_in(item));
    }
    join.end = from.tables.size();
    if (!keywords.empty()) from.joins.push_back(join);
    // In `a JOIN b JOIN c ON x ON y`, each condition is that of the last join that still needs one.
    for (const auto& [word, next] : conditions | std::views::pairwise) {
      auto waiting = from.joins | std::views::reverse;
      const auto owner = std::ranges::find_if(waiting, [](const FromClause::Join& one) {
        return one.condition.empty() && !one.keywords[0].is_any({",", "CROSS", "NATURAL"});
      });
      if (owner == waiting.end()) break;
      owner->condition = tokens.subspan(word + 1, next - word - 1);
      owner->end = from.tables.size();
    }
    start = end;
  }
}

void collect(TokenSpan query, Strings scopes, std::vector<FromClause>& found);

void collect_nested(TokenSpan tokens, const Strings& scopes, std::vector<FromClause>& found) {
  for (std::size_t index = 0; index < tokens.size(); index = step_over(tokens, index)) {
    const auto close = tokens[index].opens() ? closing_of(tokens, index) : tokens.size();
    if (close == tokens.size()) continue;
    const auto content = tokens.subspan(index + 1, close - index - 1);
    if (starts_query(content)) {
      collect(content, scopes, found);
    } else {
      collect_nested(content, scopes, found);
    }
  }
}

/// Returns how many tokens the WITH clause has.
std::size_t collect_ctes(TokenSpan query, Strings& scopes, std::vector<FromClause>& found) {
  struct Cte {
    TokenSpan body;
    /// Of the clause, up to the one before it.
    std::size_t earlier = 0;
  };
  std::vector<Cte> ctes;
  std::size_t end = 0;
  for (std::size_t index = 1; index < query.size(); index = step_over(query, index)) {
    if (!query[index].is("(") || !query[index - 1].is_any({"AS", "MATERIALIZED"})) continue;
    const auto close = std::min(closing_of(query, index), query.size() - 1);
    ctes.push_back({.body = query.subspan(index + 1, close - index - 1), .earlier = end});
    end = close + 1;
    if (end >= query.size() || !query[end].is(",")) break;
  }
  for (const auto& cte : ctes) {
    auto visible = scopes;
    if (const auto size = query[1].is("RECURSIVE") ? end : cte.earlier; size > 0)
      visible.push_back(to_text(query.first(size)));
    collect(cte.body, std::move(visible), found);
  }
  if (end > 0) scopes.push_back(to_text(query.first(end)));
  return end;
}

void collect(TokenSpan query, Strings scopes, std::vector<FromClause>& found) {
  if (query.size() > 1 && query[0].is("WITH")) query = query.subspan(collect_ctes(query, scopes, found));
  collect_nested(query, scopes, found);
  FromClause from{.scopes = scopes};
  const auto finish = [&] {
    if (!from.joins.empty()) found.push_back(from);
    from = {.scopes = scopes};
  };
  for (std::size_t start = 0; start < query.size();) {
    auto end = step_over(query, start);
    while (end < query.size() && !starts_clause(query, end)) end = step_over(query, end);
    const auto clause = query.subspan(start + 1, std::min(end, query.size()) - start - 1);
    if (query[start].is_any({"UNION", "EXCEPT", "INTERSECT", "MINUS"})) finish();
    if (query[start].is("SELECT")) from.selected = split_outside_brackets(clause);
    if (query[start].is("WHERE")) from.where = clause;
    if (query[start].is("FROM")) read_joins(from.tokens = clause, from);
    start = end;
  }
  finish();
}

}  // namespace

std::vector<FromClause> from_clauses(TokenSpan query) {
  std::vector<FromClause> found;
  collect(query, {}, found);
  return found;
}

std::vector<TokenSpan> conjuncts(TokenSpan condition) {
  if (is_bracketed(condition) && !starts_query(condition)) return conjuncts(inside(condition));
  std::vector<TokenSpan> parts;
  std::size_t start = 0;
  int cases = 0;
  bool in_between = false;
  for (std::size_t index = 0; index < condition.size(); index = step_over(condition, index)) {
    const auto& token = condition[index];
    if (follows_dot_or_as(condition, index)) continue;
    cases += (token.is("CASE") ? 1 : 0) - (token.is("END") ? 1 : 0);
    if (cases > 0) continue;
    if (token.is("OR")) return {condition};
    in_between = in_between || token.is("BETWEEN");
    if (!token.is("AND") || std::exchange(in_between, false)) continue;
    parts.append_range(conjuncts(condition.subspan(start, index - start)));
    start = index + 1;
  }
  if (start == 0) return condition.empty() ? parts : std::vector{condition};
  parts.append_range(conjuncts(condition.subspan(start)));
  return parts;
}

}  // namespace veritable
