/* The contract between Rabbet and an operator package. A package includes this file and links nothing.
 *
 * Versions: a struct that starts with `struct_size` only ever grows at its end, and is passed by pointer.
 * Ownership: all that a context points to is the host's, and lives until the function returns. All that a
 * package's table points to is the package's, and lives until the library is closed.
 * Threads: any function may be called from several at once. */

#ifndef RABBET_PLUGIN_H
#define RABBET_PLUGIN_H

/* NOLINTBEGIN: this is C. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RABBET_ABI_VERSION 1

typedef int32_t RabbetStatus;
enum {
  RABBET_OK = 0,
  RABBET_INVALID_INPUT = 1, /* The tensors break a rule of the operator. */
  RABBET_INVALID_MODEL = 2, /* The attributes do. */
  RABBET_UNSUPPORTED = 3,
  RABBET_OUT_OF_MEMORY = 4,
  RABBET_FAILED = 5 /* A bug. */
};

/* Numbered as in ONNX. An element of fewer than 8 bits lies in the low bits of its own byte. */
typedef int32_t RabbetDType;
enum {
  RABBET_F32 = 1,
  RABBET_U8 = 2,
  RABBET_I8 = 3,
  RABBET_U16 = 4,
  RABBET_I16 = 5,
  RABBET_I32 = 6,
  RABBET_I64 = 7,
  RABBET_UTF8 = 8, /* A const char* that ends with a zero. In an input, NULL is the empty string. */
  RABBET_BOOL = 9,
  RABBET_F16 = 10,
  RABBET_F64 = 11,
  RABBET_U32 = 12,
  RABBET_U64 = 13,
  RABBET_BF16 = 16,
  RABBET_F8E4M3FN = 17,
  RABBET_F8E4M3FNUZ = 18,
  RABBET_F8E5M2 = 19,
  RABBET_F8E5M2FNUZ = 20,
  RABBET_U4 = 21,
  RABBET_I4 = 22,
  RABBET_F4E2M1 = 23,
  RABBET_F8E8M0 = 24,
  RABBET_U2 = 25,
  RABBET_I2 = 26,
  RABBET_F6E2M3 = 27,
  RABBET_F6E3M2 = 28
};

enum { RABBET_LOG_INFO = 0, RABBET_LOG_WARNING = 1 };

/* The services of every phase. Each context adds those of its own. If a service fails, so does the function
 * that called it, whatever it returns. */
typedef struct RabbetHost {
  size_t struct_size;
  /* Copies the message for the user, and gives `status` back for the function to return. */
  RabbetStatus (*fail)(struct RabbetHost* host, RabbetStatus status, const char* message);
  void (*log)(struct RabbetHost* host, int32_t level, const char* message);
} RabbetHost;

/* ---- The node ------------------------------------------------------------------------------------------ */

enum {
  RABBET_INT = 1,
  RABBET_BOOLEAN = 2, /* An int64_t of 0 or 1. ONNX has none, and gives RABBET_INT. */
  RABBET_FLOAT = 3,   /* A double. */
  RABBET_STRING = 4,  /* A const char*. */
  RABBET_INTS = 5,
  RABBET_BOOLEANS = 6,
  RABBET_FLOATS = 7,
  RABBET_STRINGS = 8,
  RABBET_INT_LISTS = 9 /* Each a RabbetIntList. */
};

typedef struct RabbetIntList {
  size_t count;
  const int64_t* values;
} RabbetIntList;

typedef struct RabbetAttribute {
  size_t struct_size;
  const char* name;
  int32_t kind;
  size_t count; /* 1 unless it is a list. */
  const void* values;
} RabbetAttribute;

typedef struct RabbetNode {
  size_t struct_size;
  const char* name;
  const char* type; /* As RabbetOperator's name. */
  int64_t opset;    /* The version of its domain that the model imports. */
  size_t attribute_count;
  const RabbetAttribute* const* attributes;
} RabbetNode;

/* ---- Shapes: once for each compile --------------------------------------------------------------------- */

/* An integer that may differ from call to call. {n, 0} is the constant n. A condition is 0 or 1. */
typedef struct RabbetSize {
  int64_t hint; /* Its value in the call being traced: for messages, never for decisions. */
  uint64_t id;
} RabbetSize;

enum {
  RABBET_ADD = 1,
  RABBET_SUBTRACT = 2,
  RABBET_MULTIPLY = 3,
  RABBET_DIVIDE = 4, /* Rounds down. The divisor must be positive. */
  RABBET_MODULO = 5,
  RABBET_MIN = 6,
  RABBET_MAX = 7,
  RABBET_EQUAL = 8,
  RABBET_LESS = 9,
  RABBET_LESS_EQUAL = 10
};

typedef struct RabbetSymbolicInput {
  size_t struct_size;
  size_t index;    /* Among the inputs that the operator declares. */
  size_t instance; /* 0 unless that input is repeated. */
  RabbetDType dtype;
  size_t rank;
  const RabbetSize* shape;
  size_t value_count; /* 0 unless it is RABBET_NEEDED and holds integers or bools. */
  const RabbetSize* values;
} RabbetSymbolicInput;

typedef struct RabbetShapeContext {
  size_t struct_size;
  RabbetHost* host;
  const RabbetNode* node;
  size_t input_count; /* Of those that are there. */
  const RabbetSymbolicInput* const* inputs;
  size_t output_count; /* Positions, with each instance of a repeated output. */

  RabbetSize (*apply)(struct RabbetShapeContext* context, int32_t operation, RabbetSize a, RabbetSize b);
  /* Whether the condition holds. A call in which it turns out otherwise compiles again. */
  int32_t (*expect)(struct RabbetShapeContext* context, RabbetSize condition);
  /* The exact value, so every other value compiles again: for axes, not for sizes. */
  int64_t (*pin)(struct RabbetShapeContext* context, RabbetSize size);
  RabbetStatus (*set_output)(struct RabbetShapeContext* context, size_t position, RabbetDType dtype,
                             size_t rank, const RabbetSize* shape);
  /* For a size that depends on data. The size that set_output gave this axis is only a bound: the kernel sees
   * a tensor of that size, fills the start of the axis, and writes how much it filled to counts[counter]. */
  RabbetStatus (*count_axis)(struct RabbetShapeContext* context, size_t position, size_t axis,
                             size_t counter);
} RabbetShapeContext;

/* ---- Parsing: once for each model. Tiling: once for each shape ----------------------------------------- */

/* Sizes are in bytes. What a processor lacks is 0. */
typedef struct RabbetPlatform {
  size_t struct_size;
  const char* name;
  const char* family;
  int64_t cores; /* How many blocks run at once. */
  int64_t cube_cores;
  int64_t vector_cores;
  int64_t vector_bytes;
  int64_t vector_registers;
  int64_t ub_bytes; /* The memory that a core has to itself: the unified buffer, or a CPU's private cache. */
  int64_t l1_bytes;
  int64_t l0a_bytes;
  int64_t l0b_bytes;
  int64_t l0c_bytes;
  int64_t l2_bytes;
} RabbetPlatform;

typedef struct RabbetParseContext {
  size_t struct_size;
  RabbetHost* host;
  const char* type;
  const char* text; /* Never null. */
  const RabbetPlatform* platform;

  /* Copies the bytes, which every tiling then gets. */
  RabbetStatus (*set_compile_info)(struct RabbetParseContext* context, const void* bytes, size_t size);
} RabbetParseContext;

/* An input or an output. In a model it is dense, and both its formats are "ND". */
typedef struct RabbetArgument {
  size_t struct_size;
  size_t index;
  size_t instance;
  RabbetDType dtype;
  size_t rank;
  const int64_t* shape;
  const char* format;
  size_t stored_rank;
  const int64_t* stored_shape;
  const char* stored_format;
  const void* values; /* The elements of an input that is RABBET_NEEDED, or else null. */
} RabbetArgument;

/* A node with its sizes. It lists only the inputs and outputs that are there. */
typedef struct RabbetCall {
  size_t struct_size;
  const RabbetNode* node;
  size_t input_count;
  const RabbetArgument* const* inputs;
  size_t output_count;
  const RabbetArgument* const* outputs;
} RabbetCall;

typedef struct RabbetTilingContext {
  size_t struct_size;
  RabbetHost* host;
  const RabbetCall* call;
  const RabbetPlatform* platform;
  const void* compile_info;
  size_t compile_info_size;
  size_t data_capacity;

  uint64_t key;        /* The function sets this to choose the kernel. It starts as 0. */
  int64_t block_count; /* And this. It starts as 1. */
  RabbetStatus (*append_data)(struct RabbetTilingContext* context, const void* bytes, size_t size);
  RabbetStatus (*add_workspace)(struct RabbetTilingContext* context, int64_t size);
} RabbetTilingContext;

/* ---- Kernels: once for each block of each call --------------------------------------------------------- */

/* Blocks run in any order, on any of Rabbet's threads, and must not wait for each other. */
typedef struct RabbetKernelContext {
  size_t struct_size;
  RabbetHost* host;
  const RabbetCall* call;
  const void* const* inputs; /* In the order of the call's. */
  void* const* outputs;
  int64_t* counts; /* See count_axis. */
  int64_t block;
  int64_t block_count;
  const void* data; /* What the tiling appended. */
  size_t data_size;
  char* workspace; /* Uninitialised, and shared by the blocks. */
  size_t workspace_count;
  const int64_t* workspace_offsets; /* Of each that the tiling added. All are aligned to 64 bytes. */

  /* A copy of the text that lives as long as an output needs it, or NULL if that fails. Each string that a
   * kernel writes must come from here, or from one of its inputs. */
  const char* (*keep_string)(struct RabbetKernelContext* context, const char* text, size_t size);
} RabbetKernelContext;

/* ---- The package --------------------------------------------------------------------------------------- */

enum {
  RABBET_OPTIONAL = 1,
  RABBET_REPEATED = 2, /* In a model, only the last can be. */
  RABBET_NEEDED = 4    /* The shape and tiling functions read this input's elements. */
};

/* An input or output, as an operator declares it. */
typedef struct RabbetPort {
  const char* name;
  uint32_t flags;
} RabbetPort;

typedef struct RabbetKernel {
  uint64_t key;
  RabbetStatus (*run)(RabbetKernelContext* context);
} RabbetKernel;

/* An entry of a tiling library needs only `name`, `tiling_version` and `tile`. */
typedef struct RabbetOperator {
  size_t struct_size;
  const char* name;        /* "com.example.Scale"; or "TopK", to override one of ONNX's own. */
  uint32_t tiling_version; /* Of the meaning of its keys, tiling data and workspaces. */
  size_t input_count;
  const RabbetPort* inputs;
  size_t output_count;
  const RabbetPort* outputs;
  size_t attribute_count; /* A node with any other attribute is refused. */
  const char* const* attributes;
  RabbetStatus (*shape)(RabbetShapeContext* context);
  RabbetStatus (*parse)(RabbetParseContext* context); /* Optional. */
  const char* compile_text;                           /* What `parse` reads in a model. Optional. */
  RabbetStatus (*tile)(RabbetTilingContext* context);
  size_t kernel_count;
  const RabbetKernel* kernels;
} RabbetOperator;

typedef struct RabbetPackage {
  size_t struct_size;
  uint32_t abi_version;
  size_t operator_count;
  const RabbetOperator* const* operators;
  const struct RabbetExecutorPlugin* executors; /* Optional. See executor.h. */
} RabbetPackage;

/* The one function that a library exports. It returns null to a host that is too old. */
__attribute__((visibility("default"))) const RabbetPackage* rabbet_package(uint32_t host_abi_version);

/* The lines of a manifest. Write them one after another, without commas. */
#define RABBET_SERVES(name, tiling_version) "operator " name " " RABBET_TEXT(tiling_version) "\n"
#define RABBET_TILES(name, tiling_version) "tiling " name " " RABBET_TEXT(tiling_version) "\n"
#define RABBET_TEXT(number) #number

#define RABBET_NOTE_OWNER "Rabbet"
#define RABBET_NOTE_MANIFEST 1

/* Puts the manifest in an ELF note, from which Rabbet learns what a library has without running it. */
#define RABBET_MANIFEST(lines)                                                              \
  __attribute__((section(".note.rabbet"), used, aligned(4))) static const struct {          \
    uint32_t owner_size, size, type;                                                        \
    char owner[8];                                                                          \
    uint32_t abi_version;                                                                   \
    char text[(sizeof(lines) + 3) / 4 * 4];                                                 \
  } rabbet_manifest = {sizeof(RABBET_NOTE_OWNER), 4 + sizeof(lines),  RABBET_NOTE_MANIFEST, \
                       RABBET_NOTE_OWNER,         RABBET_ABI_VERSION, lines}

/* Defines the entry point and the manifest. The other arguments point to the operators:
 *   RABBET_PACKAGE(RABBET_SERVES("com.example.Scale", 1), &scale); */
#define RABBET_PACKAGE(manifest, ...)                                                              \
  const RabbetPackage* rabbet_package(uint32_t host_abi_version) {                                 \
    static const RabbetOperator* const rabbet_operators[] = {__VA_ARGS__};                         \
    static const RabbetPackage rabbet_table = {sizeof(RabbetPackage), RABBET_ABI_VERSION,          \
                                               sizeof rabbet_operators / sizeof *rabbet_operators, \
                                               rabbet_operators, NULL};                            \
    return host_abi_version >= RABBET_ABI_VERSION ? &rabbet_table : NULL;                          \
  }                                                                                                \
  RABBET_MANIFEST(manifest)

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
