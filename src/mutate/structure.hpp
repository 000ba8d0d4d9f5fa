#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sql/tokens.hpp"

namespace veritable::mutate {

/// Of tokens, or of a file's bytes.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] std::size_t size() const { return empty() ? 0 : end - begin; }
  [[nodiscard]] bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(const Range&) const = default;
};

/// A clause or an operand. This is no syntax tree: it is found in SQL that is known to run, in any dialect, from
/// keywords and brackets alone, and whatever is not recognised is `other`.
struct Part {
  enum class Kind : std::uint8_t {
    other,
    query,          ///< Its CTEs, then selects with set operations between them.
    cte,            ///< `mark` is its name, with its list of columns if it has one.
    set_operation,  ///< Only the keywords.
    select,         ///< Its clauses.
    clause,         ///< `word` is its first keyword, or FRAME.
    distinct,
    item,      ///< Of a select list. `mark` and `word` are the column's name, if it has one.
    table,     ///< `word` is its alias, or else its name.
    join,      ///< The joined table, then its ON or USING.
    sort_key,  ///< `mark` is ASC or DESC, or empty where that would stand.
    window,
    either,  ///< The operands of a run of ORs.
    both,    ///< The operands of a run of ANDs.
    negation,
    comparison,
    null_test,
    between,
    membership,  ///< IN: the value, then each item or the query.
    pattern,     ///< LIKE and its kin.
    arithmetic,  ///< With one part, a sign.
    bracket,
    call,
    cast,      ///< `mark` is the type.
    choice,    ///< CASE: its subject, if it has one, then its branches.
    branch,    ///< WHEN with its condition and its result, or ELSE with its result.
    constant,  ///< `word` is the keyword before it, such as DATE or INTERVAL.
    name,      ///< `word` is its last part, which may be `*`.
  };

  Kind kind = Kind::other;
  Range range;
  /// The tokens that make it what it is: its keywords, its operator, the function's name or the literal.
  Range mark;
  /// In upper case. Unless its kind says otherwise, the keyword, the operator or the function's name.
  std::string word;
  std::vector<Part> parts;
  const Part* parent = nullptr;

  [[nodiscard]] bool is(Kind wanted, std::initializer_list<std::string_view> words = {}) const;
  /// The first of its own parts that fits.
  [[nodiscard]] const Part* find(Kind wanted, std::initializer_list<std::string_view> words = {}) const;
  [[nodiscard]] std::vector<const Part*> find_all(Kind wanted) const;
  [[nodiscard]] const Part* clause(std::string_view keyword) const { return find(Kind::clause, {keyword}); }
  /// Its parent's other parts.
  [[nodiscard]] std::span<const Part> before() const { return {parent->parts.data(), this}; }
  [[nodiscard]] std::span<const Part> after() const { return std::span(parent->parts).subspan(before().size() + 1); }
  /// The nearest part around it of this kind.
  [[nodiscard]] const Part* enclosing(Kind wanted) const;
  /// Whether it, or any part within it, fits.
  [[nodiscard]] bool has(const std::function<bool(const Part&)>& fits) const;
  /// What is inside its brackets, if it is one operand in brackets; else itself.
  [[nodiscard]] const Part& bare() const;
  /// The outermost such brackets around it; else itself.
  [[nodiscard]] const Part& bracketed() const;
  [[nodiscard]] std::vector<const Part*> arguments() const;

  /// Of a select.
  [[nodiscard]] std::vector<const Part*> items() const;
  [[nodiscard]] const Part* distinct() const;
  [[nodiscard]] bool is_limited() const { return find(Kind::clause, {"LIMIT", "OFFSET", "FETCH"}) != nullptr; }
  /// Of a query: what it is an operand of.
  [[nodiscard]] const Part& user() const { return parent->is(Kind::bracket) ? *parent->bracketed().parent : *parent; }

  /// Whether it is an aggregate that picks one of its values.
  [[nodiscard]] bool is_extreme() const {
    return is(Kind::call, {"MIN", "MAX", "BOOL_AND", "BOOL_OR", "LOGICAL_AND", "LOGICAL_OR"});
  }
  [[nodiscard]] bool is_coalesce() const { return is(Kind::call, {"COALESCE", "IFNULL", "NVL", "ISNULL"}); }
  [[nodiscard]] bool is_if() const { return is(Kind::call, {"IF", "IFF", "IIF"}) && parts.size() == 3; }
  /// Whether it is the whole condition of a clause or a branch, to which NULL is the same as FALSE.
  [[nodiscard]] bool is_filter() const;
};

/// Tokens and their parts.
class Structure {
 public:
  enum class Holds : std::uint8_t { statements, expression };

  explicit Structure(Tokens tokens, Holds holds = Holds::statements);
  Structure(const Structure&) = delete;
  Structure& operator=(const Structure&) = delete;

  [[nodiscard]] const Tokens& tokens() const { return tokens_; }
  [[nodiscard]] TokenSpan tokens(Range range) const { return TokenSpan(tokens_).subspan(range.begin, range.size()); }
  [[nodiscard]] const Part& root() const { return root_; }
  /// The same for two ways of writing one expression that differ only in blanks and letter case.
  [[nodiscard]] std::string spelling(Range range) const;
  [[nodiscard]] bool alike(const Part& left, const Part& right) const;
  [[nodiscard]] bool mentions(Range range, std::string_view keyword) const;
  /// The WHERE that every row has passed by the time that the part is worked out, if there is one.
  [[nodiscard]] const Part* where_before(const Part& part) const;
  /// The value of a plain number, with its sign.
  [[nodiscard]] std::optional<Decimal> number(const Part& part) const;

 private:
  Tokens tokens_;
  Part root_;
};

}  // namespace veritable::mutate
