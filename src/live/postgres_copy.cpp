#include "live/postgres_copy.hpp"

#include <algorithm>
#include <filesystem>
#include <future>
#include <random>
#include <thread>

#include "files/environment.hpp"
#include "files/file.hpp"
#include "files/process.hpp"
#include "files/secrets.hpp"
#include "files/url.hpp"
#include "live/live_source.hpp"
#include "sql/syntax.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

namespace fs = std::filesystem;

constexpr auto tick = std::chrono::milliseconds(20);
// A server counts a session when it ends, a moment after its client has.
constexpr auto time_to_count_a_session = std::chrono::seconds(2);

/// A URL for another database of the same server.
std::string url_for(const std::string& url, const std::string& database, bool keeps_password = true) {
  const auto mark = std::min(url.find('?'), url.size());
  const auto start = url.find("://") + 3;
  auto server = url.substr(0, std::min(url.find('/', start), mark));
  if (const auto at = server.rfind('@'), colon = server.find(':', start);
      !keeps_password && at != std::string::npos && colon < at)
    server.erase(colon, at - colon);
  auto path = "/" + percent_encoded(database, "%/?#@: &");
  Strings parameters = mark < url.size() ? split(url.substr(mark + 1), '&') : Strings();
  std::erase_if(parameters, [&](const std::string& pair) { return !keeps_password && pair.starts_with("password="); });
  // The name stays where it was, so that a variable that gave it can give the new one.
  for (auto& pair : parameters) {
    if (!pair.starts_with("dbname=")) continue;
    pair = "dbname=" + percent_encoded(database, "%/?#@: &=");
    if (const auto slash = url.find('/', start); slash + 1 >= mark || slash == std::string::npos)
      path = slash < mark ? "/" : "";
  }
  return formatted("{}{}{}{}", server, path, parameters.empty() ? "" : "?", join(parameters, "&"));
}

std::optional<std::string> password_in(std::string url) {
  for (const auto& [name, value] : take_parameters(url)) {
    if (name == "password") return value;
  }
  const auto start = url.find("://") + 3;
  const auto server = url.substr(0, url.find('/', start));
  const auto at = server.rfind('@');
  const auto colon = server.find(':', start);
  if (at == std::string::npos || colon > at) return std::nullopt;
  return percent_decoded(server.substr(colon + 1, at - colon - 1));
}

/// The folder of pg_dump and pg_restore. They refuse a server that is newer than they are.
fs::path client_programs(const std::string& major, const Installation& installation) {
  Strings folders{formatted("/usr/lib/postgresql/{}/bin", major), formatted("/usr/pgsql-{}/bin", major),
                  fs::path(installation.python).parent_path()};
  folders.append_range(split(environment("PATH"), ':'));
  for (const fs::path folder : folders) {
    if (is_file(folder / "pg_dump") && is_file(folder / "pg_restore")) return folder;
  }
  throw Error("pg_dump and pg_restore are not installed, and a database that others are using cannot be copied without",
              {}, formatted("install PostgreSQL's client programs, of version {} or later", major));
}

}  // namespace

/// Databases are named veritable_scratch_RUN_N. While a run lives, it holds the advisory lock RUN.
class PostgresCopier {
 public:
  PostgresCopier(const Source& source, const Installation& installation)
      : source_(std::make_shared<Source>(source)),
        url_(std::get<Source::Adbc>(source.address).options.at(0).second),
        installation_(installation),
        server_(source_, {.installation = installation, .deadline = never_}) {
    std::random_device random;
    run_ = formatted("{:07x}{:08x}", random() >> 4U, random());
    server_.allow_writing();
  }
  PostgresCopier(const PostgresCopier&) = delete;
  PostgresCopier& operator=(const PostgresCopier&) = delete;
  ~PostgresCopier() {
    for (const auto& name : Strings(made_)) drop(name);
  }

  /// Copying the original is slow, and a database that nobody uses can serve as a template, so that is done once.
  std::string make_copy(const Deadline& deadline) {
    std::unique_lock lock(mutex_, std::defer_lock);
    while (!lock.try_lock_for(tick)) deadline.check();
    auto work = std::async(std::launch::async, [&] {
      if (template_.empty()) template_ = copy_the_original(deadline);
      const auto name = new_name();
      server_.execute(formatted("CREATE DATABASE {} TEMPLATE {}", name, template_));
      inherit_settings(name);
      return name;
    });
    while (work.wait_for(tick) != std::future_status::ready) {
      if (deadline.passed()) server_.cancel();
    }
    try {
      return work.get();
    } catch (Error& error) {
      deadline.check();
      auto& message = error.diagnostic.message;
      if (!message.starts_with("cannot copy") && message.starts_with(source_->name)) message = "cannot copy " + message;
      if (message.contains("permission denied to create database"))
        error.diagnostic.hint =
            "actions run on a copy, which needs the right CREATEDB. Or declare a database that tests may change as "
            "`scratch: true`";
      throw;
    }
  }

  void drop(const std::string& name) noexcept {
    try {
      const std::scoped_lock lock(mutex_);
      server_.execute(formatted("DROP DATABASE IF EXISTS {} WITH (FORCE)", name));
      std::erase(made_, name);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the next run removes it.
    }
  }

  /// How many sessions it has had; nothing if the server does not count them.
  std::optional<std::size_t> sessions_of(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto count = ask(
        formatted("SELECT to_jsonb(d) ->> 'sessions', (SELECT count(*) FROM pg_stat_activity WHERE datid = d.datid AND "
                  "usesysid IS NOT NULL) FROM pg_stat_database d WHERE datname = '{}' AND "
                  "current_setting('track_counts') = 'on'",
                  name));
    if (count.empty() || count[0][0].empty()) return std::nullopt;
    return std::max(Node(count[0][0]).to_size(), Node(count[0][1]).to_size());
  }

  [[nodiscard]] const std::string& url() const { return url_; }
  /// Known once a copy has been made.
  [[nodiscard]] const std::string& original() const { return original_; }

 private:
  /// NULL is empty.
  std::vector<Strings> ask(const std::string& sql) {
    std::vector<Strings> rows;
    for (const auto& row : server_.rows_of(sql).rows) {
      auto& cells = rows.emplace_back();
      for (const auto& value : row) cells.push_back(value.is_null() ? "" : to_text(value));
    }
    return rows;
  }

  std::string new_name() { return made_.emplace_back(formatted("veritable_scratch_{}_{}", run_, ++count_)); }

  void remove_abandoned() {
    const auto names = ask(
        "SELECT datname FROM pg_database WHERE datname ~ '^veritable_scratch_[0-9a-f]{15}_[0-9]+$' AND "
        "pg_has_role(datdba, 'USAGE') AND NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = "
        "1 AND "
        "lpad(to_hex(classid::bigint), 7, '0') || lpad(to_hex(objid::bigint), 8, '0') = split_part(datname, '_', 3))");
    // Another run may be removing them too.
    for (const auto& name : names)
      std::ignore = server_.refusal_of(formatted("DROP DATABASE IF EXISTS {} WITH (FORCE)", name[0]));
  }

  std::string copy_the_original(const Deadline& deadline) {
    for (const std::string limit : {"idle_session_timeout", "statement_timeout"})
      std::ignore = server_.refusal_of("SET " + limit + " = 0");
    server_.execute(formatted("DO $$BEGIN PERFORM pg_advisory_lock(x'{}'::bigint); END$$", run_));
    remove_abandoned();
    const auto original =
        ask("SELECT datname, EXISTS (SELECT FROM pg_stat_activity WHERE datid = d.oid AND pid <> pg_backend_pid() AND "
            "usesysid IS NOT NULL), format('ENCODING %L LC_COLLATE %L LC_CTYPE %L', pg_encoding_to_char(encoding), "
            "datcollate, datctype) || "
            "CASE j ->> 'datlocprovider' WHEN 'c' THEN ' LOCALE_PROVIDER libc' "
            "WHEN 'i' THEN format(' LOCALE_PROVIDER icu ICU_LOCALE %L', coalesce(j ->> 'datlocale', j ->> "
            "'daticulocale')) "
            "WHEN 'b' THEN format(' LOCALE_PROVIDER builtin BUILTIN_LOCALE %L', j ->> 'datlocale') ELSE '' END, "
            "current_setting('server_version_num')::int / 10000, current_setting('is_superuser') "
            "FROM pg_database d, to_jsonb(d) j WHERE datname = current_database()")
            .at(0);
    const auto name = new_name();
    original_ = original[0];
    const bool is_in_use = original[1] == "true";
    const bool is_cloned =
        !is_in_use && !server_.refusal_of(formatted("CREATE DATABASE {} TEMPLATE {}", name, quote_name(original[0])));
    deadline.check();
    if (!is_cloned) server_.execute(formatted("CREATE DATABASE {} TEMPLATE template0 {}", name, original[2]));
    server_.execute(formatted("REVOKE ALL ON DATABASE {} FROM PUBLIC", name));
    if (!is_cloned)
      dump_into(name, original[0], client_programs(original[3], installation_), original[4] == "on", deadline);
    make_foreign_tables_read_only(name);
    // Nor may a monitor that visits every database hold up its copying.
    server_.execute(formatted("ALTER DATABASE {} ALLOW_CONNECTIONS false", name));
    return name;
  }

  /// They lead to the same remote tables as the original's.
  void make_foreign_tables_read_only(const std::string& name) {
    const auto statements =
        ask("SELECT format('ALTER FOREIGN TABLE %s OPTIONS (%s updatable ''false'', %s truncatable ''false'')', "
            "ftrelid::regclass, "
            "CASE WHEN ftoptions::text LIKE '%updatable=%' THEN 'SET' ELSE 'ADD' END, CASE WHEN ftoptions::text LIKE "
            "'%truncatable=%' THEN 'SET' ELSE 'ADD' END) "
            "FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver JOIN pg_foreign_data_wrapper w ON "
            "w.oid = srvfdw WHERE fdwname = 'postgres_fdw'");
    if (statements.empty()) return;
    auto copy = std::make_shared<Source>(*source_);
    std::get<Source::Adbc>(copy->address).options.at(0).second = url_for(url_, name);
    LiveSource session(copy, {.installation = installation_, .deadline = never_});
    session.allow_writing();
    for (const auto& statement : statements) session.execute(statement[0]);
  }

  void dump_into(const std::string& name, const std::string& original, const fs::path& programs, bool is_superuser,
                 const Deadline& deadline) const {
    Settings variables{{"LC_ALL", "C"}};
    // Anyone can read a process's arguments.
    if (const auto password = password_in(url_)) variables.emplace_back("PGPASSWORD", *password);
    // A subscription would take rows from its publisher that the original then never gets.
    const auto pipeline = formatted(
        R"("$1/pg_dump" -w -Fc -Z0 --no-subscriptions --no-publications -d "$2" | "$1/pg_restore" -w --no-tablespaces {} -d "$3")",
        is_superuser ? "" : "--no-owner");
    const auto outcome = ProcessGroup().run(
        {"/bin/sh", "-c", pipeline, "sh", programs, url_for(url_, original, false), url_for(url_, name, false)},
        variables, deadline);
    Strings faults;
    std::size_t harmless = 0;
    for (const auto& report : split(replace_all(outcome.output, "\npg_", "\x1fpg_"), '\x1f')) {
      // A newer pg_restore sets a timeout that an older server lacks, and a role may not speak for others.
      const auto is_about = [&](const std::string& start) { return report.contains("Command was: " + start); };
      const bool is_harmless =
          std::ranges::any_of(Strings{"SET transaction_timeout", "GRANT ", "REVOKE ", "ALTER DEFAULT PRIVILEGES",
                                      "COMMENT ON", "SET SESSION AUTHORIZATION"},
                              is_about);
      harmless += is_harmless ? 1 : 0;
      if (!is_harmless && report.contains("error:")) faults.push_back(report.substr(0, report.find('\n')));
    }
    if (faults.empty() && outcome.signal == 0 && (outcome.exit_code == 0 || (outcome.exit_code == 1 && harmless > 0)))
      return;
    throw Error({.message = without_credentials(
                     formatted("cannot copy {}: {}", source_->name, faults.empty() ? "pg_restore failed" : faults[0])),
                 .detail = without_credentials(outcome.output)});
  }

  /// What belongs to a database and is not in it: who may use it, and settings such as its search path.
  void inherit_settings(const std::string& name) {
    server_.execute(formatted("REVOKE ALL ON DATABASE {} FROM PUBLIC", name));
    const auto statements = ask(formatted(
        "SELECT format('GRANT %s ON DATABASE {0} TO %s', privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE "
        "grantee::regrole::text END) "
        "FROM pg_database, aclexplode(coalesce(datacl, acldefault('d', datdba))) WHERE datname = current_database() "
        "UNION ALL SELECT format('ALTER %s DATABASE {0} SET %s = %s', CASE setrole WHEN 0 THEN '' ELSE format('ROLE %s "
        "IN', setrole::regrole) END, "
        "setting, CASE setting WHEN 'search_path' THEN value ELSE quote_literal(value) END) "
        "FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) entry, split_part(entry, "
        "'=', 1) setting, "
        "substr(entry, length(setting) + 2) value WHERE datname = current_database() AND setting <> "
        "'default_transaction_read_only'",
        name));
    // Those of other roles may be beyond our rights.
    for (const auto& statement : statements) std::ignore = server_.refusal_of(statement[0]);
  }

  std::shared_ptr<const Source> source_;
  std::string url_;
  const Installation& installation_;
  /// Copies are dropped after a timeout or Ctrl-C too.
  Deadline never_{std::stop_token()};
  LiveSource server_;
  std::timed_mutex mutex_;
  std::string run_;
  std::string original_;
  std::string template_;
  Strings made_;
  int count_ = 0;
};

namespace {

class PostgresCopy final : public ScratchCopy {
 public:
  PostgresCopy(const Source& original, const Deadline& deadline, PostgresCopier& copier)
      : copier_(copier), original_url_(original.url), deadline_(deadline), name_(copier.make_copy(deadline)) {
    source = original;
    former_catalog = copier.original();
    source.url = url_for(copier.url(), name_);
    std::get<Source::Adbc>(source.address).options.at(0).second = source.url;
  }
  PostgresCopy(const PostgresCopy&) = delete;
  PostgresCopy& operator=(const PostgresCopy&) = delete;
  ~PostgresCopy() override { copier_.drop(name_); }

  [[nodiscard]] Settings redirections() const override {
    Settings found;
    const auto url = copier_.url();
    // Without a name in its URL, the original is the database that a bare `psql` opens.
    const auto base = url.substr(0, url.find('?'));
    const bool is_unnamed = base.find('/', base.find("://") + 3) >= base.size() - 1 && !url.contains("dbname=");
    if (environment("PGDATABASE") == former_catalog || is_unnamed) found.emplace_back("PGDATABASE", name_);
    for (const auto& [name, value] : whole_environment()) {
      if (value == original_url_) found.emplace_back(name, source.url);
    }
    return found;
  }

  void expect_visitor() override {
    if (!sessions_) sessions_ = copier_.sessions_of(name_);
  }
  bool was_visited() override {
    const auto end = std::chrono::steady_clock::now() + time_to_count_a_session;
    for (bool is_late = false; sessions_ && copier_.sessions_of(name_) <= sessions_;
         is_late = std::chrono::steady_clock::now() > end) {
      if (is_late) return false;
      deadline_.check();
      std::this_thread::sleep_for(5 * tick);
    }
    return true;
  }
  void forget_visits() override { sessions_.reset(); }

 private:
  PostgresCopier& copier_;
  std::string original_url_;
  const Deadline& deadline_;
  std::string name_;
  /// Before the first visitor.
  std::optional<std::size_t> sessions_;
};

}  // namespace

std::unique_ptr<ScratchCopy> copy_of_postgres(const Source& source, const Means& means, PostgresCopier& copier) {
  return std::make_unique<PostgresCopy>(source, means.deadline, copier);
}

std::shared_ptr<PostgresCopier> make_postgres_copier(const Source& source, const Installation& installation) {
  return std::make_shared<PostgresCopier>(source, installation);
}

}  // namespace veritable
