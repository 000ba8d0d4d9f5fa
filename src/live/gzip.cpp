#include "live/gzip.hpp"

#include <zlib.h>

#include <memory>
#include <vector>

#include "files/descriptor.hpp"
#include "suite/diagnostic.hpp"

namespace veritable {

void check_gzip(const std::string& path, const Deadline& deadline) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw Error("cannot read the file: " + last_failure(), {.file = path});
  constexpr unsigned block_size = 1U << 20U;
  std::vector<char> block(block_size);
  int status = Z_OK;
  // The next read would clear the fault of a file that ends too soon.
  for (bool has_more = true; has_more && status == Z_OK; gzerror(file.get(), &status)) {
    deadline.check();
    has_more = gzread(file.get(), block.data(), block_size) > 0;
  }
  if (status == Z_OK) return;
  throw Error(status == Z_BUF_ERROR ? "the compressed file is cut short" : "the compressed file is damaged",
              {.file = path}, "fetch or export it again");
}

}  // namespace veritable
