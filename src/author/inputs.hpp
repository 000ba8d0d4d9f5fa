#pragma once

#include "author/draft.hpp"
#include "author/lineage.hpp"
#include "formats/formats.hpp"

namespace veritable {

/// Where the queries of `create_test` run.
class RowSource {
 public:
  /// A source's name or address. Without one it is the project's only source, else the Vulcan gateway's connection,
  /// else the sandbox, in which a query can read the project's files.
  RowSource(const std::string& chosen, const ReadOptions& reading, Workspace& workspace);

  /// Throws if there are too many for a test.
  [[nodiscard]] RowSet rows_of(const std::string& query, const std::string& table) const;
  /// A table's columns, without its rows.
  [[nodiscard]] RowSet columns_of(const TableName& table, const std::string& dialect) const;

 private:
  [[nodiscard]] RowSet fetch(const std::string& query, std::size_t most) const;

  Workspace& workspace_;
  std::shared_ptr<const Source> source_;
};

/// The rows as the draft's input. A type is declared where neither the project nor inference would give it. A column
/// that cannot be written, or that the project's table lacks, is left out unless the model names it.
Draft::Input input_from(const RowSet& rows, const TableName& table, const Draft& draft, const Lineage& lineage,
                        Workspace& workspace);

/// The date that invented rows have.
constexpr std::string_view sample_day = "2025-01-01";

/// An invented row for each table, with the columns that the model needs. Where neither the project nor the `source`
/// knows their types, they are guessed from the query, and so are values that get past its joins and filters.
std::vector<Draft::Input> sample_inputs(const Draft& draft, const Lineage& lineage, const RowSource* source,
                                        Workspace& workspace);

}  // namespace veritable
