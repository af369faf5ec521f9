#include "onnx/storage.hpp"

#include <system_error>

#include "base/error.hpp"
#include "base/git_lfs.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "onnx/context.hpp"

namespace rabbet::onnx {
namespace {

std::optional<std::size_t> number_in(const Entries& entries, std::string_view key) {
  const auto entry = entries.find(key);
  if (entry == entries.end()) return std::nullopt;
  const auto number = parse_number<std::size_t>(entry->second);
  if (!number)
    invalid_model("the {} of its external data is '{}'; expected a number of bytes", key, entry->second);
  return number;
}

/// Judges the text alone. Symbolic links are followed, since a hub's cache is made of them.
bool stays_in_folder(const std::filesystem::path& location) {
  return location.is_relative() && location.native().find('\0') == std::string::npos &&
         std::ranges::none_of(location, [](const auto& part) { return part == ".."; });
}

}  // namespace

Storage::Storage(graph::Model& model, const std::filesystem::path& file)
    : model_(&model), folder_(file.parent_path()), main_(map(file)) {}

Storage::Storage(graph::Model& model, std::span<const std::byte> bytes) : model_(&model) {
  const std::shared_ptr<std::byte> copy = allocate_bytes(std::ssize(bytes));
  std::ranges::copy(bytes, copy.get());
  model.memory = copy;
  main_ = add_source({copy.get(), bytes.size()}, copy);
}

Bytes Storage::external(const Entries& entries, std::int64_t length) {
  const auto location = entries.find("location");
  if (location == entries.end()) invalid_model("its external data has no location");
  const auto needed = static_cast<std::size_t>(length);
  const std::size_t offset = number_in(entries, "offset").value_or(0);
  if (const std::size_t stated = number_in(entries, "length").value_or(needed); stated != needed)
    invalid_model("its external data is {} bytes long; expected {}", stated, needed);

  const Bytes& file = external_file(location->second);
  if (offset > file.view.size() || needed > file.view.size() - offset) {
    invalid_model("expected {} bytes at offset {} of '{}', which has only {}", needed, offset,
                  location->second, file.view.size());
  }
  return {.view = file.view.substr(offset, needed), .owner = file.owner};
}

const Bytes& Storage::external_file(std::string_view location) {
  if (!folder_) invalid_model("its data is in the file '{}', so load the model by its path", location);
  if (!stays_in_folder(location))
    invalid_model("expected a relative path without '..' for its external data, got '{}'", location);
  const std::filesystem::path path = *folder_ / std::filesystem::path(location).lexically_normal();
  Bytes& file = external_files_[path];
  if (!file.owner) file = within([&] { return path.string(); }, [&] { return map(path); });
  return file;
}

Bytes Storage::map(const std::filesystem::path& file) {
  try {
    model_->files.push_back(std::make_shared<const MappedFile>(file));
  } catch (const std::system_error& error) {
    invalid_model("cannot read the file: {}", error.code().message());
  }
  return add_source(model_->files.back()->bytes(), model_->files.back());
}

Bytes Storage::add_source(std::span<const std::byte> bytes, std::shared_ptr<const void> owner) {
  const std::string_view view = as_text(bytes);
  if (is_lfs_pointer(view)) invalid_model("{}; {}", lfs_problem, lfs_mend);
  model_->sources.push_back(bytes);
  return {.view = view, .owner = std::move(owner)};
}

}  // namespace rabbet::onnx
