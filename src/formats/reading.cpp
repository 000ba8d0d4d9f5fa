#include "formats/reading.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include "base/format.hpp"
#include "files/file.hpp"
#include "files/yaml.hpp"
#include "formats/format.hpp"

namespace veritable {
namespace {

Node merged_inputs(const Node& base, const Node& child, const Naming& naming) {
  std::vector<Node::Entry> inputs;
  for (const auto& inherited : base.expect_map("`inputs`")) {
    const auto table = TableName::parse(inherited.first.text(), inherited.first.where());
    const auto replaces = [&](const Node::Entry& own) {
      return naming.same(table, TableName::parse(own.first.text(), own.first.where()));
    };
    if (std::ranges::none_of(child.expect_map("`inputs`"), replaces)) inputs.push_back(inherited);
  }
  inputs.append_range(child.expect_map("`inputs`"));
  return Node::map(std::move(inputs));
}

}  // namespace

std::string ReadOptions::setting(const std::string& key, const std::string& otherwise) const {
  const auto found = settings.find(key);
  return found != settings.end() && !found->second.empty() ? found->second : otherwise;
}

bool ReadOptions::wants(const std::string& test_file) const {
  return !for_audits && (only_files.empty() || std::ranges::contains(only_files, test_file));
}

void collect_error(std::vector<Diagnostic>& errors, const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    errors.push_back(error.diagnostic);
  }
}

std::optional<Diagnostic> error_from(const Location& where, const std::function<void()>& read) {
  try {
    read();
    return std::nullopt;
  } catch (const Error& error) {
    return error.at(where).diagnostic;
  }
}

void check_keys(const Node& map, std::string_view what, const Strings& known, std::vector<Diagnostic>* warnings) {
  for (const auto& [key, value] : map.expect_map(what)) {
    if (std::ranges::contains(known, key.text())) continue;
    Diagnostic unknown{.message = formatted("unknown key `{}` in {}", key.text(), what), .where = key.where()};
    if (warnings == nullptr || closest(key.text(), known)) {
      unknown.hint = did_you_mean(key.text(), known, "the keys are");
      throw Error(unknown);
    }
    warnings->push_back(std::move(unknown));
  }
}

std::string one_of(const Node& node, std::string_view what, const Strings& allowed) {
  const auto found = find_ignoring_case(allowed, trim(node.expect_text(what)));
  if (!found)
    throw Error(formatted("{} cannot be `{}`", what, node.text()), node.where(),
                did_you_mean(node.text(), allowed, "it may be"));
  return allowed[*found];
}

std::uint64_t whole_number(const Node& node, std::string_view what) {
  const auto number = node.expect_number(what).reduced();
  const auto count = number.unscaled();
  if (number.scale() > 0 || !count)
    throw Error(formatted("{} must be a whole number, not {}", what, node.describe()), node.where());
  return static_cast<std::uint64_t>(*count);
}

std::string path_in(const Node& node, std::string_view what) {
  auto path = std::filesystem::path(replace_all(node.expect_text(what), "\\", "/")).lexically_normal();
  if (path.is_absolute()) {
    const auto relative = path.lexically_relative(std::filesystem::current_path());
    if (!relative.native().starts_with("..")) path = relative;
  }
  return path.has_filename() ? path : path.parent_path();
}

bool is_yaml_marked(const std::string& path, std::string_view mark) {
  return is_yaml(path) && extension_of(path.substr(0, path.rfind('.'))) == mark;
}

Strings names_of(const std::vector<std::shared_ptr<const Source>>& sources) {
  Strings names;
  for (const auto& source : sources) names.push_back(source->name);
  return names;
}

void add_test(Project& project, const Node& name, const std::function<void(Test&)>& fill) {
  Test test{.name = name.text(), .where = name.where()};
  try {
    fill(test);
  } catch (const Error& error) {
    test.body = Test::Broken{error.at(test.where).diagnostic};
  }
  project.tests.push_back(std::move(test));
}

void TestFamily::add_all(const Node& document, std::vector<Diagnostic>& errors) {
  if (document["model"].is_scalar() || document["steps"].is_list())
    throw Error("the test has no name", document.where(), "write its name as a key, and indent all the rest under it");
  for (const auto& [name, body] : document.expect_map("a test file")) add(name, body, errors);
}

void TestFamily::add(const Node& name, const Node& body, std::vector<Diagnostic>& errors) {
  if (const auto [first, added] = by_name_.try_emplace(name.text(), members_.size()); !added) {
    const auto other = members_[first->second].name.where();
    errors.push_back({.message = formatted("two tests are named `{}`", name.text()),
                      .where = name.where(),
                      .hint = formatted("the other is at {}:{}", other.file, other.line)});
  }
  members_.push_back({.name = name, .body = body});
}

Node TestFamily::resolve(const Member& member, const Strings& own_keys, const Naming& naming,
                         Strings& base_files) const {
  constexpr std::size_t longest_line = 1000;
  std::vector<const Member*> line{&member};
  std::set<std::size_t> seen;
  while (line.back()->body.has("extends")) {
    const auto base = line.back()->body["extends"];
    const auto found = by_name_.find(base.expect_text("`extends`"));
    if (found == by_name_.end()) {
      throw Error(formatted("there is no test `{}` to extend", base.text()), base.where(),
                  did_you_mean(base.text(), std::ranges::to<Strings>(std::views::keys(by_name_))));
    }
    if (!seen.insert(found->second).second || &members_[found->second] == &member)
      throw Error(formatted("`extends` goes round in a circle through `{}`", base.text()), base.where());
    if (line.size() > longest_line)
      throw Error(formatted("`extends` goes more than {} tests deep", longest_line), member.name.where());
    line.push_back(&members_[found->second]);
    if (const auto file = line.back()->name.where().file; !std::ranges::contains(base_files, file))
      base_files.push_back(file);
  }
  Node resolved = Node::map({});
  for (const auto* next : line | std::views::reverse) {
    if (!next->body.is_map()) throw Error("a test must be a map, not " + next->body.describe(), next->name.where());
    reject_repeated_keys(next->body);
    for (const auto& key : own_keys) resolved = resolved.without(key);
    const auto inputs = merged_inputs(resolved["inputs"], next->body["inputs"], naming);
    const auto earlier = resolved["steps"];
    resolved = resolved.merged_with(Node::map({{"inputs", inputs}})).merged_with(next->body.without("inputs"));
    if (earlier.is_null() || !next->body.has("steps")) continue;
    const auto own = next->body["steps"];
    std::vector<Node> steps(std::from_range, earlier.expect_list("`steps`"));
    steps.append_range(own.expect_list("`steps`"));
    resolved =
        resolved.merged_with(Node::map({{next->body.find("steps")->first, Node::list(std::move(steps)).at(own)}}));
  }
  return resolved;
}

}  // namespace veritable
