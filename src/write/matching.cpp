#include "write/matching.hpp"

#include "base/format.hpp"

namespace veritable {
namespace {

using StrategyKind = WriteStrategy::Kind;

std::string term(std::size_t index) { return formatted("vt_term_{}", index); }

}  // namespace

bool has_merge_sql(const WriteStrategy& strategy) {
  return !strategy.merge_filter.empty() || !strategy.when_matched.empty();
}

Matching::Matching(const Writing& writing)
    : writing_(writing),
      strategy_(writing.strategy),
      site_(writing.site),
      rows_(writing.rows),
      key_(strategy_.key),
      expressions_(strategy_.key_expressions) {
  auto columns = site_.columns_of(rows_.starts_with('(') ? from() : rows_);
  if (!columns) throw Error("the rows to write cannot be read");
  arriving_ = std::move(*columns);
  const auto& history = strategy_.history;
  for (const auto& name : arriving_.names) {
    if (strategy_.kind != StrategyKind::history ||
        !find_ignoring_case({strategy_.start_column, strategy_.end_column, history.current_column}, name))
      carried_.push_back(name);
  }
  const auto kind = strategy_.kind;
  if (kind == StrategyKind::append || kind == StrategyKind::overwrite || kind == StrategyKind::replace) return;
  if (kind == StrategyKind::append_new && key_.empty()) key_ = carried_;
  for (const auto& names : {key_, history.tracked, Strings{strategy_.timestamp, history.dated_by}}) {
    for (const auto& name : names) std::ignore = name.empty() ? "" : arriving(name);
  }

  expressions_.append_range(history.tracked_expressions);
  if (!expressions_.empty() || has_merge_sql(strategy_)) {
    rows_ = with_terms(site_.to_temp_table("SELECT row_number() OVER () AS vt_place, arriving.* FROM " + from()));
  } else if (kind == StrategyKind::upsert_newer ||
             (strategy_.deduplicates && (kind == StrategyKind::upsert || kind == StrategyKind::history))) {
    deduplicate();
  }
  if (strategy_.refuses_repeats) refuse_repeats();
}

void Matching::meet_table() {
  stored_ = site_.columns_of(writing_.table).value_or(Columns());
  for (const auto& name : carried_) std::ignore = stored_place(name);
  // Store the rows, since several statements read them.
  if (rows_.starts_with('(') && !key_.empty() && strategy_.kind != StrategyKind::append &&
      strategy_.kind != StrategyKind::overwrite)
    rows_ = site_.to_temp_table("SELECT * FROM " + from());
  if (expressions_.empty() && !has_merge_sql(strategy_)) return;
  snapshot_ = with_terms(site_.snapshot(writing_.table));
}

/// Keeps each key's newest row, or without a timestamp its last. Rows with a NULL in the key all stay.
void Matching::deduplicate() {
  const auto key = join(arriving_key(), ", ");
  const auto newest = strategy_.timestamp.empty() ? "" : arriving(strategy_.timestamp) + " DESC NULLS LAST, ";
  rows_ = formatted(
      "(SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY {} ORDER BY {}vt_place DESC) AS vt_rank FROM "
      "(SELECT *, row_number() OVER () AS vt_place FROM {}) AS arriving) AS arriving WHERE vt_rank = 1 OR {} IS NULL)",
      key, newest, from(), join(arriving_key(), " IS NULL OR "));
}

void Matching::refuse_repeats() const {
  const auto key = join(arriving_key(), ", ");
  const auto repeated = site_.query(formatted(
      "SELECT {0}, count(*) AS times FROM {1} GROUP BY {0} HAVING count(*) > 1 ORDER BY {0} LIMIT 1", key, from()));
  if (repeated.rows.empty()) return;
  auto parts = key_;
  parts.append_range(strategy_.key_expressions);
  const auto& row = repeated.rows[0];
  for (std::size_t index = 0; index < parts.size(); ++index)
    parts[index] += " = " + (row[index].is_null() ? "NULL" : to_text(row[index]));
  throw Error(formatted("{} rows arrive with the same key, {}", to_text(row.back()), join(parts, ", ")), {},
              "which of them is kept would be left to chance: let the query give one row for each key");
}

std::string Matching::with_terms(const std::string& table) const {
  if (expressions_.empty()) return table;
  Strings computed;
  for (const auto& expression : expressions_)
    computed.push_back(formatted("({}) AS {}", expression, term(computed.size())));
  const auto terms = site_.evaluate(formatted("SELECT vt_place, {} FROM {}", join(computed, ", "), table));
  for (std::size_t index = 0; index < computed.size(); ++index) computed[index] = "terms." + term(index);
  return site_.to_temp_table(
      formatted("SELECT own.*, {} FROM {} AS own JOIN {} AS terms ON own.vt_place = terms.vt_place",
                join(computed, ", "), table, terms));
}

Strings Matching::arriving_key() const {
  Strings parts;
  for (const auto& column : key_) parts.push_back(arriving(column));
  for (std::size_t index = 0; index < strategy_.key_expressions.size(); ++index)
    parts.push_back("arriving." + term(index));
  return parts;
}

std::size_t Matching::arriving_place(const std::string& column) const {
  const auto place = arriving_.find(column);
  if (!place) {
    throw Error(formatted("the write strategy names `{}`, which the rows do not have", column), {},
                did_you_mean(column, arriving_.names, "their columns are"));
  }
  return *place;
}

std::string Matching::arriving(const std::string& column) const {
  return "arriving." + site_.quote(arriving_.names[arriving_place(column)]);
}

std::size_t Matching::stored_place(const std::string& column) const {
  const auto place = stored_.find(column);
  if (!place) {
    throw Error(formatted("the table {} has no column `{}` to write", replace_all(writing_.table, "\"", ""), column),
                {}, did_you_mean(column, stored_.names, "its columns are"));
  }
  return *place;
}

std::string Matching::target(const std::string& column) const {
  return site_.quote(stored_.names[stored_place(column)]);
}

std::string Matching::value_for(const std::string& column) const {
  return site_.assignable(arriving(column), arriving_.types[arriving_place(column)], stored_, stored_place(column));
}

std::string Matching::as_stored(const std::string& column) const {
  return site_.cast(arriving(column), stored_.own_types[stored_place(column)]);
}

std::string Matching::same_key() const {
  const std::string_view equals = strategy_.nulls_match ? "IS NOT DISTINCT FROM" : "=";
  Strings tests;
  for (const auto& column : key_) {
    // PostgreSQL cannot hash IS NOT DISTINCT FROM, and its arrays are equal where both hold NULL.
    if (strategy_.nulls_match && !site_.dialect.hashes_nulls) {
      tests.push_back(formatted("ARRAY[{}] = ARRAY[{}]", stored(column), as_stored(column)));
    } else {
      tests.push_back(formatted("({} {} {})", stored(column), equals, value_for(column)));
    }
  }
  for (std::size_t index = 0; index < strategy_.key_expressions.size(); ++index)
    tests.push_back(formatted("(terms.{0} {1} arriving.{0})", term(index), equals));
  if (!expressions_.empty()) tests.push_back("terms.vt_place = " + site_.place_of("stored"));
  return join(tests, " AND ");
}

std::string Matching::supersedes() const {
  const auto& history = strategy_.history;
  if (!history.compares_values)
    return strategy_.timestamp.empty()
               ? "TRUE"
               : formatted("{} > {}", value_for(strategy_.timestamp), stored(strategy_.timestamp));
  Strings tests;
  // Values are compared as they would be stored, or one that its column rounds would be new each time.
  for (const auto& column :
       history.tracked.empty() && history.tracked_expressions.empty() ? carried_ : history.tracked) {
    if (!find_ignoring_case(history.untracked, column))
      tests.push_back(formatted("({} IS DISTINCT FROM {})", stored(column), as_stored(column)));
  }
  for (auto index = strategy_.key_expressions.size(); index < expressions_.size(); ++index)
    tests.push_back(formatted("(terms.{0} IS DISTINCT FROM arriving.{0})", term(index)));
  return "(" + join(tests, " OR ") + ")";
}

std::string Matching::arrives(const std::string& condition) const {
  const auto rows = strategy_.kind == StrategyKind::overwrite_partitions
                        ? formatted("(SELECT DISTINCT {} FROM {}) AS arriving", join(arriving_key(), ", "), from())
                        : from();
  return formatted("EXISTS (SELECT 1 FROM {}{} WHERE {} AND {})", rows, and_terms(), same_key(), condition);
}

std::string Matching::is_stored(const std::string& condition) const {
  return formatted("EXISTS (SELECT 1 FROM {} AS stored{} WHERE {} AND {})", writing_.table, and_terms(), same_key(),
                   condition);
}

std::string Matching::insert(const std::string& rows, const Settings& more) const {
  Strings columns;
  Strings values;
  for (const auto& name : carried_) {
    columns.push_back(target(name));
    values.push_back(value_for(name));
  }
  for (const auto& [name, value] : more) {
    columns.push_back(target(name));
    values.push_back(value);
  }
  return formatted("INSERT INTO {} ({}) SELECT {} FROM {}", writing_.table, join(columns, ", "), join(values, ", "),
                   rows);
}

std::string Matching::pairs(const Strings& values) const {
  // Under names of our own, the key needs no quoting in a dialect that may not be the site's.
  Strings of_stored;
  Strings of_arriving;
  Strings tests;
  for (const auto& column : key_) {
    const auto name = formatted("vt_key_{}", tests.size());
    of_stored.push_back(formatted(", {} AS {}", stored(column), name));
    of_arriving.push_back(formatted(", {} AS {}", value_for(column), name));
    tests.push_back(formatted("target.{0} = source.{0}", name));
  }
  for (std::size_t index = 0; index < strategy_.key_expressions.size(); ++index)
    tests.push_back(formatted("target.{0} = source.{0}", term(index)));
  if (!strategy_.merge_filter.empty()) tests.push_back("(" + strategy_.merge_filter + ")");
  const auto targets =
      site_.to_temp_table(formatted("SELECT stored.*{} FROM {} AS stored", join(of_stored, ""), snapshot_));
  const auto sources = site_.to_temp_table(formatted("SELECT arriving.*{} FROM {}", join(of_arriving, ""), from()));
  Strings selected{"target.vt_place AS stored_place", "source.vt_place AS arriving_place"};
  selected.append_range(values);
  return site_.evaluate(formatted("SELECT {} FROM {} AS target JOIN {} AS source ON {}", join(selected, ", "), targets,
                                  sources, join(tests, " AND ")));
}

}  // namespace veritable
