#pragma once

#include "formats/reading.hpp"
#include "formats/rivet/engines.hpp"

namespace veritable::rivet {

void add_tests(const TestFamily& family, const Engines& engines, Project& project);

}  // namespace veritable::rivet
