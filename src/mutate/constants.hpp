#pragma once

#include "mutate/operators.hpp"

namespace veritable::mutate {

/// A constant that is slightly off, unless it is no value but a format, a unit, a path or the like.
std::optional<Mutation> change_constant(const Structure& query, const Part& constant);

}  // namespace veritable::mutate
