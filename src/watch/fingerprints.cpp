#include "watch/fingerprints.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/format.hpp"
#include "files/file.hpp"
#include "formats/formats.hpp"
#include "model/materialization.hpp"
#include "watch/file_watcher.hpp"
#include "watch/history.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

/// Whether a query may open a file, by a table function or by a name in place of a table's.
bool may_read_files(const std::string& sql) {
  const auto text = lower(sql);
  return std::ranges::any_of(std::array{"read_", "_scan", "glob", "parquet", "sniff_", "copy ", "attach ", "import ",
                                        ".csv", ".tsv", ".json", ".ndjson", ".gz", ".duckdb", ".db"},
                             [&](const char* sign) { return text.contains(sign); });
}

std::string sql_of(const Assertion& assertion) {
  if (const auto* condition = std::get_if<rule::Condition>(&assertion.rule)) return condition->sql;
  if (const auto* query = std::get_if<rule::NoRowsFrom>(&assertion.rule)) return query->query;
  const auto* reference = std::get_if<rule::References>(&assertion.rule);
  return reference != nullptr ? reference->table.to_string() : "";
}

std::vector<Script> scripts_of(const TableTest& test) {
  auto scripts = test.setup;
  scripts.append_range(test.before);
  scripts.append_range(test.after);
  if (const auto* task = std::get_if<TableTest::Task>(&test.action)) scripts.push_back(task->sql);
  for (const auto& expectation : test.expectations) scripts.push_back(expectation.query);
  for (const auto& expected : test.expected) {
    if (expected.actual) scripts.push_back(*expected.actual);
    if (const auto* query = std::get_if<Data::Query>(&expected.rows.source)) scripts.push_back({.text = query->sql});
  }
  return scripts;
}

}  // namespace

void Fingerprint::add(std::string_view text) { digest = std::hash<std::string>()(formatted("{} {}", digest, text)); }

void Fingerprint::add(const Fingerprint& part) {
  add(std::to_string(part.digest));
  add(part.changed);
  runs_programs = runs_programs || part.runs_programs;
}

Fingerprints::Fingerprints(Workspace& workspace, const History& history, double timeout_seconds)
    : workspace_(workspace),
      project_(workspace.session.project),
      history_(history),
      graph_(workspace),
      timeout_seconds_(timeout_seconds) {
  for (const auto& model : project_.models()) {
    const auto words = words_in(model.name.parts.back());
    if (!words.empty()) by_word_.emplace(std::ranges::max(words, {}, &std::string::size), model.name);
  }
}

void Fingerprints::attempt(Fingerprint& print, const std::function<void()>& trace) {
  try {
    trace();
  } catch (const std::exception& error) {
    print.add(error.what());
  }
}

std::vector<TableName> Fingerprints::named_in(const std::string& sql) const {
  std::vector<TableName> names;
  for (const auto& word : words_in(sql)) {
    for (auto [next, end] = by_word_.equal_range(word); next != end; ++next) names.push_back(next->second);
  }
  return names;
}

Round Fingerprints::of_paths(const Strings& patterns) {
  mentioned_paths_.insert_range(patterns);
  return history_.of_files([&](const std::string& path) {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) { return is_meant_by(pattern, path); });
  });
}

Round Fingerprints::of_command(const std::string& command) {
  auto patterns = paths_mentioned_in(command, true);
  for (const auto& path : Strings(patterns)) {
    if (find_ignoring_case({".sh", ".bash", ".sql"}, extension_of(path)))
      patterns.append_range(paths_mentioned_in(bytes_if_readable(path), true));
  }
  return of_paths(patterns);
}

Fingerprint Fingerprints::of_sql(const std::string& sql) {
  Fingerprint print;
  if (may_read_files(sql)) print.changed = std::max(history_.latest().data, of_paths(paths_mentioned_in(sql)));
  print.add(sql);
  return print;
}

Fingerprint Fingerprints::of_python(const std::string& request) {
  const auto words = words_in(request);
  const auto is_its_module = [&](const std::string& path) {
    return extension_of(path) == ".py" && std::ranges::includes(words, words_in(fs::path(path).stem().native()));
  };
  return {.changed = std::max(history_.latest().python, history_.of_files(is_its_module)), .runs_programs = true};
}

Fingerprint Fingerprints::of_declaration(const Model& model) {
  const auto& file = model.where.file;
  Fingerprint print{.changed = std::max(history_.of_file(file), history_.of_macros_in(file))};
  print.add(formatted("{} {} {} {} {}", model.name.key(), file, model.dialect, model.body.index(), model.enabled));
  for (const auto& column : model.columns) print.add(column.name + " " + column.type);
  for (const auto& column : model.added_columns) print.add(column.name + " " + column.type);
  if (model.documentation) {
    attempt(print, [&] {
      for (const auto& columns : {model.documentation().columns, model.declared_columns(workspace_)}) {
        for (const auto& column : columns) print.add(column.name + " " + column.type);
        print.add("and");
      }
    });
  } else if (extension_of(file) == ".py") {
    print.add(of_python(file));
  }
  if (const auto* broken = std::get_if<Model::Broken>(&model.body)) print.add(broken->fault.message);
  if (const auto* seed = std::get_if<Data>(&model.body)) print.add(history_.of_file(seed->file));
  if (std::holds_alternative<Model::LoadTarget>(model.body)) {
    print.add(history_.of_files([&](const std::string& path) { return stem_of(path) == stem_of(file); }));
  }
  for (const auto& path : settings_of(model)) print.add(history_.of_macros_in(path));
  return print;
}

const Fingerprints::Traced& Fingerprints::trace(const Model& model, const Node& vars) {
  const auto [entry, is_new] = traced_.try_emplace({&model, vars.describe()});
  auto& traced = entry->second;
  if (!is_new) return traced;
  traced.print = of_declaration(model);
  bool is_traced = false;
  attempt(traced.print, [&] {
    if (const auto* python = std::get_if<Model::Python>(&model.body))
      traced.print.add(of_python(python->request(vars)["function"].text()));
    const auto& [query, inputs, knows_inputs] = graph_.vertex(model, vars);
    if (knows_inputs) traced.reads = inputs;
    traced.print.add(of_sql(query.sql.text));
    traced.print.runs_programs |= query.dependencies.is_private;
    for (const auto& file : query.dependencies.files) traced.print.add(history_.of_file(file));
    for (const auto& function : query.functions) traced.print.add(of_sql(function.body));
    is_traced = true;
  });
  // A template that queries its inputs renders only in a test, so any macro or model may bear on it.
  if (!is_traced && model.documentation) traced.print.add(history_.latest().other_than_tests);
  return traced;
}

Fingerprint Fingerprints::of_types(const TableName& table) {
  Fingerprint print;
  const Model* model = nullptr;
  attempt(print, [&] { model = project_.find(table); });
  if (model == nullptr) return print;
  if (const auto known = types_.find(model); known != types_.end()) return known->second;
  if (std::ranges::contains(typing_, model)) {
    // In a cycle, the fingerprints cached for the other models would lack this one.
    return {.changed = typing_.back() == model ? 0 : history_.latest().other_than_tests};
  }
  if (!model->columns.empty() || !std::holds_alternative<Model::Query>(model->body))
    return types_[model] = of_declaration(*model);
  typing_.push_back(model);
  const auto& traced = trace(*model, project_.loading_vars);
  print = traced.print;
  for (const auto& upstream : traced.reads) print.add(of_types(upstream));
  typing_.pop_back();
  return types_[model] = print;
}

bool Fingerprints::runs_when_read(const TableName& table, const TestParts& parts) const {
  if (parts.chains) return !project_.naming.is_among(table, parts.given);
  const auto* model = parts.builds ? project_.find(table) : nullptr;
  return model != nullptr && model->materialization &&
         model->materialization->storage() != Materialization::Storage::table;
}

Fingerprint Fingerprints::of_runs(const TestParts& parts, std::vector<TableName> mentioned) {
  Fingerprint print;
  auto runs = parts.runs;
  std::set<std::pair<const Model*, std::string>> seen;
  for (std::size_t next = 0; next < runs.size(); ++next) {
    const auto run = runs[next];
    const Model* model = nullptr;
    attempt(print, [&] { model = project_.find(run.model); });
    if (model == nullptr || !seen.emplace(model, run.vars.describe()).second) continue;
    const auto& traced = trace(*model, run.vars);
    print.add(traced.print);
    mentioned.append_range(traced.reads);
    // Python that is handed no tables asks for them while it runs.
    if (parts.chains && std::holds_alternative<Model::Python>(model->body) && traced.reads.empty())
      print.add(history_.latest().other_than_tests);
    // A built model's audits and other statements may call any macro.
    if (parts.builds && model->materialization) print.add(history_.latest().python);
    for (const auto& assertion : parts.checks_assertions ? model->assertions : std::vector<Assertion>()) {
      print.add(assertion.label + assertion.where.file);
      print.add(std::max(history_.of_file(assertion.where.file), history_.of_macros_in(assertion.where.file)));
      print.add(of_sql(sql_of(assertion)));
      mentioned.append_range(named_in(sql_of(assertion)));
      if (const auto* function = std::get_if<rule::PythonFunction>(&assertion.rule))
        print.add(of_python(function->name));
    }
    for (const auto& table : std::exchange(mentioned, {})) {
      bool is_run = false;
      attempt(print, [&] { is_run = runs_when_read(table, parts); });
      if (is_run) {
        runs.push_back({.model = table, .vars = run.vars});
      } else {
        print.add(of_types(table));
      }
    }
  }
  for (const auto& table : mentioned) print.add(of_types(table));
  return print;
}

Fingerprint Fingerprints::of_folder(const Test& test, const Test::LazyTableTest& lazy, const TestParts& parts) {
  Fingerprint print{.changed = history_.of_files([&](const std::string& path) {
    return std::ranges::contains(parts.folders, fs::path(path).parent_path().native());
  })};
  attempt(print, [&] { print.add(of_types(TableName::parse(test.subject))); });
  bool was_read = false;
  attempt(print, [&] {
    const auto read = lazy.read(workspace_);
    for (const auto& mock : read.mocks) print.add(of_types(mock.table));
    for (const auto& script : scripts_of(read)) print.add(of_sql(script.text));
    print.add(join(read.schemas, " "));
    was_read = true;
  });
  if (!was_read) print.add(history_.latest().other_than_tests);
  return print;
}

Fingerprint Fingerprints::of(const Test& test) {
  workspace_.deadline.start(test.timeout_seconds.value_or(timeout_seconds_));
  auto parts = parts_of(test);
  const auto& latest = history_.latest();
  Fingerprint print{.changed = latest.configuration,
                    .runs_programs = !parts.commands.empty(),
                    .opens_databases = parts.opens_databases};
  for (const auto& path : parts.definitions) {
    print.add(path);
    print.add(history_.of_file(path));
    if (extension_of(path) == ".py") print.add(of_python(path));
  }
  if (test.skip) parts = {};
  for (const auto& path : parts.data_files) print.add(history_.of_file(path));
  for (const auto& text : parts.computed) print.add(text);
  for (const auto& function : parts.functions) print.add(of_python(function));
  for (const auto& function : project_.functions) print.add(of_sql(function.body));
  if (parts.reads_any_data) print.add(latest.data);
  if (!parts.commands.empty()) print.add(latest.other_than_tests);
  for (const auto& command : parts.commands) print.add(of_command(command));
  if (const auto* lazy = std::get_if<Test::LazyTableTest>(&test.body)) print.add(of_folder(test, *lazy, parts));

  for (const auto& path : parts.scripts) attempt(print, [&] { parts.queries.push_back(read_text(path)); });
  std::vector<TableName> mentioned;
  for (const auto& sql : parts.queries) {
    print.add(of_sql(sql));
    mentioned.append_range(named_in(sql));
  }
  for (const auto& table : parts.given) print.add(of_types(table));
  print.add(of_runs(parts, std::move(mentioned)));
  workspace_.tidy_up();
  return print;
}

}  // namespace veritable
