#pragma once

#include <functional>
#include <string>

#include "sql/from_clause.hpp"

namespace veritable {

/// What only the engine knows of a SELECT's tables.
struct NameScope {
  std::string dialect;
  std::function<bool(const Token& name)> is_column;
  /// Whether the engine accepts a query.
  std::function<bool(const std::string& sql)> binds;
};

/// Some engines let WHERE use an alias of the select list. This is the condition with each one's expression instead.
Tokens where_without_aliases(const FromClause& from, const NameScope& scope);

}  // namespace veritable
