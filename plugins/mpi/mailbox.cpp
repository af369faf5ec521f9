#include "mailbox.hpp"

#include <algorithm>
#include <climits>

#include "group.hpp"

namespace rabbet::mpi {
namespace {

std::size_t bytes_in(const MPI_Status& status) {
  MPI_Count bytes = 0;
  check(MPI_Get_elements_x(&status, MPI_BYTE, &bytes));
  return bytes;
}

std::size_t bytes_in(const Mailbox::Envelope& envelope) {
  int size = 0;
  check(MPI_Type_size(envelope.type, &size));
  return static_cast<std::size_t>(envelope.count) * size;
}

}  // namespace

Mailbox::Mailbox(MPI_Comm world) {
  check(MPI_Comm_dup(world, &ranks_));
  int* largest_tag = nullptr;
  int is_there = 0;
  check(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&largest_tag), &is_there));
  largest_tag_ = *largest_tag;
}

int Mailbox::tag_of(const Envelope& envelope) const {
  return static_cast<int>((envelope.signature >> 32) % largest_tag_);
}

void Mailbox::keep(MPI_Message& message, const MPI_Status& status) {
  Letter& letter =
      kept_.emplace_back(Letter{status.MPI_SOURCE, status.MPI_TAG, std::vector<std::byte>(bytes_in(status))});
  // Past this size MPI reports that the message does not fit.
  const auto count = static_cast<int>(std::min<std::size_t>(letter.bytes.size(), INT_MAX));
  check(MPI_Mrecv(letter.bytes.data(), count, MPI_BYTE, &message, MPI_STATUS_IGNORE));
}

void Mailbox::send(const Envelope& envelope, const void* elements) {
  MPI_Request request = MPI_REQUEST_NULL;
  check(
      MPI_Isend(elements, envelope.count, envelope.type, envelope.peer, tag_of(envelope), ranks_, &request));
  for (;;) {
    MPI_Status status{};
    int is_sent = 0;
    int has_come = 0;
    // In this order, so that the answer to this very message is not taken for one that is in the way.
    check(MPI_Test(&request, &is_sent, MPI_STATUS_IGNORE));
    if (is_sent == 0) check(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, ranks_, &has_come, &status));
    if (has_come != 0) check(MPI_Test(&request, &is_sent, MPI_STATUS_IGNORE));
    if (is_sent != 0) return;
    if (has_come == 0) continue;
    MPI_Message message = MPI_MESSAGE_NULL;
    check(MPI_Mprobe(status.MPI_SOURCE, MPI_ANY_TAG, ranks_, &message, &status));
    keep(message, status);
  }
}

std::optional<std::size_t> Mailbox::receive(const Envelope& envelope, void* elements) {
  const auto fits = [&](int tag, std::size_t bytes) {
    return tag == tag_of(envelope) && bytes == bytes_in(envelope);
  };
  auto letter = std::ranges::find(kept_, envelope.peer, &Letter::sender);
  if (letter == kept_.end()) {
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status{};
    check(MPI_Mprobe(envelope.peer, MPI_ANY_TAG, ranks_, &message, &status));
    if (fits(status.MPI_TAG, bytes_in(status))) {
      check(MPI_Mrecv(elements, envelope.count, envelope.type, &message, MPI_STATUS_IGNORE));
      return std::nullopt;
    }
    keep(message, status);
    --letter;
  }
  const Letter taken = std::move(*letter);
  kept_.erase(letter);
  if (!fits(taken.tag, taken.bytes.size())) return taken.bytes.size();
  std::ranges::copy(taken.bytes, static_cast<std::byte*>(elements));
  return std::nullopt;
}

}  // namespace rabbet::mpi
