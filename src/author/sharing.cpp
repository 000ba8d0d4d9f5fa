#include "author/sharing.hpp"

#include <algorithm>

#include "files/file.hpp"
#include "suite/format.hpp"
#include "suite/step_test.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

std::string real_path(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

/// The rows that a step reads, where they are written or in a file.
std::vector<Data> data_of(const Step& step) {
  std::vector<Data> found;
  const auto add = Overloaded{[&](const Set& set) {
                                if (const auto* file = std::get_if<Set::File>(&set.origin))
                                  found.push_back({.file = file->path});
                              },
                              [](const auto&) {}};
  std::visit(
      [&](const auto& body) {
        if constexpr (requires { body.rows; }) add(body.rows);
        if constexpr (requires { body.of; }) add(body.of);
        if constexpr (requires { body.to; }) add(body.to);
        if constexpr (requires { body.log; }) add(body.log);
        if constexpr (requires { body.is; }) std::visit(add, body.is);
        if constexpr (requires { body.tables; }) {
          for (const auto& table : body.tables) found.push_back(table.data);
        }
      },
      step.body);
  return found;
}

}  // namespace

std::string identity_of(const Data& data) {
  if (!data.file.empty()) return real_path(data.file);
  return formatted("{}:{}:{}", data.where.file, data.where.line, data.where.column);
}

Sharing::Sharing(const Project& project) {
  for (const auto& model : project.models()) {
    if (const auto* seed = std::get_if<Data>(&model.body)) add_input(*seed, "the seed " + model.name.to_string());
  }
  for (const auto& test : project.tests) add(test);
}

void Sharing::add_input(const Data& data, const std::string& user) {
  other_uses_.try_emplace(identity_of(data), user);
  if (const auto* query = std::get_if<Data::Query>(&data.source)) queries_.emplace_back(query->sql, user);
}

void Sharing::add(const Test& test) {
  const auto as_input = "an input of " + test.id();
  const auto expect = [&](const Data& data) {
    auto& tests = expected_by_[identity_of(data)];
    if (!std::ranges::contains(tests, &test)) tests.push_back(&test);
  };
  if (const auto* unit = std::get_if<UnitTest>(&test.body)) {
    for (const auto& input : unit->inputs) add_input(input.data, as_input);
    for (const auto& output : unit->outputs) {
      expect(output.expected);
      if (std::holds_alternative<Data::Query>(output.expected.source))
        add_input(output.expected, "read by a query of " + test.id());
    }
  } else if (const auto* steps = std::get_if<Test::Steps>(&test.body)) {
    for (const auto& step : steps->test->steps) {
      for (const auto& data : data_of(step)) add_input(data, "read by a step of " + test.id());
    }
  } else if (std::holds_alternative<Test::Planned>(test.body)) {
    // Such a test is a folder, which shares a file only through a link.
    for (const auto& path : files_in(test.where.file)) {
      lower(fs::path(path).filename().native()).starts_with("_expected") ? expect({.file = path})
                                                                         : add_input({.file = path}, as_input);
    }
  }
}

std::vector<const Test*> Sharing::tests_expecting(const Data& data) const {
  const auto identity = identity_of(data);
  const auto refuse = [](const std::string& use) {
    return Error("they are also " + use, {}, "give the expected rows a place of their own");
  };
  if (const auto use = other_uses_.find(identity); use != other_uses_.end()) throw refuse(use->second);
  for (const auto& [sql, use] : queries_) {
    if (!data.file.empty() && sql.contains(data.file)) throw refuse(use);
  }
  const auto found = expected_by_.find(identity);
  if (found == expected_by_.end()) throw Error("the test's files have changed since they were read");
  return found->second;
}

}  // namespace veritable
