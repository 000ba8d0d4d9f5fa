#include "files/recoding.hpp"

#include <iconv.h>

#include <cstdint>
#include <memory>

namespace veritable {

std::optional<Recoded> recode(std::string bytes, const std::string& from, const std::string& to) {
  iconv_t opened = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) return std::nullopt;
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  // No character takes more than four bytes, and a byte order mark may come first.
  Recoded recoded{.bytes = std::string(from == to ? bytes.size() : (bytes.size() + 1) * 4, '\0')};
  char* input = bytes.data();
  char* output = recoded.bytes.data();
  auto input_left = bytes.size();
  auto output_left = recoded.bytes.size();
  recoded.is_whole = iconv(opened, &input, &input_left, &output, &output_left) == 0;
  recoded.bytes.resize(recoded.bytes.size() - output_left);
  return recoded;
}

}  // namespace veritable
