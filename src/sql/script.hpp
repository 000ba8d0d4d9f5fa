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

/// The semicolons between the BEGIN and the END of a trigger or a routine do not end it.
std::vector<WrittenStatement> statements_of(const Script& script, const Syntax& syntax);

}  // namespace veritable
