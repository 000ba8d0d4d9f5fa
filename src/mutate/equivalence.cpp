#include "mutate/equivalence.hpp"

#include <algorithm>

#include "mutate/consumers.hpp"
#include "mutate/nulls.hpp"
#include "mutate/truth_table.hpp"

namespace veritable::mutate {
namespace {

using Kind = Part::Kind;
using Fault = Mutation::Kind;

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

/// Between an inner and a left join, if what follows drops the rows with no match anyway.
bool keeps_join(const Structure& query, const Mutation& mutation) {
  const auto& join = *mutation.part;
  const auto is_inner = [](const Part& other) { return other.is(Kind::join, {"JOIN", "INNER"}); };
  if (!is_inner(join) && (join.word != "LEFT" || !mutation.writes("INNER JOIN"))) return false;
  const auto& table = join.parts[0];
  // `ON TRUE` adds a table of one row, unless that is worked out anew for each row.
  const auto* on = join.clause("ON");
  if (on != nullptr && !on->has([](const Part& part) { return part.is(Kind::name); }) &&
      !query.mentions(table.range, "LATERAL") && !query.mentions(table.range, "UNNEST"))
    return true;
  const auto needs = [&](const Part* clause) {
    return refuses_nulls(clause, [&](const Part& name) {
      return name.mark.begin >= name.range.begin + 2 &&
             upper(query.tokens()[name.mark.begin - 2].value()) == table.word;
    });
  };
  return needs(join.enclosing(Kind::select)->clause("WHERE")) ||
         std::ranges::any_of(join.after(),
                             [&](const Part& other) { return is_inner(other) && needs(other.clause("ON")); });
}

bool keeps_aggregate(const Structure& query, const Mutation& mutation) {
  const auto& call = *mutation.part;
  const auto arguments = call.arguments();
  if (arguments.size() != 1 || call.word == "SUM") return false;
  const auto& value = *arguments[0];
  if (call.word == "COUNT") {
    if (!mutation.caps_count()) return is_never_null(query, value);
    // All that is asked is whether there is a row.
    const auto& test = *call.bracketed().parent;
    const auto bound = test.is(Kind::comparison) ? query.number(test.parts[1]) : std::nullopt;
    return bound == Decimal() || (bound == Decimal::of(1) && test.is(Kind::comparison, {">=", "<"}));
  }
  if (has_one_value(value)) return true;
  if (const auto* window = call.find(Kind::window)) return holds_alike(query, window->clause("PARTITION"), value);
  const auto& select = *call.enclosing(Kind::select);
  const auto* group = select.clause("GROUP");
  // A column that is selected beside an aggregate is a key, however GROUP BY spells it.
  return holds_alike(query, group, value) ||
         (group != nullptr && value.is(Kind::name) && !query.mentions(group->range, "ROLLUP") &&
          std::ranges::any_of(select.items(), [&](const Part* item) { return query.alike(item->parts[0], value); }));
}

bool keeps_arithmetic(const Structure& query, const Part& part) {
  if (!part.is(Kind::arithmetic)) return false;
  if (part.parts.size() == 1) return part.bracketed().parent->is(Kind::call, {"ABS"});
  const auto number = query.number(part.parts[1]);
  if (part.is(Kind::arithmetic, {"+", "-"})) return number == Decimal();
  return part.is(Kind::arithmetic, {"*", "/"}) && number && number->abs() == Decimal::of(1);
}

/// Whether it is a fallback of COALESCE that is never reached.
bool is_spare_fallback(const Structure& query, const Part& part) {
  return part.parent != nullptr && part.parent->is_coalesce() &&
         std::ranges::any_of(part.before(), [&](const Part& earlier) { return is_never_null(query, earlier); });
}

/// Whether the value's fallback is a 0 that adds nothing, to a sum that is itself 0 in place of NULL.
bool adds_spare_zero(const Structure& query, const Part& value, const Part& fallback) {
  const auto& sum = value.bracketed().parent->bracketed();
  return query.number(fallback) == Decimal() && sum.bare().is(Kind::call, {"SUM"}) && sum.parent->is_coalesce() &&
         sum.after().size() == 1 && query.number(sum.after()[0]) == Decimal();
}

/// `NULLIF(COUNT(*), 0)` of a group.
bool guards_against_nothing(const Structure& query, const Part& call) {
  return call.word == "NULLIF" && query.spelling(call.parts[0].range) == "COUNT ( * ) " && has_rows(call.parts[0]) &&
         query.number(call.parts.back()) == Decimal();
}

bool keeps_coalesce(const Structure& query, const Mutation& mutation) {
  const auto& dropped = mutation.replacement.empty() ? *mutation.part : mutation.part->parts.back();
  return is_null(query, dropped) || is_spare_fallback(query, dropped) ||
         (dropped.after().empty() && adds_spare_zero(query, *dropped.parent, dropped));
}

/// For an ELSE, or a branch of a CASE that has a subject.
bool gives_the_default(const Structure& query, const Part& branch) {
  const auto* otherwise = branch.parent->find(Kind::branch, {"ELSE"});
  if (otherwise == &branch && adds_spare_zero(query, *branch.parent, branch.parts[0])) return true;
  if (otherwise == nullptr || otherwise == &branch) return is_null(query, branch.parts.back());
  return query.alike(branch.parts.back(), otherwise->parts[0]);
}

/// As in `CASE WHEN a IS NULL THEN NULL ELSE a + 1 END`.
bool passes_null_on(const Structure& query, const Part& condition) {
  const auto outcomes = outcomes_of(condition);
  const auto& test = condition.bare();
  return outcomes && outcomes->otherwise != nullptr && test.is(Kind::null_test) && test.mark.size() == 1 &&
         is_null(query, *outcomes->taken) &&
         is_null_with(*outcomes->otherwise, [&](const Part& name) { return query.alike(name, test.parts[0]); });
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
  return parent.is(Kind::call, {"COUNT"}) || parent.is(Kind::sort_key) || parent.is(Kind::clause, {"PARTITION"}) ||
         (parent.is(Kind::comparison) &&
          (std::ranges::all_of(parent.parts, has_one_value) || agree_on_boundary(query, parent)));
}

bool changes_nothing(const Structure& query, const Mutation& mutation) {
  const auto& part = *mutation.part;
  switch (mutation.kind) {
    case Fault::boundary: return agree_on_boundary(query, part);
    case Fault::join_type: return keeps_join(query, mutation);
    case Fault::distinct:
      return part.parent->is(Kind::call) ? part.parent->is_extreme() : is_idle_distinct(query, part);
    case Fault::aggregate: return keeps_aggregate(query, mutation);
    case Fault::function: return guards_against_nothing(query, part);
    case Fault::arithmetic: return keeps_arithmetic(query, part);
    case Fault::coalesce: return keeps_coalesce(query, mutation);
    case Fault::rounding: return is_rounded_again(query, part);
    case Fault::branch:
      return part.is(Kind::branch) ? gives_the_default(query, part)
                                   : mutation.writes("FALSE") && passes_null_on(query, part);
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
