#include <algorithm>

#include "base/format.hpp"
#include "formats/dbt/dbt.hpp"
#include "formats/reading.hpp"
#include "sql/variables.hpp"

namespace veritable::dbt {
namespace {

/// How dbt writes one resource's table.
class ResourceTable final : public Materialization {
 public:
  ResourceTable(const Resource& resource, SharedManifest manifest)
      : resource_(resource), manifest_(std::move(manifest)) {}

  [[nodiscard]] BuildPlan plan(const Node& vars, Host& host) const override {
    if (resource_.kind == "source")
      throw Error("a source cannot be built", resource_.where, "put its rows in place with `given`");
    Dependencies dependencies;
    const auto node = manifest_->described(&resource_).merged_with(Node::map({{"text", resource_.template_text()}}));
    const auto located =
        manifest_->ask("locate_dbt", nullptr, "deployed", Node::map({{"node", node}}), dependencies, host);
    BuildPlan plan{.strategy = {.kind = Kind::replace, .where = resource_.where},
                   .table = TableName{located["table"].expect_texts("a table")},
                   .refuses_other_columns = has_contract(resource_, *manifest_, host)};
    if (resource_.kind == "seed") return plan;
    if (resource_.kind == "snapshot") {
      plan.strategy = history(host);
      plan.maker = maker(snapshot_template(plan.strategy, vars, host), false);
      return plan;
    }
    const auto stated = setting("materialized", host);
    const auto kind = stated.is_null() ? "view" : stated.text();
    if (!find_ignoring_case({"view", "table", "incremental", "materialized_view", "dynamic_table"}, kind)) {
      throw Error(formatted("{} is materialized as `{}`, which cannot be built", resource_.name, kind), resource_.where,
                  kind == "ephemeral" ? "a build of what reads it works it out" : "");
    }
    plan.maker = maker(resource_.template_text(), false);
    if (kind != "incremental") return plan;
    auto later = plan;
    later.strategy = increments(host);
    later.maker = maker(resource_.template_text(), true);
    plan.once_stored = std::make_shared<const BuildPlan>(std::move(later));
    return plan;
  }

  [[nodiscard]] std::vector<Audit> audits(Host& host) const override {
    auto all = generic_tests_of(resource_, manifest_, host);
    if (manifest_->is_for_audits || !has_contract(resource_, *manifest_, host)) return all;
    const auto columns = manifest_->properties_of(resource_)["columns"];
    for (const auto& column : columns.items()) {
      const auto constraints = column["constraints"];
      for (const auto& constraint : constraints.items()) {
        if (constraint["type"].text() != "not_null") continue;
        const auto label = formatted("the constraint not_null on {}", column["name"].text());
        all.push_back(
            {.rule =
                 Assertion{.rule = rule::NotNull{{column["name"].text()}}, .label = label, .where = constraint.where()},
             .label = label,
             .where = constraint.where(),
             .precedes_writing = true});
      }
    }
    return all;
  }

 private:
  using Kind = WriteStrategy::Kind;

  [[nodiscard]] Node setting(const std::string& key, Host& host) const {
    return manifest_->setting(resource_, key, host);
  }

  void refuse_any(std::initializer_list<const char*> keys, Host& host) const {
    for (const auto* key : keys) {
      if (!setting(key, host).is_null())
        throw Error(formatted("{} cannot be built, since `build` does not follow its `{}`", resource_.name, key),
                    resource_.where);
    }
  }

  [[nodiscard]] Model maker(std::string text, bool is_incremental) const {
    const auto render = [text = std::move(text), is_incremental, &resource = resource_, manifest = manifest_](
                            const Node& vars, Host& host) {
      const auto own = vars.merged_with(Node::map({{"is_incremental", Node::boolean(is_incremental)}}));
      return manifest->render(text, {resource.where.file, 1}, &resource, "deployed", request_for(own), host);
    };
    return {.name = resource_.table,
            .where = resource_.where,
            .dialect = manifest_->target.dialect,
            .body = Model::Query{render}};
  }

  /// A key's part may be a column or an expression.
  void set_key(WriteStrategy& strategy, Host& host) const {
    for (const auto& part : setting("unique_key", host).expect_texts("`unique_key`"))
      (std::ranges::all_of(part, is_word_character) ? strategy.key : strategy.key_expressions).push_back(part);
  }

  [[nodiscard]] WriteStrategy increments(Host& host) const {
    refuse_any({"incremental_predicates", "predicates", "merge_update_columns", "merge_exclude_columns"}, host);
    WriteStrategy strategy{.where = resource_.where};
    set_key(strategy, host);
    const auto& adapter = manifest_->target.adapter;
    std::string name = find_ignoring_case({"duckdb", "postgres", "redshift"}, adapter) ? "delete+insert" : "merge";
    if (adapter == "spark" || adapter == "trino") name = "append";
    if (adapter == "athena") name = "insert_overwrite";
    if (const auto stated = setting("incremental_strategy", host); stated.is_scalar() && stated.text() != "default")
      name = stated.text();
    if (!find_ignoring_case({"append", "merge", "delete+insert"}, name))
      throw Error(formatted("{} cannot be built with the strategy `{}`", resource_.name, name), resource_.where,
                  "`build` has append, merge and delete+insert");
    if (name == "append" || (strategy.key.empty() && strategy.key_expressions.empty()))
      return {.where = resource_.where};
    strategy.kind = name == "merge" ? Kind::merge : Kind::delete_then_insert;
    return strategy;
  }

  [[nodiscard]] std::string column(const std::string& usual, Host& host) const {
    const auto names = snapshot_columns(resource_, *manifest_, host);
    return std::ranges::find(names, usual, &Settings::value_type::first)->second;
  }

  [[nodiscard]] WriteStrategy history(Host& host) const {
    refuse_any({"dbt_valid_to_current"}, host);
    const auto deletes = setting("hard_deletes", host).text();
    if (deletes == "new_record") refuse_any({"hard_deletes"}, host);
    WriteStrategy strategy{.kind = Kind::history,
                           .start_column = column("dbt_valid_from", host),
                           .end_column = column("dbt_valid_to", host),
                           .where = resource_.where,
                           .refuses_repeats = true};
    set_key(strategy, host);
    if (strategy.key.empty() && strategy.key_expressions.empty())
      throw Error("the snapshot has no `unique_key`", resource_.where);
    auto& history = strategy.history;
    history = {
        .untracked = {column("dbt_scd_id", host), column("dbt_updated_at", host)},
        .dated_by = column("dbt_updated_at", host),
        .on_first_load = WriteStrategy::History::Start::change,
        .closes_absent_keys = deletes == "invalidate" || setting("invalidate_hard_deletes", host).to_boolean() == true};
    history.compares_values = with_location(resource_.where, [&] {
      return one_of(setting("strategy", host), "a snapshot's `strategy`", {"timestamp", "check"}) == "check";
    });
    if (!history.compares_values) strategy.timestamp = history.dated_by;
    if (const auto checked = setting("check_cols", host); history.compares_values && checked.text() != "all")
      history.tracked = checked.expect_texts("`check_cols`");
    return strategy;
  }

  /// The snapshot's query with the two columns of dbt's that are not a version's start and end.
  [[nodiscard]] std::string snapshot_template(const WriteStrategy& strategy, const Node& vars, Host& host) const {
    auto changed = setting("updated_at", host).text();
    if (changed.empty() && !strategy.history.compares_values)
      throw Error("the snapshot has no `updated_at`", resource_.where);
    if (changed.empty()) {
      changed =
          formatted("cast('{}' as {})", Window::of(vars).execution_time.as(Timestamp::Form::timestamp).to_string(),
                    dialect_named(manifest_->target.dialect).timestamp_type);
    }
    auto parts = setting("unique_key", host).expect_texts("`unique_key`");
    parts.push_back(changed);
    for (auto& part : parts) part = formatted("coalesce(cast({} as {{{{ dbt.type_string() }}}}), '')", part);
    return formatted(
        "{{% set vt_id %}}{}{{% endset %}}select *, {{{{ dbt.hash(vt_id) }}}} as {}, {} as {} from ({}\n) as "
        "vt_snapshot",
        join(parts, " || '|' || "), column("dbt_scd_id", host), changed, strategy.history.dated_by,
        resource_.template_text());
  }

  const Resource& resource_;
  SharedManifest manifest_;
};

}  // namespace

Settings snapshot_columns(const Resource& snapshot, const Manifest& manifest, Host& host) {
  const auto stated = manifest.setting(snapshot, "snapshot_meta_column_names", host);
  Settings names;
  for (const std::string usual : {"dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to", "dbt_is_deleted"}) {
    if (usual != "dbt_is_deleted" || manifest.setting(snapshot, "hard_deletes", host).text() == "new_record")
      names.emplace_back(usual, stated[usual].is_scalar() ? stated[usual].text() : usual);
  }
  return names;
}

std::shared_ptr<const Materialization> materialization_of(const Resource& resource, const SharedManifest& manifest) {
  return std::make_shared<ResourceTable>(resource, manifest);
}

}  // namespace veritable::dbt
