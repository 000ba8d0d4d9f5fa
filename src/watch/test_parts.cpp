#include "watch/test_parts.hpp"

#include <filesystem>

#include "files/file.hpp"
#include "model/step_test.hpp"
#include "watch/history.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

/// Returns no files if the folder cannot be read, which is an error of its test alone.
Strings files_of(const std::string& folder) {
  try {
    return files_in(folder);
  } catch (const Error&) {
    return {};
  }
}

class Collector {
 public:
  void add(const Test::Broken& broken) {
    parts.computed.push_back(broken.fault.message);
    // What is wrong may be that a file is missing.
    parts.reads_any_data = true;
  }

  void add(const UnitTest& unit) {
    if (unit.engine) add_address(*unit.engine);
    parts.chains = unit.chain;
    parts.checks_assertions = unit.runs_assertions;
    parts.runs.push_back({.model = unit.model, .vars = unit.vars});
    for (const auto& input : unit.inputs) {
      parts.given.push_back(input.table);
      add(input.data);
    }
    for (const auto& output : unit.outputs) {
      parts.runs.push_back({.model = output.model, .vars = unit.vars});
      add(output.expected);
      if (!output.function.empty()) parts.functions.push_back(output.function);
    }
  }

  /// What a lazy test refers to is known only once its files are read.
  void add(const Test::LazyTableTest& /*planned*/) {}

  void add(const SetTest& sets) {
    add(sets.first);
    if (const auto* compared = std::get_if<SetTest::Compared>(&sets.expectation)) add(compared->second);
  }

  void add(const Test::Steps& steps) {
    const auto& test = *steps.test;
    parts.builds = parts.checks_assertions = true;
    for (const auto& source : test.sources) add(*source);
    for (const auto& step : test.steps) add(step);
    if (test.job() != nullptr) add(*test.job());
    if (test.dimension) add_sets({test.dimension->table, test.dimension->from});
  }

  TestParts parts;

 private:
  void add_file(const std::string& written) {
    if (written.find_first_of("*?[$") != std::string::npos) {
      parts.reads_any_data = true;
    } else if (!written.empty()) {
      parts.data_files.push_back(relative_if_inside(written));
    }
  }

  void add(const Data& data) {
    add_file(data.file);
    if (!data.rendering.empty()) parts.computed.push_back(data.rendering);
    if (const auto* query = std::get_if<Data::Query>(&data.source)) parts.queries.push_back(query->sql);
  }

  void add(const Source& source) {
    parts.computed.push_back(source.name);
    // veritable.yaml is configuration, even if it also defines a source.
    if (!source.where.file.starts_with("veritable.y")) parts.definitions.push_back(source.where.file);
    add_address(source);
  }

  void add_address(const Source& source) {
    if (const auto* files = std::get_if<Source::Files>(&source.address)) {
      for (const auto& file : files->files) {
        add_file(file.path);
        parts.computed.push_back(file.path);
      }
    } else if (const auto* document = std::get_if<Source::Document>(&source.address)) {
      add_file(document->file);
    } else {
      // A file that the tests change in place is their writing, and no fixture.
      const auto* database = std::get_if<Source::DuckDb>(&source.address);
      if (database != nullptr && !source.is_scratch) add_file(database->file);
      // A driver's address may name a file, and a database's views may read others.
      parts.reads_any_data = parts.opens_databases = true;
    }
  }

  void add(const SourceQuery& query) {
    if (query.source) add(*query.source);
    const auto* files = query.source ? std::get_if<Source::Files>(&query.source->address) : nullptr;
    // In a source with `brackets`, `[orders.csv]` is a table of the source, and only a string can name another file.
    const bool is_confined = files != nullptr && files->brackets && !query.text.contains('\'');
    (is_confined ? parts.computed : parts.queries).push_back(query.text);
  }

  void add_sets(const std::vector<Set>& sets) {
    for (const auto& set : sets) {
      if (const auto* file = std::get_if<Set::File>(&set.origin)) add_file(file->path);
      if (const auto* query = std::get_if<Set::Query>(&set.origin)) parts.queries.push_back(query->sql);
      if (const auto* table = std::get_if<Set::Table>(&set.origin)) parts.queries.push_back(table->name);
      parts.queries.push_back(set.condition);
    }
  }

  void add(const Step::RunSql& sql) {
    add_file(sql.file);
    parts.scripts.push_back(sql.file);
    parts.queries.push_back(sql.text);
  }
  void add(const Step::Given& given) {
    for (const auto& table : given.tables) {
      parts.queries.push_back(table.name);
      add(table.data);
    }
  }
  void add(const Step::Build& build) { parts.runs.push_back({.model = build.model, .vars = build.vars}); }
  void add(const Step::Command& command) {
    parts.commands.push_back(command.line);
    for (const auto& variable : command.environment) parts.commands.push_back(variable.second);
  }
  void add(const Step::JoinsKeepRows& check) {
    if (const auto* model = std::get_if<TableName>(&check.query))
      parts.runs.push_back({.model = *model, .vars = check.vars});
    if (const auto* query = std::get_if<Script>(&check.query)) parts.queries.push_back(query->text);
  }
  void add(const Step::Files& /*check*/) { parts.reads_any_data = true; }
  void add(const Step::Audited& /*check*/) { parts.reads_any_data = true; }
  void add(const Step& step) {
    add_sets(step.sets());
    std::visit(
        [this](const auto& body) {
          // The other kinds read nothing but their sets.
          if constexpr (requires { add(body); }) add(body);
        },
        step.body);
  }
};

}  // namespace

TestParts parts_of(const Test& test) {
  Collector collector;
  std::visit([&](const auto& body) { collector.add(body); }, test.body);
  auto parts = std::move(collector.parts);
  if (std::holds_alternative<Test::LazyTableTest>(test.body)) {
    // Naming the folder's files gets them watched, even if they look like logs.
    parts.data_files = files_of(test.where.file);
    parts.computed = parts.data_files;
    // The test's own folder, and the folders above it that hold what several tests share.
    for (fs::path folder = test.where.file; folder.parent_path().has_parent_path(); folder = folder.parent_path())
      parts.folders.push_back(folder);
    parts.folders.push_back(fs::path(parts.folders.back()).parent_path());
  } else {
    parts.definitions.push_back(test.where.file);
  }
  parts.definitions.append_range(test.base_files);
  if (!test.project_file.empty()) parts.definitions.push_back(test.project_file);
  for (const auto& [key, value] : test.definition) parts.computed.push_back(value);
  // What a command writes is often what the test then reads.
  if (!parts.commands.empty()) parts.data_files.clear();
  return parts;
}

}  // namespace veritable
