#include "compare/set_columns.hpp"

#include <algorithm>

#include "suite/format.hpp"

namespace veritable {
namespace {

using Kind = Type::Kind;

std::size_t key_place(const std::string& key, const std::array<const RowSet*, 2>& sets, const SetRules& rules) {
  for (const auto* set : sets) {
    if (const auto place = find_ignoring_case(set->names, key)) return *place;
    if (rules.by_name) break;
  }
  const auto position = std::ranges::all_of(key, is_digit) ? Node(key).to_size() : 0;
  if (position >= 1 && position <= sets[0]->names.size()) return position - 1;
  throw Error(formatted("there is no column `{}`, which is named as a key", key), rules.where,
              did_you_mean(key, sets[0]->names, "the columns are"));
}

void check_names(const RowSet& first, const RowSet& second, const SetRules& rules) {
  for (const auto* set : {&first, &second}) {
    for (std::size_t place = 0; rules.by_name && place < set->names.size(); ++place) {
      if (find_ignoring_case(set->names, set->names[place]) != place)
        throw Error(formatted("two columns are named `{}`", set->names[place]), rules.where, "give one an alias");
    }
  }
  for (const auto& name : rules.ignore) {
    if (!find_ignoring_case(first.names, name) && !find_ignoring_case(second.names, name)) {
      throw Error(formatted("there is no column `{}` to ignore", name), rules.where,
                  did_you_mean(name, first.names, "the columns are"));
    }
  }
}

}  // namespace

bool SetColumn::is_exact() const {
  return std::ranges::all_of(types, [&](const Type& type) {
    const bool is_number = type.kind == Kind::integer || type.kind == Kind::decimal;
    constexpr std::array loose{Kind::floating, Kind::json, Kind::interval, Kind::list, Kind::structure, Kind::map};
    return is_number ? !rule.tolerance : !std::ranges::contains(loose, type.kind);
  });
}

const Type& SetColumn::shared_type() const {
  const bool yields = types[0].kind == Kind::null || types[0].kind == Kind::text || types[0].kind == Kind::date ||
                      types[0].kind == Kind::integer;
  return types[yields && types[1].kind != Kind::null && types[1].kind != Kind::text ? 1 : 0];
}

SetColumns pair_columns(const RowSet& first, const RowSet& second, const SetRules& rules) {
  check_names(first, second, rules);
  SetColumns paired;
  for (std::size_t place = 0; place < first.names.size(); ++place) {
    const auto& name = first.names[place];
    if (find_ignoring_case(rules.ignore, name)) continue;
    const auto twin = rules.by_name ? find_ignoring_case(second.names, name).value_or(second.names.size()) : place;
    if (twin >= second.names.size()) {
      paired.unpaired[0].push_back(name);
      continue;
    }
    paired.columns.push_back({.name = name,
                              .places = {place, twin},
                              .types = {first.types[place], second.types[twin]},
                              .rule = {.tolerance = rules.tolerance},
                              .ignores_case = rules.ignores_case});
  }
  for (std::size_t place = 0; place < second.names.size(); ++place) {
    const auto is_there = [&](const SetColumn& column) { return column.places[1] == place; };
    if (std::ranges::none_of(paired.columns, is_there) && !find_ignoring_case(rules.ignore, second.names[place]))
      paired.unpaired[1].push_back(second.names[place]);
  }
  for (const auto& [name, tolerance] : rules.column_tolerances) {
    const auto column =
        std::ranges::find(paired.columns, lower(name), [](const SetColumn& one) { return lower(one.name); });
    if (column == paired.columns.end())
      throw Error(formatted("`{}` has a tolerance, and is not compared", name), rules.where,
                  did_you_mean(name, first.names));
    column->rule.tolerance = tolerance;
  }
  for (const auto& key : rules.key) {
    const auto place = key_place(key, {&first, &second}, rules);
    const auto column = std::ranges::find(paired.columns, place, [](const SetColumn& one) { return one.places[0]; });
    if (column != paired.columns.end()) {
      column->is_key = true;
      column->rule = {};
    } else if (rules.by_name) {
      if (find_ignoring_case(rules.ignore, key))
        throw Error(formatted("`{}` is a key and cannot be ignored", key), rules.where);
      throw Error(formatted("the second set has no column `{}`, which is named as a key", key), rules.where,
                  did_you_mean(key, second.names, "its columns are"));
    }
  }
  return paired;
}

}  // namespace veritable
