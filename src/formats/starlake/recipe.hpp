#pragma once

#include "formats/starlake/catalog.hpp"
#include "suite/recipe.hpp"

namespace veritable::starlake {

/// `entry` is one of the catalog's own.
std::shared_ptr<const Recipe> recipe_of(const Catalog::Entry& entry, std::shared_ptr<const Catalog> catalog);

}  // namespace veritable::starlake
