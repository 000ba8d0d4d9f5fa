#pragma once

#include "mutate/structure.hpp"

// What the rest of a query makes of a CTE, a column or a repeated row. In doubt, each answers that it matters.
namespace veritable::mutate {

bool is_unread_cte(const Structure& query, const Part& cte);
bool is_unread_item(const Structure& query, const Part& item);
/// Whether the rows are unique without this DISTINCT, or are made so later.
bool is_idle_distinct(const Structure& query, const Part& distinct);
/// Whether UNION and UNION ALL come to the same here.
bool is_idle_union(const Structure& query, const Part& operation);

}  // namespace veritable::mutate
