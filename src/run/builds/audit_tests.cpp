#include "base/format.hpp"
#include "model/materialization.hpp"
#include "model/step_test.hpp"
#include "run/builds/audits.hpp"

namespace veritable {
namespace {

std::vector<Audit> audits_of(const Model& model, Host& host) {
  try {
    model.throw_if_broken();
    return model.materialization ? model.materialization->audits(host) : std::vector<Audit>();
  } catch (const Error& error) {
    return {{.rule = error.at(model.where).diagnostic, .label = "audits", .where = model.where}};
  }
}

}  // namespace

std::vector<DeclaredRule> declared_rules(Workspace& workspace) {
  const auto& project = workspace.session.project;
  std::vector<DeclaredRule> rules;
  for (const auto& model : project.models()) {
    if (!model.enabled) continue;
    for (auto& audit : audits_of(model, workspace))
      rules.push_back({.audit = std::make_shared<const Audit>(std::move(audit)), .model = &model});
  }
  for (const auto& audit : project.standalone_audits) rules.push_back({.audit = audit});
  return rules;
}

std::vector<Test> audit_tests(const std::vector<DeclaredRule>& rules, const std::shared_ptr<const Source>& source,
                              const Node& vars) {
  std::vector<Test> tests;
  for (const auto& [audit, model] : rules) {
    auto subject = audit->subjects.empty() ? "" : audit->subjects[0];
    if (model != nullptr) subject = model->name.to_string();
    auto& test = tests.emplace_back(Test{
        .name = model != nullptr && !audit->stands_alone ? formatted("{}/{}", subject, audit->label) : audit->label,
        .where = audit->where,
        .tags = audit->tags,
        .project_file = audit->defined_in,
        .subject = subject,
        .other_subjects = audit->subjects,
        .labels = audit->labels});
    if (audit->skipped) test.skip = audit->stands_alone ? "it is disabled" : "its definition says `skip`";
    if (const auto* fault = std::get_if<Diagnostic>(&audit->rule)) {
      test.body = Test::Broken{*fault};
      continue;
    }
    const Step step{
        .body = Step::Audited{.audit = audit, .model = model, .vars = vars}, .name = "audit", .where = audit->where};
    test.body =
        Test::Steps{std::make_shared<const StepTest>(StepTest{.source = source, .sources = {source}, .steps = {step}})};
  }
  return tests;
}

}  // namespace veritable
