#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/node.hpp"

namespace veritable {

struct CsvSettings;

struct DeclaredColumn {
  std::string name;
  /// The type, in the model's dialect or DuckDB's; empty if only the name is known.
  std::string type;
  Location where;
};

/// Rows as a person wrote them. Every row has a cell for every column.
struct WrittenRows {
  struct Row {
    std::vector<Node> cells;
    Location where;
  };

  /// Each column's name, located where it was first written.
  std::vector<Node> columns;
  std::vector<Row> rows;
  /// How the rows are spelt, if they are CSV.
  std::shared_ptr<const CsvSettings> csv;

  /// Builds the rows from one map each. A key that a row leaves out is NULL.
  static WrittenRows from_maps(std::span<const Node> maps);
  /// Builds the rows from one list each.
  static WrittenRows from_lists(std::span<const Node> names, std::span<const Node> lists);

  [[nodiscard]] Strings names() const;
};

/// A set of rows that a test puts in place or expects.
struct Data {
  /// Rows that are read only when a test needs them.
  using LazyRows = std::function<WrittenRows()>;
  struct Query {
    std::string sql;
    /// If empty, the SQL is DuckDB's, or else in the model's dialect.
    std::string dialect;
    /// Whether the SQL may hold a value from the environment, so that its translation is never stored.
    bool is_private = true;
  };
  /// A file that carries its own types.
  struct TypedFile {
    enum class Format : std::uint8_t { parquet, arrow };
    std::string path;
    Format format = Format::parquet;
  };

  std::variant<LazyRows, Query, TypedFile> source;
  std::vector<DeclaredColumn> columns;
  Location where;
  /// The file that the rows are read from, if any.
  std::string file;
  /// What the templates among the rows gave, which may change while the rows' own text does not.
  std::string rendering;
};

}  // namespace veritable
