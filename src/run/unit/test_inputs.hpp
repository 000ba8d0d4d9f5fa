#pragma once

#include <set>

#include "compile/model_runner.hpp"

namespace veritable {

/// For each input, the columns that a query reads and that neither its rows nor the project name. They are NULL.
using UnlistedColumns = std::map<const UnitTest::Input*, Strings>;

/// A unit test's inputs, each made into a fixture when a query first reads its table.
class TestInputs final : public TableProvider {
 public:
  TestInputs(const UnitTest& test, const UnlistedColumns& unlisted, Workspace& workspace)
      : test_(test), unlisted_(unlisted), workspace_(workspace) {}

  std::optional<Relation> rows_for(const TableName& name, const ModelQuery& reader, const Location& where,
                                   FixtureCatalog& catalog) override;
  [[nodiscard]] bool overrides(const TableName& table) const override;
  [[nodiscard]] Error no_rows_for(const TableName& name, const TableName& reader, const Location& where) const override;
  [[nodiscard]] bool has_read(const UnitTest::Input& input) const { return read_.contains(&input); }
  /// Looks for unlisted columns of the documented tables that are not wholly known. Throws if one is close to a column
  /// that the rows give and that nothing reads.
  [[nodiscard]] UnlistedColumns find_unlisted(const std::vector<ModelQuery>& queries,
                                              const FixtureCatalog& catalog) const;

 private:
  [[nodiscard]] Schema known_of(const UnitTest::Input& input, const TableName& name) const;

  const UnitTest& test_;
  const UnlistedColumns& unlisted_;
  Workspace& workspace_;
  std::map<const UnitTest::Input*, FixtureCatalog::Table> read_;
  std::set<const UnitTest::Input*> started_;
};

}  // namespace veritable
