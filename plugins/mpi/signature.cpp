#include "signature.hpp"

#include <array>

#include "elements.hpp"

namespace rabbet::mpi {
namespace {

std::string to_string(const RabbetIntList& list) {
  std::string text;
  for (const std::int64_t value : values_of(list)) text += (text.empty() ? "" : ", ") + std::to_string(value);
  return "[" + text + "]";
}

std::string_view name_of_reduction(std::int32_t reduction) {
  switch (reduction) {
    case RABBET_ADD: return " (sum)";
    case RABBET_MULTIPLY: return " (product)";
    case RABBET_MIN: return " (min)";
    case RABBET_MAX: return " (max)";
    default: return "";
  }
}

}  // namespace

std::uint64_t mix(std::uint64_t hash, std::span<const std::int64_t> values) {
  for (const std::int64_t value : values) hash = mix(hash, value);
  return mix(hash, values.size());
}

std::uint64_t signature_of(const RabbetCollective& collective) {
  const std::uint64_t tensor = mix(mix(0, collective.dtype), values_of(collective.shape));
  if (is_point_to_point(collective)) return tensor;
  const std::array<std::int64_t, 3> scalars{collective.kind, collective.reduction, collective.peer};
  return mix(mix(mix(tensor, scalars), values_of(collective.counts)), values_of(collective.axes));
}

std::string describe(const RabbetCollective& collective) {
  constexpr std::array kinds{"",         "AllReduce", "Reduce", "Broadcast", "AllGather", "ReduceScatter",
                             "AllToAll", "Send",      "Receive"};
  std::string text = kinds[collective.kind];
  text.append(name_of_reduction(collective.reduction))
      .append(" of ")
      .append(element_of(collective.dtype).name)
      .append(" " + to_string(collective.shape));
  if (collective.axes.count > 0)
    return text + " along " + to_string(collective.axes) + " in parts of " + to_string(collective.counts) +
           " elements";
  if (collective.kind == RABBET_ALL_REDUCE) return text;
  const bool goes_to_peer = collective.kind == RABBET_REDUCE || collective.kind == RABBET_SEND;
  return text + (goes_to_peer ? " to rank " : " from rank ") +
         std::to_string(collective.group.values[collective.peer]);
}

}  // namespace rabbet::mpi
