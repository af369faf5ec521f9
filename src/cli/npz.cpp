#include "cli/npz.hpp"

#include <zip.h>

#include <fstream>

#include <memory>

#include "base/error.hpp"
#include "base/git_lfs.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "cli/npy.hpp"

namespace rabbet::cli {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Member = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

constexpr std::string_view suffix = ".npy";
/// Deflate can do no better, so no memory is taken on the word of a larger size.
constexpr std::uint64_t most_compression = 1032;

Archive open_archive(const std::filesystem::path& path, int flags) {
  int code = 0;
  Archive archive(zip_open(path.c_str(), flags, &code), zip_discard);
  if (archive) return archive;
  std::string start(64, '\0');
  if (code == ZIP_ER_NOZIP) std::ifstream(path).read(start.data(), std::ssize(start));
  if (is_lfs_pointer(start)) invalid_input("{}: {}; {}", path.string(), lfs_problem, lfs_mend);
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  invalid_input("{}: cannot open it as an .npz archive: {}", path.string(), reason);
}

NamedTensor read_member(zip_t* archive, zip_uint64_t index, const std::filesystem::path& path) {
  zip_stat_t entry;
  const Member member(zip_fopen_index(archive, index, 0), zip_fclose);
  if (!member || zip_stat_index(archive, index, 0, &entry) != 0)
    invalid_input("{}: cannot read the archive: {}", path.string(), zip_strerror(archive));
  std::string_view name = entry.name;
  const std::string label = fmt::format("'{}' in {}", name, path.string());
  if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  if (entry.size / most_compression > file_size(path)) invalid_input("{}: its size is damaged", label);

  // Asking for one byte more reaches the end, which is where libzip compares the checksum.
  const auto size = static_cast<std::int64_t>(entry.size);
  const std::shared_ptr<std::byte> bytes = allocate_bytes(size + 1);
  if (zip_fread(member.get(), bytes.get(), size) != size ||
      zip_fread(member.get(), bytes.get() + size, 1) != 0)
    invalid_input("{}: it is damaged; expected {} bytes that match their checksum", label, size);
  return {.name = std::string(name), .tensor = decode_npy(as_text({bytes.get(), entry.size}), bytes, label)};
}

/// `bytes` must live until the archive is closed.
bool add_member(zip_t* archive, const std::string& name, const std::string& bytes) {
  zip_source_t* source = zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
  const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_OVERWRITE);
  if (index < 0) zip_source_free(source);
  return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0;
}

}  // namespace

std::vector<NamedTensor> read_npz(const std::filesystem::path& path) {
  const Archive archive = open_archive(path, ZIP_RDONLY);
  std::vector<NamedTensor> tensors(zip_get_num_entries(archive.get(), 0));
  for (std::size_t index = 0; index < tensors.size(); ++index)
    tensors[index] = read_member(archive.get(), index, path);
  return tensors;
}

void write_npz(const std::filesystem::path& path, const std::vector<NamedTensor>& tensors) {
  if (tensors.empty())
    invalid_input("{}: there are no arrays to write", path.string());  // libzip would delete it.
  std::vector<std::string> files;
  files.reserve(tensors.size());
  Archive archive = open_archive(path, ZIP_CREATE | ZIP_TRUNCATE);
  const auto add = [&](const NamedTensor& named) {
    return add_member(archive.get(), named.name + std::string(suffix),
                      files.emplace_back(encode_npy(named.tensor)));
  };
  // zip_close writes another file and renames it, and frees the archive if that succeeds.
  if (!std::ranges::all_of(tensors, add) || zip_close(archive.get()) != 0)
    invalid_input("{}: cannot write the file: {}", path.string(), zip_strerror(archive.get()));
  std::ignore = archive.release();
}

}  // namespace rabbet::cli
