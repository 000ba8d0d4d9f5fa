#include <algorithm>
#include <map>
#include <pugixml.hpp>

#include "files/json.hpp"
#include "load/splitting.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

bool has_elements(const pugi::xml_node& element) {
  return element.find_child([](const pugi::xml_node& child) { return child.type() == pugi::node_element; }) != nullptr;
}

/// Comments and CDATA sections cut an element's text into pieces.
std::string text_of(const pugi::xml_node& element) {
  std::string text;
  for (const auto& child : element.children()) {
    if (child.type() == pugi::node_pcdata || child.type() == pugi::node_cdata) text += child.value();
  }
  return std::string(trim(text));
}

Node element_as_json(const pugi::xml_node& element, const std::vector<Attribute>& wanted, bool is_record, int depth);

/// An element's value: its text, or an object if it has parts or is declared to.
Node value_of(const pugi::xml_node& element, const Attribute* declared, int depth) {
  if (declared != nullptr && !declared->children.empty())
    return element_as_json(element, declared->children, false, depth + 1);
  return has_elements(element) ? element_as_json(element, {}, false, depth + 1) : Node(text_of(element));
}

Node element_as_json(const pugi::xml_node& element, const std::vector<Attribute>& wanted, bool is_record, int depth) {
  constexpr int deepest_nesting = 100;
  if (depth > deepest_nesting) throw Error(formatted("XML nested more than {} levels deep", deepest_nesting));
  const auto declared = [&](const std::string& name) {
    const auto found =
        std::ranges::find_if(wanted, [&](const Attribute& known) { return equal_ignoring_case(known.name, name); });
    return found == wanted.end() ? nullptr : &*found;
  };
  std::map<std::string, std::vector<Node>> parts;
  for (const auto& attribute : element.attributes())
    parts[std::string("_") + attribute.name()].emplace_back(std::string(trim(attribute.value())));
  for (const auto& child : element.children()) {
    if (child.type() == pugi::node_element)
      parts[child.name()].push_back(value_of(child, declared(child.name()), depth));
  }
  if (const auto text = text_of(element); !text.empty()) parts["_VALUE"].emplace_back(text);
  if (parts.empty() && !is_record) return {};
  std::vector<Node::Entry> entries;
  for (auto& [name, values] : parts) {
    const bool is_list = values.size() > 1 || (declared(name) != nullptr && declared(name)->is_array);
    entries.emplace_back(name, is_list ? Node::list(std::move(values)) : values[0]);
  }
  return Node::map(std::move(entries));
}

}  // namespace

SplitFile split_xml(const std::string& text, const std::string& path, const Load& load) {
  pugi::xml_document document;
  const auto parsed =
      document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata, pugi::encoding_utf8);
  if (!parsed) {
    throw Error(formatted("not valid XML: {}", parsed.description()),
                {.file = path,
                 .line = lines_in(std::string_view(text).substr(0, static_cast<std::size_t>(parsed.offset))) + 1});
  }
  SplitFile file;
  std::size_t counted = 0;
  int line = 1;
  for (auto node = document.first_child(); node != nullptr;) {
    const bool is_record = node.type() == pugi::node_element && node.name() == load.format.row_tag;
    if (is_record) {
      const auto offset = static_cast<std::size_t>(node.offset_debug());
      line += lines_in(std::string_view(text).substr(counted, offset - counted));
      counted = offset;
      try {
        file.records.push_back(to_json(element_as_json(node, load.attributes, true, 0)));
      } catch (const Error& error) {
        throw error.at({.file = path, .line = line});
      }
      file.lines.push_back(line);
    }
    if (!is_record && node.first_child() != nullptr) {
      node = node.first_child();
      continue;
    }
    while (node != nullptr && node.next_sibling() == nullptr) node = node.parent();
    node = node.next_sibling();
  }
  if (file.records.empty() && has_elements(document.document_element())) {
    throw Error(formatted("the file has no element <{}>", load.format.row_tag), {.file = path, .line = 1},
                "`options.rowTag` names the element of a record");
  }
  return file;
}

}  // namespace veritable
