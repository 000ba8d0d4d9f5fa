#include <algorithm>
#include <ranges>

#include "base/format.hpp"
#include "checks/row_rules.hpp"
#include "compare/compare.hpp"
#include "run/runners.hpp"
#include "run/unit/explanations.hpp"
#include "run/unit/test_inputs.hpp"
#include "sql/selection.hpp"

namespace veritable {
namespace {

using Output = UnitTest::Output;

/// Finds the rows that tie in the result's order. Returns nothing if the order of the rows does not count.
std::optional<Ties> ties_that_count(const RowSet& actual, const Comparison& comparison) {
  using Order = CompareOptions::Order;
  const auto order = comparison.options.order;
  if (order == Order::any || (order == Order::as_query && !comparison.probe_ties)) return std::nullopt;
  const auto places = std::ranges::to<std::vector>(std::views::iota(std::size_t{0}, actual.names.size()));
  const auto probe = comparison.probe_ties ? comparison.probe_ties(places) : std::nullopt;
  return find_ties(probe.value_or(TieProbe()), places, actual.rows.size());
}

ModelRunner::Options options_for(const UnitTest& test, const Variation& variation) {
  return {.catalog = {.now = test.now, .inference = test.inference, .variation = variation},
          .vars = test.vars,
          .chains = test.chain,
          .overrides_engine = test.overrides_engine,
          .engine = test.engine,
          .where = test.model_where};
}

std::string clock_hint_of(const UnitTest& test) {
  if (!test.clock_hint.empty()) return test.clock_hint;
  // Only a format with variables can freeze the clock.
  return test.vars.is_map() ? "freeze the clock in the test, as with `vars: {execution_time: 2024-03-01}`"
                            : "take the date from an input, or leave the column out of the expected rows";
}

/// The checks of one attempt at a test.
class Judge {
 public:
  /// `variation` is null except for a rerun.
  Judge(const UnitTest& test, const UnlistedColumns& unlisted, Workspace& workspace, TypeChoices& choices,
        TestResult& result, const Variation* variation = nullptr)
      : test_(test),
        unlisted_(unlisted),
        workspace_(workspace),
        choices_(choices),
        inputs_(test, unlisted, workspace),
        runner_(workspace, choices, inputs_, options_for(test, variation != nullptr ? *variation : Variation())),
        result_(result),
        variation_(variation) {}

  void judge(const Model& tested) {
    try {
      check_all(tested);
    } catch (Error& error) {
      result_.sql = runner_.log();
      if (error.diagnostic.message.contains("VARCHAR") && !catalog_.contents().remarks.empty()) {
        error.diagnostic.hint = join(catalog_.contents().remarks, "; ");
        error.diagnostic.detail.clear();
      }
      if (error.cause == Error::Cause::query) point_at_suggested_column(error.diagnostic);
      for (const auto& [column, fault] : catalog_.contents().unreadable) {
        if (error.diagnostic.message.contains(fault.message)) throw Error(fault);
      }
      throw;
    }
    result_.sql = runner_.log();
    if (!result_.failures.empty()) result_.failures[0].notes.append_range(catalog_.contents().remarks);
    for (const auto& column : catalog_.contents().undeclared) warn_of_slip(column);
    for (const auto& input : test_.inputs) {
      if (!inputs_.has_read(input)) note_unread(input);
    }
    for (const auto& [column, fault] : catalog_.contents().unreadable) {
      result_.warnings.push_back({.message = fault.message + "; the test does not read it", .where = fault.where});
    }
  }

  [[nodiscard]] UnlistedColumns find_unlisted() const { return inputs_.find_unlisted(runner_.attempted(), catalog_); }

  /// Adds to the verdict what only more queries can tell.
  void explain(const Model& tested) {
    const auto rerun = [&](const Variation& variation) {
      TestResult result;
      Judge(test_, unlisted_, workspace_, choices_, result, &variation).check_all(tested);
      return std::move(result.failures);
    };
    const auto compile = [&](const ModelQuery& probe) { return to_text(catalog_.prepare(probe).tokens); };
    for (const auto& [failure, output] : empty_results_) {
      const auto& model = workspace_.session.project.get(output->model, output->where);
      for (const auto& query : runner_.queries()) {
        if (query.model.key() != model.name.key()) continue;
        result_.failures[failure].notes.append_range(
            explain_empty_result(query, output->cte, {catalog_.contents(), runner_.queries(), workspace_, compile}));
      }
    }
    warn_of_luck({.catalog = catalog_.contents(),
                  .queries = runner_.queries(),
                  .freezes_clock = test_.now.has_value(),
                  .clock_hint = clock_hint_of(test_),
                  .rerun = rerun},
                 workspace_, result_);
  }

 private:
  void check_all(const Model& tested) {
    if (test_.outputs.empty() || must_keep(tested)) runner_.build(tested);
    for (const auto& output : test_.outputs) check(output, workspace_.session.project.get(output.model, output.where));
    // An assertion may build a model that it refers to, so the list can grow.
    for (std::size_t next = 0; test_.runs_assertions && next < runner_.built().size(); ++next)
      assert_about(*runner_.built()[next]);
  }

  /// The engine suggests an input's column for one of the query's, and the slip may be in either.
  void point_at_suggested_column(Diagnostic& fault) const {
    for (const auto& [name, stands_in_for] : catalog_.contents().undeclared) {
      const auto where = name.where();
      if (where.file.empty() || fault.hint != did_you_mean(name.text(), {name.text()})) continue;
      fault.hint += formatted(" The input has that at {}:{}", where.file, where.line);
    }
  }

  /// A name that is misspelt in some rows leaves the right column NULL in those.
  void warn_of_slip(const Relation::Undeclared& column) {
    const auto is_read = [&](const std::string& name) {
      return std::ranges::any_of(result_.sql, [&](const SqlRun& run) { return lower(run.text).contains(lower(name)); });
    };
    if (column.stands_in_for.empty() || is_read(column.name.text()) || !is_read(column.stands_in_for)) return;
    result_.warnings.push_back({.message = formatted("no query reads `{}`, and this row has no `{}`",
                                                     column.name.text(), column.stands_in_for),
                                .where = column.name.where(),
                                .hint = "is it misspelt?"});
  }

  /// A spare input is harmless, unless it was meant to replace a model that ran in its place.
  void note_unread(const UnitTest::Input& input) {
    const auto name = input.table.to_string();
    if (workspace_.session.project.find(input.table) != nullptr) {
      result_.notes.push_back(formatted("the input `{}` is not read", name));
      return;
    }
    Strings ran;
    for (const auto* model : runner_.built()) ran.push_back(model->name.to_string());
    result_.warnings.push_back({.message = formatted("the input `{}` is not read", name),
                                .where = input.where,
                                .hint = did_you_mean(name, ran)});
  }

  /// Whether something besides one comparison reads the model's rows.
  [[nodiscard]] bool must_keep(const Model& model) const {
    const bool has_assertions = test_.runs_assertions && !model.assertions.empty();
    const bool has_other_targets = std::ranges::any_of(
        test_.outputs, [&](const Output& output) { return output.model.key() != test_.model.key(); });
    return !std::holds_alternative<Model::Query>(model.body) || has_assertions || has_other_targets;
  }

  void check(const Output& output, const Model& model) {
    const auto subject =
        output.cte.empty() ? model.name.to_string() : formatted("CTE {} of {}", output.cte, model.name.to_string());
    std::optional<Failure> failure;
    switch (output.check) {
      case Output::Check::rows: failure = check_rows(output, model, subject); break;
      case Output::Check::schema: failure = check_types(output, model); break;
      case Output::Check::custom: failure = check_by_function(output, model); break;
    }
    if (!failure) return;
    failure->subject = subject;
    if (failure->where.file.empty()) failure->where = output.where;
    result_.failures.push_back(std::move(*failure));
  }

  std::optional<Selection> selection_for(const Output& output, const Model& model) {
    const bool is_query = std::holds_alternative<Model::Query>(model.body);
    if (!is_query && output.cte.empty()) return std::nullopt;
    const auto query = is_query ? runner_.prepare(model).tokens : Tokens();
    const auto names = output.cte.empty() ? Strings() : cte_names(query);
    if (output.cte.empty() || find_ignoring_case(names, output.cte)) return Selection(query, output.cte);
    throw Error(formatted("{} has no CTE `{}`", model.name.to_string(), output.cte), output.where,
                names.empty() ? "it has no outermost WITH" : did_you_mean(output.cte, names, "its CTEs are"));
  }

  std::optional<Failure> check_rows(const Output& output, const Model& model, const std::string& subject) {
    const auto selection = selection_for(output, model);
    const auto query = selection ? runner_.prepare(model).as(selection->tokens(), output.cte) : CompiledModel();
    const bool is_kept = !selection || (output.cte.empty() && must_keep(model) && query.irreproducible.empty());
    auto actual =
        is_kept ? catalog_.run(query.as(tokenize(runner_.build(model).select, standard_sql))) : runner_.run(query);

    Comparison comparison{.options = output.options, .cast = workspace_.caster(), .where = output.expected.where};
    const bool is_sorted = selection && selection->is_sorted();
    // Where a test counts an order that the query does not give, no construct is to blame for it.
    if (variation_ != nullptr && (variation_->ignores_result_order || !is_sorted)) {
      comparison.options.order = CompareOptions::Order::any;
    } else if (is_sorted) {
      comparison.probe_ties = [&](const std::vector<std::size_t>& places) { return probe_ties(*selection, places); };
    }
    auto expected = catalog_.expectation(output.expected, actual, model.dialect);
    auto verdict = compare_rows(expected, actual, comparison, workspace_.deadline);
    if (verdict.failure && actual.rows.empty()) empty_results_.emplace_back(result_.failures.size(), &output);
    if (workspace_.session.keeps_compared_rows && variation_ == nullptr) {
      auto ties = ties_that_count(actual, comparison);
      result_.compared.push_back(std::make_shared<const ComparedRows>(ComparedRows{.subject = subject,
                                                                                   .source = output.expected,
                                                                                   .expected = std::move(expected),
                                                                                   .actual = std::move(actual),
                                                                                   .options = output.options,
                                                                                   .ties = std::move(ties),
                                                                                   .holds = !verdict.failure}));
    }
    if (!verdict.unchecked_columns.empty()) {
      result_.notes.push_back(formatted("not checked in {}: {}", subject, join(verdict.unchecked_columns, ", ")));
    }
    return std::move(verdict.failure);
  }

  std::optional<TieProbe> probe_ties(const Selection& selection, const std::vector<std::size_t>& places) {
    const auto sorted = [&](std::string_view direction) {
      Strings keys;
      for (const auto place : places) keys.push_back(formatted("{} {}", place + 1, direction));
      return runner_.run({.tokens = selection.with_more_keys(join(keys, ", "))});
    };
    try {
      const auto offset = workspace_.sandbox().query(
          {.text = formatted("SELECT coalesce(CAST({} AS UBIGINT), 0)", selection.offset())});
      return TieProbe{.ascending = sorted(test_.engine ? "ASC" : "ASC NULLS LAST"),
                      .descending = sorted(test_.engine ? "DESC" : "DESC NULLS FIRST"),
                      .offset = std::stoull(to_text(offset.rows.at(0).at(0)))};
    } catch (const Error&) {
      // Rows past the LIMIT may raise errors of their own. Every row then stands alone, which is the strict reading.
      return std::nullopt;
    }
  }

  Relation expected_rows(const Data& data) {
    return catalog_.fixture(data, {.table = "the expected rows", .where = data.where}, "duckdb");
  }

  [[nodiscard]] bool has_rows_for(const TableName& table) const {
    return inputs_.overrides(table) || std::ranges::any_of(runner_.built(), [&](const Model* model) {
             return workspace_.session.project.naming.same(model->name, table);
           });
  }

  std::optional<Failure> check_types(const Output& output, const Model& model) {
    Strings names;
    std::vector<Type> types;
    auto data = output.expected;
    if (std::ranges::all_of(data.columns, [](const DeclaredColumn& column) { return !column.type.empty(); }) &&
        !data.columns.empty()) {
      data.source = [] { return WrittenRows(); };
    }
    for (const auto& column : expected_rows(data).columns) {
      names.push_back(column.name);
      types.push_back(column.type.value_or(Type()));
    }
    return check_schema(names, types, workspace_.sandbox().query({.text = runner_.build(model).select + " LIMIT 0"}));
  }

  /// The function's message, if it refuses the rows.
  std::optional<std::string> ask_function(const std::string& function, const std::vector<Relation>& tables,
                                          const Model& model) {
    return fault_in_reply(runner_.call_python(function_request(function), tables, model).body, function);
  }

  std::optional<Failure> check_by_function(const Output& output, const Model& model) {
    const auto refusal = ask_function(output.function, {runner_.build(model), expected_rows(output.expected)}, model);
    return refusal.transform([](const std::string& message) { return Failure{.summary = message}; });
  }

  void assert_about(const Model& model) {
    if (model.assertions.empty() || std::holds_alternative<Model::External>(model.body)) return;
    const auto& rows = runner_.build(model);
    catalog_.place(model.name, rows);
    for (const auto& assertion : model.assertions) {
      const auto* reference = std::get_if<rule::References>(&assertion.rule);
      if (reference != nullptr && !has_rows_for(reference->table)) {
        std::ignore = workspace_.session.project.get(reference->table, assertion.where);
        result_.warnings.push_back(
            {.message = formatted("the assertion {} was not checked: the test has no rows for `{}`", assertion.label,
                                  reference->table.to_string()),
             .where = assertion.where});
        continue;
      }
      const auto query = [&](const std::string& sql) {
        return catalog_.run(catalog_.prepare(ModelQuery::of(sql, "duckdb", assertion.where)));
      };
      record(assertion,
             {.label = model.name.to_string(),
              .from = quote_name(model.name),
              .first_rows = [&](const std::string& sql, std::size_t /*most*/) { return query(sql); },
              .count = [&](const std::string& sql) { return query(sql).rows.size(); },
              .columns = [&](const std::string& from) { return query(formatted("SELECT * FROM {} LIMIT 0", from)); },
              .type_named = [&](const std::string& name) { return workspace_.type_named(name); },
              .cast = workspace_.caster(),
              .ask_python = [&](const std::string& function) { return ask_function(function, {rows}, model); }});
    }
    catalog_.forget(model.name);
  }

  void record(const Assertion& assertion, const RuleSubject& subject) {
    try {
      for (auto& failure : check_rule(assertion.rule, subject)) {
        failure.subject = formatted("assertion {} of {}", assertion.label, subject.label);
        failure.where = assertion.where;
        if (assertion.blocking) {
          result_.failures.push_back(std::move(failure));
        } else {
          result_.warnings.push_back({.message = failure.subject + ": " + failure.summary, .where = assertion.where});
        }
      }
    } catch (const Error& error) {
      if (assertion.blocking) throw error.at(assertion.where);
      result_.warnings.push_back(error.at(assertion.where).diagnostic);
    }
  }

  const UnitTest& test_;
  const UnlistedColumns& unlisted_;
  Workspace& workspace_;
  TypeChoices& choices_;
  TestInputs inputs_;
  ModelRunner runner_;
  FixtureCatalog& catalog_ = runner_.catalog();
  TestResult& result_;
  const Variation* variation_;
  /// The checks that expected rows and got none, each with the index of its failure.
  std::vector<std::pair<std::size_t, const Output*>> empty_results_;
};

}  // namespace

void run_unit_test(const UnitTest& test, Workspace& workspace, TestResult& result) {
  const auto& model = workspace.session.project.get(test.model, test.model_where);
  result.subject = model.name.to_string();
  if (!model.enabled) {
    result.status = Status::skipped;
    result.message = formatted("the model {} is disabled", model.name.to_string());
    return;
  }
  const bool has_no_logic =
      std::holds_alternative<Model::External>(model.body) || std::holds_alternative<Data>(model.body);
  if (has_no_logic && !test.chain) {
    throw Error(formatted("{} is a seed or a source, and has no query to test", model.name.to_string()),
                test.model_where);
  }
  const auto blank = result;
  UnlistedColumns unlisted;
  bool has_looked = false;
  // Returns false if the attempt failed for want of columns that the next one will have.
  const auto attempt = [&](TypeChoices& choices) {
    result = blank;
    Judge judge(test, unlisted, workspace, choices, result);
    try {
      judge.judge(model);
    } catch (const Error& error) {
      if (error.cause != Error::Cause::query || std::exchange(has_looked, true)) throw;
      unlisted = judge.find_unlisted();
      if (unlisted.empty()) throw;
      return false;
    }
    if (workspace.session.explains_verdicts && !test.engine) judge.explain(model);
    return true;
  };
  TypeChoices::search([&](TypeChoices& choices) {
    if (!attempt(choices)) attempt(choices);
  });
  for (const auto& [input, names] : unlisted) {
    result.warnings.push_back(
        {.message = formatted("the model reads `{}` of {}, which neither the rows nor the project name, so it is NULL",
                              join(names, "`, `"), input->table.to_string()),
         .where = input->where,
         .hint = "list the table's columns in its YAML, or give the column in a row"});
  }
  if (test.outputs.empty() && result.failures.empty())
    result.message = "passes by running: it has no `expected`, so no rows were compared";
}

}  // namespace veritable
