#include "base/tensor.hpp"
#include "cli/npy.hpp"
#include "cli/npz.hpp"
#include "fuzz/fuzzing.hpp"

namespace rabbet {
namespace {

/// Reads every element, and checks that what is written of them reads back the same.
void round_trip(const Tensor& tensor) {
  const std::string file = cli::encode_npy(dense_copy(tensor));
  ensure(cli::encode_npy(cli::decode_npy(file, nullptr, "the copy")) == file,
         "an array changed on its way through a file");
}

}  // namespace

void fuzz(std::string_view bytes) {
  if (!bytes.starts_with("PK")) return round_trip(cli::decode_npy(bytes, nullptr, "the array"));
  const std::filesystem::path path = scratch_folder() / "arrays.npz";
  put_file(path, bytes);
  for (const cli::NamedTensor& named : cli::read_npz(path)) round_trip(named.tensor);
}

}  // namespace rabbet
