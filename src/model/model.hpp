#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/table_name.hpp"
#include "model/data.hpp"
#include "model/host.hpp"
#include "model/row_rule.hpp"

namespace veritable {

/// SQL, and the place in the user's file that each stretch of it came from.
struct Sql {
  struct Mark {
    std::size_t offset = 0;
    int line = 0;
    int column = 0;
  };

  /// What a message calls the function or the operator at a line and a column.
  using Constructs = std::map<std::pair<int, int>, std::string>;

  std::string text;
  std::string file;
  /// Sorted by offset.
  std::vector<Mark> marks;
  /// Null unless the SQL is a translation.
  std::shared_ptr<const Constructs> constructs;

  [[nodiscard]] Location locate(std::size_t offset) const;
};

/// A DuckDB expression that stands in for one of the warehouse's functions.
struct StandIn {
  TableName name;
  Strings parameters;
  std::string body;
  Location where;
};

/// A model's query for one test, with macros and templates expanded.
struct Rendered {
  Sql sql;
  /// Functions that the expansion calls.
  std::vector<StandIn> functions;
  Dependencies dependencies;
  /// Whether a template wrote the query, so that its file does not show it.
  bool is_from_template = false;
};

/// A rule that a model declares about its own rows.
struct Assertion {
  RowRule rule;
  /// The rule as the user would write it: `not_null(route)`.
  std::string label;
  Location where;
  bool blocking = true;
};

class Materialization;

struct Model {
  /// A table that the project reads and does not make.
  struct External {};
  struct Query {
    /// `vars` holds the test's variables.
    std::function<Rendered(const Node& vars, Host& host)> render;
  };
  /// Python that returns rows.
  struct Python {
    /// Builds the bridge request that runs the model.
    std::function<Node(const Node& vars)> request;
    /// The tables that the model is handed. It may also query others.
    std::vector<TableName> arguments;
  };
  /// A table that a load or a task writes, which only a TableTest can run.
  struct LoadTarget {};
  /// A model that could not be read. Only the tests that need it are in error.
  struct Broken {
    Diagnostic fault;
  };
  /// Columns that nothing enforces. They may be out of date, so what the query shows outranks them.
  struct Documentation {
    std::vector<DeclaredColumn> columns;
    bool complete = false;
  };

  TableName name;
  Location where;
  std::string dialect = "duckdb";
  /// A `Data` body makes the model a seed.
  std::variant<External, Query, Python, Data, LoadTarget, Broken> body;
  bool enabled = true;
  /// The model's schema, if it declares one.
  std::vector<DeclaredColumn> columns;
  /// Set where it takes Python, or another file, to tell whether the schema is declared.
  std::function<std::vector<DeclaredColumn>(Host&)> find_columns;
  /// Columns that the model's table has and its query lacks.
  std::vector<DeclaredColumn> added_columns;
  /// Set if the project describes the table apart from its query. Such a table has the columns that are known of it
  /// and no others, if all are known; otherwise it also has whichever a query reads.
  std::function<Documentation()> documentation;
  /// For selection: the model's other names, its tags, and the tables that it reads if its query need not be parsed.
  Strings other_names;
  std::function<Strings(Host&)> find_tags;
  std::function<std::vector<TableName>(Host&)> find_parents;
  /// How a test of the model's format names it as an input, if not by its name.
  std::string reference;
  /// Whether the model is a query that is written in a test, which no other test, mutant or count is about.
  bool is_inline = false;
  std::vector<Assertion> assertions;
  /// Why the model cannot run on the sandbox's engine, unless the test chooses that engine.
  std::optional<Diagnostic> foreign_engine;
  /// How the model's table is written and audited. If null, the model's rows replace the table of its name.
  std::shared_ptr<const Materialization> materialization;

  void throw_if_broken() const {
    if (const auto* broken = std::get_if<Broken>(&body)) throw Error(broken->fault);
  }
  [[nodiscard]] std::vector<DeclaredColumn> declared_columns(Host& host) const {
    return find_columns ? find_columns(host) : columns;
  }
};

}  // namespace veritable
