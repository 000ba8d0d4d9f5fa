#include "mutate/equivalence.hpp"

#include <algorithm>

#include "mutate/consumers.hpp"
#include "mutate/truth_table.hpp"

namespace veritable::mutate {
namespace {

using Kind = Part::Kind;
using Fault = Mutation::Kind;

bool is_null(const Structure& query, const Part& part) { return query.spelling(part.bare().range) == "NULL "; }

/// Whether it gives one value, or NULL, for every row.
bool has_one_value(const Part& part) {
  const auto& bare = part.bare();
  if (bare.is(Kind::choice)) return bare.parts.size() == 1 && has_one_value(bare.parts[0].parts.back());
  return bare.is(Kind::constant) || (bare.is(Kind::cast) && has_one_value(bare.parts[0]));
}

bool holds_alike(const Structure& query, const Part* keys, const Part& value) {
  return keys != nullptr && std::ranges::any_of(keys->parts, [&](const Part& key) { return query.alike(key, value); });
}

bool ignores_order(const Part& call) { return call.is_extreme() || call.is(Kind::call, {"SUM", "COUNT", "AVG"}); }

bool is_idle_key(const Structure& query, const Part& key) {
  const auto& owner = *key.parent->parent;
  const auto& value = key.parts[0];
  if (std::ranges::any_of(key.before(), [&](const Part& other) { return query.alike(other.parts[0], value); }))
    return true;
  if (owner.is(Kind::call)) return ignores_order(owner);
  if (owner.is(Kind::select)) {
    if (owner.is_limited() || owner.parent->user().is(Kind::call, {"ARRAY"})) return false;
    // A table has no order, but DISTINCT ON keeps the first row of each of its own keys.
    const auto* distinct = owner.distinct();
    return distinct == nullptr || distinct->word != "ON" ||
           query.spelling(distinct->range).contains(" " + query.spelling(value.range));
  }
  const auto* frame = owner.clause("FRAME");
  const bool sees_all = frame != nullptr && query.spelling(frame->range).contains("UNBOUNDED PRECEDING AND UNBOUNDED");
  return has_one_value(value) || holds_alike(query, owner.clause("PARTITION"), value) ||
         (sees_all && ignores_order(*owner.parent));
}

/// Whether all that counts is that the value is not NULL.
bool is_only_counted(const Part& part) {
  const auto& value = part.bracketed();
  const auto& parent = *value.parent;
  if (parent.is(Kind::branch) && value.after().empty()) return is_only_counted(*parent.parent);
  if (parent.is_if() && !value.is_filter()) return is_only_counted(parent);
  return parent.is(Kind::call, {"COUNT"}) && parent.find(Kind::distinct) == nullptr;
}

/// The result of a condition's branch, and that of failing it, which is NULL if there is no part.
struct Outcomes {
  const Part* taken = nullptr;
  const Part* otherwise = nullptr;
};

std::optional<Outcomes> outcomes_of(const Part& condition) {
  const auto& owner = *condition.parent;
  if (!condition.is_filter() || owner.is(Kind::clause)) return std::nullopt;
  if (owner.is_if()) return Outcomes{&owner.parts[1], &owner.parts[2]};
  if (owner.after().empty()) return Outcomes{&owner.parts[1]};
  const auto& next = owner.after()[0];
  if (next.word != "ELSE") return std::nullopt;
  return Outcomes{&owner.parts[1], next.parts.data()};
}

bool decides_nothing(const Structure& query, const Part& condition) {
  const auto outcomes = condition.parent != nullptr ? outcomes_of(condition) : std::nullopt;
  if (!outcomes) return false;
  const auto& [taken, otherwise] = *outcomes;
  return otherwise == nullptr ? is_null(query, *taken) : query.alike(*taken, *otherwise);
}

/// Whether nothing within the part bears on the result.
bool is_idle(const Structure& query, const Part& part) {
  // A key of GROUP BY is a place in the select list, or must be spelt as it is there.
  if (part.is(Kind::clause, {"GROUP"})) return true;
  if (part.is(Kind::clause, {"LIMIT", "OFFSET"}))
    return part.parent->is(Kind::select) && part.parent->clause("ORDER") == nullptr;
  if (part.is(Kind::cte)) return is_unread_cte(query, part);
  if (part.is(Kind::item)) return is_unread_item(query, part);
  if (part.is(Kind::sort_key)) return is_idle_key(query, part);
  return part.is(Kind::call, {"DECIMAL", "NUMERIC", "NUMBER", "VARCHAR", "NVARCHAR", "CHAR"}) ||
         decides_nothing(query, part);
}

/// As in `CASE WHEN a > b THEN a ELSE b END`, where both results are the same once `a` equals `b`.
bool agree_on_boundary(const Structure& query, const Part& comparison) {
  const auto outcomes = comparison.is(Kind::comparison) ? outcomes_of(comparison.bracketed()) : std::nullopt;
  if (!outcomes || outcomes->otherwise == nullptr) return false;
  const auto is_bound = [&](const Part& part) { return holds_alike(query, &comparison, part); };
  const bool bound_is_zero =
      std::ranges::any_of(comparison.parts, [&](const Part& side) { return query.number(side) == Decimal(); });
  const auto is_zero = [&](const Part& written) {
    const auto& part = written.bare();
    if (query.number(part) == Decimal() || (bound_is_zero && is_bound(part))) return true;
    return part.is(Kind::arithmetic, {"-"}) && std::ranges::all_of(part.parts, is_bound) &&
           (bound_is_zero || part.parts.size() == 2);
  };
  return (is_bound(*outcomes->taken) && is_bound(*outcomes->otherwise)) ||
         (is_zero(*outcomes->taken) && is_zero(*outcomes->otherwise));
}

/// Whether the value is NULL wherever all columns of the table are.
bool is_null_without(const Structure& query, const Part& written, const std::string& table) {
  const auto& part = written.bare();
  if (part.is(Kind::name)) return part.range.size() >= 3 && upper(query.tokens()[part.mark.begin - 2].value()) == table;
  const bool is_strict = part.is(Kind::cast) || part.is(Kind::comparison) || part.is(Kind::negation) ||
                         (part.is(Kind::arithmetic) && part.word != "||") ||
                         part.is(Kind::call, {"UPPER", "LOWER", "TRIM", "ABS", "ROUND", "DATE"});
  const bool tests_first = (part.is(Kind::membership) && part.find(Kind::query) == nullptr) || part.is(Kind::between) ||
                           (part.is(Kind::pattern) && part.word != "IS");
  const auto is_null_too = [&](const Part& inner) { return is_null_without(query, inner, table); };
  return tests_first ? is_null_too(part.parts[0]) : is_strict && std::ranges::any_of(part.parts, is_null_too);
}

/// Whether the condition refuses a row that has no match in the table.
bool needs_match(const Structure& query, const Part& written, const std::string& table) {
  const auto& part = written.bare();
  const auto needs = [&](const Part& inner) { return needs_match(query, inner, table); };
  if (part.is(Kind::both) || (part.is(Kind::between) && part.mark.size() == 1))
    return std::ranges::any_of(part.parts, [&](const Part& inner) {
      return part.is(Kind::both) ? needs(inner) : is_null_without(query, inner, table);
    });
  if (part.is(Kind::either)) return std::ranges::all_of(part.parts, needs);
  if (part.is(Kind::null_test)) return part.mark.size() > 1 && is_null_without(query, part.parts[0], table);
  return is_null_without(query, part, table);
}

/// Between an inner and a left join, if what follows drops the rows with no match anyway.
bool keeps_join(const Structure& query, const Mutation& mutation) {
  const auto& join = *mutation.part;
  const auto is_inner = [](const Part& other) { return other.is(Kind::join, {"JOIN", "INNER"}); };
  if (!is_inner(join) && (join.word != "LEFT" || !mutation.writes("INNER JOIN"))) return false;
  const auto needs = [&](const Part* clause) {
    return clause != nullptr && !clause->parts.empty() && needs_match(query, clause->parts[0], join.parts[0].word);
  };
  return needs(join.enclosing(Kind::select)->clause("WHERE")) ||
         std::ranges::any_of(join.after(),
                             [&](const Part& other) { return is_inner(other) && needs(other.clause("ON")); });
}

bool keeps_aggregate(const Structure& query, const Part& call) {
  const auto arguments = call.arguments();
  if (arguments.size() != 1 || call.word == "SUM") return false;
  const auto& value = *arguments[0];
  if (call.word == "COUNT") {
    // All that is asked is whether there is a row.
    const auto& test = *call.bracketed().parent;
    const auto bound = test.is(Kind::comparison) ? query.number(test.parts[1]) : std::nullopt;
    return (value.is(Kind::name, {"*"}) || value.is(Kind::constant)) &&
           (bound == Decimal() || (bound == Decimal::of(1) && test.is(Kind::comparison, {">=", "<"})));
  }
  const auto* window = call.find(Kind::window);
  return has_one_value(value) ||
         holds_alike(query,
                     window != nullptr ? window->clause("PARTITION") : call.enclosing(Kind::select)->clause("GROUP"),
                     value);
}

bool keeps_arithmetic(const Structure& query, const Part& part) {
  if (!part.is(Kind::arithmetic)) return false;
  if (part.parts.size() == 1) return part.bracketed().parent->is(Kind::call, {"ABS"});
  const auto number = query.number(part.parts[1]);
  if (part.is(Kind::arithmetic, {"+", "-"})) return number == Decimal();
  return part.is(Kind::arithmetic, {"*", "/"}) && number && number->abs() == Decimal::of(1);
}

bool is_never_null(const Structure& query, const Part& written) {
  const auto& part = written.bare();
  const auto is_known = [&](const Part& inner) { return is_never_null(query, inner); };
  if (part.is_coalesce()) return std::ranges::any_of(part.parts, is_known);
  if (part.is(Kind::choice))
    return part.find(Kind::branch, {"ELSE"}) != nullptr &&
           std::ranges::all_of(part.find_all(Kind::branch),
                               [&](const Part* branch) { return is_known(branch->parts.back()); });
  return part.is(Kind::call, {"COUNT", "ROW_NUMBER"}) || (part.is(Kind::constant) && !is_null(query, part));
}

/// Whether it is a fallback of COALESCE that is never reached.
bool is_spare_fallback(const Structure& query, const Part& part) {
  return part.parent != nullptr && part.parent->is_coalesce() &&
         std::ranges::any_of(part.before(), [&](const Part& earlier) { return is_never_null(query, earlier); });
}

bool keeps_coalesce(const Structure& query, const Mutation& mutation) {
  const auto& dropped = mutation.replacement.empty() ? *mutation.part : mutation.part->parts.back();
  return is_null(query, dropped) || is_spare_fallback(query, dropped);
}

/// Whether a cast around it rounds to the same decimals.
bool is_rounded_again(const Structure& query, const Part& call) {
  const auto& cast = *call.bracketed().parent;
  if (call.word != "ROUND" || !cast.is(Kind::cast)) return false;
  const auto type = query.spelling(cast.mark);
  const auto decimals = call.parts.size() > 1 ? query.spelling(call.parts[1].range) : "0 ";
  return type.ends_with(", " + decimals + ") ") ||
         (decimals == "0 " && find_ignoring_case({"INT ", "INTEGER ", "BIGINT ", "SMALLINT ", "INT64 "}, type));
}

bool keeps_constant(const Structure& query, const Part& constant) {
  const auto& parent = *constant.bracketed().parent;
  return is_only_counted(constant) || parent.is(Kind::sort_key) || parent.is(Kind::clause, {"PARTITION"}) ||
         (parent.is(Kind::comparison) &&
          (std::ranges::all_of(parent.parts, has_one_value) || agree_on_boundary(query, parent)));
}

bool changes_nothing(const Structure& query, const Mutation& mutation) {
  const auto& part = *mutation.part;
  switch (mutation.kind) {
    case Fault::boundary: return agree_on_boundary(query, part);
    case Fault::join_type: return keeps_join(query, mutation);
    case Fault::distinct:
      return part.parent->is(Kind::call) ? part.parent->is_extreme() : is_idle_distinct(query, *part.parent->parent);
    case Fault::aggregate: return keeps_aggregate(query, part);
    case Fault::arithmetic: return keeps_arithmetic(query, part);
    case Fault::coalesce: return keeps_coalesce(query, mutation);
    case Fault::rounding: return is_rounded_again(query, part);
    case Fault::branch: return part.is(Kind::branch) && is_null(query, part.parts[0]);
    case Fault::partition: return has_one_value(part);
    case Fault::set_operation: return is_idle_union(query, part);
    case Fault::constant: return keeps_constant(query, part);
    default: return false;
  }
}

}  // namespace

bool can_change_result(const Structure& query, const Mutation& mutation, const Syntax& syntax) {
  for (const auto* part = mutation.part; part != nullptr; part = part->parent) {
    if (is_idle(query, *part) || is_spare_fallback(query, *part)) return false;
  }
  return !changes_nothing(query, mutation) && !keeps_condition(query, mutation, syntax);
}

}  // namespace veritable::mutate
