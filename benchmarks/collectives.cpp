// What a collective costs in a graph, beside the bare MPI call. `./dev bench-ranks` runs it on two ranks.
// Google Benchmark cannot time these: each rank would choose its own number of calls.

#include <fmt/core.h>
#include <mpi.h>

#include <chrono>

#include "base/algorithm.hpp"
#include "graph/editing.hpp"
#include "jit/engine.hpp"
#include "ops/registry.hpp"

namespace rabbet {
namespace {

constexpr int ranks = 2;
constexpr int rounds = 15;
constexpr int calls_in_a_round = 100;
/// So many in one graph make the cost of the call around them small.
constexpr int many = 16;

struct Buffers {
  std::vector<float> in;
  std::vector<float> out;
  int count;
  int rank;
};

struct Case {
  std::string_view name;
  void (*bare)(Buffers&, int turn);
};

constexpr auto cases = std::to_array<Case>({
    {"AllReduce",
     [](Buffers& b, int) {
       MPI_Allreduce(b.in.data(), b.out.data(), b.count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
     }},
    {"Reduce",
     [](Buffers& b, int turn) {
       MPI_Reduce(b.in.data(), b.out.data(), b.count, MPI_FLOAT, MPI_SUM, turn, MPI_COMM_WORLD);
     }},
    {"Broadcast",
     [](Buffers& b, int turn) {
       MPI_Bcast((b.rank == turn ? b.in : b.out).data(), b.count, MPI_FLOAT, turn, MPI_COMM_WORLD);
     }},
    {"AllGather",
     [](Buffers& b, int) {
       MPI_Allgather(b.in.data(), b.count, MPI_FLOAT, b.out.data(), b.count, MPI_FLOAT, MPI_COMM_WORLD);
     }},
    {"ReduceScatter",
     [](Buffers& b, int) {
       const std::array counts{b.count / ranks, b.count / ranks};
       MPI_Reduce_scatter(b.in.data(), b.out.data(), counts.data(), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
     }},
    {"AllToAll",
     [](Buffers& b, int) {
       MPI_Alltoall(b.in.data(), b.count / ranks, MPI_FLOAT, b.out.data(), b.count / ranks, MPI_FLOAT,
                    MPI_COMM_WORLD);
     }},
    {"Send",
     [](Buffers& b, int turn) {
       b.rank == turn
           ? MPI_Send(b.in.data(), b.count, MPI_FLOAT, 1 - b.rank, 0, MPI_COMM_WORLD)
           : MPI_Recv(b.out.data(), b.count, MPI_FLOAT, turn, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
     }},
});

/// Collectives on one input, in which the ranks take turns as the root or the sender. Nothing reads them.
graph::Model graph_of(std::string_view name, int nodes, int first_turn, const Buffers& buffers) {
  graph::Model model;
  const auto constant = [&](std::int64_t number) {
    return graph::add_constant(model, Tensor::borrow(DType::I64, {1}, &number));
  };
  model.main.inputs = {graph::add_value(model, "x")};
  for (const int id : count_to(nodes)) {
    const int turn = (first_turn + id) % ranks;
    graph::Node& node = model.main.nodes.emplace_back(ops::node_for(fmt::format("rabbet.{}", name)));
    node.id = model.node_count++;
    node.inputs = model.main.inputs;
    if (name == "Reduce" || name == "Broadcast") node.attributes["root"] = turn;
    if (name != "Send") continue;
    node.inputs.push_back(constant(1 - buffers.rank));
    if (turn == buffers.rank) continue;
    node.op_type = "Receive";
    node.inputs.front() = constant(buffers.count);
  }
  return model;
}

/// In microseconds for each collective.
double time_round(const auto& make_many) {
  MPI_Barrier(MPI_COMM_WORLD);
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls_in_a_round; ++i) make_many();
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  return taken.count() / (calls_in_a_round * many);
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void measure(const Case& collective, int count, int rank) {
  Buffers buffers{std::vector<float>(count, 1), std::vector<float>(std::size_t{ranks} * count), count, rank};
  const std::array inputs{Tensor::borrow(DType::F32, {count}, buffers.in.data())};
  const Options options{.threads = 1, .cache_dir = "", .specialize = false};
  jit::Engine all(graph_of(collective.name, many, 0, buffers), options);
  jit::Engine even(graph_of(collective.name, 1, 0, buffers), options);
  jit::Engine odd(graph_of(collective.name, 1, 1, buffers), options);

  std::vector<double> bare;
  std::vector<double> in_graph;
  std::vector<double> alone;
  for (int round = 0; round < rounds; ++round) {
    bare.push_back(time_round([&] {
      for (int i = 0; i < many; ++i) collective.bare(buffers, i % ranks);
    }));
    in_graph.push_back(time_round([&] { all.run(inputs); }) - bare.back());
    alone.push_back(time_round([&] {
                      for (int i = 0; i < many; ++i) (i % ranks == 0 ? even : odd).run(inputs);
                    }) -
                    bare.back());
  }
  if (rank == 0) {
    fmt::print("{:<14}{:>8}{:>10.2f}{:>+12.2f}{:>+19.2f}\n", collective.name, count, median(bare),
               median(in_graph), median(alone));
  }
}

}  // namespace
}  // namespace rabbet

int main() {
  int threading = 0;
  int rank = 0;
  int count = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  if (count != rabbet::ranks) {
    std::fputs("usage: mpirun -n 2 rabbet_collective_costs\n", stderr);
    return 2;
  }
  if (rank == 0) std::puts("microseconds    floats      bare  in a graph  as a call's only one");
  for (const int floats : {16, 512, 16384}) {
    for (const rabbet::Case& collective : rabbet::cases) rabbet::measure(collective, floats, rank);
  }
  MPI_Finalize();
}
