#pragma once

#include "mutate/structure.hpp"

// What is sure about NULLs. In doubt, each answers no.
namespace veritable::mutate {

/// Picks the columns that are taken to be NULL.
using Columns = std::function<bool(const Part& name)>;

bool is_null(const Structure& query, const Part& value);
bool is_never_null(const Structure& query, const Part& value);
bool is_null_with(const Part& value, const Columns& columns);
/// Whether the WHERE or the ON, if there is one, refuses a row whose columns are NULL.
bool refuses_nulls(const Part* clause, const Columns& columns);
/// Whether it is an aggregate that sees at least one row.
bool has_rows(const Part& call);

}  // namespace veritable::mutate
