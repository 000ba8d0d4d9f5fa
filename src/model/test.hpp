#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/table_name.hpp"
#include "base/timestamp.hpp"
#include "model/compare_options.hpp"
#include "model/data.hpp"
#include "model/host.hpp"
#include "model/row_rule.hpp"
#include "model/source.hpp"
#include "model/table_test.hpp"

namespace veritable {

/// How a format types the fixture columns that nothing declares.
struct Inference {
  /// Whether to infer BIGINT even where INTEGER would do.
  bool wide_integers = false;
  /// Try text first for quoted timestamps that DuckDB would print in another spelling.
  bool keep_spelling = false;
  /// Whether text such as `struct(1 AS a)` is SQL for the value, in a column that is not text.
  bool reads_constructors = false;
  /// Whether text such as `{1,2}` is cast to its column's array type, as PostgreSQL does.
  bool reads_array_literals = false;
};

/// Runs a model on fixtures, in the sandbox.
struct UnitTest {
  struct Input {
    TableName table;
    Data data;
    Location where;
    /// Whether the data is the whole table, whatever columns and types the project knows of.
    bool is_whole = false;
  };

  struct Output {
    enum class Check : std::uint8_t { rows, schema, custom };

    TableName model;
    /// Empty for the model's whole query.
    std::string cte;
    Data expected;
    Check check = Check::rows;
    CompareOptions options;
    /// For Check::custom: `module.function`.
    std::string function;
    Location where;
  };

  TableName model;
  Location model_where;
  Node vars;
  /// What the clock shows, if the test freezes it.
  std::optional<Timestamp> now;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  /// Whether models that have no input run too.
  bool chain = false;
  /// What to write in this format to turn `chain` on.
  std::string chain_hint;
  /// What to write in this format to give an input, and to freeze the clock, if not what our own format has.
  std::string input_hint;
  std::string clock_hint;
  bool runs_assertions = false;
  bool overrides_engine = false;
  /// Where the models' queries run, if not in the sandbox.
  std::shared_ptr<const Source> engine;
  Inference inference;
};

/// Checks the rows of a query on a source, as they are. The query is never put inside another, so it may be a script.
struct SetTest {
  struct Compared {
    SourceQuery second;
    CompareOptions options;
  };

  SourceQuery first;
  std::variant<rule::RowCount, Compared> expectation;
  Sampling sampling;
  /// The most characters of a value that a failure shows.
  std::optional<std::size_t> longest_sample;
};

struct StepTest;

struct Test {
  /// A test that could not be read, and so is an error.
  struct Broken {
    Diagnostic fault;
  };
  /// A test whose files are read only if it is selected.
  struct LazyTableTest {
    std::function<TableTest(Host&)> read;
  };

  struct Steps {
    std::shared_ptr<const StepTest> test;
  };

  std::string name;
  Location where;
  std::string description;
  Strings tags;
  /// The group that the test is reported in, and its name with all that groups it, if its format has those.
  std::string suite;
  std::string full_name;
  /// For result files: the file that asks for them, which need not be the test's own, and the test's definition.
  std::string project_file;
  Settings definition;
  /// The files of the tests that this one extends.
  Strings base_files;
  /// The model under test, as written, for selection.
  std::string subject;
  /// Further tables by which `--select` takes the test.
  Strings other_subjects;
  /// What else the test's format selects by, such as `kind`, `domain` or `fqn`.
  std::map<std::string, std::string> labels;
  /// Where the test's attachments go, within a report's folder.
  std::string evidence_folder;
  /// The reason, if the user asked to skip the test.
  std::optional<std::string> skip;
  std::optional<double> timeout_seconds;
  std::vector<Diagnostic> warnings;
  std::variant<Broken, UnitTest, LazyTableTest, SetTest, Steps> body;

  /// A test with no line is a folder.
  [[nodiscard]] std::string id() const { return where.line == 0 ? where.file : where.file + "::" + name; }
};

}  // namespace veritable
