#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include "base/format.hpp"
#include "files/file.hpp"
#include "files/json.hpp"
#include "files/yaml.hpp"
#include "formats/dbt/dbt.hpp"
#include "formats/reading.hpp"
#include "sql/dialect.hpp"

namespace veritable::dbt {
namespace {

/// Reads one test, for one version of its model.
class TestReader {
 public:
  TestReader(const Node& body, const Resource& model, const Manifest& manifest, const Project& project, Test& test,
             Host& host)
      : body_(body), model_(model), manifest_(manifest), project_(project), test_(test), host_(host) {}

  UnitTest read() {
    read_overrides();
    UnitTest unit{
        .model = model_.table,
        .model_where = body_["model"].where(),
        .vars = Node::map({{"$overrides", overrides_}}),
        .input_hint = "add it under `given`; for an empty table, with `rows: []`",
        .clock_hint =
            "read the clock in a macro, such as dbt.current_timestamp(), and give that a value under `overrides`",
        .inference = {.reads_constructors =
                          find_ignoring_case({"bigquery", "spark", "databricks"}, manifest_.target.dialect).has_value(),
                      .reads_array_literals = manifest_.target.dialect == "postgres"}};
    const auto given = body_["given"];
    for (const auto& entry : given.expect_list("`given`")) unit.inputs.push_back(read_input(entry));
    const auto incremental = overrides_["macros"]["is_incremental"];
    if (!incremental.is_null() && incremental.expect_boolean("the override of is_incremental") &&
        !std::ranges::contains(unit.inputs, model_.table.key(), [](const auto& input) { return input.table.key(); }))
      throw Error("is_incremental is true, and the test has no input `this`", incremental.where(),
                  "add `- {input: this, rows: []}` under `given`");

    const auto& [key, expect] = *body_.find("expect");
    check_keys(expect, "`expect`", {"rows", "format", "fixture"});
    auto expected = read_rows(expect, key.where(), "`expect`");
    const bool is_query = std::holds_alternative<Data::Query>(expected.source);
    using Omitted = CompareOptions::Omitted;
    unit.outputs = {{.model = model_.table,
                     .expected = std::move(expected),
                     .options = {.order = CompareOptions::Order::any,
                                 .omitted = is_query ? Omitted::refused : Omitted::unchecked,
                                 .casting_tool = "dbt"},
                     .where = key.where()}};
    warn_of_uneven_rows(expect["rows"]);
    return unit;
  }

 private:
  void read_overrides() {
    const auto written = body_["overrides"];
    check_keys(written, "`overrides`", {"macros", "vars", "env_vars"});
    std::vector<Node::Entry> parts;
    for (const auto& [key, values] : written.entries()) {
      std::ignore = values.expect_map(formatted("`{}`", key.text()));
      // A variable's Jinja is evaluated where it is read.
      parts.emplace_back(key, key.text() == "vars" ? values : manifest_.evaluated(values, &model_, host_));
    }
    overrides_ = Node::map(std::move(parts));
    const auto macros = written["macros"];
    Strings names;
    for (const auto& [name, value] : macros.entries()) {
      if (name.text() != "is_incremental") names.push_back(name.text());
    }
    if (names.empty()) return;
    Dependencies dependencies;
    const auto reply =
        manifest_.ask("find_dbt_macros", nullptr, "parse", Node::map({{"names", names}}), dependencies, host_);
    for (const auto& unknown : reply["unknown"].expect_texts("names"))
      judge_override(macros.find(unknown)->first, reply["known"].expect_texts("names"));
  }

  void judge_override(const Node& name, const Strings& known) {
    const auto package = name.text().substr(0, name.text().find('.'));
    const bool is_absent = package != name.text() && package != "dbt" &&
                           !std::ranges::contains(manifest_.packages, package, &Package::name);
    if (is_absent) return;
    Diagnostic unknown{.message = formatted("there is no macro `{}` to override", name.text()), .where = name.where()};
    if (closest(name.text(), known)) {
      unknown.hint = did_you_mean(name.text(), known);
      throw Error(unknown);
    }
    test_.warnings.push_back(std::move(unknown));
  }

  UnitTest::Input read_input(const Node& entry) {
    check_keys(entry, "an input", {"input", "rows", "format", "fixture"});
    const auto call = entry["input"];
    if (call.is_null()) throw Error("the entry has no `input`", entry.where());
    const auto& resource = trim(call.expect_text("`input`")) == "this" ? model_ : resource_called(call, manifest_);
    UnitTest::Input input{.table = resource.table, .where = call.where()};
    if (resource.kind == "seed" && entry["rows"].is_null() && entry["fixture"].is_null()) {
      const auto& seed = project_.get(resource.table, call.where());
      seed.throw_if_broken();
      input.data = std::get<Data>(seed.body);
    } else {
      input.data = read_rows(entry, call.where(), formatted("`{}`", call.text()));
      input.is_whole = std::holds_alternative<Data::Query>(input.data.source);
    }
    return input;
  }

  Data read_rows(const Node& block, const Location& where, const std::string& what) {
    const auto format =
        block["format"].is_null() ? "dict" : one_of(block["format"], "`format`", {"dict", "csv", "sql"});
    const auto rows = block["rows"];
    const auto fixture = block["fixture"];
    if (rows.is_null() == fixture.is_null())
      throw Error(formatted("{} has {} `rows` {} a `fixture`", what, rows.is_null() ? "neither" : "both",
                            rows.is_null() ? "nor" : "and"),
                  where, rows.is_null() ? "`rows: []` is no rows" : "keep one");
    if (format == "dict" && !rows.is_list())
      throw Error(formatted("the rows of {} must be a list", what), where,
                  "add `format: csv` or `format: sql` if they are text or a file");
    Data data{.where = where};
    if (format == "dict") {
      data.source = [all = rendered(without_repeated_keys(rows), data)] { return WrittenRows::from_maps(all.items()); };
      return data;
    }
    if (!fixture.is_null()) data.file = fixture_file(fixture, format);
    const auto origin = fixture.is_null() ? rows.where() : Location{.file = data.file, .line = 1};
    const auto text = fixture.is_null() ? rows.expect_text(formatted("the {} rows of {}", upper(format), what))
                                        : read_text(data.file);
    if (format == "csv") {
      auto cells = with_empty_cells_null(parse_csv(text, origin, {}));
      for (auto& row : cells.rows) {
        for (auto& cell : row.cells) cell = rendered(cell, data);
      }
      data.source = [cells] { return cells; };
      return data;
    }
    Data::Query query{.sql = text, .dialect = manifest_.target.dialect, .is_private = false};
    if (has_jinja(text)) {
      const auto output =
          manifest_.render(text, origin, &model_, "unit", Node::map({{"overrides", overrides_}}), host_);
      query.sql = output.sql.text;
      query.is_private = output.dependencies.is_private;
    }
    data.source = std::move(query);
    data.where = origin;
    return data;
  }

  /// As in dbt, a row's last value for a column counts.
  Node without_repeated_keys(const Node& rows) {
    auto all = std::ranges::to<std::vector>(rows.items());
    for (auto& row : all) {
      std::set<std::string_view> seen;
      const auto is_new = [&](const Node::Entry& entry) { return seen.insert(entry.first.text()).second; };
      const auto again = std::ranges::find_if_not(row.entries(), is_new);
      if (again == row.entries().end()) continue;
      test_.warnings.push_back(
          {.message = formatted("the row has `{}` twice, and the last counts", again->first.text()),
           .where = again->first.where()});
      seen.clear();
      auto kept = std::ranges::to<std::vector>(row.entries() | std::views::reverse);
      std::vector<Node::Entry> last;
      std::ranges::copy_if(kept, std::back_inserter(last), is_new);
      row = Node::map({last.rbegin(), last.rend()}).at(row);
    }
    return Node::list(std::move(all)).at(rows);
  }

  /// The rows or the cell, with what each template in it prints.
  Node rendered(const Node& written, Data& data) {
    if (!has_jinja(written)) return written;
    if (!written.is_scalar()) return with_scalars(written, [&](const Node& cell) { return rendered(cell, data); });
    Dependencies dependencies;
    const auto where = written.where();
    const auto request = Node::map(
        {{"text", written}, {"path", where.file}, {"line", Node::number(where.line)}, {"overrides", overrides_}});
    const auto text = manifest_.ask("render_dbt", &model_, "unit", request, dependencies, host_)["text"].text();
    data.rendering += text + '\n';
    return Node::plain(text).at(written);
  }

  [[nodiscard]] std::string fixture_file(const Node& fixture, const std::string& format) const {
    const auto& name = fixture.expect_text("`fixture`");
    Strings found;
    Strings names;
    for (const auto& path : manifest_.fixture_files) {
      if (extension_of(path) != "." + format) continue;
      names.push_back(std::filesystem::path(path).stem());
      if (names.back() == name) found.push_back(path);
    }
    if (found.size() > 1)
      throw Error(formatted("the fixture `{}` could be {}", name, join(found, " or ")), fixture.where());
    if (found.empty()) {
      throw Error(formatted("there is no file {}.{} below {}/fixtures", name, format,
                            join(manifest_.root().folders("test"), "/fixtures or ")),
                  fixture.where(), did_you_mean(name, names));
    }
    return found[0];
  }

  /// dbt stacks the expected rows by position, so it judges such a test otherwise.
  void warn_of_uneven_rows(const Node& rows) {
    const auto name_of_key = [](const Node::Entry& entry) { return lower(entry.first.text()); };
    const auto odd = std::ranges::find_if_not(rows.items(), [&](const Node& row) {
      return std::ranges::equal(row.entries(), rows.items()[0].entries(), {}, name_of_key, name_of_key);
    });
    if (odd == rows.items().end()) return;
    test_.warnings.push_back(
        {.message = "this expected row has other keys than the first, or has them in another order",
         .where = odd->where(),
         .hint = "Veritable goes by name; dbt goes by position, and may pass a wrong result or fail a right one"});
  }

  const Node& body_;
  const Resource& model_;
  const Manifest& manifest_;
  const Project& project_;
  Test& test_;
  Host& host_;
  Node overrides_;
};

/// The versions that a test is for. For a model without versions that is the model, and for an unknown one null.
std::vector<const Resource*> versions_for(const Node& body, const Manifest& manifest) {
  const auto* latest = manifest.referred_to("", body["model"].text(), "");
  if (latest == nullptr || latest->version.empty()) return {latest};
  const auto choice = body["versions"];
  std::vector<const Resource*> versions;
  for (const auto& resource : manifest.resources) {
    const auto is_in = [&](const char* key) {
      return std::ranges::contains(choice[key].items(), resource.version, &Node::text);
    };
    if (resource.name == latest->name && resource.package == latest->package && !resource.version.empty() &&
        (choice.has("include") ? is_in("include") : !is_in("exclude")))
      versions.push_back(&resource);
  }
  std::ranges::sort(versions, {}, [](const Resource* one) { return std::pair(one->version.size(), one->version); });
  return versions.empty() ? std::vector<const Resource*>{nullptr} : versions;
}

void read_unit_test(const Node& body, const Resource* model, const Manifest& manifest, const Project& project,
                    Test& test, Host& host) {
  test.subject = model != nullptr ? quoted_if_need_be(model->table) : body["model"].text();
  test.description = trim(body["description"].text());
  auto fqn = manifest.root().fqn_of(test.where.file);
  fqn.append_range(Strings{body["model"].text(), body["name"].text()});
  test.labels = {{"test_type", "unit"}, {"test_name", fqn.back()}, {"fqn", join(fqn, ".")}};
  auto layers = Manifest::folder_settings(manifest.root(), "unit_tests", fqn);
  layers.push_back(body["config"]);
  for (const auto& layer : layers) {
    test.tags.append_range(manifest.evaluated(layer["tags"], model, host).expect_texts("`tags`"));
    if (!layer.has("enabled")) continue;
    const bool is_enabled = manifest.evaluated(layer["enabled"], model, host).expect_boolean("`enabled`");
    test.skip = is_enabled ? std::nullopt : std::optional("it is not enabled");
  }
  if (const auto* own = model != nullptr ? project.find(model->table) : nullptr; own != nullptr && !own->enabled)
    test.skip = formatted("the model {} is disabled", model->name);
  if (test.skip) return;

  reject_repeated_keys(body.without("given").without("expect"));
  check_keys(body, "a unit test",
             {"name", "model", "given", "expect", "description", "overrides", "versions", "config"});
  for (const auto* key : {"name", "model", "given", "expect"}) {
    if (!body.has(key)) throw Error(formatted("the test has no `{}`", key), test.where);
  }
  const auto choice = body["versions"];
  check_keys(choice, "`versions`", {"include", "exclude"});
  if (choice.entries().size() > 1)
    throw Error("`versions` has both `include` and `exclude`", choice.where(), "keep one");
  if (model == nullptr && manifest.referred_to("", body["model"].text(), "") == nullptr)
    std::ignore = project.get({{body["model"].expect_text("`model`")}}, body["model"].where());
  if (model == nullptr || (model->version.empty() && !choice.is_null()))
    throw Error(formatted("`versions` selects no version of {}", body["model"].text()), choice.where());
  test.body = TestReader(body, *model, manifest, project, test, host).read();
}

}  // namespace

std::string quoted_if_need_be(const TableName& table) {
  const bool is_plain = std::ranges::none_of(
      table.parts, [](const std::string& part) { return part.find_first_of(".\"`[") != std::string::npos; });
  return is_plain ? table.to_string() : quote_name(table);
}

void add_unit_tests(const std::vector<Node>& tests, const Manifest& manifest, Project& project, Host& host) {
  std::map<std::pair<std::string, std::string>, Location> seen;
  for (const auto& body : tests) {
    const auto name = body["name"].is_scalar() ? body["name"] : Node("(no name)").at(body);
    if (const auto [first, is_new] = seen.try_emplace({body["model"].text(), name.text()}, name.where()); !is_new) {
      project.errors.push_back(
          {.message = formatted("two tests of {} are named `{}`", body["model"].text(), name.text()),
           .where = name.where(),
           .hint = formatted("the other is at {}:{}", first->second.file, first->second.line)});
    }
    for (const auto* model : versions_for(body, manifest)) {
      const auto whole = model == nullptr || model->version.empty()
                             ? name
                             : Node(formatted("{}/v{}", name.text(), model->version)).at(name);
      add_test(project, whole, [&](Test& test) { read_unit_test(body, model, manifest, project, test, host); });
    }
  }
}

}  // namespace veritable::dbt
