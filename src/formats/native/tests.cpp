#include "formats/vulcan/tests.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "formats/native/native.hpp"
#include "formats/native/steps.hpp"
#include "sql/dialect.hpp"

namespace veritable::native {
namespace {

UnitTest read_unit_test(const Node& body, const Location& where) {
  auto unit = vulcan::read_unit_test(body, where, nullptr);
  unit.chain = body.has("chain") && body["chain"].expect_boolean("`chain`");
  unit.chain_hint = "chain: true";
  check_keys(body["compare"], "`compare`", {"key", "ordered", "ignore", "tolerance"});
  const auto options = read_compare_options(body["compare"]);
  for (auto& output : unit.outputs) {
    const auto omitted = output.options.omitted;
    output.options = options;
    output.options.omitted = omitted;
    // The options are written for the query, whose columns a CTE need not have.
    output.options.may_name_absent_columns = !output.cte.empty() && unit.outputs.size() > 1;
  }
  return unit;
}

/// Whether the step checks something. A command does: its exit code.
bool can_fail(const Step& step) {
  return !std::holds_alternative<Step::RunSql>(step.body) && !std::holds_alternative<Step::Given>(step.body) &&
         !std::holds_alternative<Step::Build>(step.body) && !std::holds_alternative<Step::Remember>(step.body);
}

void read_step_test(const Node& body, const Project& project, Test& test) {
  auto steps = std::make_shared<StepTest>();
  StepReader reader(project, *steps);
  if (body.has("source")) steps->source = reader.source(body["source"]);
  const auto list = body["steps"];
  for (const auto& step : list.expect_list("`steps`")) steps->steps.push_back(reader.step(step));
  if (const auto* entry = body.find("dimension"))
    steps->dimension = std::make_shared<Dimension>(read_dimension(*entry, reader));
  steps->relies_on_audits = !steps->dimension && std::ranges::none_of(steps->steps, can_fail);
  const auto builds = [](const Step& step) { return std::holds_alternative<Step::Build>(step.body); };
  if (steps->relies_on_audits && std::ranges::none_of(steps->steps, builds))
    throw Error("the test checks nothing", test.where,
                "add a check, such as `matches` or `row_count`. A name that starts with `_` is only a base");

  // For selection by model: the dimension, or else the last model that is built.
  for (const auto& step : steps->steps) {
    if (const auto* build = std::get_if<Step::Build>(&step.body)) test.subject = build->model.to_string();
    const auto* joins = std::get_if<Step::JoinsKeepRows>(&step.body);
    if (const auto* model = joins != nullptr ? std::get_if<TableName>(&joins->query) : nullptr)
      test.subject = model->to_string();
  }
  if (steps->dimension) test.subject = std::get<Set::Table>(steps->dimension->table.origin).name;
  test.body = Test::Steps{std::move(steps)};
}

/// Adds the test's `query` to the project as a model, and returns the test as one of that model.
Node with_inline_model(const Node& body, Project& project, const Test& test) {
  const auto query = body["query"];
  if (body.has("model")) throw Error("the test has both `model` and `query`", query.where(), "keep one");
  std::ignore = query.expect_text("`query`");
  auto model = project.model_from(query);
  model.name = {{formatted("the query of {}", test.name)}};
  model.where = query.where();
  model.is_inline = true;
  const auto name = Node(quote_name(model.name)).at(query);
  project.add(std::move(model));
  return body.without("query").merged_with(Node::map({{"model", name}}));
}

void read_test(Node body, Project& project, Test& test) {
  if (body.has("query") && !body.has("steps") && !body.has("dimension")) body = with_inline_model(body, project, test);
  test.subject = body["model"].text();
  test.tags = body["tags"].expect_texts("`tags`");
  test.description = trim(body["description"].text());
  if (body["inputs"].is_map() && body["inputs"].entries().empty()) body = body.without("inputs");
  const Strings of_units{"model", "query", "inputs", "outputs", "vars", "compare", "chain"};
  Strings keys{"source", "steps", "dimension", "description", "tags", "extends", "skip", "timeout"};
  keys.append_range(of_units);
  check_keys(body, "a test", keys);
  if (body.has("timeout")) {
    test.timeout_seconds = body["timeout"].expect_number("`timeout`, in seconds,").to_double();
    if (test.timeout_seconds == 0) throw Error("`timeout` must be more than 0", body["timeout"].where());
  }
  if (!body.has("steps") && !body.has("dimension")) {
    if (const auto* entry = body.find("source"))
      throw Error("`source` is for a test with `steps` or a `dimension`", entry->first.where(),
                  "--engine runs unit tests on a source");
    test.body = read_unit_test(body, test.where);
    return;
  }
  for (const auto& key : of_units) {
    if (const auto* entry = body.find(key))
      throw Error(formatted("`{}` is for a unit test, and this one has steps or a dimension", key),
                  entry->first.where());
  }
  read_step_test(body, project, test);
}

/// If the last test has a dimension, replaces that test with one test for each case.
void expand_dimension(std::vector<Test>& tests) {
  const auto* body = std::get_if<Test::Steps>(&tests.back().body);
  if (body == nullptr || !body->test->dimension) return;
  const auto steps = body->test;
  const auto whole = std::move(tests.back());
  tests.pop_back();
  for (const auto& [name, tested] : cases_of(*steps->dimension)) {
    auto one = std::make_shared<StepTest>(*steps);
    one->tested_case = tested;
    tests.push_back(whole);
    tests.back().name += "/" + name;
    tests.back().body = Test::Steps{std::move(one)};
  }
}

}  // namespace

void add_tests(const TestFamily& family, Project& project) {
  for (const auto& member : family.members()) {
    if (member.name.text().starts_with('_')) continue;
    add_test(project, member.name, [&](Test& test) {
      // Set first, so that a test can be skipped, and found by its tags, even while it is broken.
      if (const auto skip = member.body["skip"]; !skip.is_null() && truth_of(skip) != false)
        test.skip = truth_of(skip) ? "" : skip.expect_text("the reason to `skip`");
      test.subject = member.body["model"].text();
      test.tags = member.body["tags"].expect_texts("`tags`");
      read_test(family.resolve(member, {"skip"}, project.naming, test.base_files), project, test);
    });
    expand_dimension(project.tests);
  }
}

}  // namespace veritable::native
