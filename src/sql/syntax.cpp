#include "sql/syntax.hpp"

namespace veritable {

Syntax syntax_of(std::string_view dialect) {
  const Syntax backticked{.name_quotes = "`", .string_quotes = "'\"", .backslash_escapes = true, .text_type = "STRING"};
  Syntax syntax;
  if (dialect == "duckdb" || dialect == "postgres" || dialect == "materialize" || dialect == "risingwave") {
    syntax = {.nested_comments = true, .dollar_strings = true, .text_type = "TEXT", .zoned_type = "TIMESTAMPTZ"};
  } else if (dialect == "redshift") {
    syntax = {.backslash_escapes = true, .text_type = "VARCHAR(MAX)", .zoned_type = "TIMESTAMPTZ"};
  } else if (dialect == "snowflake") {
    syntax = {.backslash_escapes = true, .slash_comments = true, .dollar_strings = true, .zoned_type = "TIMESTAMPTZ"};
  } else if (dialect == "bigquery") {
    syntax = backticked;
    syntax.hash_comments = syntax.triple_quotes = true;
    syntax.timestamp_type = "DATETIME";
    syntax.zoned_type = "TIMESTAMP";
  } else if (dialect == "mysql" || dialect == "starrocks" || dialect == "doris" || dialect == "singlestore") {
    syntax = backticked;
    syntax.hash_comments = true;
    syntax.text_type = "CHAR";
    syntax.timestamp_type = "DATETIME(6)";
  } else if (dialect == "spark" || dialect == "spark2" || dialect == "databricks" || dialect == "hive") {
    syntax = backticked;
    syntax.nested_comments = true;
  } else if (dialect == "clickhouse") {
    syntax = {.name_quotes = "\"`", .backslash_escapes = true, .hash_comments = true, .text_type = "String"};
  } else if (dialect == "tsql" || dialect == "fabric") {
    syntax = {
        .name_quotes = "\"[", .nested_comments = true, .text_type = "VARCHAR(MAX)", .timestamp_type = "DATETIME2"};
  } else if (dialect == "sqlite") {
    syntax = {.name_quotes = "\"`[", .text_type = "TEXT"};
  }
  return syntax;
}

std::string dialect_name(std::string_view written) {
  const auto name = lower(trim(written.substr(0, written.find(','))));
  if (name == "postgresql") return "postgres";
  return name.empty() ? "duckdb" : name;
}

std::string quote_name(std::string_view name, const Syntax& syntax) {
  const std::string mark(1, syntax.name_quotes[0]);
  return mark + replace_all(name, mark, mark + mark) + mark;
}

std::string quote_name(const TableName& name, const Syntax& syntax) {
  Strings parts;
  for (const auto& part : name.parts) parts.push_back(quote_name(part, syntax));
  return join(parts, ".");
}

std::string quote_names(const Strings& names, const Syntax& syntax) {
  Strings quoted;
  for (const auto& name : names) quoted.push_back(quote_name(name, syntax));
  return join(quoted, ", ");
}

std::string quote_string(std::string_view text, const Syntax& syntax) {
  if (!syntax.backslash_escapes) return "'" + replace_all(text, "'", "''") + "'";
  return "'" + replace_all(replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'"), "\n", "\\n") + "'";
}

}  // namespace veritable
