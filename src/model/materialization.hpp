#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/model.hpp"
#include "model/write_strategy.hpp"

namespace veritable {

/// A rule that a project declares about stored rows.
struct Audit {
  struct Query {
    enum class Gives : std::uint8_t {
      offenders,
      /// No row, or one with the figure that is out of bounds.
      statistic,
      /// One row, whose first value must be 0.
      zero,
    };

    /// SQL for a figure about the offenders, and the ends of conditions on it: `count(*)`, `> 10`.
    struct Thresholds {
      std::string figure;
      std::string fails_if;
      std::string warns_if;
    };

    std::string dialect;
    /// The rendered query names its model's table as `quote_name` does, so that the name can be replaced.
    std::function<Rendered(const Node& vars, Host& host)> render;
    Gives gives = Gives::offenders;
    /// If not set, one offender breaks the rule.
    std::optional<Thresholds> thresholds;
  };

  /// A Diagnostic says why the audit could not be read.
  std::variant<Diagnostic, Query, Assertion> rule;
  /// The audit as the user wrote it: `not_null(columns := (id))`.
  std::string label;
  Location where;
  /// The file that defines the audit's query, if that is not at `where`.
  std::string defined_in;
  /// The tags and labels by which the audit is selected.
  Strings tags;
  std::map<std::string, std::string> labels;
  bool blocking = true;
  bool skipped = false;
  /// Whether a build checks the audit on the rows that arrive, and not on the table afterwards.
  bool precedes_writing = false;
  /// Whether the label is the audit's whole name, and its query names each table as the database has it.
  bool stands_alone = false;
  /// The tables that select the audit, besides the model that it belongs to.
  Strings subjects;
};

/// All that one build of a model does, but for its query.
struct BuildPlan {
  struct Statement {
    Rendered text;
    bool only_on_creation = false;
  };

  WriteStrategy strategy;
  std::vector<Statement> before;
  std::vector<Statement> after;
  /// What to tell the user of a statement that cannot run here.
  std::string how_to_skip;
  /// What gives the rows, if the model's own body does not.
  std::optional<Model> maker;
  /// The table to write, where it takes a template to name it. The query then names it so too.
  std::optional<TableName> table;
  /// Whether the rows may have no column beyond those that the model declares.
  bool refuses_other_columns = false;
  /// The plan to follow instead if that table exists.
  std::shared_ptr<const BuildPlan> once_stored;
};

/// How a model's table is written and audited. Nothing is read until it is asked for, so that a fault in it costs no
/// unit test.
class Materialization {
 public:
  enum class Storage : std::uint8_t {
    table,
    /// The model's query is part of each query that reads it.
    embedded,
    /// The model's rows last only while the pipeline runs.
    transient,
  };

  Materialization() = default;
  Materialization(const Materialization&) = delete;
  Materialization& operator=(const Materialization&) = delete;
  virtual ~Materialization() = default;

  [[nodiscard]] virtual Storage storage() const { return Storage::table; }
  /// The table's name, where that is not the model's.
  [[nodiscard]] virtual std::optional<TableName> table() const { return std::nullopt; }
  /// For a model that only reads that table, the query that it reads it with, if it does not take it whole.
  [[nodiscard]] virtual std::optional<Rendered> reading() const { return std::nullopt; }
  /// The variables that the model's SQL has in a real run, and not in a unit test.
  [[nodiscard]] virtual Node variables() const { return {}; }
  [[nodiscard]] virtual BuildPlan plan(const Node& vars, Host& host) const = 0;
  /// Returns the strategy if it writes only a time range. The audits then check only that range.
  [[nodiscard]] virtual std::optional<WriteStrategy> range_strategy(const Node& /*vars*/, Host& /*host*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::vector<Audit> audits(Host& host) const = 0;
};

}  // namespace veritable
