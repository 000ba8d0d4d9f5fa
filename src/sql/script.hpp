#pragma once

#include <string>
#include <vector>

#include "sql/tokens.hpp"
#include "suite/table_test.hpp"

namespace veritable {

struct WrittenStatement {
  Tokens tokens;
  /// Exactly as written, from its first token to its last.
  std::string text;
};

/// The text with `catalog.` cut from each name of three parts or more.
std::string without_catalog(const std::string& text, const std::string& catalog, const Syntax& syntax);

/// The semicolons between the BEGIN and the END of a trigger or a routine do not end it.
std::vector<WrittenStatement> statements_of(const Script& script, const Syntax& syntax);

}  // namespace veritable
