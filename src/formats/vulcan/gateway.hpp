#pragma once

#include <memory>

#include "formats/formats.hpp"

namespace veritable::vulcan {

/// The chosen gateway's own connection. Null if it has none, or is a DuckDB in memory; unusable if it is of a type
/// that only an address can reach.
std::shared_ptr<const Source> gateway_source(const ReadOptions& options, Host& host);

}  // namespace veritable::vulcan
