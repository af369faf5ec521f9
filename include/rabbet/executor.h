/* The contract between Rabbet and executors: what launches work that is not a kernel on Rabbet's threads,
 * such as a communication library or a device. They live in a package, and plugin.h's rules on versions and
 * ownership hold here too.
 *
 * Order: in each call of a model, Rabbet launches every node of an executor exactly once, in the order of the
 * graph, on the thread that made the call. That includes a node whose outputs nothing reads. */

#ifndef RABBET_EXECUTOR_H
#define RABBET_EXECUTOR_H

/* NOLINTBEGIN: this is C. */

#include "rabbet/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Collectives: Rabbet works out their shapes, and an executor only moves elements --------------------
 */

enum {
  RABBET_ALL_REDUCE = 1,
  RABBET_REDUCE = 2,    /* Only the peer writes its output. */
  RABBET_BROADCAST = 3, /* Only the peer reads its input, and only the others write their output. */
  RABBET_ALL_GATHER = 4,
  RABBET_REDUCE_SCATTER = 5,
  RABBET_ALL_TO_ALL = 6,
  RABBET_SEND = 7,   /* It has no output. */
  RABBET_RECEIVE = 8 /* It has no input. */
};

/* Its input and output are flat. Where one has a part for each member, the parts follow one another. The
 * ranks that take part must agree on all of this, but for the peer and the kind of a send and its receive. */
typedef struct RabbetCollective {
  size_t struct_size;
  int32_t kind;
  int32_t reduction;    /* RABBET_ADD, RABBET_MULTIPLY, RABBET_MIN or RABBET_MAX, which keep NaN; or 0. */
  RabbetDType dtype;    /* A reduction has 32 or 64 bits. */
  RabbetIntList group;  /* The ranks of its members. This process is one. */
  int64_t peer;         /* The root, or the other end, as a position in the group. */
  RabbetIntList counts; /* Elements: of each member's part, or of the whole if it has no parts. */
  RabbetIntList shape;  /* The whole as the user sees it. These two serve only to compare, and in messages. */
  RabbetIntList axes;
} RabbetCollective;

/* ---- An executor --------------------------------------------------------------------------------------- */

typedef struct RabbetSupportContext {
  size_t struct_size;
  RabbetHost* host;
  void* executor; /* RabbetExecutor's `state`, here and below. */
  const RabbetNode* node;
} RabbetSupportContext;

typedef struct RabbetPrepareContext {
  size_t struct_size;
  RabbetHost* host;
  void* executor;
  const RabbetCall* call;             /* One of these two is null. */
  const RabbetCollective* collective; /* The other lives until `release`. */

  void* prepared;         /* The function sets this, for `launch`, `wait` and `release`. */
  int64_t workspace_size; /* And this. It starts as 0. */
} RabbetPrepareContext;

typedef struct RabbetLaunchContext {
  size_t struct_size;
  RabbetHost* host;
  void* executor;
  void* prepared;
  const void* const* inputs; /* Dense, and in the order of the call's. They live until `wait` returns. */
  void* const* outputs;
  int64_t* counts; /* See count_axis. */
  char* workspace; /* Uninitialised, and aligned to 64 bytes. */
  void* stream;    /* Null with RABBET_HOST_MEMORY. `launch` may set it, for `wait`. */
} RabbetLaunchContext;

typedef struct RabbetEnterContext {
  size_t struct_size;
  RabbetHost* host;
  void* executor;
} RabbetEnterContext;

/* Where an executor expects its tensors. Rabbet refuses any other value until it can place tensors there. */
enum { RABBET_HOST_MEMORY = 0 };

typedef struct RabbetExecutor {
  size_t struct_size;
  const char* name;
  void* state;
  int32_t memory;
  int64_t rank; /* This process's place in the job. Both are 0 for an executor without collectives. */
  int64_t rank_count;
  size_t operator_count; /* Those that are no collectives, each with its ports, attributes and `shape`. */
  const RabbetOperator* const* operators;

  /* Once for each node, when a model loads. To decline it, fail with RABBET_UNSUPPORTED and the reason. */
  RabbetStatus (*supports)(RabbetSupportContext* context);
  /* For a node's sizes. Ranks prepare at different calls and may never launch, so it must not communicate. */
  RabbetStatus (*prepare)(RabbetPrepareContext* context);
  RabbetStatus (*launch)(RabbetLaunchContext* context);
  /* Follows each launch that succeeds, before any output is read. Null if `launch` finishes the work. */
  RabbetStatus (*wait)(RabbetLaunchContext* context);
  void (*release)(void* executor, void* prepared);

  /* Optional: around each call of a model that has nodes of this executor. A call that fails has left out
   * the rest of its launches. */
  RabbetStatus (*enter)(RabbetEnterContext* context);
  void (*leave)(void* executor, int32_t failed);
} RabbetExecutor;

/* ---- The plug-in --------------------------------------------------------------------------------------- */

typedef struct RabbetOption {
  const char* executor;
  const char* name;
  const char* value;
} RabbetOption;

typedef struct RabbetInitializeContext {
  size_t struct_size;
  RabbetHost* host;
  size_t option_count; /* Those that the user gave to the executors in the manifest. */
  const RabbetOption* options;

  void* plugin; /* The function sets this, for `list` and `finalize`. */
} RabbetInitializeContext;

/* No two of these functions run at once. After `finalize`, or after `initialize` has failed, `initialize` may
 * be called again. */
typedef struct RabbetExecutorPlugin {
  size_t struct_size;
  RabbetStatus (*initialize)(RabbetInitializeContext* context);
  /* Returns their number, and points to executors that live until `finalize`. */
  size_t (*list)(void* plugin, const RabbetExecutor* const** executors);
  void (*finalize)(void* plugin);
} RabbetExecutorPlugin;

/* A line of a manifest: the executor is asked about each node of this operator. */
#define RABBET_EXECUTES(executor, name) "executor " name " " executor "\n"

/* Defines the entry point and the manifest of a package that has only executors:
 *   RABBET_EXECUTOR_PACKAGE(RABBET_EXECUTES("npu", "Relu"), &plugin); */
#define RABBET_EXECUTOR_PACKAGE(manifest, plugin)                                                           \
  const RabbetPackage* rabbet_package(uint32_t host_abi_version) {                                          \
    static const RabbetPackage rabbet_table = {sizeof(RabbetPackage), RABBET_ABI_VERSION, 0, NULL, plugin}; \
    return host_abi_version >= RABBET_ABI_VERSION ? &rabbet_table : NULL;                                   \
  }                                                                                                         \
  RABBET_MANIFEST(manifest)

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
