#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "bridge/reply_cache.hpp"
#include "bridge/worker.hpp"
#include "compare/read_value.hpp"
#include "compare/set_comparison.hpp"
#include "db/connections.hpp"
#include "db/copies/scratch_copy.hpp"
#include "db/outline.hpp"
#include "db/sandbox.hpp"
#include "files/secrets.hpp"
#include "model/project.hpp"
#include "sql/suspects.hpp"

namespace veritable {

/// What a project knows of a table's columns.
struct Schema {
  struct Column {
    std::string name;
    std::optional<Type> type;
    /// The type as the user wrote it, if they did, and in which dialect.
    std::string declared;
    std::string dialect;
    /// The most characters that the declared type holds, or 0 for any number.
    std::size_t longest = 0;
    /// For a fixture's column: whether its type was inferred, and the offsets of its times, in minutes.
    bool is_guessed = false;
    std::set<std::int64_t> offsets;
  };

  std::vector<Column> columns;
  /// Whether the table has no other columns.
  bool complete = false;
  /// Whether the table's model has `documentation`, so that `complete` alone decides which columns it has.
  bool is_documented = false;

  [[nodiscard]] bool is_fully_typed() const;
};

/// Results that workers share. Two may compute the same one at once, which is cheaper than making one wait.
template <class Result>
class Memo {
 public:
  template <class Compute>
  const Result& get(const std::string& key, const Compute& compute) {
    {
      const std::scoped_lock lock(mutex_);
      if (const auto found = results_.find(key); found != results_.end()) return found->second;
    }
    auto result = compute();
    const std::scoped_lock lock(mutex_);
    return results_.try_emplace(key, std::move(result)).first->second;
  }

  /// Call only while nobody holds a result.
  void clear() { results_.clear(); }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, Result> results_;
};

/// What lasts for one run and is common to its workers.
struct Session {
  Session(Installation parts, std::stop_token stop_token, Secrets& known)
      : installation(std::move(parts)), stop(std::move(stop_token)), secrets(known), cache(installation) {}

  Installation installation;
  std::stop_token stop;
  Secrets& secrets;
  /// Filled in by discovery, and only read afterwards.
  Project project;
  /// Whether results carry the rows that were compared.
  bool keeps_compared_rows = false;
  /// Whether tests run more queries after their verdicts, to find luck and to explain an empty result.
  bool explains_verdicts = true;
  ReplyCache cache;
  Memo<Node> replies;
  /// Outlines depend on a query's text alone, so `--watch` keeps them from one run to the next.
  std::shared_ptr<Memo<Outline>> outlines = std::make_shared<Memo<Outline>>();
  Memo<std::vector<Suspect>> suspects;
  Memo<Type> types;
  Memo<Schema> schemas;
  Copier copier;
  /// For each dimension, whether its job has been seen to work on the copy.
  struct JobWatch {
    std::timed_mutex first_run;
    std::optional<bool> uses_the_copy;
  };
  Memo<std::unique_ptr<JobWatch>> jobs;
};

/// The rows that answer a template's queries.
struct TemplateRows {
  /// Runs a query in the model's dialect.
  std::function<RowSet(const std::string& sql)> of;
  /// Whether the tables are fixtures, which may lack columns that the project does not know.
  bool are_fixtures = false;
};

/// One worker's resources: a sandbox and two Python processes, each started when it is first needed.
class Workspace final : public Host {
 public:
  explicit Workspace(Session& run);

  /// The query that a test runs for a SQL model, which is `maker`'s if its table is written by one.
  Rendered render(const Model& model, const Node& vars, const Model* maker = nullptr);
  /// Calls `render`, and answers the queries of its template, but of no other, from `rows`.
  Rendered render_with(TemplateRows rows, const std::function<Rendered()>& render);

  Node ask_bridge(const Node& request, bool cacheable) override { return ask_about({}, request, cacheable); }
  Node ask_user_python(const Node& request) override { return call_user_python({.body = request}).body; }
  Node render_template(const Node& request, Dependencies& dependencies, const Lookup& lookup) override;
  std::optional<std::vector<DeclaredColumn>> columns_of(const TableName& table) override;

  RowSet rows_of(const SourceQuery& query) override;
  Secrets& secrets() override { return session.secrets; }

  /// Python may ask for a table's columns; `answer` serves its other questions.
  Message call_user_python(const Message& request, const PythonWorker::Answerer& answer = {});
  /// Sends a request that is never cached, such as one that carries rows.
  Message call_tools(const Message& request);
  /// Sends a cached request about `query`. An error points into the query's file.
  Node ask_about(const Sql& query, const Node& request, bool cacheable);

  /// Lets DuckDB, which is slow to load, start while the project is read.
  void open_sandbox_in_background();
  Sandbox& sandbox();
  /// Replaces the sandbox, for this test, by one that may also open these files and folders.
  Sandbox& widen_sandbox(const Strings& paths);
  void close_sandbox();
  const Outline& outline(const Rendered& query, const std::string& dialect);
  const Type& type_named(const std::string& name);
  /// Finds the columns' DuckDB types. A type that DuckDB lacks is an error with `strict`, and otherwise unknown.
  std::vector<Schema::Column> resolve(const std::vector<DeclaredColumn>& columns, const std::string& dialect,
                                      bool strict);
  CastText caster();
  /// Puts a Parquet file where the sandbox reads every digit of it, until its next scratch file, and returns that path.
  std::string stage_parquet(const std::string& path, const Location& where);

  /// Readies the workspace for the next test, and returns what the user's Python printed in the last.
  std::string tidy_up();
  /// From the supervising thread: stops the running query if the deadline has passed.
  void enforce_deadline();

  Session& session;
  Deadline deadline;
  Connections connections;
  Progress progress;
  /// Why a query of the running test only approximates what the warehouse would run.
  std::vector<Diagnostic> approximations;
  /// Called with each query that `render` gives. It may replace the SQL.
  std::function<void(const Model& model, Sql& sql, const std::string& dialect)> on_render;

  /// The models whose schemas are being derived, to detect a cycle.
  std::set<const Model*> deriving;

 private:
  /// Stores the reply, unless it or the request holds a secret.
  void remember(const Node& request, const Node& reply, const Strings& files = {});

  /// Answers a template's question about a table or a query.
  Node answer_template(const Node& question, const TemplateRows& rows);

  TemplateRows template_rows_;
  std::mutex sandbox_mutex_;
  std::future<std::unique_ptr<Sandbox>> opening_;
  std::unique_ptr<Sandbox> sandbox_;
  PythonWorker tools_;
  PythonWorker user_;
};

}  // namespace veritable
