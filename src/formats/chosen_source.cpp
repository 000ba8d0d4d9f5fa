#include "formats/chosen_source.hpp"

#include "formats/reading.hpp"
#include "formats/sources.hpp"
#include "formats/vulcan/gateway.hpp"
#include "formats/vulcan/vulcan.hpp"
#include "suite/format.hpp"

namespace veritable {

std::shared_ptr<const Source> chosen_source(const std::string& chosen, const std::string& label, const Project& project,
                                            const ReadOptions& reading, Host& host) {
  const auto& sources = project.sources;
  const auto names = names_of(sources);
  if (const auto named = find_ignoring_case(names, chosen)) return sources[*named];
  if (chosen.find_first_of(":.$/") != std::string::npos) return source_at(label, chosen, {});
  if (!chosen.empty()) {
    throw Error(formatted("--source: there is no source `{}`", chosen), {},
                names.empty() ? "give an address, or name one under `sources` in veritable.yaml"
                              : did_you_mean(chosen, names, "the sources are"));
  }
  if (vulcan::marks(".") && (sources.empty() || !reading.gateway.empty())) return vulcan::gateway_source(reading, host);
  if (sources.size() > 1)
    throw Error("the project has several sources", {}, "choose one with --source: " + join(names, ", "));
  return sources.empty() ? nullptr : sources[0];
}

}  // namespace veritable
