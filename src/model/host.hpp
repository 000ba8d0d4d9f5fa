#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/table_name.hpp"
#include "base/value.hpp"
#include "model/data.hpp"
#include "model/source.hpp"

namespace veritable {

class Secrets;

/// What a rendering depended on, beyond its own file and its variables.
struct Dependencies {
  /// The files whose macros the rendering used, and the folders in which it looked for them.
  Strings files;
  /// Whether the rendering holds output of the user's Python, or a value from the environment. Neither is ever stored.
  bool is_private = false;

  void add(const Dependencies& more) {
    files.append_range(more.files);
    is_private = is_private || more.is_private;
  }
};

/// What a reader, or a model being rendered, may ask of the running program.
class Host {
 public:
  /// Answers what a template asks of its format. Returns nothing for a question that is not the format's.
  using Lookup = std::function<std::optional<Node>(const Node& question)>;

  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  /// A request to the bridge that runs none of the user's Python. `cacheable` promises that the reply depends on
  /// the request alone and holds nothing from the environment.
  virtual Node ask_bridge(const Node& request, bool cacheable) = 0;
  /// A request that runs the user's Python, in the user's interpreter.
  virtual Node ask_user_python(const Node& request) = 0;
  /// Renders a template in the user's interpreter, and adds what it read to `dependencies`. Unless those are private,
  /// the reply is stored. It serves while its `files` hold the same, and its `unset` variables are still not set.
  virtual Node render_template(const Node& request, Dependencies& dependencies, const Lookup& lookup) = 0;
  /// All of a table's columns, with DuckDB's types where they are known.
  virtual std::optional<std::vector<DeclaredColumn>> columns_of(const TableName& table) = 0;
  /// Runs a query, for definitions that are kept in a source, or made from its rows.
  virtual RowSet rows_of(const SourceQuery& query) = 0;
  /// The run's secrets, to which a reader adds those of the configuration that it reads.
  virtual Secrets& secrets() = 0;
};

}  // namespace veritable
