#include "compare/alignment.hpp"

#include "base/format.hpp"
#include "compare/cells.hpp"

namespace veritable {
namespace {

std::size_t place_of(const std::string& name, const RowSet& actual, const Location& where, std::string_view role) {
  const auto place = find_ignoring_case(actual.names, name);
  if (!place) {
    throw Error(formatted("the result has no column `{}`{}", name, role), where,
                did_you_mean(name, actual.names, "its columns are"));
  }
  return *place;
}

void check_options(const CompareOptions& options, const RowSet& actual, const Strings& expected_names) {
  for (const auto& name : options.key) place_of(name, actual, options.where, ", which is named as a key");
  for (const auto& [name, tolerance] : options.column_tolerances)
    place_of(name, actual, options.where, ", which is given a tolerance");
  for (const auto& name : options.ignore) {
    if (find_ignoring_case(options.key, name))
      throw Error(formatted("`{}` is a key and cannot be ignored", name), options.where);
    // Ignoring an absent column is harmless, unless its name is a misspelling of a present one.
    if (!find_ignoring_case(expected_names, name) && closest(name, actual.names))
      place_of(name, actual, options.where, " to ignore");
  }
}

/// The type of a written column that is compared with a file's cells. Its values are treated as cells too.
Type as_cells(const WrittenRows& written, std::size_t column) {
  Cells cells;
  for (const auto& row : written.rows) {
    const auto& cell = row.cells[column];
    cells.is_nested |= cell.is_list() || cell.is_map();
    cells.quotes_values |= cell.kind() == Node::Kind::text && (numeral_in(cell.text()) || truth_in(cell.text()));
  }
  return {.kind = Type::Kind::text, .sql = "VARCHAR", .cells = cells};
}

Value read_written(const Node& cell, const Type& own, const Type& other, const CastText& cast) {
  if (!other.cells || cell.is_null()) return read_as(cell, other, cast);
  if (!cell.is_scalar()) return json_value(cell, true);
  auto value = read_cell(cell.text(), own, other, cast);
  if (auto* number = std::get_if<Number>(&value)) number->written = true;
  return value;
}

void fill_rows(Alignment& aligned, const Expectation& expected, const RowSet& actual,
               const std::vector<std::optional<std::size_t>>& sources, const CastText& cast, const Location& where) {
  const auto* written = std::get_if<WrittenRows>(&expected);
  const auto* result = std::get_if<RowSet>(&expected);
  for (std::size_t column = 0; column < sources.size(); ++column) {
    auto& type = aligned.expected_types.emplace_back();
    const auto source = sources[column];
    if (source && result != nullptr) type = result->types[*source];
    if (!source || written == nullptr || !aligned.types[column].cells) continue;
    type = as_cells(*written, *source);
    check_spelling_is_kept(aligned.names[column], aligned.types[column], *type, where);
  }
  const auto count = written != nullptr ? written->rows.size() : result->rows.size();
  const Type unknown;
  for (std::size_t index = 0; index < count; ++index) {
    auto& row = aligned.expected.emplace_back(sources.size());
    aligned.expected_where.push_back(written != nullptr ? written->rows[index].where : where);
    for (std::size_t column = 0; column < sources.size(); ++column) {
      const auto source = sources[column];
      if (!source) continue;
      const auto& own = aligned.expected_types[column] ? *aligned.expected_types[column] : unknown;
      row[column] = written != nullptr
                        ? read_written(written->rows[index].cells[*source], own, aligned.types[column], cast)
                        : facing(result->rows[index][*source], own, aligned.types[column], cast);
    }
  }
  for (const auto& found : actual.rows) {
    auto& row = aligned.actual.emplace_back();
    for (const auto place : aligned.places) row.push_back(aligned.faced(row.size(), found[place], cast));
  }
}

void round_to_fine_scales(Alignment& aligned) {
  constexpr int fewest_places = 6;
  for (auto& row : aligned.expected) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const auto& type = aligned.types[column];
      auto* number = std::get_if<Number>(&row[column]);
      if (number != nullptr && type.kind == Type::Kind::decimal && type.scale >= fewest_places)
        number->value = number->value.rounded(type.scale);
    }
  }
}

}  // namespace

Value facing(const Value& value, const Type& own, const Type& other, const CastText& cast) {
  if (own.may_be_boolean && other.kind == Type::Kind::boolean && (to_text(value) == "0" || to_text(value) == "1"))
    return to_text(value) == "1";
  const auto* text = value.get<std::string>();
  if (text != nullptr && own.cells) return read_cell(*text, own, other, cast);
  if (text != nullptr && own.kind == Type::Kind::text && other.kind != Type::Kind::null)
    return read_text_as(*text, other, cast);
  if (own.kind == Type::Kind::json && other.kind != own.kind) {
    auto settled = value;
    settle_numbers(settled, other);
    return settled;
  }
  if (const auto* list = value.get<List>(); list != nullptr && own.kind == Type::Kind::list && other.kind == own.kind) {
    List result;
    for (const auto& item : list->items) result.items.push_back(facing(item, own.children[0], other.children[0], cast));
    return result;
  }
  const auto* record = value.get<Record>();
  // Text is read as this struct, with the fields in this order.
  if (record == nullptr || own.kind != Type::Kind::structure || other.kind == Type::Kind::text) return value;
  Record result;
  for (std::size_t field = 0; field < own.names.size(); ++field) {
    const bool same_place = field < other.names.size() && other.names[field] == own.names[field];
    const auto twin = same_place ? field : find_ignoring_case(other.names, own.names[field]);
    if (!twin && other.kind == Type::Kind::structure && record->values[field].is_null()) continue;
    result.keys.emplace_back(other.kind == Type::Kind::structure ? lower(own.names[field]) : own.names[field]);
    result.values.push_back(twin ? facing(record->values[field], own.children[field], other.children[*twin], cast)
                                 : record->values[field]);
  }
  return sorted_by_key(result);
}

Value Alignment::faced(std::size_t column, const Value& value, const CastText& cast) const {
  const auto& other = expected_types[column];
  return other ? facing(value, types[column], *other, cast) : value;
}

Alignment align(const Expectation& expected, const RowSet& actual, const CompareOptions& options, const CastText& cast,
                const Location& where) {
  const auto* written = std::get_if<WrittenRows>(&expected);
  const auto names = written != nullptr ? written->names() : std::get<RowSet>(expected).names;
  const bool expects_rows = std::visit([](const auto& set) { return !set.rows.empty(); }, expected);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto named_at = written != nullptr ? written->columns[index].where() : where;
    if (find_ignoring_case(names, names[index]) != index)
      throw Error(formatted("`{}` is expected twice", names[index]), named_at);
    if (!find_ignoring_case(options.ignore, names[index])) place_of(names[index], actual, named_at, "");
  }
  if (!options.may_name_absent_columns) check_options(options, actual, names);

  Alignment aligned;
  std::vector<std::optional<std::size_t>> sources;
  for (std::size_t place = 0; place < actual.names.size(); ++place) {
    const auto& name = actual.names[place];
    const auto source = find_ignoring_case(names, name);
    if (find_ignoring_case(options.ignore, name)) continue;
    if (!source && options.omitted == CompareOptions::Omitted::refused)
      throw Error(formatted("the expected rows lack the result's column `{}`", name), where, "select every column");
    if (!source && expects_rows && options.omitted == CompareOptions::Omitted::unchecked) {
      aligned.unchecked.push_back(name);
      continue;
    }
    if (expects_rows && find_ignoring_case(actual.names, name) != place) {
      throw Error(formatted("the result has two columns named `{}`", name), where, "give one of them an alias");
    }
    if (expects_rows && actual.types[place].irreproducible) throw Error(*actual.types[place].irreproducible);
    if (!source && expects_rows) aligned.implied.push_back(sources.size());
    if (find_ignoring_case(options.key, name)) aligned.key.push_back(sources.size());
    sources.push_back(source);
    aligned.names.push_back(name);
    aligned.types.push_back(actual.types[place]);
    aligned.rules.push_back(rule_for(name, options));
    aligned.places.push_back(place);
  }
  if (aligned.names.empty()) throw Error("nothing is checked: every column is ignored or left out", where);
  fill_rows(aligned, expected, actual, sources, cast, where);
  aligned.casting_tool = options.casting_tool;
  if (!options.casting_tool.empty()) round_to_fine_scales(aligned);
  return aligned;
}

}  // namespace veritable
