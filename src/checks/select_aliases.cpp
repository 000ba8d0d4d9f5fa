#include "checks/select_aliases.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "suite/format.hpp"

namespace veritable {
namespace {

TokenSpan without_quantifier(TokenSpan item) {
  if (!item[0].is_any({"DISTINCT", "ALL"})) return item;
  return item.subspan(item.size() > 2 && item[1].is("ON") ? std::min(step_over(item, 2), item.size()) : 1);
}

/// Whether a name stands where a value could, and is no qualifier, field, function, type or unit of time.
bool is_value(TokenSpan tokens, std::size_t index) {
  const auto is_literal = [](const Token& token) {
    return token.kind == Token::Kind::string || token.kind == Token::Kind::number;
  };
  if (!tokens[index].is_name()) return false;
  if (index > 0 && (tokens[index - 1].is_any({".", "::", "AS"}) || is_literal(tokens[index - 1]))) return false;
  if (index > 1 && tokens[index - 2].is("EXTRACT")) return false;
  return index + 1 == tokens.size() || (!tokens[index + 1].is_any({".", "("}) && !is_literal(tokens[index + 1]));
}

class Aliases {
 public:
  Aliases(const FromClause& from, const NameScope& scope)
      : from_(from), scope_(scope), syntax_(syntax_of(scope.dialect)) {
    for (const auto item : from.selected) read(without_quantifier(item));
  }

  [[nodiscard]] Tokens expanded(TokenSpan tokens) const {
    Tokens result;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const auto meaning = is_value(tokens, index) ? meanings_.find(key_of(tokens[index])) : meanings_.end();
      if (meaning == meanings_.end()) {
        result.push_back(tokens[index]);
      } else {
        result.push_back({.text = "(", .before = tokens[index].before});
        result.append_range(meaning->second);
        result.push_back({.text = ")", .before = '\0'});
      }
    }
    return result;
  }

 private:
  [[nodiscard]] std::string key_of(const Token& name) const { return lower(name.value(syntax_)); }

  void read(TokenSpan item) {
    if (item.size() < 2) return;
    const auto before_last = item.first(item.size() - 1);
    if (item.size() > 2 && item[0].is_name() && item[1].is(":")) {
      add(item[0], item.subspan(2));
    } else if (item.size() > 2 && before_last.back().is("AS")) {
      add(item.back(), item.first(item.size() - 2));
    } else if (item.back().is_name() && !before_last.back().is(".") && is_named_by(item.back(), before_last)) {
      add(item.back(), before_last);
    }
  }

  /// Without AS, only the engine can tell an alias from the last word of `x IS NULL` or `INTERVAL 1 DAY`.
  [[nodiscard]] bool is_named_by(const Token& word, TokenSpan expression) const {
    return scope_.binds(formatted("SELECT vt_item.{0} FROM (SELECT {1} {0} FROM {2}) vt_item WHERE 1 = 0", word.text,
                                  to_text(expanded(expression)), to_text(from_.tokens)));
  }

  /// A column outranks an alias. An expression may use the aliases before it.
  void add(const Token& name, TokenSpan expression) {
    if (scope_.is_column(name)) return;
    auto meaning = expanded(expression);
    meaning.front().before = '\0';
    meanings_.emplace(key_of(name), std::move(meaning));
  }

  const FromClause& from_;
  const NameScope& scope_;
  Syntax syntax_;
  std::map<std::string, Tokens> meanings_;
};

}  // namespace

Tokens where_without_aliases(const FromClause& from, const NameScope& scope) {
  return Aliases(from, scope).expanded(from.where);
}

}  // namespace veritable
