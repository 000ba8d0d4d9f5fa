#include "report/junit.hpp"

#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "files/secrets.hpp"
#include "report/rendering.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

using Tests = std::vector<const TestResult*>;

void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable(value).c_str();
}

std::string seconds(double milliseconds) { return formatted("{:.3f}", milliseconds / 1000); }

void set_totals(pugi::xml_node node, const Tests& tests) {
  std::map<Status, int> counts;
  double duration = 0;
  for (const auto* test : tests) {
    ++counts[test->status];
    duration += test->duration_ms;
  }
  set(node, "tests", std::to_string(tests.size()));
  set(node, "failures", std::to_string(counts[Status::failed]));
  set(node, "errors", std::to_string(counts[Status::error]));
  set(node, "skipped", std::to_string(counts[Status::skipped]));
  set(node, "time", seconds(duration));
}

void add_case(pugi::xml_node suite, const TestResult& test) {
  const auto node = suite.append_child("testcase");
  set(node, "name", test.name);
  set(node, "classname", group_of(test));
  set(node, "file", test.where.file);
  if (test.where.line > 0) set(node, "line", std::to_string(test.where.line));
  set(node, "time", seconds(test.duration_ms));
  if (test.status == Status::passed) return;
  const std::map<Status, const char*> tags{
      {Status::failed, "failure"}, {Status::error, "error"}, {Status::skipped, "skipped"}};
  const auto outcome = pugi::xml_node(node).append_child(tags.at(test.status));
  set(outcome, "message", test.message);
  if (test.status != Status::skipped) outcome.text() = render_details(test, {}).c_str();
}

}  // namespace

std::string junit_xml(const RunResult& run) {
  auto faults = run.errors;
  if (run.interrupted) faults.push_back({.message = "the run was interrupted"});
  std::vector<TestResult> of_project;
  for (const auto& fault : faults) {
    of_project.push_back({.name = "(project)",
                          .where = fault.where,
                          .status = Status::error,
                          .message = without_credentials(fault.message),
                          .error = fault});
  }
  Tests all;
  std::map<std::string, Tests> by_file;
  for (const auto* tests : {&run.tests, &std::as_const(of_project)}) {
    for (const auto& test : *tests) {
      all.push_back(&test);
      by_file[group_of(test)].push_back(&test);
    }
  }

  pugi::xml_document document;
  auto root = document.append_child("testsuites");
  set(root, "name", "veritable");
  set_totals(root, all);
  for (const auto& [file, tests] : by_file) {
    const auto suite = root.append_child("testsuite");
    set(suite, "name", file.empty() ? "(project)" : file);
    set_totals(suite, tests);
    for (const auto* test : tests) add_case(suite, *test);
  }
  std::ostringstream text;
  document.save(text, "  ", pugi::format_default, pugi::encoding_utf8);
  return text.str();
}

}  // namespace veritable
