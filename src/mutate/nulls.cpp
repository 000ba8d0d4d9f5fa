#include "mutate/nulls.hpp"

#include <algorithm>

namespace veritable::mutate {
namespace {

using Kind = Part::Kind;

bool refuses(const Part& written, const Columns& columns) {
  const auto& part = written.bare();
  const auto refuses_too = [&](const Part& inner) { return refuses(inner, columns); };
  if (part.is(Kind::both)) return std::ranges::any_of(part.parts, refuses_too);
  if (part.is(Kind::either)) return std::ranges::all_of(part.parts, refuses_too);
  if (part.is(Kind::null_test)) return part.mark.size() > 1 && is_null_with(part.parts[0], columns);
  if (part.is(Kind::between) && part.mark.size() == 1)
    return std::ranges::any_of(part.parts, [&](const Part& inner) { return is_null_with(inner, columns); });
  return is_null_with(part, columns);
}

}  // namespace

bool is_null(const Structure& query, const Part& value) { return query.spelling(value.bare().range) == "NULL "; }

bool has_rows(const Part& call) {
  return call.clause("WHERE") == nullptr && call.find(Kind::window) == nullptr &&
         call.enclosing(Kind::select)->clause("GROUP") != nullptr;
}

bool is_never_null(const Structure& query, const Part& value) {
  const auto& part = value.bare();
  const auto is_known = [&](const Part& inner) { return is_never_null(query, inner); };
  if (part.is(Kind::name))
    return refuses_nulls(query.where_before(part), [&](const Part& name) { return query.alike(name, part); });
  if (part.is_coalesce() || (part.is(Kind::call, {"SUM", "MIN", "MAX", "AVG"}) && has_rows(part)))
    return std::ranges::any_of(part.parts, is_known);
  if (part.is(Kind::choice)) {
    const auto gives_known = [&](const Part* branch) { return is_known(branch->parts.back()); };
    return part.find(Kind::branch, {"ELSE"}) != nullptr &&
           std::ranges::all_of(part.find_all(Kind::branch), gives_known);
  }
  return part.is(Kind::call, {"COUNT", "ROW_NUMBER"}) || (part.is(Kind::constant) && !is_null(query, part));
}

bool is_null_with(const Part& value, const Columns& columns) {
  const auto& part = value.bare();
  if (part.is(Kind::name)) return columns(part);
  const bool is_strict = part.is(Kind::cast) || part.is(Kind::comparison) || part.is(Kind::negation) ||
                         (part.is(Kind::arithmetic) && part.word != "||") ||
                         part.is(Kind::call, {"UPPER", "LOWER", "TRIM", "ABS", "ROUND", "DATE"});
  const bool tests_first = (part.is(Kind::membership) && part.find(Kind::query) == nullptr) || part.is(Kind::between) ||
                           (part.is(Kind::pattern) && part.word != "IS");
  const auto is_null_too = [&](const Part& inner) { return is_null_with(inner, columns); };
  return tests_first ? is_null_too(part.parts[0]) : is_strict && std::ranges::any_of(part.parts, is_null_too);
}

bool refuses_nulls(const Part* clause, const Columns& columns) {
  return clause != nullptr && !clause->parts.empty() && refuses(clause->parts[0], columns);
}

}  // namespace veritable::mutate
