#pragma once

#include <string>
#include <vector>

#include "sql/tokens.hpp"

namespace veritable {

/// One SELECT's tables and joins, as stretches of its query's tokens.
struct FromClause {
  /// A table, a subquery or a function.
  struct Table {
    TokenSpan tokens;
    /// As SQL; empty if it has none.
    std::string alias;
    /// As a person would call it.
    std::string label;
    /// Whether it may read the tables before it.
    bool is_lateral = false;
    /// Its name, if it has one and no alias.
    TokenSpan name;
  };
  struct Join {
    enum class Kind : std::uint8_t { inner, left, other };

    Kind kind = Kind::inner;
    /// From its first keyword to JOIN.
    TokenSpan keywords;
    /// The tables that it joins are these, of `tables`. More than one if they are in brackets.
    std::size_t first = 0;
    std::size_t end = 0;
    /// What follows ON or USING.
    TokenSpan condition;
  };

  /// The WITH clauses that it can see, outermost first, as SQL.
  Strings scopes;
  std::vector<TokenSpan> selected;
  /// All that lies between FROM and the next clause.
  TokenSpan tokens;
  std::vector<Table> tables;
  std::vector<Join> joins;
  TokenSpan where;
};

/// Those of every SELECT in a valid query, at any depth.
std::vector<FromClause> from_clauses(TokenSpan query);

/// The conditions that a row must all meet.
std::vector<TokenSpan> conjuncts(TokenSpan condition);

}  // namespace veritable
