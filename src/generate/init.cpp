#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "files/file.hpp"
#include "files/spelling.hpp"
#include "generate/create_test.hpp"
#include "generate/snapshots.hpp"
#include "generate/text_file.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t most_models_tried = 20;

// The example must run in every dialect.
constexpr auto example_model = R"(-- A model is one query. Its path is its name: this is example.totals.
SELECT customer, SUM(amount) AS total
FROM raw.orders
WHERE status = 'paid'
GROUP BY customer
)";

constexpr auto example_test =
    R"(# A test gives rows to the tables that a model reads, and states the rows that must come out.
only_paid_orders_count:
  model: example.totals
  inputs:
    raw.orders:
      - {customer: ada, amount: 10, status: paid}
      - {customer: ada, amount: 25, status: paid}
      - {customer: ada, amount: 99, status: refunded}
      - {customer: bob, amount: 7, status: paid}
  outputs:
    query:
      - {customer: ada, total: 35}
      - {customer: bob, total: 7}
)";

Strings sql_files() {
  auto files = files_below(".", [](const fs::path& folder) {
    return folder.filename() != "node_modules" && !is_file(folder / "pyvenv.cfg") &&
           find_project(fs::absolute(folder).lexically_normal()) != fs::absolute(folder).lexically_normal();
  });
  std::erase_if(files, [](const std::string& path) { return extension_of(path) != ".sql"; });
  return files;
}

/// Picks `models` if it has SQL; else the one folder with all the SQL, unless the queries name it as a schema.
std::string models_folder(const Strings& files) {
  std::set<std::string> tops;
  for (const auto& path : files) tops.insert(path.contains('/') ? path.substr(0, path.find('/')) : ".");
  if (tops.empty() || tops.contains("models")) return "models";
  const auto top = *tops.begin();
  const auto names_it = [&](const std::string& path) {
    return lower(read_bytes(path)).contains(" " + lower(top) + ".");
  };
  return tops.size() > 1 || std::ranges::any_of(files, names_it) ? "." : top;
}

std::string settings_text(const std::string& dialect, const std::string& folder) {
  return formatted(R"(# The SQL that the models are written in.
dialect: {}
# Each .sql file below it is one query, named by its path: mart/orders.sql is mart.orders.
models: {}
# Where `veritable create_test` reads rows.
# sources:
#   warehouse: ${{WAREHOUSE_URL}}
)",
                   yaml_text(dialect.empty() ? "duckdb" : dialect), yaml_text(folder));
}

class Starter {
 public:
  Starter(const std::string& dialect, const ReadProject& read) : dialect_(lower(dialect)), read_(read) {}

  NewProject start() && {
    const bool is_new = find_project(fs::current_path()) != fs::current_path();
    if (is_new) mark_project();
    const auto trial = read_();
    const auto& project = trial.project();
    if (!project.errors.empty()) throw Error(project.errors[0]);
    if (!dialect_.empty() && !is_new) {
      outcome_.warnings.push_back({.message = "--dialect is not used, since the project has its own settings"});
    } else if (!dialect_.empty()) {
      trial.workspace().resolve({{.type = "INT"}}, dialect_name(dialect_), true);
    }
    outcome_.tests_before = project.tests.size();
    if (project.tests.empty() && !test_a_model(trial)) {
      if (is_new) add_example();
      if (!is_new && outcome_.warnings.empty()) outcome_.warnings.push_back({.message = "it has no query to test yet"});
    }
    changes_.keep();
    return std::move(outcome_);
  }

 private:
  void add(const std::string& path, const std::string& text, const std::string& role) {
    if (fs::exists(fs::symlink_status(path))) throw Error(formatted("{} already exists", path));
    changes_.write(path, text);
    outcome_.files.emplace_back(path, role);
  }

  void mark_project() {
    const auto files = sql_files();
    folder_ = models_folder(files);
    if (files.empty()) add("models/example/totals.sql", example_model, "an example model");
    is_empty_ = files.empty();
    add("veritable.yaml", settings_text(dialect_, folder_), "marks the project");
  }

  /// Writes a test of the first model that gives a row for invented inputs. Returns false if none does.
  bool test_a_model(const Trial& trial) {
    std::size_t tried = 0;
    for (const auto& model : trial.project().models()) {
      if (!std::holds_alternative<Model::Query>(model.body) || !model.enabled) continue;
      if (outcome_.next_model.empty()) outcome_.next_model = model.name.to_string();
      if (is_empty_ || ++tried > most_models_tried) break;
      try {
        const auto test =
            create_test({.model = model.where.file, .invented = TestRequest::Invented::passing}, trial, read_);
        outcome_.files.emplace_back(test.id.substr(0, test.id.find("::")),
                                    formatted("a test of {}, on invented rows", model.name.to_string()));
        outcome_.next_model = model.name.to_string();
        outcome_.warnings.clear();
        return true;
      } catch (const Error& error) {
        trial.workspace().deadline.check();
        if (tried > 1) continue;
        auto& warning = outcome_.warnings.emplace_back(error.diagnostic);
        warning.message = formatted("no test could be invented for {}: {}", model.name.to_string(), warning.message);
        if (dialect_.empty() && is_native(model.dialect) && warning.hint.empty())
          warning.hint = "if the SQL is not DuckDB's, set `dialect` in veritable.yaml";
      }
    }
    return false;
  }

  void add_example() {
    if (!is_empty_)
      add((fs::path(folder_) / "example/totals.sql").lexically_normal(), example_model, "an example model");
    add("tests/totals.vt.yaml", example_test, "a test of example.totals");
    read_().require_pass("tests/totals.vt.yaml::only_paid_orders_count");
  }

  std::string dialect_;
  const ReadProject& read_;
  std::string folder_;
  /// Whether the project had no SQL files.
  bool is_empty_ = false;
  FileChanges changes_;
  NewProject outcome_;
};

}  // namespace

NewProject init_project(const std::string& dialect, const ReadProject& read) { return Starter(dialect, read).start(); }

}  // namespace veritable
