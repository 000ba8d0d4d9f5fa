#include "compare/explanation.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/format.hpp"

namespace veritable {
namespace {

RowPairs pair_by_key(const Alignment& aligned, const Indices& missing, const Indices& unexpected,
                     const Deadline& deadline) {
  const auto keys_of = [&](const std::vector<Row>& rows, const Indices& chosen) {
    std::vector<Row> keys;
    for (const auto row : chosen) {
      auto& key = keys.emplace_back();
      for (const auto column : aligned.key) key.push_back(rows[row][column]);
    }
    return keys;
  };
  const auto pairing = pair_rows(keys_of(aligned.expected, missing), keys_of(aligned.actual, unexpected),
                                 std::vector<CellRule>(aligned.key.size(), {.is_key = true}), deadline);
  RowPairs pairs;
  for (std::size_t index = 0; index < pairing.size(); ++index) {
    if (const auto partner = pairing[index]) pairs.emplace_back(missing[index], unexpected[*partner]);
  }
  return pairs;
}

std::string show_cell(const Value& value, const Type& type) {
  const auto* text = value.get<std::string>();
  if (text == nullptr) return to_text(value);
  auto quoted = quote_visibly(*text);
  const bool mistakable = text->empty() || trim(*text) != *text || text->contains("  ") ||
                          quoted.size() != text->size() + 2 || equal_ignoring_case(*text, "null") ||
                          type.kind == Type::Kind::json;
  return mistakable ? quoted : *text;
}

/// Rows that were not paired, such as those whose keys differ, may still look the same.
void tell_strays_apart(std::vector<Difference>& differences) {
  std::multimap<std::pair<std::size_t, std::u32string>, std::pair<std::string, std::string*>> by_look;
  for (auto& difference : differences) {
    if (!difference.expected.empty() && !difference.actual.empty()) continue;
    auto& cells = difference.expected.empty() ? difference.actual : difference.expected;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::pair look(column, look_of(cells[column]));
      const auto plain = cells[column];
      const auto [first, last] = by_look.equal_range(look);
      for (const auto& [earlier, shown] : std::ranges::subrange(first, last) | std::views::values) {
        auto spelt = std::pair(earlier, plain);
        if (!spell_out_lookalikes(spelt.first, spelt.second)) continue;
        if (*shown == earlier) *shown = spelt.first;
        if (cells[column] == plain) cells[column] = spelt.second;
      }
      by_look.emplace(look, std::pair(plain, &cells[column]));
    }
  }
}

Difference side_by_side(const Alignment& aligned, Difference::Kind kind, std::size_t expected, std::size_t actual) {
  Difference difference{.kind = kind,
                        .expected = show(aligned.expected[expected], aligned.types),
                        .actual = show(aligned.actual[actual], aligned.types),
                        .cells = differing_cells(aligned, expected, actual),
                        .where = aligned.expected_where[expected]};
  for (const auto column : difference.cells) {
    auto& wanted = difference.expected[column];
    auto& found = difference.actual[column];
    if (wanted == found) {
      found += aligned.actual[actual][column].is_null() ? " (null_equals_null is false)"
                                                        : formatted(" ({})", aligned.types[column].sql);
    } else {
      spell_out_lookalikes(wanted, found);
    }
  }
  return difference;
}

/// Whether a cast of the expected value to the type, which may round it or make it NULL, gives the actual one.
bool is_cast_to(const Value& expected, const Value& actual, const Type& type) {
  if (const auto *wanted = expected.get<Number>(), *found = actual.get<Number>(); wanted != nullptr && found != nullptr)
    return wanted->value.rounded(type.kind == Type::Kind::decimal ? type.scale : 0) == found->value;
  if (const auto* moment = expected.get<Timestamp>(); moment != nullptr && type.kind == Type::Kind::date)
    return moment->as(Timestamp::Form::date).to_string() == to_text(actual);
  return expected.get<Unreadable>() != nullptr && actual.is_null();
}

/// The likely reason for one differing cell, or "" if none is known.
std::string cause_of(const Alignment& aligned, std::size_t column, const Value& expected, const Value& actual) {
  const auto& name = aligned.names[column];
  if (std::ranges::contains(aligned.implied, column)) {
    return formatted("`{}` is left out, so it is expected to be NULL; with `partial: true` it is not checked", name);
  }
  const auto& type = aligned.types[column];
  if (type.kind == Type::Kind::json && expected.get<Unreadable>() != nullptr) {
    return formatted("`{}` is JSON, so text is parsed: write a JSON string as '{}'", name, to_text(expected));
  }
  // Text that faces another result's type is read as that type, and need hold nothing.
  const bool is_read_as_other =
      type.kind == Type::Kind::text && expected.get<std::string>() == nullptr && expected.get<Unreadable>() == nullptr;
  if (!is_read_as_other && !fits(expected, type) && type.kind != Type::Kind::null &&
      (expected.get<Unreadable>() != nullptr || type.kind != Type::Kind::floating)) {
    const bool would_pass = !aligned.casting_tool.empty() && is_cast_to(expected, actual, type);
    return formatted(
        "`{}` is {}, which cannot hold {}{}", name, type.sql, to_text(expected),
        would_pass ? formatted("; {} would pass this, since it casts the expected value", aligned.casting_tool) : "");
  }
  if (const auto *wanted = expected.get<std::string>(), *found = actual.get<std::string>();
      wanted != nullptr && found != nullptr) {
    if (equal_ignoring_case(*wanted, *found)) return formatted("in `{}` only the letter case differs", name);
    if (trim(*wanted) == trim(*found)) return formatted("in `{}` only blanks differ", name);
    if (*wanted != *found && look_of(*wanted) == look_of(*found))
      return formatted("in `{}` only characters that look alike differ", name);
  }
  const auto* written = expected.get<Number>();
  for (const auto& [one, other] : {std::pair(expected.get<Float>(), &actual), {actual.get<Float>(), &expected}}) {
    const auto* exact = other->get<Number>();
    if (one != nullptr && exact != nullptr && !exact->written && exact->value.to_double(one->single) == one->value)
      return formatted("in `{}` a float cannot hold {}: its nearest is {:.3f}", name, to_text(*other), one->value);
  }
  if (const auto one = position_of(expected), other = position_of(actual);
      type.cells && written != nullptr && one && other && std::abs(*one - *other) <= std::abs(*one) * 1e-14)
    return formatted("in `{}` only the last of many digits differ: if these are floats, state a tolerance", name);
  const auto found = position_of(actual) ? Decimal::parse(to_text(actual)) : std::nullopt;
  if (written != nullptr && written->written && found &&
      distance(written->value, *found) < Decimal::unit(written->value.scale())) {
    return formatted("in `{}` only rounding differs: round in the model, write more decimals, or state a tolerance",
                     name);
  }
  return "";
}

std::string summary_of(const Failure& failure, std::size_t changed, std::size_t missing, std::size_t unexpected) {
  Strings parts;
  if (changed > 0) parts.push_back(count_of(changed, "row") + " changed");
  if (missing > 0) parts.push_back(count_of(missing, "row") + " missing");
  if (unexpected > 0) parts.push_back(count_of(unexpected, "row") + " unexpected");
  auto summary = join(parts, ", ");
  if (changed > 0) {
    const auto& first = failure.differences.front();
    const auto column = first.cells.front();
    const auto [actual, expected] = shortened_apart(first.actual[column], first.expected[column]);
    summary += formatted(": `{}` is {}, expected {}", failure.columns[column], actual, expected);
  }
  return summary;
}

}  // namespace

Strings show(const Row& row, const std::vector<Type>& types) {
  Strings cells;
  for (std::size_t column = 0; column < row.size(); ++column) cells.push_back(show_cell(row[column], types[column]));
  return cells;
}

Indices differing_cells(const Alignment& aligned, std::size_t expected, std::size_t actual) {
  Indices cells;
  for (std::size_t column = 0; column < aligned.names.size(); ++column) {
    if (!matches(aligned.expected[expected][column], aligned.actual[actual][column], aligned.rules[column]))
      cells.push_back(column);
  }
  return cells;
}

std::string shortened(const std::string& text, std::size_t characters) {
  const auto end = byte_offset(text, characters);
  return end < text.size() ? text.substr(0, end) + "..." : text;
}

std::array<std::string, 2> shortened_apart(const std::string& one, const std::string& other) {
  if (shortened(one) != shortened(other)) return {shortened(one), shortened(other)};
  constexpr std::size_t context = 20;
  const auto shared = character_count({one.begin(), std::ranges::mismatch(one, other).in1});
  if (shared <= context) return {one, other};
  const auto start = byte_offset(one, shared - context);
  return {"..." + shortened(one.substr(start)), "..." + shortened(other.substr(start))};
}

void find_changed(const Alignment& aligned, Mismatches& found, const Deadline& deadline) {
  found.changed = aligned.key.empty() ? pair_by_likeness(aligned, found.missing, found.unexpected, deadline)
                                      : pair_by_key(aligned, found.missing, found.unexpected, deadline);
  std::vector<bool> explained(aligned.expected.size());
  std::vector<bool> taken(aligned.actual.size());
  for (const auto& [expected, actual] : found.changed) explained[expected] = taken[actual] = true;
  std::erase_if(found.missing, [&](std::size_t row) { return explained[row]; });
  std::erase_if(found.unexpected, [&](std::size_t row) { return taken[row]; });
}

Failure show_mismatches(const Alignment& aligned, const Mismatches& found) {
  const auto& [changed, missing, unexpected] = found;
  Failure failure{.columns = aligned.names};
  std::set<std::size_t> noted;
  for (const auto& [expected, actual] : changed | std::views::take(sampled_rows)) {
    failure.differences.push_back(side_by_side(aligned, Difference::Kind::changed, expected, actual));
    for (const auto column : failure.differences.back().cells) {
      auto cause = cause_of(aligned, column, aligned.expected[expected][column], aligned.actual[actual][column]);
      if (!cause.empty() && noted.insert(column).second) failure.notes.push_back(std::move(cause));
    }
  }
  for (const auto row : missing) {
    const auto& where = aligned.expected_where[row];
    if (!lower(where.file).ends_with(".csv") || !std::ranges::all_of(aligned.expected[row], &Value::is_null)) continue;
    failure.notes.push_back(formatted("{}:{} has only separators, and is a row of NULLs", where.file, where.line));
    break;
  }
  for (const auto row : missing | std::views::take(sampled_rows)) {
    failure.differences.push_back({.kind = Difference::Kind::missing,
                                   .expected = show(aligned.expected[row], aligned.types),
                                   .where = aligned.expected_where[row]});
  }
  for (const auto row : unexpected | std::views::take(sampled_rows)) {
    failure.differences.push_back(
        {.kind = Difference::Kind::unexpected, .actual = show(aligned.actual[row], aligned.types)});
  }
  tell_strays_apart(failure.differences);
  failure.omitted = changed.size() + missing.size() + unexpected.size() - failure.differences.size();
  return failure;
}

Failure explain_rows(const Alignment& aligned, const Pairing& pairing, const Deadline& deadline) {
  Mismatches found;
  std::tie(found.missing, found.unexpected) = left_over(pairing, aligned.actual.size());
  find_changed(aligned, found, deadline);
  auto failure = show_mismatches(aligned, found);
  failure.summary = summary_of(failure, found.changed.size(), found.missing.size(), found.unexpected.size());
  return failure;
}

Failure explain_order(const Alignment& aligned, const std::vector<std::size_t>& misplaced) {
  Failure failure{.summary = formatted("only the order of the rows differs, from row {} on", misplaced.front() + 1),
                  .columns = aligned.names};
  for (const auto row : misplaced | std::views::take(sampled_rows)) {
    failure.differences.push_back(side_by_side(aligned, Difference::Kind::misplaced, row, row));
  }
  failure.omitted = misplaced.size() - failure.differences.size();
  return failure;
}

}  // namespace veritable
