#pragma once

#include <string>
#include <string_view>

#include "suite/source.hpp"

namespace veritable {

std::string percent_encoded(std::string_view text, std::string_view special);
std::string percent_decoded(std::string_view text);
/// What follows the `?`, which is cut from the address.
Settings take_parameters(std::string& address);

}  // namespace veritable
