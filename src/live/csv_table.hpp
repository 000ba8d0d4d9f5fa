#pragma once

#include <filesystem>
#include <string>

#include "engine/connection.hpp"
#include "suite/source.hpp"

namespace veritable {

/// Makes a DuckDB table of all of a CSV file. If the file must be recoded first, the copy goes in `scratch`.
void load_csv(Connection& database, const Source::Files::File& file, const std::string& table,
              const std::filesystem::path& scratch);

}  // namespace veritable
