#pragma once

#include "suite/value.hpp"

namespace veritable {

/// The places of the columns whose values differ between two results; all, if their shapes do.
std::vector<std::size_t> differing_columns(const RowSet& first, const RowSet& second);
/// For a result whose order means nothing, so that it is easy to read and the same each time.
RowSet sorted_rows(RowSet rows);
}  // namespace veritable
