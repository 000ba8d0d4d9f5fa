#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/command.hpp"
#include "report/report_folder.hpp"
#include "suite/result.hpp"

namespace veritable {

/// Times `work`, and makes whatever it throws one of the run's errors, so that reports are written even then.
RunResult timed_run(const Context& context, const std::function<void(RunResult&)>& work);

/// Publishes the site, if there is one, and writes `junit` unless that is empty. A site that was not `asked_for` and
/// cannot be written is only a warning.
void write_reports(std::optional<ReportFolder>& site, bool asked_for, const std::string& junit, const Context& context,
                   RunResult& run);

}  // namespace veritable
