#pragma once

#include <map>

#include "compile/workspace.hpp"

namespace veritable {

/// Which tables each model reads. A model is rendered when it is first asked about.
class ModelGraph {
 public:
  struct Vertex {
    /// The rendered query. Empty unless the model is a SQL model.
    Rendered query;
    std::vector<TableName> inputs;
    /// False for Python that is not handed its tables. Its inputs are then the models that its file names.
    bool knows_inputs = true;
  };

  explicit ModelGraph(Workspace& workspace) : workspace_(workspace) {}

  /// Throws if the model cannot be rendered or parsed.
  const Vertex& vertex(const Model& model, const Node& vars);
  /// Every table that the model reads, itself or through other models, nearest first.
  std::vector<TableName> upstream(const Model& model, const Node& vars);

 private:
  Workspace& workspace_;
  /// Keyed by the model and the text of the variables.
  std::map<std::pair<const Model*, std::string>, Vertex> vertices_;
};

/// What the project knows of a table: the columns that its model declares, else those of its seed, else those that
/// its query has on empty tables of its own inputs' types, else the names and casts in the query's text. A model that
/// cannot be worked out has an unknown schema, and is no error here.
Schema schema_of(Workspace& workspace, const TableName& table);

/// What a query's text and the schemas of its tables show of its result, through CTEs, subqueries and stars. A column
/// has a type only if it is certain without binding the query.
Schema result_columns(const Sql& query, const std::string& dialect, Workspace& workspace);

}  // namespace veritable
