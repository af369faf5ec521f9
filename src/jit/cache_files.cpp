#include "jit/cache_files.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>

namespace rabbet::jit {
namespace {

namespace fs = std::filesystem;

bool is_private(const struct stat& status) {
  return (status.st_uid == geteuid() || status.st_uid == 0) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

Digest checksum(const fs::path& path, std::span<const std::byte> contents) {
  return digest_of(path.parent_path().filename().string(), path.filename().string(),
                   digest_of_bytes(contents));
}

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// A write past the process's limit would raise a signal that kills it.
void check_size_limit(std::size_t bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
    throw std::system_error(std::make_error_code(std::errc::file_too_large));
}

void make_private_folders(const fs::path& folder) {
  if (fs::exists(folder)) return;
  make_private_folders(folder.parent_path());
  check(mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST);
}

}  // namespace

bool is_private(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) != 0 || is_private(status);
}

std::optional<CacheFile> read_cache_file(const fs::path& path) {
  std::shared_ptr<const MappedFile> file;
  try {
    file = std::make_shared<MappedFile>(path);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
  if (!is_private(file->status()) || file->bytes().size() < sizeof(Digest)) return std::nullopt;
  const auto contents = file->bytes().first(file->bytes().size() - sizeof(Digest));
  const Digest expected = checksum(path, contents);
  if (std::memcmp(&expected, contents.data() + contents.size(), sizeof expected) != 0) return std::nullopt;
  return CacheFile{std::move(file), contents};
}

// There is no fsync: what a power cut tears fails its checksum, and is compiled again.
void write_cache_file(const fs::path& path, std::span<const std::byte> contents) {
  check_size_limit(contents.size() + sizeof(Digest));
  make_private_folders(path.parent_path());
  std::string draft = (path.parent_path() / draft_prefix).string() + "XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  check(descriptor >= 0);
  try {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fdopen(descriptor, "wb"), std::fclose);
    const Digest sum = checksum(path, contents);
    check(file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
          std::fwrite(&sum, sizeof sum, 1, file.get()) == 1 && std::fflush(file.get()) == 0);
    fs::rename(draft, path);
  } catch (const std::system_error&) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace rabbet::jit
