#include <format>

#include "runner/steps/interpreter.hpp"
#include "runner/steps/steps.hpp"

namespace veritable {

Failures perform(const Step::Build& build, StepRun& run) {
  const auto& model = run.workspace.session.project.get(build.model, {});
  const auto rows = Interpreter(run.site, model, build.vars, run.choices).land();
  const auto table = run.site.make_room_for(model.name, model.where);
  run.site.execute("DROP TABLE IF EXISTS " + table, model.where);
  run.site.execute(std::format("CREATE TABLE {} AS SELECT * FROM {}", table, rows), model.where);
  return {};
}

}  // namespace veritable
