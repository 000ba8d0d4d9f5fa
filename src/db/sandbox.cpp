#include "db/sandbox.hpp"

#include <algorithm>
#include <thread>

#include "base/format.hpp"
#include "db/connection.hpp"
#include "files/json.hpp"
#include "platform/replacing.hpp"
#include "sql/tokens.hpp"

namespace veritable {
namespace {

constexpr std::string_view memory_limit = "2GB";

/// Catalogs are folded into schemas' names, since DuckDB reserves `main`, `temp` and `system` as catalogs and refuses
/// a two-part name whose schema is also a catalog.
TableName local_name(const TableName& name) {
  const auto& parts = name.parts;
  if (parts.size() == 3) return {{parts[0] + "." + parts[1], parts[2]}};
  if (parts.size() == 2 && find_ignoring_case({"temp", "system", "memory"}, parts[0]))
    return {{"." + parts[0], parts[1]}};
  return name;
}

bool is_unknown_function(const Node& error) {
  return error["type"].text().ends_with("Function") && error["error_subtype"].text() == "MISSING_ENTRY";
}

std::string hint_for(const Node& error, const std::string& rest) {
  const auto name = error["name"].text();
  const auto nearest = name.empty() ? "" : did_you_mean(name, split(error["candidates"].text(), ','));
  if (is_unknown_function(error)) {
    return formatted(
        "{}if only the warehouse has it, give it a stand-in in veritable.yaml: functions: {{{}(...): <DuckDB SQL>}}",
        nearest.empty() ? "" : nearest + " Or, ", name);
  }
  if (error["exception_type"].text() == "Permission") return "SQL in a test may read only the project's own files";
  if (error["exception_type"].text() == "Out of Memory") return formatted("a test may use {} of memory", memory_limit);
  return nearest.empty() && !rest.contains('\n') ? rest : nearest;
}

/// DuckDB's refusal of a translation is about SQL that the user never saw, unless it is about their names or groups.
void blame_the_construct(Diagnostic& fault, const Node& error, const Sql::Constructs& constructs) {
  const Strings refusals{"Binder", "Parser", "Catalog", "Not implemented", "Mismatch Type", "INTERNAL"};
  const auto is_said = [&](std::string_view words) { return lower(fault.message).contains(words); };
  if (!find_ignoring_case(refusals, error["exception_type"].text()) ||
      error["error_subtype"].text() == "COLUMN_NOT_FOUND" ||
      std::ranges::any_of(
          std::array{"group by", "ambiguous", "same number of", "referenced table", "does not have a column"}, is_said))
    return;
  const auto found = constructs.find({fault.where.line, fault.where.column});
  fault.detail = "DuckDB, which runs the translation, says: " + fault.message;
  fault.message =
      formatted("cannot translate {} in this form", found != constructs.end() ? found->second : "this query");
  if (!is_unknown_function(error)) fault.hint = "if the warehouse accepts it, run the test with --engine";
}

/// With `errors_as_json`, DuckDB's message is a JSON object, perhaps after a prefix.
Error diagnose(const std::string& message, const Sql& sql) {
  const auto error =
      try_parse_json(std::string_view(message).substr(std::min(message.find('{'), message.size()))).value_or(Node());
  const auto text = error.has("exception_message") ? error["exception_message"].text() : message;
  const auto line_end = std::min(text.find('\n'), text.size());
  const std::string rest(trim(std::string_view(text).substr(line_end)));
  Diagnostic diagnostic{.message = text.substr(0, line_end), .where = sql.locate(0), .hint = hint_for(error, rest)};
  diagnostic.where.column = 0;
  if (const auto position = error["position"].to_decimal()) {
    const auto offset = static_cast<std::size_t>(position->to_double());
    // The parser counts characters, and the binder bytes.
    diagnostic.where = sql.locate(error["exception_type"].text() == "Parser" ? byte_offset(sql.text, offset) : offset);
  }
  if (diagnostic.hint.empty()) diagnostic.detail = rest;
  // What a query raises over its rows, as a warehouse would, is its outcome and no reason to try other types.
  const bool is_about_types =
      find_ignoring_case({"Binder", "Conversion", "Mismatch Type", "Not implemented"}, error["exception_type"].text())
          .has_value();
  if (sql.constructs) blame_the_construct(diagnostic, error, *sql.constructs);
  if (is_unknown_function(error)) return Error(diagnostic, Error::Cause::unknown_function);
  return Error(diagnostic, is_about_types ? Error::Cause::query : Error::Cause::input);
}

}  // namespace

template <class Action>
auto Sandbox::guarded(const Sql& sql, const Action& action) {
  deadline_.check();
  try {
    return action();
  } catch (const Stopped&) {
    // The statement may still be running.
    sound_ = false;
    throw;
  } catch (const Error& error) {
    deadline_.check();
    if (error.cause != Error::Cause::query) throw error.at(sql.locate(0));
    sound_ =
        sound_ && !error.diagnostic.message.contains("\"INTERNAL\"") && !error.diagnostic.message.contains("\"FATAL\"");
    throw diagnose(error.diagnostic.message, sql);
  }
}

Sandbox::Sandbox(const std::string& duckdb_library, const Deadline& deadline, const Strings& paths)
    : deadline_(deadline),
      connection_(with_deadline(open_duckdb(duckdb_library,
                                            {{"threads", "1"},
                                             {"memory_limit", std::string(memory_limit)},
                                             {"temp_directory", paths.empty() ? "" : folder_.path() / "spill"},
                                             {"force_compression", "uncompressed"}},
                                            folder_.path(), paths,
                                            "SET errors_as_json = true; SET "
                                            "allowed_configs = ['arrow_lossless_conversion', 'threads', 'TimeZone'];"),
                                deadline)) {}

std::string Sandbox::catalog() const { return depth_ == 0 ? "memory" : formatted("vt_sandbox_{}", depth_); }

Sandbox::Scope::Scope(Sandbox& sandbox) : sandbox_(sandbox) {
  sandbox_.deadline_.check();
  ++sandbox_.depth_;
  try {
    sandbox_.execute({.text = formatted("ATTACH ':memory:' AS {0}; USE {0}", sandbox_.catalog())});
  } catch (...) {
    sandbox_.sound_ = false;
    throw;
  }
}

Sandbox::Scope::~Scope() {
  try {
    const auto own = sandbox_.catalog();
    --sandbox_.depth_;
    sandbox_.connection_->execute(formatted("USE {}; DETACH {}", sandbox_.catalog(), own));
  } catch (...) {
    sandbox_.sound_ = false;
  }
}

std::string Sandbox::Scope::ensure_schema(const TableName& name) {
  const auto local = local_name(name);
  if (local.parts.size() == 2 && schemas_.insert(lower(local.parts[0])).second) {
    sandbox_.execute({.text = "CREATE SCHEMA IF NOT EXISTS " + quote_name(local.parts[0])});
  }
  return quote_name(local);
}

void Sandbox::Scope::create_table(const std::string& table, const PackedArrow& rows) {
  sandbox_.guarded({}, [&] { sandbox_.connection_->create_table(sandbox_.catalog(), table, rows, 0); });
}

void Sandbox::Scope::save(const std::filesystem::path& file) {
  const auto draft = sandbox_.folder_.path() / "saved.db";
  const auto tables =
      sandbox_.query({.text = formatted("SELECT schema_name, table_name FROM (SELECT database_name, schema_name, "
                                        "table_name FROM duckdb_tables() UNION ALL "
                                        "SELECT database_name, schema_name, view_name FROM duckdb_views()) WHERE "
                                        "database_name = '{}' AND NOT starts_with(table_name, 'vt_')",
                                        sandbox_.catalog())});
  const bool was_sound = std::exchange(sandbox_.sound_, false);
  std::filesystem::remove(draft);
  std::string statements = formatted("ATTACH {} AS vt_saved (BLOCK_SIZE 16384); BEGIN;", quote_string(draft.string()));
  for (const auto& row : tables.rows) {
    statements +=
        formatted("CREATE SCHEMA IF NOT EXISTS vt_saved.{0}; CREATE TABLE vt_saved.{0}.{1} AS FROM {2}.{0}.{1};",
                  quote_name(to_text(row[0])), quote_name(to_text(row[1])), sandbox_.catalog());
  }
  sandbox_.execute({.text = statements + "COMMIT; DETACH vt_saved"});
  sandbox_.sound_ = was_sound;
  move_file(draft, file);
}

void Sandbox::check_allowed(TokenSpan tokens, const std::string& file) {
  // The first two run SQL from a string, which this check cannot see into.
  const Strings refused{"query",           "json_execute_serialized_sql", "enable_logging", "enable_profiling",
                        "disable_logging", "disable_profiling",           "arrow_scan",     "arrow_scan_dumb",
                        "read_duckdb"};
  int depth = 0;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const auto& token = tokens[index];
    depth += (token.opens() ? 1 : 0) - (token.closes() ? 1 : 0);
    if (token.is(";") || depth < 0)
      throw Error(formatted("syntax error at or near \"{}\"", token.text), token.in(file));
    if (index + 1 < tokens.size() && tokens[index + 1].is("(") && find_ignoring_case(refused, token.value())) {
      throw Error(formatted("the function {} is not allowed in a test", token.value()), token.in(file));
    }
  }
}

// DuckDB would let COPY, EXPORT and ATTACH write wherever SQL may read.
void Sandbox::check_statement_allowed(TokenSpan statement, const std::string& file) {
  const auto& verb = statement[0];
  const bool reads_a_file = verb.is("COPY") &&
                            find_outside_brackets(statement, "FROM") < find_outside_brackets(statement, "TO") &&
                            !statement[1].is("FROM");
  const bool makes_a_secret =
      verb.is("CREATE") && std::ranges::any_of(statement.first(std::min<std::size_t>(5, statement.size())),
                                               [](const Token& word) { return word.is("SECRET"); });
  const bool is_allowed =
      verb.starts_query() || reads_a_file ||
      verb.is_any({"CREATE", "INSERT", "UPDATE", "DELETE", "MERGE", "DROP", "ALTER", "TRUNCATE", "COMMENT", "ANALYZE"});
  if (!is_allowed || makes_a_secret) {
    throw Error(formatted("a statement that starts with {} cannot run in a test", upper(verb.text)), verb.in(file),
                "a test's SQL may change only its own tables");
  }
  check_allowed(statement, file);
}

void Sandbox::localize(Tokens& tokens, const std::vector<TableName>& names) {
  for (const auto& name : names) {
    const auto local = local_name(name);
    if (local.parts == name.parts) continue;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      if (!spells(TokenSpan(tokens).subspan(index), name) || (index > 0 && tokens[index - 1].is("."))) continue;
      tokens[index].kind = Token::Kind::quoted_name;
      tokens[index].text = quote_name(local.parts[0]);
      const auto after = tokens.begin() + static_cast<std::ptrdiff_t>(index) + 1;
      if (name.parts.size() == 3) tokens.erase(after, after + 2);
    }
  }
}

void Sandbox::execute(const Sql& sql) {
  guarded(sql, [&] { connection_->execute(sql.text); });
}

RowSet Sandbox::query(const Sql& sql) {
  return guarded(sql, [&] { return connection_->query(sql.text); });
}

PackedArrow Sandbox::query_arrow(const Sql& sql) {
  // Python expects Arrow's ordinary types, not the extensions that keep DuckDB's apart.
  const bool was_sound = std::exchange(sound_, false);
  execute({.text = "SET arrow_lossless_conversion = false"});
  const auto restore = [&] {
    connection_->execute("SET arrow_lossless_conversion = true");
    sound_ = was_sound;
  };
  try {
    auto rows = guarded(sql, [&] { return connection_->query_arrow(sql.text); });
    restore();
    return rows;
  } catch (const Error&) {
    restore();
    throw;
  }
}

void Sandbox::execute_once(const std::string& statement) {
  if (executed_.contains(statement)) return;
  execute({.text = statement});
  executed_.insert(statement);
}

Type Sandbox::type_named(const std::string& name) {
  if (name == "\"NULL\"") return {.sql = name};
  const auto tokens = tokenize(name, dialect_named("duckdb"));
  check_allowed(tokens, "");
  const auto result =
      query({.text = formatted("SELECT CAST(NULL AS {0}), typeof(CAST(NULL AS {0}))", to_text(tokens))});
  auto type = result.types[0];
  // Arrow does not carry the values that an ENUM allows.
  if (const auto exact = to_text(result.rows.at(0).at(1)); exact.contains("ENUM(") || exact.contains("UNION("))
    type.sql = exact;
  for (const auto& token : type.sql.starts_with("ENUM(") ? tokenize(type.sql, standard_sql) : Tokens()) {
    if (token.kind == Token::Kind::string && type.kind == Type::Kind::text) type.names.push_back(token.value());
  }
  return type;
}

std::optional<Value> Sandbox::cast(const std::string& text, const std::string& type) {
  return evaluate(formatted("CAST({} AS {})", quote_string(text), type));
}

std::optional<Value> Sandbox::evaluate(const std::string& constant) {
  try {
    return query({.text = "SELECT " + constant}).rows.at(0).at(0);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool Sandbox::can_read(const std::string& path) {
  const auto inside = std::filesystem::canonical(path).lexically_relative(std::filesystem::current_path());
  // DuckDB takes some characters of a name for wildcards.
  return !inside.native().starts_with("..") && path.find_first_of("*?[") == std::string::npos;
}

std::string Sandbox::scratch_file(std::string_view bytes) {
  const auto file = folder_.path() / "scratch";
  std::filesystem::remove(file);  // Replacing a file waits for the disk.
  write_atomically(file, bytes);
  return file;
}

void Sandbox::use_time_zone(const Node& name) {
  try {
    execute_once("SET TimeZone = " + quote_string(name.text()));
  } catch (const Error&) {
    throw Error(formatted("there is no time zone `{}`", name.text()), name.where(), "write a name such as Europe/Oslo");
  }
}

void Sandbox::use_all_cores() {
  use_only_once();
  execute({.text = formatted("SET threads = {}", std::max(std::thread::hardware_concurrency(), 1U))});
}

}  // namespace veritable
