#include "cli/commands.hpp"
#include "report/terminal.hpp"
#include "schema_files.hpp"

namespace veritable {
namespace {

class SchemaCommand final : public Command {
 public:
  Usage usage() override {
    return {
        .name = "schema",
        .summary = "Print a JSON Schema of Veritable's own files, for editors",
        .flags = {{.names = "kind",
                   .target = &kind_,
                   .value = "KIND",
                   .help = "For *.vt.yaml (the default), or for veritable.yaml",
                   .choices = {"tests", "project"}}},
        .examples = {{"schema tests > tests.schema.json", "For *.vt.yaml"},
                     {"schema project > project.schema.json", "For veritable.yaml"}},
        .notes = "An editor uses it for a file that starts with: # yaml-language-server: $schema=tests.schema.json"};
  }

  ExitCode run(const Context& /*context*/) override {
    write_output(std::string(kind_ == "tests" ? tests_schema : project_schema));
    return ExitCode::passed;
  }

 private:
  std::string kind_ = "tests";
};

}  // namespace

std::unique_ptr<Command> schema_command() { return std::make_unique<SchemaCommand>(); }

}  // namespace veritable
