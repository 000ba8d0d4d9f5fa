#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/model.hpp"
#include "model/result.hpp"
#include "model/test.hpp"

namespace veritable {

struct Audit;

/// All that the readers found. Paths in it are relative to the project's folder.
class Project {
 public:
  Naming naming;
  /// What each translation is told of the warehouse: the fields of `Settings` in python/veritable/dialects/settings.py.
  Node settings = Node::map({});
  /// The variables with which a model is rendered for no test, to learn its columns and its inputs.
  Node loading_vars;
  /// Where each run writes its reports unasked, if its format does that.
  std::string report_folder;
  std::vector<ResultFile> result_files;
  /// How many tests may run at once, if the project says.
  std::optional<std::size_t> jobs;
  /// The sources that `--engine` may name.
  std::vector<std::shared_ptr<const Source>> sources;
  std::vector<Test> tests;
  std::vector<StandIn> functions;
  /// Makes a model of a query that is written in a test, if the project's models are not plain SQL.
  std::function<Model(const Node& sql)> model_from;
  /// Audits that belong to no model. They are read only for `veritable audit`.
  std::vector<std::shared_ptr<const Audit>> standalone_audits;
  /// Faults that lose tests, and so make the run's exit code 2.
  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> warnings;
  /// Model files so broken that their names are unknown.
  std::vector<Diagnostic> unnamed_models;
  /// Files that might have been meant as tests, and why they are not, for when no test is found.
  std::vector<Diagnostic> passed_over;

  /// A second model of one name breaks both, except that any other kind replaces an external one.
  void add(Model model);
  /// Returns null if no model has the name. Throws if the name fits several models.
  [[nodiscard]] const Model* find(const TableName& name, const Location& where = {}) const;
  /// Like `find`, but throws, with a suggestion, if there is no such model.
  [[nodiscard]] const Model& get(const TableName& name, const Location& where) const;
  [[nodiscard]] const std::deque<Model>& models() const { return models_; }

 private:
  std::deque<Model> models_;
  std::unordered_multimap<std::string, std::size_t> by_last_part_;
};

}  // namespace veritable
