#include "compile/workspace.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "compile/model_graph.hpp"
#include "db/files/parquet.hpp"
#include "files/file.hpp"
#include "files/json.hpp"

namespace veritable {
namespace {

void throw_if_failed(const Node& reply, const Sql& query, Error::Cause cause) {
  if (!reply.has("error")) return;
  const auto error = reply["error"];
  Location where{.file = error["file"].text(), .line = static_cast<int>(error["line"].to_size())};
  if (where.file.empty()) {
    where = query.locate(byte_offset(query.text, error["offset"].to_size()));
    if (error["offset"].is_null()) where.column = 0;
  }
  throw Error({.message = error["message"].text(),
               .where = where,
               .hint = error["hint"].text(),
               .detail = error["detail"].text()},
              error["cause"].text() == "unknown_function" ? Error::Cause::unknown_function : cause);
}

Outline outline_from(const Node& reply, const std::string& text) {
  Outline outline{.complete = reply["complete"].to_boolean() == true};
  for (const auto& table : reply["tables"].items()) {
    outline.tables.push_back(
        {.name = {table["name"].expect_texts("a name")}, .offset = byte_offset(text, table["offset"].to_size())});
  }
  std::ranges::stable_sort(outline.tables, {}, &Outline::Table::offset);
  for (const auto& column : reply["columns"].items())
    outline.columns.push_back({.name = column["name"].text(), .type = column["type"].text()});
  return outline;
}

void reject_deep_type(const DeclaredColumn& column) {
  constexpr int deepest_nesting = 100;
  int brackets = 0;
  int lists = 0;
  for (const char character : column.type) {
    brackets += (character == '(' || character == '<' ? 1 : 0) - (character == ')' || character == '>' ? 1 : 0);
    lists = character == ',' ? 0 : lists + static_cast<int>(character == '[');
    if (brackets + lists > deepest_nesting) {
      throw Error(formatted("the type of `{}` is nested more than {} levels deep", column.name, deepest_nesting),
                  column.where);
    }
  }
}

}  // namespace

bool Schema::is_fully_typed() const {
  return complete && std::ranges::all_of(columns, [](const Column& column) { return column.type.has_value(); });
}

Workspace::Workspace(Session& run)
    : session(run),
      deadline(run.stop),
      connections({.installation = run.installation, .deadline = deadline}),
      tools_(run.installation.tool_command(), deadline),
      user_(run.installation.user_command(), deadline) {}

void Workspace::open_sandbox_in_background() {
  opening_ = std::async(std::launch::async,
                        [this] { return std::make_unique<Sandbox>(session.installation.duckdb_library, deadline); });
}

Sandbox& Workspace::sandbox() {
  if (!sandbox_) {
    auto opened =
        opening_.valid() ? opening_.get() : std::make_unique<Sandbox>(session.installation.duckdb_library, deadline);
    const std::scoped_lock lock(sandbox_mutex_);
    sandbox_ = std::move(opened);
  }
  if (const auto zone = session.project.settings["timezone"]; !zone.is_null()) sandbox_->use_time_zone(zone);
  return *sandbox_;
}

Sandbox& Workspace::widen_sandbox(const Strings& paths) {
  auto opened = std::make_unique<Sandbox>(session.installation.duckdb_for(paths), deadline, paths);
  opened->use_only_once();
  const std::scoped_lock lock(sandbox_mutex_);
  sandbox_ = std::move(opened);
  return *sandbox_;
}

void Workspace::close_sandbox() {
  const std::scoped_lock lock(sandbox_mutex_);
  sandbox_.reset();
}

void Workspace::enforce_deadline() {
  const std::scoped_lock lock(sandbox_mutex_);
  if (sandbox_ && deadline.passed()) sandbox_->cancel();
}

std::string Workspace::tidy_up() {
  connections.tidy_up();
  progress.rows_read = progress.rows_judged = 0;
  const std::scoped_lock lock(sandbox_mutex_);
  deadline.clear();
  deriving.clear();
  approximations.clear();
  if (sandbox_ && !sandbox_->is_sound()) sandbox_.reset();
  return user_.take_output();
}

void Workspace::remember(const Node& request, const Node& reply, const Strings& files) {
  const auto answer = to_json(reply);
  // A password may be a word such as `postgres`, which the dialect's name does not give away.
  const auto exchange = to_json(request.without("dialect").without("context")) + answer;
  if (secrets().masked(exchange) == exchange) session.cache.store(to_json(request), answer, files);
}

Node Workspace::ask_about(const Sql& query, const Node& request, bool cacheable) {
  const auto text = to_json(request);
  const auto& reply = session.replies.get(text, [&] {
    if (const auto stored = cacheable ? session.cache.find(text) : std::nullopt) return parse_json(*stored);
    auto fresh = tools_.call({.body = request}).body;
    // A traceback may come of the machine's state rather than of the request.
    if (cacheable && fresh["error"]["detail"].text().empty()) remember(request, fresh);
    return fresh;
  });
  throw_if_failed(reply, query, request["op"].text() == "translate" ? Error::Cause::query : Error::Cause::input);
  return reply;
}

Rendered Workspace::render(const Model& model, const Node& vars, const Model* maker) {
  const auto& own = maker != nullptr ? *maker : model;
  auto rendered = std::get<Model::Query>(own.body).render(vars, *this);
  if (on_render) on_render(model, rendered.sql, own.dialect);
  return rendered;
}

Message Workspace::call_tools(const Message& request) {
  auto reply = tools_.call(request);
  throw_if_failed(reply.body, {}, Error::Cause::input);
  return reply;
}

Message Workspace::call_user_python(const Message& request, const PythonWorker::Answerer& answer) {
  auto cause = Error::Cause::input;
  const auto answer_or_refuse = [&](const Node& question) -> Message {
    try {
      if (question["ask"].text() != "columns") {
        if (answer) return answer(question);
        throw Error("only a Python model can run a query in a test");
      }
      const auto columns = columns_of(TableName::parse(question["table"].text()));
      std::vector<Node::Entry> entries;
      for (const auto& column : columns.value_or(std::vector<DeclaredColumn>()))
        entries.emplace_back(column.name, column.type);
      return {.body = Node::map({{"columns", columns ? Node::map(entries) : Node()}})};
    } catch (const Error& error) {
      cause = error.cause;
      return {.body = Node::map({{"refused", error.diagnostic.message}, {"hint", error.diagnostic.hint}})};
    }
  };
  auto reply = user_.call(request, answer_or_refuse);
  throw_if_failed(reply.body, {}, cause);
  return reply;
}

std::optional<std::vector<DeclaredColumn>> Workspace::columns_of(const TableName& table) {
  const auto schema = schema_of(*this, table);
  if (!schema.complete) return std::nullopt;
  std::vector<DeclaredColumn> columns;
  for (const auto& column : schema.columns)
    columns.push_back({.name = column.name, .type = column.type ? column.type->sql : ""});
  return columns;
}

RowSet Workspace::rows_of(const SourceQuery& query) {
  secrets().add(*query.source);
  connections.tidy_up();
  return with_location(query.where, [&] { return connections.to(query.source).rows_of(query.text); });
}

const Outline& Workspace::outline(const Rendered& query, const std::string& dialect) {
  const auto& sql = query.sql;
  return session.outlines->get(dialect + '\n' + sql.text, [&] {
    if (auto found = is_native(dialect) ? outline_by_duckdb(sandbox(), sql) : std::nullopt) return *found;
    const auto request = Node::map({{"op", "outline"}, {"sql", sql.text}, {"dialect", dialect}});
    return outline_from(ask_about(sql, request, !query.dependencies.is_private), sql.text);
  });
}

const Type& Workspace::type_named(const std::string& name) {
  return session.types.get(name, [&] { return sandbox().type_named(name); });
}

std::vector<Schema::Column> Workspace::resolve(const std::vector<DeclaredColumn>& columns, const std::string& dialect,
                                               bool strict) {
  Strings stored;
  for (const auto& column : columns) {
    reject_deep_type(column);
    stored.push_back(column.type);
  }
  Node reply;
  if (!is_native(dialect) && !std::ranges::all_of(stored, &std::string::empty)) {
    reply = ask_bridge(Node::map({{"op", "types"}, {"dialect", dialect}, {"types", stored}}), true);
    stored = reply["types"].expect_texts("types");
  }
  std::vector<Schema::Column> resolved;
  for (const auto& column : columns) {
    const auto& name = stored.at(resolved.size());
    const auto longest = reply.is_null() ? 0 : reply["lengths"].items()[resolved.size()].to_size();
    resolved.push_back({.name = column.name, .declared = column.type, .dialect = dialect, .longest = longest});
    try {
      if (!name.empty()) resolved.back().type = type_named(name);
    } catch (const Error& error) {
      if (strict)
        throw Error(formatted("`{}` is not a type, for the column `{}`", column.type, column.name), column.where,
                    error.diagnostic.hint);
      resolved.back().declared.clear();
    }
  }
  return resolved;
}

std::string Workspace::stage_parquet(const std::string& path, const Location& where) {
  const auto copy = sandbox().scratch_file(read_bytes(path, where));
  try {
    if (sandbox().query({.text = lossy_parquet_columns(copy)}).rows.empty()) return copy;
  } catch (Error& error) {
    error.diagnostic.message = replace_all(error.diagnostic.message, copy, path);
    throw error.at(where);
  }
  const auto request = Node::map({{"op", "exact_parquet"}, {"name", path}, {"path", copy}, {"copy", copy + ".exact"}});
  return call_tools({.body = request}).body["path"].text();
}

CastText Workspace::caster() {
  return [this](const std::string& text, const std::string& type) -> std::optional<Value> {
    if (!type.starts_with(in_stated_zone)) return sandbox().cast(text, type);
    if (!session.project.settings.has("timezone")) return std::nullopt;
    return sandbox().cast(text, type.substr(in_stated_zone.size()));
  };
}

}  // namespace veritable
