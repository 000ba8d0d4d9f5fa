#pragma once

#include "author/trial.hpp"

namespace veritable {

/// Throws, with the test's own explanation, unless the test is there and passes.
void require_pass(const Trial& trial, const std::string& id);
/// The places of the columns whose values differ between two results; all, if their shapes do.
std::vector<std::size_t> differing_columns(const RowSet& first, const RowSet& second);
/// For a result whose order means nothing, so that it is easy to read and the same each time.
RowSet sorted_rows(RowSet rows);
/// To the second.
Node time_now();

}  // namespace veritable
