#include <fmt/format.h>

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/json.hpp"
#include "cli/made_up.hpp"
#include "cli/npy.hpp"
#include "cli/package_commands.hpp"
#include "cli/sizes.hpp"
#include "rabbet/tiling_bench.hpp"

namespace rabbet::cli {
namespace {

Dims parse_shape(std::string_view text) {
  const auto shape = parse_sizes(text, 'x');
  if (!shape) invalid_input("expected a shape such as 8x100, not '{}'", text);
  return *shape;
}

/// DTYPE:SHAPE[:FORMAT[:STORED_SHAPE[:STORED_FORMAT]]][=VALUES|=@FILE], or an .npy file.
tiling::Argument parse_argument(const std::string& text) {
  if (text.ends_with(".npy")) return tiling::constant(read_npy(text));
  const std::size_t equals = text.find('=');
  const std::vector<std::string> parts = split(text.substr(0, equals), ':');
  if (parts.size() < 2 || parts.size() > 5)
    invalid_input("expected an argument such as float32:8x100, not '{}'", text);
  tiling::Argument argument{tiling::dtype_named(parts[0]), parse_shape(parts[1])};
  if (equals != std::string::npos) {
    const std::string values = text.substr(equals + 1);
    argument = values.starts_with('@') ? tiling::constant(argument.dtype, argument.shape, values.substr(1))
                                       : tiling::constant(filled(argument.dtype, argument.shape, values));
  }
  if (parts.size() > 2) argument.format = parts[2];
  if (parts.size() > 3) argument.stored_shape = parse_shape(parts[3]);
  if (parts.size() > 4) argument.stored_format = parts[4];
  return argument;
}

tiling::Arguments parse_arguments(const std::vector<std::string>& texts) {
  tiling::Arguments arguments;
  for (const std::string& text : texts) {
    const bool repeats = text.starts_with('+');
    if (!repeats || arguments.empty()) arguments.emplace_back();
    if (text != "none") arguments.back().push_back(parse_argument(text.substr(repeats ? 1 : 0)));
  }
  return arguments;
}

/// JSON, or else a string as it stands.
Attribute parse_attribute(const std::string& text) {
  using Ints = std::vector<std::int64_t>;
  const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto list_of = [](const Json& list, const auto& test) {
    return list.is_array() && std::ranges::all_of(list, test);
  };
  const auto is_ints = [&](const Json& list) { return list_of(list, &Json::is_number_integer); };
  if (json.is_discarded() && !text.starts_with('[')) return text;
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (is_ints(json)) return json.get<Ints>();
  if (list_of(json, &Json::is_boolean)) return json.get<std::vector<bool>>();
  if (list_of(json, &Json::is_number)) return json.get<std::vector<double>>();
  if (list_of(json, &Json::is_string)) return json.get<std::vector<std::string>>();
  if (list_of(json, is_ints)) return json.get<std::vector<Ints>>();
  invalid_input("expected a number, bool or string, a list of one of those, or lists of integers, not '{}'",
                text);
}

tiling::Context context_of(const TileArguments& arguments) {
  tiling::Context context = arguments.context;
  context.inputs = parse_arguments(arguments.inputs);
  context.outputs = parse_arguments(arguments.outputs);
  for (const std::string& text : arguments.attributes) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) invalid_input("expected an attribute such as axis=1, not '{}'", text);
    context.attributes[text.substr(0, equals)] = parse_attribute(text.substr(equals + 1));
  }
  context.platform = tiling::platform(arguments.platform);
  context.platform.cores = arguments.cores.value_or(context.platform.cores);
  return context;
}

std::string hex_of(std::span<const std::byte> bytes) {
  return join(bytes, "", [](std::byte byte) { return fmt::format("{:02x}", std::to_integer<int>(byte)); });
}

Json as_json(const tiling::Platform& platform) {
  return {{"name", platform.name},
          {"family", platform.family},
          {"cores", platform.cores},
          {"cube_cores", platform.cube_cores},
          {"vector_cores", platform.vector_cores},
          {"vector_bytes", platform.vector_bytes},
          {"vector_registers", platform.vector_registers},
          {"ub_bytes", platform.ub_bytes},
          {"l1_bytes", platform.l1_bytes},
          {"l0a_bytes", platform.l0a_bytes},
          {"l0b_bytes", platform.l0b_bytes},
          {"l0c_bytes", platform.l0c_bytes},
          {"l2_bytes", platform.l2_bytes}};
}

}  // namespace

void tile(const TileArguments& arguments) {
  tiling::Context context = context_of(arguments);
  const tiling::Function function =
      (arguments.library.empty() ? tiling::Registry() : tiling::Registry(arguments.library))
          .find(arguments.name);
  context.compile_info = function.parse({arguments.compile_text, context.platform});
  const tiling::Result result = function.tile(context);
  if (arguments.json) {
    print_json({{"package", function.package()},
                {"platform", as_json(context.platform)},
                {"key", result.key},
                {"blocks", result.block_count},
                {"data", hex_of(result.data)},
                {"workspaces", result.workspaces}});
    return;
  }
  fmt::print("package    {}\n", function.package());
  fmt::print("platform   {}, {} cores\n", context.platform.name, context.platform.cores);
  fmt::print("key        {}\n", result.key);
  fmt::print("blocks     {}\n", result.block_count);
  fmt::print("workspace  [{}] bytes\n", fmt::join(result.workspaces, ", "));
  fmt::print("data       {} bytes\n", result.data.size());
  constexpr std::size_t word = sizeof(std::int64_t);
  for (std::size_t offset = 0; offset < result.data.size(); offset += word)
    fmt::print("  {:>6}   {}\n", offset,
               hex_of(std::span(result.data).subspan(offset, std::min(word, result.data.size() - offset))));
}

}  // namespace rabbet::cli
