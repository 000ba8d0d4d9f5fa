#include "base/format.hpp"
#include "cli/whole_run.hpp"
#include "platform/temporary_folder.hpp"
#include "report/masking.hpp"

namespace veritable {

ReadProject project_reader(ProjectOptions options, const Context& context) {
  options.reading.only_files.clear();
  options.reading.only_words.clear();
  return [options = std::move(options), &context] {
    const auto opened = std::make_shared<OpenProject>(options, context);
    Trial trial{.workspaces = {opened, &opened->workspaces}, .running = opened->running};
    // A selection's faults are for the run that follows to report.
    if (!opened->session.project.tests.empty()) trial.selected = opened->select();
    return trial;
  };
}

Snapshots update_and_show(const ProjectOptions& options, const OutputOptions& output, const Context& context) {
  const FolderLock other_writers_wait(".", context.stop);
  auto snapshots = update_snapshots(project_reader(options, context));
  const auto style = output.is_json() ? Style() : TerminalReport(output.terminal).style();
  std::string text;
  for (const auto& update : snapshots.updated) {
    text += formatted(
        "{} {}\n{}\n", style.paint(update.is_new_file ? "CREATED" : "UPDATED", Ink::cyan),
        style.paint(printable(context.secrets.masked(join(update.tests, ", "), Secrets::Text::name)), Ink::bold),
        render(masked(update.changes, context.secrets), style));
  }
  output.tell(text);
  return snapshots;
}

}  // namespace veritable
