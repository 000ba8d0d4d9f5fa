#include "run/builds/audits.hpp"

#include <algorithm>
#include <ranges>

#include "base/format.hpp"
#include "checks/row_rules.hpp"
#include "run/builds/query_runner.hpp"
#include "run/steps/steps.hpp"
#include "sql/variables.hpp"
#include "write/writing.hpp"

namespace veritable {
namespace {

constexpr std::size_t rows_in_a_warning = 10;

Diagnostic as_warning(const Failure& failure) {
  Diagnostic warning{.message = formatted("audit {}: {}", failure.subject, failure.summary), .where = failure.where};
  if (failure.differences.empty()) return warning;
  Strings lines{join(failure.columns, " | ")};
  for (const auto& row : failure.differences | std::views::take(rows_in_a_warning))
    lines.push_back(join(row.actual.empty() ? row.expected : row.actual, " | "));
  if (const auto more = failure.differences.size() + failure.omitted + 1 - lines.size(); more > 0)
    lines.push_back(formatted("... and {} more", with_commas(more)));
  warning.detail = join(lines, "\n");
  return warning;
}

void warn(const Failures& failures, TestResult& result) {
  for (const auto& failure : failures) result.warnings.push_back(as_warning(failure));
  result.message = "warning: " + failures.at(0).summary;
}

class Auditor {
 public:
  Auditor(const Audit& audit, const AuditSubject& subject, ModelTables& tables, StepRun& run)
      : audit_(audit), subject_(subject), tables_(tables), run_(run), database_(run.database) {}

  Failures operator()(const Diagnostic& fault) const { throw Error(fault); }

  Failures operator()(const Audit::Query& rule) {
    auto query = run_.workspace.render_with(template_rows(run_, rule.dialect, subject_.vars),
                                            [&] { return rule.render(subject_.vars, run_.workspace); });
    if (subject_.model != nullptr && !audit_.stands_alone)
      query = with_this_model(std::move(query), rule.dialect, subject_.model->name, own_rows(rule.dialect));
    const auto resolved = tables_.resolved(std::move(query), rule.dialect);
    const auto subject = subject_for([&](const std::string& /*sql*/) { return resolved; }, rule.dialect);
    using Gives = Audit::Query::Gives;
    if (rule.gives == Gives::zero) {
      const auto first = subject.first_rows("", 2);
      const auto fault = fault_unless_zero(first, first.rows.size() < 2 ? first.rows.size() : subject.count(""));
      if (!fault) return {};
      return {{.summary = *fault}};
    }
    Offenders offenders;
    if (rule.gives == Gives::statistic) offenders.kind = Offenders::Kind::statistic;
    const auto failure = find_offenders(offenders, subject);
    if (rule.thresholds) return judged_by(*rule.thresholds, failure.value_or(Failure()), resolved, rule.dialect);
    if (!failure) return {};
    return {*failure};
  }

  Failures operator()(const Assertion& rule) {
    const auto& model = *subject_.model;
    const auto dialect = dialect_for(rule);
    const auto rows = own_rows(dialect);
    const auto in_place = [&](const std::string& sql) {
      const Rendered written{
          .sql = to_sql(generated(sql, dialect_named(dialect), {.line = audit_.where.line}), audit_.where.file)};
      // The names that our own SQL quotes are found without a parser for the source's dialect.
      return has_own_sql(rule) ? tables_.resolved(written, dialect, &model, rows)
                               : with_tables(written, dialect, rule, rows);
    };
    auto subject = subject_for(in_place, dialect);
    subject.label = model.name.to_string();
    subject.from = quote_name(has_own_sql(rule) ? model.name.parts.back() : own_name, *subject.dialect);
    subject.ask_python = [&](const std::string& function) { return ask_function(function, rows); };
    return check_rule(rule.rule, subject);
  }

 private:
  /// Stands for the model's rows in SQL that we write, where no column has such a name.
  static constexpr const char* own_name = "vt_audited";

  Failures judged_by(const Audit::Query::Thresholds& limits, Failure failure, Rendered offenders,
                     const std::string& dialect) {
    const auto& syntax = dialect_named(dialect);
    const auto head =
        formatted("SELECT {0} AS vt_figure, CASE WHEN {0} {1} THEN 2 WHEN {0} {2} THEN 1 ELSE 0 END AS vt_level FROM (",
                  limits.figure, limits.fails_if, limits.warns_if);
    auto tokens = generated(head, syntax, {.line = audit_.where.line});
    const auto inner = tokenize(offenders.sql, syntax);
    tokens.append_range(only_statement(inner, audit_.where));
    tokens.append_range(generated(") vt_offenders", syntax, {.line = audit_.where.line}));
    offenders.sql = to_sql(tokens, offenders.sql.file);
    const auto found = subject_for([&](const std::string& /*sql*/) { return offenders; }, dialect).first_rows("", 2);
    if (found.rows.size() != 1 || found.rows[0][0].is_null())
      throw Error(formatted("`{}` must give one number", limits.figure), audit_.where);
    const auto level = to_text(found.rows[0][1]);
    if (level == "0") return {};
    failure.summary = formatted("{} is {}, which is {}", limits.figure, to_text(found.rows[0][0]),
                                level == "2" ? limits.fails_if : limits.warns_if);
    if (level == "2") return {failure};
    failure.subject = audit_.label;
    failure.where = audit_.where;
    warn({failure}, run_.result);
    return {};
  }

  static bool has_own_sql(const Assertion& rule) {
    return std::holds_alternative<rule::Condition>(rule.rule) || std::holds_alternative<rule::NoRowsFrom>(rule.rule);
  }

  Rendered with_tables(Rendered sql, const std::string& dialect, const Assertion& rule, const Rendered& rows) {
    if (const auto* reference = std::get_if<rule::References>(&rule.rule)) {
      const auto& parent = run_.workspace.session.project.get(reference->table, audit_.where);
      sql = with_this_model(std::move(sql), dialect, reference->table, tables_.rows_of(parent, dialect));
    }
    return with_this_model(std::move(sql), dialect, {{own_name}}, rows);
  }

  /// The dialect to check a rule in: the source's if we write all the SQL, so that no row need leave; else the model's.
  std::string dialect_for(const Assertion& rule) {
    const auto& model = *subject_.model;
    const std::string own(database_.dialect().name);
    const bool needs_types =
        std::holds_alternative<rule::AcceptedValues>(rule.rule) || std::holds_alternative<rule::HasColumns>(rule.rule);
    const auto* reference = std::get_if<rule::References>(&rule.rule);
    const auto is_computed = [&](const Model& read) {
      return tables_.rows_of(read, read.dialect).sql.text.starts_with('(');
    };
    if (has_own_sql(rule) || std::holds_alternative<rule::PythonFunction>(rule.rule) || own.empty() ||
        (needs_types && !database_.dialect().types_columns) || (subject_.arriving.empty() && is_computed(model)) ||
        (reference != nullptr && is_computed(run_.workspace.session.project.get(reference->table, audit_.where))))
      return model.dialect;
    return own;
  }

  Rendered own_rows(const std::string& dialect) {
    if (!subject_.arriving.empty()) return {.sql = {.text = subject_.arriving}};
    auto rows = tables_.rows_of(*subject_.model, dialect);
    if (!subject_.range) return rows;
    const auto columns =
        database_.columns_of(database_.name_of(ModelTables::table_of(*subject_.model))).value_or(RowSet());
    const auto& name = subject_.range->timestamp;
    const auto place = find_ignoring_case(columns.names, name);
    if (!place) {
      throw Error(formatted("the table has no time column `{}`", name), subject_.range->where,
                  did_you_mean(name, columns.names, "its columns are"));
    }
    const auto& range = subject_.range->range;
    const auto stored = quote_name(columns.names[*place], database_.dialect());
    const auto column = database_.dialect().name == dialect ? stored : table_sql(TableName{{name}}, dialect);
    const auto condition = !database_.dialect().types_columns && dialect_named(dialect).types_columns
                               ? within_range_from_sqlite(column, stored, dialect)
                               : within_range(column, columns.types[*place], range, dialect);
    rows.sql.text = formatted("(SELECT * FROM {} WHERE {})", rows.sql.text, condition);
    return rows;
  }

  /// Only a value tells the type that a column of SQLite's has in the sandbox.
  std::string within_range_from_sqlite(const std::string& column, const std::string& stored,
                                       const std::string& dialect) {
    const auto range = subject_.range.value_or(WriteStrategy()).range;
    const auto found = database_.query(formatted("SELECT {0} FROM {1} WHERE {0} IS NOT NULL LIMIT 1", stored,
                                                 database_.name_of(ModelTables::table_of(*subject_.model))),
                                       audit_.where);
    if (found.rows.empty()) return "1 = 0";
    if (found.types[0].kind != Type::Kind::text || range.format != "%Y-%m-%d")
      return within_range(column, found.types[0], range, dialect);
    return within_range(formatted("CAST({} AS {})", column, dialect_named(dialect).timestamp_type),
                        {.kind = Type::Kind::timestamp}, range, dialect);
  }

  /// `resolved` puts the real tables into a rule's SQL.
  RuleSubject subject_for(const std::function<Rendered(const std::string& sql)>& resolved, const std::string& dialect) {
    const auto ask = [=, this](const std::string& sql, bool is_logged, const auto& question) {
      QueryRunner runner(database_, dialect, subject_.vars, run_.choices);
      const auto prepared = runner.prepare(resolved(sql), {{"the audit"}});
      const auto text = to_text(prepared.tokens);
      if (auto& log = run_.result.sql; is_logged && (log.empty() || log.back().text != text))
        log.push_back({.label = "audit " + audit_.label, .text = text});
      return question(runner, prepared);
    };
    const auto first_rows = [=](const std::string& sql, std::size_t most) {
      return ask(sql, most > 0, [&](QueryRunner& runner, const auto& query) {
        return runner.first_rows(query, std::max<std::size_t>(most, 1));
      });
    };
    return {.dialect = &dialect_named(dialect),
            .first_rows = first_rows,
            .count =
                [=](const std::string& sql) {
                  return ask(sql, true, [](QueryRunner& runner, const auto& query) { return runner.count(query); });
                },
            .columns =
                [=](const std::string& from) { return first_rows(formatted("SELECT * FROM {} WHERE 1 = 0", from), 0); },
            .type_named = [this](const std::string& name) { return run_.workspace.type_named(name); },
            .cast = run_.workspace.caster(),
            .now = Window::of(subject_.vars).execution_time};
  }

  std::optional<std::string> ask_function(const std::string& function, const Rendered& rows) {
    const auto& model = *subject_.model;
    QueryRunner runner(database_, model.dialect, subject_.vars, run_.choices, true);
    const auto query = runner.prepare(
        {.sql = {.text = formatted("SELECT * FROM {} AS vt_rows", rows.sql.text)}, .dependencies = rows.dependencies},
        model.name);
    return fault_in_reply(runner.call_python(function_request(function), query, model), function);
  }

  const Audit& audit_;
  const AuditSubject& subject_;
  ModelTables& tables_;
  StepRun& run_;
  TestDatabase& database_;
};

}  // namespace

Node run_variables(const Model* model, const Node& written, StepRun& run) {
  const auto own = model != nullptr && model->materialization ? model->materialization->variables() : Node();
  const auto now = written.has("execution_time") || written.has("latest")
                       ? Window::of(written).execution_time.as(Timestamp::Form::timestamp)
                       : run.now;
  const auto moment = [](const Timestamp& time) { return Node(Node::Kind::timestamp, time.to_string()); };
  return Node::map({{"execution_time", moment(now)}, {"end", moment(now.as(Timestamp::Form::date))}})
      .merged_with(own)
      .merged_with(written);
}

Failures run_audit(const Audit& audit, const AuditSubject& subject, ModelTables& tables, StepRun& run) {
  const auto name = subject.model == nullptr || audit.stands_alone
                        ? audit.label
                        : formatted("{} of {}", audit.label, subject.model->name.to_string());
  try {
    auto failures = std::visit(Auditor(audit, subject, tables, run), audit.rule);
    for (auto& failure : failures) {
      failure.subject = name;
      failure.where = audit.where;
    }
    return failures;
  } catch (const Error& error) {
    throw error.at(audit.where);
  }
}

Failures perform(const Step::Audited& step, StepRun& run) {
  const auto vars = run_variables(step.model, step.vars, run);
  AuditSubject subject{.model = step.model, .vars = vars};
  if (step.model != nullptr && (step.vars.has("start") || step.vars.has("end")))
    subject.range = step.model->materialization->range_strategy(vars, run.workspace);
  ModelTables tables(run.database, vars, true);
  auto failures = run_audit(*step.audit, subject, tables, run);
  if (failures.empty() || step.audit->blocking) return failures;
  warn(failures, run.result);
  return {};
}

}  // namespace veritable
