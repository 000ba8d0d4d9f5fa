#pragma once

#include <string>

#include "engine/connection.hpp"

namespace veritable {

/// What in a table that was loaded from CSV or a sheet is likely to be layout and not data, such as a title. Such
/// things cannot be told for sure, so they change no verdict, and only explain a failure. They quote no data.
Strings oddities_of(Connection& database, const std::string& table);

}  // namespace veritable
