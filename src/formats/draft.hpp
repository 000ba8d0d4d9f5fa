#pragma once

#include "formats/format.hpp"
#include "model/model.hpp"
#include "model/test.hpp"

namespace veritable {

/// A unit test that is being written.
struct Draft {
  struct Input {
    TableName table;
    WrittenRows rows;
    /// For each column, the type that it is to have, and that type's name if the test must declare it.
    std::vector<Type> types;
    Strings declared;
    /// If its path is set, this file holds the rows instead of `rows`.
    Data::TypedFile file;

    [[nodiscard]] bool declares_types() const;
    /// The style's names for the column types. Empty unless the input declares types and the style can name each.
    [[nodiscard]] Strings type_names(const TestStyle& style) const;
    /// A copy with only the columns that `wanted` accepts, or the first column if it accepts none.
    [[nodiscard]] Input narrowed(const std::function<bool(const std::string&)>& wanted) const;
  };
  struct Output {
    /// Empty for the model's query, which comes last.
    std::string cte;
    WrittenRows rows;
    /// A comment line to write above the rows.
    std::string comment;
  };

  const TestStyle* style = nullptr;
  std::string name;
  const Model* model = nullptr;
  const Project* project = nullptr;
  std::string description;
  Node vars;
  bool chain = false;
  std::vector<Input> inputs;
  std::vector<Output> outputs = {{}};
  bool is_sorted = false;
  /// Whether the outputs leave out columns that are not to be checked.
  bool is_partial = false;

  /// The test as its format's reader would read it, but expecting no rows.
  [[nodiscard]] UnitTest unit() const;
};

/// The YAML of a new test, line by line. A depth is a number of indents.
struct YamlLines {
  void line(std::size_t depth, const std::string& content);
  /// Writes nothing if the content does not fit on one comment line.
  void comment(std::size_t depth, const std::string& content);
  void map(std::size_t depth, const std::string& key, const Node& entries);
  /// Writes rows as maps: a line for each row if all fit, and else a line for each cell.
  void maps(std::size_t depth, const std::string& key, const WrittenRows& rows);

  std::string text;
};

}  // namespace veritable
