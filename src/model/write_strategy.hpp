#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "base/timestamp.hpp"

namespace veritable {

/// How rows that arrive are combined with those that a table has. Its SQL is in the dialect of the rows' model.
struct WriteStrategy {
  enum class Kind : std::uint8_t {
    append,
    append_new,    ///< Appends rows whose key is not stored. With no key, all columns are the key.
    append_newer,  ///< Appends rows whose timestamp is later than every stored one.
    replace,       ///< Replaces the table itself, so that it has the columns that arrive.
    overwrite,
    overwrite_partitions,
    overwrite_range,
    upsert,
    upsert_newer,
    merge,  ///< As upsert, but in place: a stored row keeps the columns that do not arrive.
    delete_then_insert,
    history
  };

  /// The stretch of `timestamp` that is written, with both ends in it.
  struct Range {
    Timestamp start;
    Timestamp end;
    /// A strftime format, for a column of text or numbers.
    std::string format;
  };

  /// What becomes of a stored row, `target`, that an arriving one, `source`, matches.
  struct WhenMatched {
    struct Assignment {
      std::string column;
      /// The column's stored value, and its new one.
      std::string stored;
      std::string value;
    };

    std::string condition;
    bool deletes = false;
    std::vector<Assignment> assignments;
  };

  struct History {
    /// When a key's first version starts.
    enum class Start : std::uint8_t { unknown, epoch, change };

    /// Whether changed values make a new version, rather than a later `timestamp`.
    bool compares_values = false;
    /// If both of these lists are empty, every arriving column is tracked.
    Strings tracked;
    Strings tracked_expressions;
    /// The columns that "every arriving column" leaves out.
    Strings untracked;
    /// The arriving column that dates a change. Without one, the clock does.
    std::string dated_by;
    Start on_first_load = Start::unknown;
    Start on_later_loads = Start::change;
    /// Whether a key that returns starts at the later of its last end and its change.
    bool resumes = false;
    bool closes_absent_keys = false;
    /// A column that is true of open versions.
    std::string current_column;
    /// The type of the start and end columns, if it is not TIMESTAMP.
    std::string time_type;
  };

  Kind kind = Kind::append;
  /// For overwrite_partitions, the partition's columns.
  Strings key;
  /// The column that tells which of two rows is newer.
  std::string timestamp;
  /// Whether only one arriving row of each key counts.
  bool deduplicates = false;
  /// For history: the columns that say when a version was written and when it was replaced.
  std::string start_column;
  std::string end_column;
  Location where;

  /// Further parts of the key.
  Strings key_expressions;
  /// If false, a NULL in a key matches nothing.
  bool nulls_match = false;
  /// Whether a key that arrives twice is an error.
  bool refuses_repeats = false;
  Range range;
  /// For merge: what else must hold of `target` and `source` for them to match. The first clause that holds applies.
  std::string merge_filter;
  std::vector<WhenMatched> when_matched;
  History history;
};

}  // namespace veritable
