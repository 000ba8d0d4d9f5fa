#include "compare/row_sketch.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace veritable {
namespace {

// Enough for about 4,500 rows, and still in the processor's cache.
constexpr unsigned bits_per_part = 11;
constexpr std::size_t cells_per_part = std::size_t{1} << bits_per_part;
constexpr std::size_t parts = 3;
constexpr std::size_t word = sizeof(std::uint64_t);
// A cell has the sums of its rows' counts, of their sizes and prefixes, of their hashes, and then of their words.
constexpr std::size_t head = 4;
constexpr std::size_t widest = 128;
constexpr std::size_t words_at_once = 2;

std::size_t cell_for(const RowHash& hash, std::size_t part) {
  return (part * cells_per_part) + ((hash[0] >> (part * bits_per_part)) % cells_per_part);
}

}  // namespace

RowHash hash_of(std::string_view row) {
  const auto hash = XXH3_128bits(row.data(), row.size());
  return {hash.low64, hash.high64};
}

void RowSketch::widen(std::size_t words) {
  if (words <= width_) return;
  std::vector<std::uint64_t> wider(parts * cells_per_part * words);
  for (std::size_t cell = 0; width_ > 0 && cell < parts * cells_per_part; ++cell)
    std::copy_n(&cells_[cell * width_], width_, &wider[cell * words]);
  cells_ = std::move(wider);
  width_ = words;
}

void RowSketch::add(std::string_view row, std::size_t prefix, std::uint64_t count) {
  const auto hash = hash_of(row);
  const auto kept = row.size() > (widest - head) * word ? 0 : row.size();
  const auto pairs = (head / words_at_once) + ((kept + (words_at_once * word) - 1) / (words_at_once * word));
  if (pairs * words_at_once > width_) widen(pairs * words_at_once);

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): clearing it all would cost more than the rest.
  std::array<std::uint64_t, widest> words;
  words[(pairs * words_at_once) - 2] = words[(pairs * words_at_once) - 1] = 0;
  words[0] = 1;
  words[1] = (row.size() << 32U) + prefix;
  words[2] = hash[0];
  words[3] = hash[1];
  std::memcpy(&words[head], row.data(), kept);
  for (std::size_t index = 0; count != 1 && index < pairs * words_at_once; ++index) words[index] *= count;
  for (std::size_t part = 0; part < parts; ++part) {
    auto* __restrict cell = &cells_[cell_for(hash, part) * width_];
    for (std::size_t index = 0; index < pairs * words_at_once; index += words_at_once) {
      cell[index] += words[index];
      cell[index + 1] += words[index + 1];
    }
  }
}

std::optional<RowSketch::Surplus> RowSketch::lone_row_in(std::size_t cell) const {
  std::vector<std::uint64_t> words(&cells_[cell * width_], &cells_[cell * width_] + width_);
  const auto sign = words[0];
  if (sign != 1 && sign != ~std::uint64_t{0}) return std::nullopt;
  for (auto& one : words) one *= sign;
  const auto size = words[1] >> 32U;
  if (size > (width_ - head) * word) return std::nullopt;
  Surplus found{.row = std::string(size, '\0'), .prefix = words[1] & 0xFFFFFFFFU, .side = sign == 1 ? 0U : 1U};
  std::memcpy(found.row.data(), words.data() + head, size);
  return hash_of(found.row) == RowHash{words[2], words[3]} && found.prefix <= size ? std::optional(found)
                                                                                   : std::nullopt;
}

std::optional<std::vector<RowSketch::Surplus>> RowSketch::difference(RowSketch first, RowSketch second) {
  first.widen(std::max(second.width_, head));
  second.widen(first.width_);
  std::ranges::transform(first.cells_, second.cells_, first.cells_.begin(), std::minus());

  std::vector<Surplus> found;
  std::vector<std::size_t> waiting(parts * cells_per_part);
  std::ranges::iota(waiting, 0);
  while (!waiting.empty() && found.size() <= parts * cells_per_part) {
    auto lone = first.lone_row_in(waiting.back());
    waiting.pop_back();
    if (!lone) continue;
    first.add(lone->row, lone->prefix, lone->side == 0 ? ~std::uint64_t{0} : 1);
    for (std::size_t part = 0; part < parts; ++part) waiting.push_back(cell_for(hash_of(lone->row), part));
    found.push_back(std::move(*lone));
  }
  return std::ranges::all_of(first.cells_, [](std::uint64_t one) { return one == 0; }) ? std::optional(found)
                                                                                       : std::nullopt;
}

}  // namespace veritable
