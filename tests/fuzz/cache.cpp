// The bytes are a script of damage to a full cache. The model must still give the right answer. Checksums are
// not forged: the cache holds machine code, so whoever can write valid entries is trusted already.

#include "base/algorithm.hpp"
#include "base/text.hpp"
#include "fuzz/fuzzing.hpp"
#include "jit/cache_admin.hpp"
#include "rabbet/builder.hpp"

namespace rabbet {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<std::pair<fs::path, std::string>>;

fs::path cache() { return scratch_folder() / "cache"; }

/// Returns whether it had to compile.
bool load_and_check() {
  const std::vector<float> x{1, 2, 3};
  const std::vector<float> w{4, 5, 6};
  GraphBuilder builder;
  const GraphBuilder::Node add{
      "Add", {builder.input({"x", DType::F32}), builder.constant(Tensor::borrow(DType::F32, {3}, w.data()))}};
  builder.output(builder.add(add).front(), {"y"});
  const Model model = builder.build({.threads = 1, .cache_dir = cache()});
  const Tensor y = model.run(std::array{Tensor::borrow(DType::F32, {3}, x.data())}).front();
  ensure(std::ranges::equal(y.elements<float>(), std::array{5, 7, 9}), "a damaged cache changed a result");
  model.wait();
  return model.stats().compiles > 0;
}

Files intact_files() {
  load_and_check();
  ensure(!load_and_check(), "an intact cache is not used");
  return map_to_vector(jit::files_in(list_cache(cache()).front().folder),
                       [](const fs::path& path) { return std::pair(path, read_file(path)); });
}

/// A step is a byte for the file, one for the kind of damage, two for a position, and four of text.
constexpr std::size_t step_size = 8;

void damage(Files& files, std::string_view step) {
  const auto byte = [&](int at) -> std::size_t { return static_cast<unsigned char>(step[at]); };
  auto& [path, contents] = files[byte(0) % files.size()];
  const std::size_t position = (byte(2) * 256 + byte(3)) % (contents.size() + 1);
  const std::string_view text = step.substr(4, 4);
  switch (byte(1) % 6) {
    case 0: contents.replace(position, text.size(), text); break;
    case 1: contents.insert(position, text); break;
    case 2: contents.resize(position); break;
    case 3: contents = files[position % files.size()].second; break;
    case 4: path += std::to_string(position % 2); break;
    default: path /= "in_a_folder";
  }
}

}  // namespace

void fuzz(std::string_view bytes) {
  static const Files intact = intact_files();
  Files files = intact;
  for (bytes = bytes.substr(0, 8 * step_size); bytes.size() >= step_size; bytes.remove_prefix(step_size))
    damage(files, bytes);
  for (const fs::path& path : jit::files_in(intact.front().first.parent_path())) remove_all(path);
  for (const auto& [path, contents] : files) {
    create_directories(path.parent_path());
    put_file(path, contents);
  }
  try {
    verify_cache(cache());
    prune_cache(default_cache_bytes, cache());
    load_and_check();
  } catch (const Error& error) {
    bug(error.what());  // No damage may fail a call.
  }
}

}  // namespace rabbet
