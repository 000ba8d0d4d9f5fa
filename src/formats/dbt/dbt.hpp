#pragma once

#include "formats/dbt/manifest.hpp"
#include "formats/format.hpp"
#include "model/materialization.hpp"
#include "sql/dialect.hpp"

namespace veritable::dbt {

const Format& format();

using SharedManifest = std::shared_ptr<const Manifest>;

// models.cpp

/// A model that does not matter to the run is enabled unless dbt_project.yml says otherwise, so that none is rendered.
Model model_of(const Resource& resource, const SharedManifest& manifest, bool matters, Host& host);
/// A model for a template that is written in one of our own tests.
Model inline_model(const Node& sql, const SharedManifest& manifest);
/// The fields of a request for a test's variables. One of dbt's own tests has all its overrides under `$overrides`.
Node request_for(const Node& vars);
/// The call of `ref` or `source` that gives the resource.
std::string reference_to(const Resource& resource);
/// The tables that a template refers to, from what `Manifest::parsed` gave.
std::vector<TableName> parents_in(const Node& parsed);
bool has_contract(const Resource& resource, const Manifest& manifest, Host& host);
/// Tags add up, where a stronger value of another setting replaces a weaker one.
Strings tags_in(const std::vector<Node>& values);
/// In dbt's CSV, an empty cell is NULL even in quotes.
WrittenRows with_empty_cells_null(WrittenRows rows);

// columns.cpp

/// The columns that the resource's YAML lists. BigQuery's fields, listed as `a.b`, become their column's type.
std::vector<DeclaredColumn> listed_columns(const Resource& resource, const Manifest& manifest);
/// Those columns, with the ones in dbt's catalog.
Model::Documentation documentation_of(const Resource& resource, const Manifest& manifest);
/// A seed's columns, with the types that dbt would give them.
std::vector<DeclaredColumn> seed_columns(const WrittenRows& rows, const Node& column_types, const Dialect& syntax);

// unit_tests.cpp

void add_unit_tests(const std::vector<Node>& tests, const Manifest& manifest, Project& project, Host& host);
/// A name that `TableName::parse` reads back, though a model's may have dots.
std::string quoted_if_need_be(const TableName& table);

// materialization.cpp

std::shared_ptr<const Materialization> materialization_of(const Resource& resource, const SharedManifest& manifest);
/// Each column that dbt adds to a snapshot, by its usual name, with the name that it has in this one.
Settings snapshot_columns(const Resource& snapshot, const Manifest& manifest, Host& host);

// data_tests.cpp

std::vector<Audit> generic_tests_of(const Resource& resource, const SharedManifest& manifest, Host& host);
void add_singular_tests(const SharedManifest& manifest, Project& project, Host& host);

}  // namespace veritable::dbt
