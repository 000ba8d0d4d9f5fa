// dbt's data tests, as audits.

#include <algorithm>
#include <ranges>

#include "base/format.hpp"
#include "checks/row_rules.hpp"
#include "files/file.hpp"
#include "files/java_regex.hpp"
#include "formats/dbt/dbt.hpp"
#include "sql/tokens.hpp"

namespace veritable::dbt {
namespace {

using SettingOf = std::function<Node(const std::string& key)>;

/// Makes the audit's query from a template, and gives the audit a test's settings.
void complete(Audit& audit, const std::function<Rendered(const Node&, Host&)>& render, const SettingOf& setting,
              const Manifest& manifest) {
  const auto text_of = [&](const std::string& key, const char* usual) {
    return setting(key).is_null() ? usual : setting(key).text();
  };
  const auto& syntax = dialect_named(manifest.target.dialect);
  Audit::Query query{.dialect = manifest.target.dialect, .render = render};
  if (const auto limit = setting("limit"); !limit.is_null()) {
    query.render = [render, &syntax, most = limit.expect_number("`limit`").to_string()](const Node& vars, Host& host) {
      auto rendered = render(vars, host);
      const auto pattern = syntax.first_rows.empty() ? Dialect().first_rows : syntax.first_rows;
      const Token start{.line = rendered.sql.locate(0).line};
      rendered.sql = to_sql(generated(filled_in(pattern, rendered.sql.text, most), syntax, start), rendered.sql.file);
      return rendered;
    };
  }
  const auto severity = lower(text_of("severity", "error"));
  if (severity != "error" && severity != "warn")
    throw Error(formatted("`severity` cannot be `{}`", severity), audit.where, "it may be error or warn");
  if (!setting("fail_calc").is_null() || !setting("error_if").is_null() || !setting("warn_if").is_null()) {
    const auto warns_if = text_of("warn_if", "!= 0");
    query.thresholds = {text_of("fail_calc", "count(*)"), severity == "warn" ? warns_if : text_of("error_if", "!= 0"),
                        warns_if};
  }
  audit.blocking = severity == "error";
  audit.skipped = setting("enabled").to_boolean() == false;
  audit.rule = std::move(query);
}

/// As in dbt, each table that a test reads selects it, and a disabled one disables it.
void add_subjects(Audit& audit, const Node& parsed, const Manifest& manifest, Host& host) {
  for (const auto& name : parents_in(parsed)) {
    const auto* parent = manifest.find(name);
    if (parent == nullptr) continue;
    audit.subjects.push_back(quoted_if_need_be(parent->table));
    audit.skipped |=
        !manifest.has_namesake(*parent) && manifest.setting(*parent, "enabled", host).to_boolean() == false;
  }
}

/// The template of one of dbt's four tests, from the row rules' queries. Empty for any other test.
std::string built_in_template(const std::string& name) {
  const std::string column = "{{ arguments.column_name }}";
  const RuleQueries all{.from = "{{ vt_model }}"};
  const RuleQueries known{.from = all.from, .filter = column + " IS NOT NULL"};
  if (name == "not_null") return all.with_null({column});
  if (name == "unique") return known.repeats({column}, "n_records");
  if (name == "accepted_values") {
    const std::string values =
        "{% for value in arguments['values'] %}{{ vt_quote }}{{ value }}{{ vt_quote }}{{ ', ' if not loop.last }}{% "
        "endfor %}";
    return "{% set vt_quote = \"'\" if arguments.get('quote', true) else '' %}" +
           RuleQueries{.from = all.from, .filter = formatted("({}) NOT IN ({})", column, values)}.groups(
               {column}, "n_records", "COUNT(*) > 0");
  }
  if (name != "relationships") return "";
  return RuleQueries{.from = formatted("(SELECT {} AS from_field FROM {}) vt_child", column, known.rows())}.rows_where(
      "NOT EXISTS (SELECT 1 FROM (SELECT {{ arguments.field }} AS to_field FROM {{ arguments.to }}) vt_parent WHERE "
      "to_field = from_field)");
}

/// One entry of a list of `data_tests`.
class GenericTest {
 public:
  GenericTest(const Node& entry, const Node& column) : where_(entry.where()), column_(column) {
    if (entry.is_scalar()) {
      kind_ = entry.text();
    } else if (entry.has("test_name")) {
      kind_ = entry["test_name"].text();
      body_ = entry.without("test_name");
    } else if (entry.entries().size() == 1) {
      kind_ = entry.entries()[0].first.text();
      body_ = body_.merged_with(entry.entries()[0].second);
    } else {
      throw Error("a data test must be a name, or a map with one key", where_, "indent its arguments under its name");
    }
    for (const auto& [key, value] : body_.entries()) {
      const bool is_setting =
          find_ignoring_case({"severity", "tags", "enabled", "where", "limit", "warn_if", "error_if", "fail_calc",
                              "store_failures", "store_failures_as", "sql_header", "meta", "database", "schema",
                              "alias", "config", "arguments", "name", "description"},
                             key.text())
              .has_value();
      if (!is_setting) arguments_ = arguments_.merged_with(Node::map({{key, value}}));
    }
    arguments_ = arguments_.merged_with(body_["arguments"]);
    if (!column.is_null()) arguments_ = arguments_.merged_with(Node::map({{"column_name", column["name"]}}));
  }

  [[nodiscard]] bool reads_other_tables() const {
    const auto text = arguments_.describe();
    return text.contains("ref(") || text.contains("source(");
  }

  /// dbt's name for the test: its kind, its table, and its arguments in the order of their names.
  [[nodiscard]] std::string name_for(const Resource& resource) const {
    if (body_["name"].is_scalar()) return body_["name"].text();
    const auto quoted = Node::map({{"column_name", formatted("\"{}\"", column_["name"].text())}});
    const auto named = column_["quote"].to_boolean() == true ? arguments_.merged_with(quoted) : arguments_;
    auto sorted = std::ranges::to<std::vector>(named.entries());
    std::ranges::sort(sorted, {}, [](const Node::Entry& entry) { return entry.first.text(); });
    Strings parts;
    for (const auto& [key, value] : sorted) {
      if (!value.is_list() && !value.is_map()) parts.push_back(as_word(value));
      for (const auto& item : value.items()) parts.push_back(as_word(item));
      for (const auto& entry : value.entries()) parts.push_back(as_word(entry.second));
    }
    const auto dot = kind_.find('.') + 1;
    return formatted("{}{}{}_{}_{}", replace_all(kind_.substr(0, dot), ".", "_"),
                     resource.kind == "source" ? "source_" : "", kind_.substr(dot), join(resource.table.parts, "_"),
                     join(parts, "__"));
  }

  void fill(Audit& audit, const Resource& resource, const SharedManifest& manifest, Host& host) const {
    auto fqn = resource.package->fqn_of(where_.file);
    fqn.push_back(audit.label);
    const auto& root = manifest->root();
    auto layers = Manifest::folder_settings(root, root.settings.has("data_tests") ? "data_tests" : "tests", fqn);
    // A test's own macro may call config() too, which what its user writes outranks.
    const auto dot = kind_.find('.') + 1;
    const auto macro = formatted("{}test_{}", kind_.substr(0, dot), kind_.substr(dot));
    if (!std::ranges::all_of(replace_all(macro, ".", ""), is_word_character))
      throw Error(formatted("`{}` is not a test's name", kind_), where_);
    const auto built_in = manifest->may_define_test(kind_) ? "" : built_in_template(kind_);
    const auto query = built_in.empty() ? formatted("{{{{ {}(vt_model, **arguments) }}}}", macro) : built_in;
    const auto text = formatted("{{% set vt_model = get_where_subquery({}) %}}{}", reference_to(resource), query);
    auto arguments = arguments_;
    if (column_["quote"].to_boolean() == true) {
      const auto quoted = quote_name(column_["name"].text(), dialect_named(manifest->target.dialect));
      arguments = arguments.merged_with(Node::map({{"column_name", quoted}}));
    }
    Resource node{.kind = "test",
                  .name = audit.label,
                  .package = resource.package,
                  .where = where_,
                  .fqn = fqn,
                  .table = {{audit.label}},
                  .properties = Node::map({}),
                  .text = text};
    const auto parsed = built_in.empty() || reads_other_tables()
                            ? manifest->parsed(node, host, Node::map({{"arguments", arguments}}))
                            : Node();
    layers.push_back(parsed["config"]);
    layers.append_range(std::vector{Node::map({{"tags", column_["tags"]}}),
                                    Node::map({{"tags", column_["config"]["tags"]}}), body_, body_["config"]});
    auto settings = Node::map({});
    for (const auto& layer : layers) {
      audit.tags.append_range(manifest->evaluated(layer["tags"], &resource, host).expect_texts("`tags`"));
      settings = settings.merged_with(layer);
    }
    const auto setting = [&](const std::string& key) { return manifest->evaluated(settings[key], &resource, host); };
    node.properties = Node::map({{"config", Node::map({{"where", settings["where"]}})}});
    const auto render = [node, manifest, arguments](const Node& vars, Host& rendering) {
      const auto request = request_for(vars).merged_with(Node::map({{"arguments", arguments}}));
      auto rendered = manifest->render(node.template_text(), node.where, &node, "deployed", request, rendering);
      rendered.sql.marks = {{.line = node.where.line}};
      return rendered;
    };
    audit.labels = {{"test_type", "generic"}, {"test_name", kind_.substr(dot)}, {"fqn", join(fqn, ".")}};
    complete(audit, render, setting, *manifest);
    add_subjects(audit, parsed, *manifest, host);
  }

 private:
  /// The value as Python prints it, with one underscore for each run of other characters than those of a name.
  static std::string as_word(const Node& value) {
    auto text = value.is_scalar() ? value.text() : value.describe();
    if (value.kind() == Node::Kind::boolean) text = value.to_boolean() == true ? "True" : "False";
    if (value.is_null()) text = "None";
    if (value.kind() == Node::Kind::number && text.contains('.'))
      text.resize(std::min(text.size(), std::max(text.find_last_not_of('0'), text.find('.') + 1) + 1));
    std::string word;
    bool is_in_run = false;
    for (const char character : text) {
      const bool is_plain = is_word_character(character) && static_cast<signed char>(character) > 0;
      if (is_plain || !is_in_run) word += is_plain ? character : '_';
      is_in_run = !is_plain;
    }
    return word;
  }

  Location where_;
  Node column_;
  std::string kind_;
  Node body_ = Node::map({});
  Node arguments_ = Node::map({});
};

}  // namespace

std::vector<Audit> generic_tests_of(const Resource& resource, const SharedManifest& manifest, Host& host) {
  std::vector<Audit> audits;
  const auto add = [&](const Node& owner, const Node& column) {
    const auto entries = owner[owner.has("data_tests") ? "data_tests" : "tests"];
    for (const auto& entry : entries.expect_list("`data_tests`")) {
      Audit audit{.label = resource.name, .where = entry.where(), .stands_alone = true};
      try {
        const GenericTest test(entry, column);
        // A test's database may have only the table that is built.
        if (test.reads_other_tables() && !manifest->is_for_audits) continue;
        audit.label = test.name_for(resource);
        test.fill(audit, resource, manifest, host);
      } catch (const Error& error) {
        audit.rule = error.at(entry.where()).diagnostic;
      }
      audits.push_back(std::move(audit));
    }
  };
  const auto properties = manifest->properties_of(resource);
  add(properties, {});
  for (const auto& column : properties["columns"].items()) add(column, column);
  return audits;
}

void add_singular_tests(const SharedManifest& manifest, Project& project, Host& host) {
  const auto& root = manifest->root();
  for (const auto& folder : root.folders("test")) {
    for (const auto& path : root.files(folder)) {
      if (extension_of(path) != ".sql" || path.starts_with(folder + "/generic/") ||
          path.starts_with(folder + "/fixtures/"))
        continue;
      auto fqn = split(path.substr(folder.size(), path.rfind('.') - folder.size()), '/');
      fqn.at(0) = root.name;
      const Resource test{.kind = "test",
                          .name = fqn.back(),
                          .package = &root,
                          .where = {path, 1},
                          .fqn = fqn,
                          .table = {{fqn.back()}}};
      Audit audit{.label = test.name,
                  .where = test.where,
                  .labels = {{"test_type", "singular"}, {"fqn", join(fqn, ".")}},
                  .stands_alone = true};
      try {
        audit.tags = tags_in(manifest->values_of(test, "tags", host));
        const auto render = [test, manifest](const Node& vars, Host& rendering) {
          return manifest->render(test.template_text(), test.where, &test, "deployed", request_for(vars), rendering);
        };
        complete(audit, render, [&](const std::string& key) { return manifest->setting(test, key, host); }, *manifest);
        add_subjects(audit, manifest->parsed(test, host), *manifest, host);
      } catch (const Error& error) {
        audit.rule = error.at(test.where).diagnostic;
      }
      project.standalone_audits.push_back(std::make_shared<const Audit>(std::move(audit)));
    }
  }
}

}  // namespace veritable::dbt
