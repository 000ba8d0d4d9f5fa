#pragma once

#include <string>

#include "runner/fixture.hpp"
#include "sql/tokens.hpp"

namespace veritable {

/// A query in the dialect that gives the rows. Names that `reader` has in quotes keep their letter case.
std::string rows_as_query(Workspace& workspace, const Relation& rows, const Tokens& reader, std::string_view dialect);

}  // namespace veritable
