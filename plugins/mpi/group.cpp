#include "group.hpp"

#include "rabbet/plugin.hpp"
#include "signature.hpp"

namespace rabbet::mpi {
namespace {

/// What every MPI has.
constexpr int tags = 32768;
/// So the history holds four collectives.
constexpr int bits_per_collective = 16;

}  // namespace

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  plugin::fail(RABBET_FAILED, text.data());
}

Group::Group(MPI_Comm world, std::span<const std::int64_t> members)
    : members_(members.begin(), members.end()) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group chosen = MPI_GROUP_NULL;
  check(MPI_Comm_group(world, &all));
  check(MPI_Group_incl(all, static_cast<int>(members_.size()), members_.data(), &chosen));
  check(MPI_Comm_create_group(world, chosen, static_cast<int>(mix(0, members) % tags), &data_));
  check(MPI_Comm_set_errhandler(data_, MPI_ERRORS_RETURN));
  check(MPI_Comm_dup(data_, &meetings_));
  MPI_Group_free(&chosen);
  MPI_Group_free(&all);
}

void Group::agree_on(const RabbetCollective& collective, std::uint64_t signature, std::uint64_t failures) {
  const std::uint64_t actual = mix(signature, failures);
  std::uint64_t& predicted = predictions_[(mix(0, history_) >> 32) % predictions_.size()];
  if (predicted != actual) compare(collective, {signature, failures, done_});
  predicted = actual;
  history_ = (history_ << bits_per_collective) ^ actual;
  ++done_;
}

template <class T>
std::vector<T> Group::gather(const T& own) const {
  std::vector<T> all(members_.size());
  check(MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, meetings_));
  return all;
}

void Group::compare(const RabbetCollective& collective, const Claim& own) const {
  const std::vector<Claim> claims = gather(own);
  const Claim& first = claims.front();
  const auto other = std::ranges::find_if(claims, [&](const Claim& claim) { return claim != first; });
  if (other == claims.end()) return;

  const auto position = other - claims.begin();
  const auto differ = [&](const auto& verb, const auto& a, const auto& b) {
    plugin::fail(RABBET_INVALID_INPUT, "the ranks disagree: rank ", members_.front(), verb, a, ", and rank ",
                 members_[position], verb, b);
  };
  if (first.failures != other->failures) differ(" has had failed calls: ", first.failures, other->failures);
  if (first.done != other->done) differ(" is at collective number ", first.done + 1, other->done + 1);
  std::array<char, 256> text{};
  describe(collective).copy(text.data(), text.size() - 1);
  const auto texts = gather(text);
  differ(" is at ", texts.front().data(), texts[position].data());
}

}  // namespace rabbet::mpi
