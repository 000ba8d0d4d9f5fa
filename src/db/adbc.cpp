#include <arrow-adbc/adbc_driver_manager.h>

#include <algorithm>
#include <filesystem>

#include "base/format.hpp"
#include "db/arrow.hpp"
#include "db/connection.hpp"
#include "sql/dialect.hpp"

namespace veritable {
namespace {

/// Removes DuckDB's suggestion of one of its system tables from its message about a table that does not exist.
std::string without_system_suggestion(std::string message) {
  constexpr std::string_view offer = "\nDid you mean \"";
  const auto start = message.find(offer);
  if (start == std::string::npos || !message.contains("Catalog Error: Table with name")) return message;
  const auto end = std::min(message.find('\n', start + 1), message.size());
  const auto offered = "." + message.substr(start + offer.size(), end - start - offer.size());
  // Someone who asks for such a name may want the offer.
  const auto is_unasked = [&](const std::string& prefix) {
    return offered.contains("." + prefix) && !lower(message.substr(0, start)).contains(prefix);
  };
  if (std::ranges::any_of(Strings{"pg_", "sqlite_", "duckdb_", "pragma_", "information_schema"}, is_unasked))
    message.erase(start, end - start);
  return message;
}

/// Calls an ADBC function with an error to fill in as its last argument.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  Owned<AdbcError> error;
  if (function(arguments..., &error.raw) == ADBC_STATUS_OK) return;
  throw Error({.message = error.raw.message != nullptr ? without_system_suggestion(error.raw.message)
                                                       : "the driver gave no reason"},
              Error::Cause::query);
}

template <class Struct, AdbcStatusCode (*Release)(Struct*, AdbcError*)>
struct Handle {
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    Owned<AdbcError> ignored;
    if (raw.private_data != nullptr) Release(&raw, &ignored.raw);
  }

  Struct raw{};
};

struct Database : Handle<AdbcDatabase, AdbcDatabaseRelease> {
  bool is_duckdb_1 = false;
};

using StatementHandle = Handle<AdbcStatement, AdbcStatementRelease>;

class Adbc final : public ArrowConnection {
 public:
  Adbc(const Settings& options, Settings per_query) : per_query_(std::move(per_query)) {
    call(AdbcDatabaseNew, &database_->raw);
    call(AdbcDriverManagerDatabaseSetLoadFlags, &database_->raw, AdbcLoadFlags{ADBC_LOAD_FLAG_DEFAULT});
    for (const auto& [name, value] : options) call(AdbcDatabaseSetOption, &database_->raw, name.c_str(), value.c_str());
    call(AdbcDatabaseInit, &database_->raw);
    connect();
  }

  explicit Adbc(std::shared_ptr<Database> database) : database_(std::move(database)) { connect(); }

  std::unique_ptr<ArrowConnection> sibling() override { return std::make_unique<Adbc>(database_); }

  void execute(const std::string& sql) override {
    StatementHandle statement;
    run(statement, sql, nullptr);
  }

  std::unique_ptr<RowStream> stream(const std::string& sql) override {
    const auto statement = std::make_shared<StatementHandle>();
    return read_arrow([&](ArrowArrayStream& result) { run(*statement, sql, &result); }, statement,
                      database_->is_duckdb_1);
  }

  PackedArrow query_arrow(const std::string& sql) override {
    StatementHandle statement;
    Owned<ArrowArrayStream> stream;
    run(statement, sql, &stream.raw);
    return pack(stream.raw);
  }

  void create_table(const std::string& catalog, const std::string& table, const PackedArrow& rows,
                    std::size_t rows_before) override {
    Owned<ArrowArrayStream> stream;
    unpack(rows, stream.raw);
    StatementHandle statement;
    call(AdbcStatementNew, &connection_.raw, &statement.raw);
    call(AdbcStatementSetOption, &statement.raw, ADBC_INGEST_OPTION_TARGET_CATALOG, catalog.c_str());
    call(AdbcStatementSetOption, &statement.raw, ADBC_INGEST_OPTION_TARGET_TABLE, table.c_str());
    call(AdbcStatementSetOption, &statement.raw, ADBC_INGEST_OPTION_MODE, ADBC_INGEST_OPTION_MODE_CREATE_APPEND);
    call(AdbcStatementBindStream, &statement.raw, &stream.raw);
    call(AdbcStatementExecuteQuery, &statement.raw, nullptr, nullptr);
    // DuckDB's driver reports no failure to store the last rows, as for want of memory or of disk.
    auto wanted = rows_before;
    for (const auto& batch : rows.layout["batches"].items()) wanted += batch["length"].to_size();
    const auto count = query(formatted("SELECT count(*) FROM {}.main.{}", quote_name(catalog), quote_name(table)));
    if (to_text(count.rows.at(0).at(0)) != std::to_string(wanted))
      throw Error({.message = "Out of Memory Error: there is no room for the rows"}, Error::Cause::query);
  }

  void cancel() override {
    Owned<AdbcError> ignored;
    AdbcConnectionCancel(&connection_.raw, &ignored.raw);
  }

  void find_duckdb_version() {
    database_->is_duckdb_1 = to_text(stream("SELECT version()")->take_all().rows.at(0).at(0)).starts_with("v1.");
  }

 private:
  void connect() {
    call(AdbcConnectionNew, &connection_.raw);
    call(AdbcConnectionInit, &connection_.raw, &database_->raw);
  }

  void run(StatementHandle& statement, const std::string& sql, ArrowArrayStream* result) {
    call(AdbcStatementNew, &connection_.raw, &statement.raw);
    for (const auto& [name, value] : per_query_)
      call(AdbcStatementSetOption, &statement.raw, name.c_str(), value.c_str());
    call(AdbcStatementSetSqlQuery, &statement.raw, sql.c_str());
    call(AdbcStatementExecuteQuery, &statement.raw, result, nullptr);
  }

  Settings per_query_;
  std::shared_ptr<Database> database_ = std::make_shared<Database>();
  Handle<AdbcConnection, AdbcConnectionRelease> connection_;
};

}  // namespace

std::unique_ptr<ArrowConnection> connect_by_adbc(const Settings& options, const Settings& per_query) {
  return std::make_unique<Adbc>(options, per_query);
}

std::unique_ptr<ArrowConnection> open_duckdb(const std::string& library, const Settings& options,
                                             const std::string& folder, const Strings& files,
                                             const std::string& settings) {
  Settings all{{"driver", library},
               {"entrypoint", "duckdb_adbc_init"},
               {"autoinstall_known_extensions", "false"},
               {"autoload_known_extensions", "false"},
               {"allow_persistent_secrets", "false"},
               {"enable_external_file_cache", "false"},
               {"lambda_syntax", "ENABLE_SINGLE_ARROW"},
               {"arrow_lossless_conversion", "true"}};
  all.append_range(options);
  auto connection = std::make_unique<Adbc>(all, Settings());
  connection->find_duckdb_version();
  Strings paths;
  Strings folders{quote_string(std::filesystem::current_path().string()), quote_string(folder)};
  for (const auto& file : files) (std::filesystem::is_directory(file) ? folders : paths).push_back(quote_string(file));
  // `window_self_join` fails on some windows over groups, and `top_n_window_elimination` swaps a QUALIFY's columns.
  connection->execute(
      formatted("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; SET allowed_directories = [{}]; SET "
                "allowed_paths = [{}]; SET disabled_optimizers = 'window_self_join,top_n_window_elimination'; {}"
                "SET enable_external_access = false; SET lock_configuration = true",
                join(folders, ", "), join(paths, ", "), settings));
  return connection;
}

}  // namespace veritable
