#include "formats/dbt/target.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/format.hpp"
#include "files/file.hpp"
#include "files/java_regex.hpp"
#include "files/json.hpp"
#include "files/yaml.hpp"
#include "formats/sources.hpp"
#include "platform/environment.hpp"
#include "sql/dialect.hpp"

namespace veritable::dbt {
namespace {

/// Each adapter whose SQL has another name. The first for a dialect is the one that the dialect implies.
constexpr auto other_dialects = std::to_array<std::pair<std::string_view, std::string_view>>({{"sqlserver", "tsql"},
                                                                                              {"synapse", "tsql"},
                                                                                              {"spark", "spark"},
                                                                                              {"glue", "spark"},
                                                                                              {"mysql", "mysql"},
                                                                                              {"mariadb", "mysql"}});

void set_adapter(Target& target, const std::string& adapter) {
  target.adapter = adapter == "sparksql" ? "spark" : adapter;
  target.dialect = target.adapter;
  for (const auto& [own, dialect] : other_dialects) {
    if (target.adapter == dialect) target.adapter = own;
    if (target.adapter == own) target.dialect = dialect;
  }
}

Strings profile_files() {
  Strings files;
  if (const auto folder = environment("DBT_PROFILES_DIR"); !folder.empty()) files.push_back(folder + "/profiles.yml");
  files.append_range(Strings{"profiles.yml", environment("HOME") + "/.dbt/profiles.yml", "profiles.yml.example"});
  std::erase_if(files, [](const std::string& path) { return !is_file(path); });
  return files;
}

void read_profile(const Package& root, const std::string& chosen, const Evaluate& evaluate, Target& target) {
  const auto stated = environment("DBT_PROFILE");
  const auto own = stated.empty() ? evaluate(root.settings["profile"]).text() : stated;
  Strings names;
  for (const auto& path : profile_files()) {
    const auto profiles = read_dbt_yaml(path);
    const bool chooses_target = profiles[own]["outputs"].has(chosen);
    target.profile = chosen.empty() || chooses_target ? own : chosen;
    const auto profile = profiles[target.profile];
    for (const auto& [name, output] : profiles[own]["outputs"].entries()) names.push_back(name.text());
    if (!profile.is_map()) continue;
    target.name = chooses_target ? chosen : environment("DBT_TARGET");
    if (target.name.empty()) target.name = profile.has("target") ? evaluate(profile["target"]).text() : "default";
    target.connection = profile["outputs"][target.name];
    if (!target.connection["type"].is_scalar()) {
      throw Error(formatted("the profile {} has no target `{}` with a `type`", target.profile, target.name),
                  profile.where(), did_you_mean(target.name, names, "its targets are"));
    }
    set_adapter(target, lower(evaluate(target.connection["type"]).text()));
    return;
  }
  if (!chosen.empty())
    throw Error(formatted("--profile: there is no target or profile `{}`", chosen), {},
                did_you_mean(chosen, names, "the targets are"));
}

/// What the regex's one group takes on each line of a file, if the file exists.
std::set<std::string> found_in(const std::string& path, const std::string& pattern) {
  const JavaRegex regex(pattern, {});
  std::set<std::string> found;
  for (const auto& line : is_file(path) ? split(lower(read_text(path)), '\n') : Strings()) {
    if (auto groups = regex.match_whole(trim(line))) found.insert((*groups)["1"]);
  }
  return found;
}

/// The adapter by what dbt last ran with, by the linter, or by the project's dependencies.
std::string implied_adapter() {
  if (is_file("target/manifest.json")) {
    // The manifest is large, and starts with its metadata.
    constexpr std::size_t longest_metadata = 4096;
    const auto start = read_bytes("target/manifest.json").substr(0, longest_metadata);
    if (auto groups = JavaRegex(R"re((?s).*?"adapter_type": ?"(\w+)".*)re", {}).match_whole(start))
      return (*groups)["1"];
  }
  for (const auto* path : {".sqlfluff", "pyproject.toml"}) {
    auto dialects = found_in(path, R"re(dialect\s*=\s*["']?(\w+)["']?\s*(?:[#;].*)?)re");
    dialects.erase("ansi");
    if (dialects.size() == 1) return *dialects.begin();
  }
  std::set<std::string> adapters;
  for (const auto* adapter :
       {"athena", "bigquery", "clickhouse", "databricks", "duckdb", "fabric", "glue", "mysql", "oracle", "postgres",
        "redshift", "snowflake", "spark", "sqlite", "sqlserver", "synapse", "trino"}) {
    for (const auto* path : {"pyproject.toml", "requirements.txt"})
      adapters.merge(found_in(path, formatted(R"([^#]*\bdbt[-_]({})\b.*)", adapter)));
  }
  return adapters.size() == 1 ? *adapters.begin() : "";
}

}  // namespace

Node Target::public_fields() const {
  const auto first_of = [&](std::initializer_list<const char*> keys, const std::string& otherwise) {
    const auto* key = std::ranges::find_if(keys, [&](const char* one) { return connection[one].is_scalar(); });
    return key != keys.end() ? connection[*key] : Node(otherwise);
  };
  const auto file = std::filesystem::path(connection["path"].text()).stem().string();
  const auto database = first_of({"catalog", "database", "dbname", "project"},
                                 file.empty() || file.find_first_of(":{}") != std::string::npos ? "memory" : file);
  const auto schema = first_of({"schema", "dataset"}, "main");
  std::vector<Node::Entry> fields{{"name", name},        {"target_name", name},  {"profile_name", profile},
                                  {"type", adapter},     {"database", database}, {"dbname", database},
                                  {"project", database}, {"catalog", database},  {"schema", schema},
                                  {"dataset", schema}};
  for (const auto* key : {"threads", "user", "role", "warehouse", "location", "path"}) {
    if (connection[key].is_scalar() && !connection[key].text().contains('?')) fields.emplace_back(key, connection[key]);
  }
  return Node::map({{"threads", Node::number(1)}}).merged_with(Node::map(std::move(fields)));
}

Target find_target(const Package& root, const std::string& chosen, const Evaluate& evaluate) {
  Target target;
  read_profile(root, chosen, evaluate, target);
  for (const auto* path : {"veritable.yaml", "veritable.yml"}) {
    const auto stated = is_file(path) ? read_yaml_document(path)["dialect"].text() : "";
    if (!stated.empty() && dialect_name(stated) != target.dialect) set_adapter(target, dialect_name(stated));
  }
  if (target.dialect.empty()) set_adapter(target, implied_adapter());
  return target;
}

std::shared_ptr<const Source> source_of(const Target& target, const Evaluate& evaluate) {
  if (target.connection.is_null()) return nullptr;
  const auto name = "the target " + target.name;
  const auto setting = [&](std::string_view key) { return evaluate(target.connection[key]).text(); };
  const auto type = lower(setting("type"));
  if (const auto file = type == "duckdb" ? setting("path") : ""; !file.empty() && !file.contains(':'))
    return source_at(name, "duckdb:" + file, target.connection.where());
  Source source{
      .address = Source::Unusable{{.message = formatted("the target {} cannot be opened from its profile", target.name),
                                   .hint = "give its address with --source"}}};
  if (type == "postgres" || type == "redshift") {
    Settings keywords;
    for (const auto& [key, keyword] : Settings{{"host", ""},
                                               {"port", ""},
                                               {"user", ""},
                                               {"password", ""},
                                               {"pass", "password"},
                                               {"dbname", ""},
                                               {"database", "dbname"},
                                               {"sslmode", ""},
                                               {"sslcert", ""},
                                               {"sslkey", ""},
                                               {"sslrootcert", ""},
                                               {"connect_timeout", ""}}) {
      if (const auto value = setting(key); !value.empty())
        keywords.emplace_back(keyword.empty() ? key : keyword, value);
    }
    if (const auto role = setting("role"); !role.empty())
      keywords.emplace_back("options", "-c role=" + replace_all(replace_all(role, "\\", "\\\\"), " ", "\\ "));
    source = postgres_source(keywords);
  }
  source.name = name;
  source.where = target.connection.where();
  return std::make_shared<Source>(std::move(source));
}

}  // namespace veritable::dbt
