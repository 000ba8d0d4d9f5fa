#include "live/flavor.hpp"

#include <algorithm>
#include <array>

#include "suite/text.hpp"

namespace veritable {
namespace {

// A long text is grouped by its start only, so it is hashed.
constexpr Flavor mysql{.product = "mysql",
                       .dialect = "mysql",
                       .begin = "SET SESSION TRANSACTION READ ONLY",
                       .allow_writing = "SET SESSION TRANSACTION READ WRITE",
                       .exact_text = "SHA2(CAST({} AS BINARY), 256)",
                       .drop_temporary = "DROP TEMPORARY TABLE IF EXISTS {1}",
                       .has_booleans = false,
                       .runs_procedures = true};
constexpr Flavor spark{.product = "spark", .dialect = "spark", .exact_text = "CAST({} AS BINARY)"};

constexpr Flavor named(Flavor flavor, std::string_view product) {
  flavor.product = product;
  return flavor;
}

constexpr auto flavors = std::to_array<Flavor>({
    {.product = "duckdb",
     .dialect = "duckdb",
     .drop_temporary = "DROP {0} IF EXISTS temp.main.{1}",
     .find_view = "SELECT 1 FROM duckdb_views() WHERE database_name = current_database() AND "
                  "lower(schema_name) = coalesce({0}, current_schema()) AND lower(view_name) = {1}",
     .find_constraints = "SELECT constraint_text FROM duckdb_constraints() WHERE table_name ILIKE {0} UNION ALL "
                         "SELECT sql FROM duckdb_indexes() WHERE table_name ILIKE {0}",
     .rolls_back = true,
     .keeps_temporary_tables = true},
    {.product = "sqlite",
     .dialect = "sqlite",
     .begin = "PRAGMA query_only = 1",
     .allow_writing = "PRAGMA query_only = 0",
     .drop_temporary = "DROP {0} IF EXISTS temp.{1}",
     .find_view = "SELECT 1 FROM sqlite_master WHERE type = 'view' AND lower(name) = {1}",
     .find_constraints = "SELECT 'UNIQUE ' || c.name FROM pragma_index_list({}) i, pragma_index_info(i.name) c "
                         "WHERE i.\"unique\"",
     .has_booleans = false,
     .types_columns = false,
     .has_schemas = false,
     .rolls_back = true},
    {.product = "postgres",
     .dialect = "postgres",
     .begin = "BEGIN READ ONLY; SET LOCAL DateStyle = 'ISO'",
     .end = "ROLLBACK",
     .exact_text = "CAST({} AS TEXT) COLLATE \"C\"",
     .overriding = "OVERRIDING SYSTEM VALUE ",
     .drop_temporary = "DROP {0} IF EXISTS pg_temp.{1} CASCADE",
     .reset_session = "RESET ROLE; RESET ALL; DEALLOCATE ALL",
     .find_view = "SELECT 1 FROM pg_class WHERE oid = CAST({2} AS regclass) AND relkind = 'v'",
     .find_constraints = "SELECT indexdef FROM pg_indexes WHERE tablename = {}",
     .rolls_back = true,
     .keeps_temporary_tables = true,
     .runs_procedures = true},
    mysql,
    named(mysql, "mariadb"),
    spark,
    named(spark, "databricks"),
    {.product = "sql server",
     .dialect = "tsql",
     .begin = "BEGIN TRANSACTION",
     .end = "IF @@TRANCOUNT > 0 ROLLBACK",
     .exact_text = "CAST({} AS VARBINARY(MAX))",
     .first_rows = "SELECT TOP {1} * FROM ({0}) vt_rows",
     .count = "COUNT_BIG(*)",
     .sorts_subqueries = false,
     .has_boolean_literals = false,
     .runs_procedures = true,
     .runs_scripts = true},
    {.product = "oracle",
     .dialect = "oracle",
     .exact_text = "UTL_RAW.CAST_TO_RAW({})",
     .first_rows = "SELECT * FROM ({0}) vt_rows WHERE ROWNUM <= {1}",
     .renames_columns = false,
     .has_booleans = false},
    {.product = "snowflake", .dialect = "snowflake", .exact_text = "TO_BINARY({}, 'UTF-8')"},
    {.product = "bigquery", .dialect = "bigquery", .exact_text = "CAST({} AS BYTES)", .renames_columns = false},
    {.product = "clickhouse", .dialect = "clickhouse"},
    {.product = "", .dialect = "", .first_rows = ""},
});

}  // namespace

const Flavor& flavor_of(std::string_view product) {
  return *std::ranges::find_if(flavors,
                               [name = lower(product)](const Flavor& flavor) { return name.contains(flavor.product); });
}

}  // namespace veritable
