#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <vector>

namespace rabbet::mpi {

/// Sends and receives. MPI finishes a large send only when its receive has begun, so ranks that all send
/// first would wait for each other, and only past some size. A rank that waits here takes in what comes
/// meanwhile.
class Mailbox {
 public:
  struct Envelope {
    int peer;
    std::uint64_t signature;  ///< Its hash goes as the tag.
    MPI_Datatype type;
    int count;
  };

  /// All the ranks make it at the same point.
  explicit Mailbox(MPI_Comm world);

  void send(const Envelope& envelope, const void* elements);

  /// Takes the peer's next message, whatever that is. If it is another, returns its size in bytes.
  std::optional<std::size_t> receive(const Envelope& envelope, void* elements);

 private:
  struct Letter {
    int sender;
    int tag;
    std::vector<std::byte> bytes;
  };

  int tag_of(const Envelope& envelope) const;
  void keep(MPI_Message& message, const MPI_Status& status);

  MPI_Comm ranks_ = MPI_COMM_NULL;
  int largest_tag_ = 0;
  std::list<Letter> kept_;  ///< The oldest first.
};

}  // namespace rabbet::mpi
