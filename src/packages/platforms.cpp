#include "packages/platforms.hpp"

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "packages/ini.hpp"
#include "rabbet/tiling_bench.hpp"

namespace rabbet {
namespace {

constexpr std::int64_t kib = 1 << 10;
constexpr std::int64_t mib = 1 << 20;

/// Each has eight cores here, so that a test gives the same on every machine.
struct Cpu {
  const char* name;
  const char* target;
  std::int64_t private_cache_kib;
};
constexpr int named_cpu_cores = 8;
constexpr std::array cpus{
    Cpu{"haswell", "avx2", 256}, Cpu{"skylake-sp", "avx512", 1024}, Cpu{"sapphire-rapids", "avx512", 2048},
    Cpu{"zen3", "avx2", 512},    Cpu{"zen4", "avx512", 1024},       Cpu{"zen5", "avx512", 1024}};

struct Chip {
  const char* name;
  const char* family;
  std::int64_t ai_cores, vector_cores, ub_kib, l1_kib, l0c_kib, l2_mib;
};
constexpr std::int64_t l0_operand_kib = 64;
constexpr std::array chips{
    Chip{"Ascend310P3", "Ascend310P", 8, 7, 256, 1024, 256, 16},
    Chip{"Ascend310B1", "Ascend310B", 1, 1, 248, 1024, 128, 4},
    Chip{"Ascend910A", "Ascend910", 32, 0, 256, 1024, 256, 32},
    Chip{"Ascend910B1", "Ascend910B", 24, 48, 192, 512, 128, 192},
    Chip{"Ascend910B3", "Ascend910B", 20, 40, 192, 512, 128, 192},
    Chip{"Ascend910B4", "Ascend910B", 20, 40, 192, 512, 128, 96},
    Chip{"Ascend910_9391", "Ascend910_93", 24, 48, 192, 512, 128, 192},
    Chip{"Ascend950PR_9599", "Ascend950", 36, 72, 248, 512, 256, 128},
};

/// From the chip as it is built, with its AI cores as `cores`, to the chip as CANN shows it to a tiling.
tiling::Platform as_tiling_sees(tiling::Platform chip) {
  constexpr std::int64_t reserved_bytes = 256;
  if (chip.family != "Ascend310P" && chip.family != "Ascend910") chip.cores = chip.vector_cores;
  if (chip.family == "Ascend910B" || chip.family == "Ascend910_93") {
    for (std::int64_t* bytes : {&chip.ub_bytes, &chip.l1_bytes})
      *bytes = std::max<std::int64_t>(*bytes - reserved_bytes, 0);
  }
  return chip;
}

tiling::Platform describe(const Chip& chip) {
  return as_tiling_sees({.name = chip.name,
                         .family = chip.family,
                         .cores = chip.ai_cores,
                         .cube_cores = chip.ai_cores,
                         .vector_cores = chip.vector_cores,
                         .ub_bytes = chip.ub_kib * kib,
                         .l1_bytes = chip.l1_kib * kib,
                         .l0a_bytes = l0_operand_kib * kib,
                         .l0b_bytes = l0_operand_kib * kib,
                         .l0c_bytes = chip.l0c_kib * kib,
                         .l2_bytes = chip.l2_mib * mib});
}

tiling::Platform describe(const Cpu& cpu) {
  tiling::Platform platform = packages::describe_cpu(Platform::named(cpu.target), named_cpu_cores);
  platform.name = cpu.name;
  platform.ub_bytes = cpu.private_cache_kib * kib;
  return platform;
}

tiling::Platform describe(const packages::Ini& ini) {
  const auto text = [&](const char* key) {
    const auto* entry = ini.find("version", key);
    if (entry == nullptr || entry->value.empty()) invalid_input("[version] has no {}", key);
    return entry->value;
  };
  const auto number = [&](const char* section, const char* key, std::int64_t fallback = 0) {
    const auto* entry = ini.find(section, key);
    if (entry == nullptr || entry->value.empty()) return fallback;
    const std::int64_t value = parse_number<std::int64_t>(entry->value).value_or(-1);
    if (value < 0)
      invalid_input("line {}: expected plain digits as {}, not '{}'", entry->line, key, entry->value);
    return value;
  };
  const std::int64_t ai_cores = number("SoCInfo", "ai_core_cnt");
  tiling::Platform platform = as_tiling_sees({.name = text("SoC_version"),
                                              .family = text("Short_SoC_version"),
                                              .cores = ai_cores,
                                              .cube_cores = number("SoCInfo", "cube_core_cnt", ai_cores),
                                              .vector_cores = number("SoCInfo", "vector_core_cnt"),
                                              .ub_bytes = number("AICoreSpec", "ub_size"),
                                              .l1_bytes = number("AICoreSpec", "l1_size"),
                                              .l0a_bytes = number("AICoreSpec", "l0_a_size"),
                                              .l0b_bytes = number("AICoreSpec", "l0_b_size"),
                                              .l0c_bytes = number("AICoreSpec", "l0_c_size"),
                                              .l2_bytes = number("SoCInfo", "l2_size")});
  if (platform.cores == 0) invalid_input("[SoCInfo] counts no cores for the family {}", platform.family);
  if (platform.ub_bytes == 0) invalid_input("[AICoreSpec] has no ub_size");
  return platform;
}

}  // namespace

tiling::Platform packages::describe_cpu(const Platform& target, int threads) {
  return {.name = target.name,
          .family = "cpu",
          .cores = threads,
          .vector_cores = threads,
          .vector_bytes = target.vector_bytes,
          .vector_registers = target.vector_registers,
          .ub_bytes = private_cache_bytes()};
}

std::vector<std::string> tiling::platform_names() {
  std::vector<std::string> names{"host"};
  append(names, map_to_vector(cpus, &Cpu::name));
  append(names, map_to_vector(chips, &Chip::name));
  return names;
}

tiling::Platform tiling::platform(std::string_view name) {
  if (name == "host") return packages::describe_cpu(rabbet::Platform::named(""), available_cpus());
  for (const Cpu& cpu : cpus) {
    if (name == cpu.name) return describe(cpu);
  }
  for (const Chip& chip : chips) {
    if (name == chip.name) return describe(chip);
  }
  if (std::error_code error; !std::filesystem::exists(name, error))
    invalid_input("unknown platform '{}': expected an .ini file or one of {}", name,
                  join(platform_names(), ", ", std::identity()));
  try {
    return describe(packages::Ini(name));
  } catch (const Error& error) {
    invalid_input("the platform '{}': {}", name, error.what());
  }
}

}  // namespace rabbet
