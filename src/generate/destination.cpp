#include "generate/destination.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "files/file.hpp"
#include "formats/reading.hpp"
#include "generate/text_file.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

std::string as_file_name(std::string name) {
  std::ranges::replace_if(name, [](char character) { return !is_word_character(character) && character != '-'; }, '_');
  return name;
}

/// As much of the model's name as it takes to tell it from the other models.
std::string stem_for(const Model& model, const Project& project) {
  const bool has_namesake = std::ranges::any_of(project.models(), [&](const Model& other) {
    const bool is_testable =
        !std::holds_alternative<Model::External>(other.body) && !std::holds_alternative<Data>(other.body);
    return &other != &model && is_testable && equal_ignoring_case(other.name.parts.back(), model.name.parts.back());
  });
  return as_file_name(has_namesake ? model.name.to_string() : model.name.parts.back());
}

std::string file_for(const TestStyle& style, fs::path path) {
  const fs::path folder = style.folder();
  const std::string suffix(style.suffix);
  if (!is_yaml(path))
    path += (path.native().ends_with(suffix) ? "" : suffix) + (style.list_key.empty() ? ".yaml" : ".yml");
  const auto is_below = [](const fs::path& inner, const fs::path& outer) {
    const auto rest = fs::absolute(inner).lexically_normal().lexically_relative(fs::absolute(outer).lexically_normal());
    return std::ranges::none_of(rest, [](const fs::path& part) { return part.native().starts_with('.'); });
  };
  // The path may also be given relative to the project's folder.
  if (!is_below(path, folder) && style.list_key.empty() && !(style.is_anywhere && is_file(path))) path = folder / path;
  path = fs::absolute(path).lexically_normal().lexically_relative(fs::current_path());

  const auto unread = [&](const std::string& rule) {
    return Error(formatted("{} would not be read as a test", path.string()), {}, rule);
  };
  if (!is_below(path, style.is_anywhere ? "." : folder))
    throw unread(formatted("it must be in {}, and not hidden", style.is_anywhere ? "the project" : folder.string()));
  if (!lower(path.filename().native()).starts_with(style.prefix))
    throw unread(formatted("its name must start with `{}`", style.prefix));
  if (!path.stem().native().ends_with(suffix)) throw unread(formatted("its name must end in {}.yaml", suffix));
  return path;
}

/// The span of the named test in a document, or nothing if it is not there.
std::optional<Span> span_of(const MarkedNode& root, const std::string& name, const TestStyle& style) {
  if (!style.list_key.empty()) {
    const auto* list = root.find(style.list_key);
    for (const auto& item : list != nullptr ? std::span(list->children) : std::span<const MarkedNode>()) {
      if (const auto* own = item.find("name"); own != nullptr && own->text == name) return item.span;
    }
    return std::nullopt;
  }
  if (style.is_documents) {
    const auto* own = root.find("name");
    return own != nullptr && own->text == name ? std::optional(root.span) : std::nullopt;
  }
  const auto* key = root.key(name);
  if (key == nullptr || key->text != name) return std::nullopt;
  if (root.is_flow) throw Error("the test cannot be replaced, since its file is one map in braces");
  return Span{key->span.start, root.value_of(*key).span.end};
}

}  // namespace

Document::Language language_of(const TestStyle& style) {
  if (style.is_template) return Document::Language::jinja_yaml;
  return style.is_documents ? Document::Language::yaml_with_lists : Document::Language::yaml;
}

Destination::Destination(const Model& model, const Options& options, const Project& project)
    : style(&style_for(model, options.path)), name(options.name), overwrite(options.overwrite) {
  auto stem = stem_for(model, project);
  if (name.empty()) name = "test_" + stem;
  if (style->is_anywhere && style->list_key.empty() && name.starts_with('_'))
    throw Error("a name that starts with _ is only a base");
  if (!style->list_key.empty() && options.path.empty())
    stem = fs::path(model.where.file).parent_path() / (stem + "_unit_tests");
  if (style->names_are_per_file)
    stem = (lower(name).starts_with(style->prefix) ? "" : formatted("{}_", style->prefix)) + as_file_name(name);
  file = file_for(*style, options.path.empty() || options.path.ends_with('/') ? options.path + stem : options.path);

  for (const auto& test : project.tests) {
    const bool is_rival =
        test.where.file == file || (!style->names_are_per_file && &style_of(test.where.file) == style);
    if (test.name != name || !is_rival) continue;
    if (!overwrite || (test.where.file != file && (!options.path.empty() || !is_yaml(test.where.file)))) {
      throw Error(formatted("the test `{}` already exists", name), test.where,
                  overwrite ? "choose another --name" : "choose another --name, or replace it with --overwrite");
    }
    file = test.where.file;
  }
  if (!overwrite && options.path.empty() && options.name.empty() && is_file(file)) {
    throw Error(formatted("{} already exists", file), {},
                "choose a --name or a --path, or write into it with --overwrite");
  }
}

std::string Destination::bytes_with(const std::string& test) const {
  const TextFile old(file);
  const auto& text = old.text();
  const auto newline = newline_of(text);
  const auto refuse = [&](const std::string& reason, const std::string& hint = "choose another --path") {
    return Error(formatted("a test cannot be added to {}: {}", file, reason), {}, hint);
  };
  std::vector<MarkedNode> roots;
  try {
    roots = Document(text, language_of(*style)).roots;
  } catch (const Error& error) {
    throw refuse(error.diagnostic.message);
  }
  // --overwrite permits replacing one test, not losing other tests or rows. A lone scalar holds neither.
  if (roots.size() == 1 && roots[0].kind == MarkedNode::Kind::scalar) {
    if (overwrite) return test;
    throw refuse("it does not hold tests", "choose another --path, or replace it with --overwrite");
  }
  if (!std::ranges::all_of(roots, [](const MarkedNode& root) { return root.kind == MarkedNode::Kind::map; }))
    throw refuse("it does not hold tests");

  const auto indented = [&](std::size_t start) {
    return replace_all(trim(test), "\n", newline + std::string(start - line_start(text, start), ' '));
  };
  for (const auto& root : roots) {
    const auto span = span_of(root, name, *style);
    if (!span) continue;
    if (!overwrite) throw Error(formatted("the test `{}` already exists", name), {.file = file, .line = root.line});
    return old.bytes_for(edited(text, {0, text.size()}, {{.span = *span, .text = indented(span->start)}}));
  }

  auto result = text.empty() || text.ends_with('\n') ? text : text + newline;
  if (!style->list_key.empty()) {
    const auto item = [&](std::size_t indent) {
      const auto margin = std::string(indent, ' ');
      return margin + "- " + replace_all(trim(test), "\n", newline + margin + "  ");
    };
    const auto* list = roots.empty() ? nullptr : roots[0].find(style->list_key);
    if (roots.size() > 1 ||
        (!roots.empty() && (roots[0].is_flow || (list != nullptr && (list->is_flow || list->children.empty())))))
      throw refuse(formatted("it is not one map with a plain list under `{}`", style->list_key));
    if (list == nullptr)
      return old.bytes_for(
          formatted("{}{}{}:{}{}{}", result, roots.empty() ? "" : newline, style->list_key, newline, item(2), newline));
    const auto dash = list->children.back().lead;
    const auto end = std::min(result.find_first_of("\r\n", list->span.end - 1), result.size());
    return old.bytes_for(result.insert(end, newline + newline + item(dash - line_start(text, dash))));
  }
  if (roots.empty()) return old.bytes_for(result + replace_all(test, "\n", newline));
  const auto& last = roots.back();
  const auto after = std::string_view(text).substr(last.span.end);
  const bool can_go_on = !style->is_documents && !last.is_flow && !after.contains("\n...") &&
                         line_start(text, last.inside.start) == last.inside.start;
  return old.bytes_for(result + (can_go_on ? "" : "---") + newline + replace_all(test, "\n", newline));
}

}  // namespace veritable
