#include <algorithm>

#include "compile/fixture.hpp"
#include "compile/fixture_catalog.hpp"
#include "compile/model_graph.hpp"

namespace veritable {
namespace {

Schema of_seed(Workspace& workspace, const Data& seed) {
  const auto rows = std::get<Data::LazyRows>(seed.source)();
  Schema schema{.complete = true};
  for (std::size_t column = 0; column < rows.columns.size(); ++column) {
    const auto types = infer_types(rows, column, {.wide_integers = true});
    schema.columns.push_back({.name = rows.columns[column].text()});
    if (types.size() == 1) schema.columns.back().type = workspace.type_named(types[0]);
  }
  return schema;
}

Schema of_query(Workspace& workspace, const Model& model) {
  const auto& vars = workspace.session.project.loading_vars;
  Schema written;
  if (model.documentation) {
    written = result_columns(std::get<Model::Query>(model.body).render(vars, workspace).sql, model.dialect, workspace);
    if (written.is_fully_typed()) return written;
  }
  ModelGraph graph(workspace);
  const auto& vertex = graph.vertex(model, vars);
  const auto& rendered = vertex.query;
  if (const auto& outline = workspace.outline(rendered, model.dialect); !model.documentation)
    written = {.columns = workspace.resolve(outline.columns, model.dialect, false), .complete = outline.complete};
  if (written.is_fully_typed()) return written;

  if (!std::ranges::all_of(vertex.inputs,
                           [&](const auto& table) { return schema_of(workspace, table).is_fully_typed(); }))
    return written;
  try {
    TypeChoices choices;
    FixtureCatalog catalog(workspace, choices,
                           [&](const TableName& table, const ModelQuery&, const Location&) {
                             const FixtureTyping typing{.table = table.to_string(),
                                                        .known = schema_of(workspace, table)};
                             return &catalog.place(table, make_fixture(WrittenRows(), typing, choices, workspace));
                           },
                           {});
    const auto bound =
        workspace.sandbox().query(catalog.prepare({model.name, rendered, model.dialect}).wrapped("*", "LIMIT 0").sql());
    Schema schema{.complete = true};
    for (std::size_t column = 0; column < bound.names.size(); ++column) {
      const auto* cast = column_named(written.columns, bound.names[column]);
      const bool is_cast = cast != nullptr && cast->type;
      schema.columns.push_back(is_cast ? *cast
                                       : Schema::Column{.name = bound.names[column], .type = bound.types[column]});
    }
    return schema;
  } catch (const Error&) {
    return written;
  }
}

void add_documented(Schema& schema, const Model& model, Workspace& workspace) {
  const auto documentation = model.documentation();
  for (auto& column : workspace.resolve(documentation.columns, model.dialect, false)) {
    const auto own = std::ranges::find(schema.columns, lower(column.name), [](auto& one) { return lower(one.name); });
    if (own != schema.columns.end() && !own->type)
      *own = std::move(column);
    else if (own == schema.columns.end() && !schema.complete)
      schema.columns.push_back(std::move(column));
  }
  schema.complete = schema.complete || documentation.complete;
}

Schema derive(Workspace& workspace, const Model& model) {
  Schema schema;
  try {
    const auto declared = model.declared_columns(workspace);
    if (!declared.empty()) {
      schema = {.columns = workspace.resolve(declared, model.dialect, false), .complete = true};
    } else if (const auto* seed = std::get_if<Data>(&model.body)) {
      schema = of_seed(workspace, *seed);
    } else if (std::holds_alternative<Model::Query>(model.body)) {
      schema = of_query(workspace, model);
    }
    for (auto& added : workspace.resolve(model.added_columns, model.dialect, false)) {
      if (column_named(schema.columns, added.name) == nullptr) schema.columns.push_back(std::move(added));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its schema is then unknown.
  }
  schema.is_documented = static_cast<bool>(model.documentation);
  if (schema.is_documented && !schema.is_fully_typed()) add_documented(schema, model, workspace);
  return schema;
}

}  // namespace

Schema schema_of(Workspace& workspace, const TableName& table) {
  constexpr std::size_t longest_lineage = 1000;
  const auto* model = workspace.session.project.find(table);
  if (model == nullptr || workspace.deriving.contains(model) || workspace.deriving.size() >= longest_lineage) return {};
  return workspace.session.schemas.get(model->name.key(), [&] {
    workspace.deriving.insert(model);
    auto schema = derive(workspace, *model);
    workspace.deriving.erase(model);
    return schema;
  });
}

}  // namespace veritable
