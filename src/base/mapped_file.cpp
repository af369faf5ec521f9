#include "base/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/checked.hpp"

namespace rabbet {

MappedFile::MappedFile(const std::filesystem::path& path) : path_(std::filesystem::absolute(path)) {
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);  // A pipe must not block.
  int error = descriptor < 0 || fstat(descriptor, &status_) != 0 ? errno : 0;
  if (error == 0 && !S_ISREG(status_.st_mode)) error = S_ISDIR(status_.st_mode) ? EISDIR : ESPIPE;
  if (error == 0 && status_.st_size > 0) {
    const auto size = static_cast<std::size_t>(status_.st_size);
    const void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (memory == MAP_FAILED) {
      error = errno;
    } else {
      bytes_ = {static_cast<const std::byte*>(memory), size};
    }
  }
  if (descriptor >= 0) close(descriptor);
  if (error == ENOMEM) fail(ErrorKind::OutOfMemory, "out of memory: cannot map '{}'", path_.string());
  if (error != 0) throw std::system_error(error, std::generic_category());
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

bool MappedFile::was_overwritten() const {
  struct stat now{};
  if (stat(path_.c_str(), &now) != 0 || now.st_dev != status_.st_dev || now.st_ino != status_.st_ino)
    return false;
  return now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec;
}

void MappedFile::release(std::span<const std::byte> part) const {
  const std::less<> before;
  if (part.empty() || before(part.data(), bytes_.data()) ||
      !before(part.data(), bytes_.data() + bytes_.size()))
    return;
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const std::int64_t offset = part.data() - bytes_.data();
  const std::int64_t first = round_up(offset, page);
  const std::int64_t length = ((offset + std::ssize(part)) / page * page) - first;
  if (length > 0) madvise(const_cast<std::byte*>(bytes_.data()) + first, length, MADV_DONTNEED);
}

}  // namespace rabbet
