/* Rabbet from C, and from any language that can call it. Link librabbet.so.
 *
 * Versions: a struct starts with `struct_size`, only ever grows at its end, and is passed by pointer. In one
 * that you make, set `struct_size` to its sizeof, and leave zero what you do not need.
 * Ownership: what you pass in stays yours, and is needed only until the function returns. A model and a set
 * of results are yours to free, and own all that is read from them.
 * Threads: any number may use one model at once. */

#ifndef RABBET_H
#define RABBET_H

/* NOLINTBEGIN: this is C. */

#include "rabbet/plugin.h" /* RabbetStatus and RabbetDType. */

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Why this thread's latest failure happened. The text lives until its next one. */
const char* rabbet_last_error(void);

/* ---- Models -------------------------------------------------------------------------------------------- */

typedef struct RabbetModel RabbetModel;

/* Zero is the default of each. rabbet/options.hpp says what they mean. */
typedef struct RabbetOptions {
  size_t struct_size;
  int32_t threads;
  int32_t never_specialize;
  const char* target;
  const char* cache_dir; /* "" turns the cache off. */
  int64_t max_variants;
  int64_t max_code_bytes;
  const char* precision;
  int64_t extend_in_place; /* If not 0, a result that you feed back is followed by strided ones. */
} RabbetOptions;

/* `options` may be NULL. After a failure `*model` is NULL. */
RabbetStatus rabbet_load_file(const char* path, const RabbetOptions* options, RabbetModel** model);
RabbetStatus rabbet_load_bytes(const void* onnx, size_t size, const RabbetOptions* options,
                               RabbetModel** model);
/* No call may be using it. NULL is allowed. */
void rabbet_free_model(RabbetModel* model);

/* An input or output, as the model declares it. */
typedef struct RabbetTensorInfo {
  size_t struct_size;
  const char* name;
  RabbetDType dtype; /* 0 for an output that declares none. */
  int32_t has_rank;  /* If not, `rank` is 0. */
  size_t rank;
  const int64_t* shape; /* -1 where the size may change from call to call. */
  int32_t is_sequence;  /* Then the dtype and the shape are those of each item. */
  int32_t is_optional;
} RabbetTensorInfo;

/* NULL past the last one. */
const RabbetTensorInfo* rabbet_input(const RabbetModel* model, size_t index);
const RabbetTensorInfo* rabbet_output(const RabbetModel* model, size_t index);

/* The value of one of the file's metadata_props, or NULL if it has no such key. */
const char* rabbet_metadata(const RabbetModel* model, const char* key);

/* ---- Calls --------------------------------------------------------------------------------------------- */

/* The dtypes of values that ONNX does not count as tensors. */
enum {
  RABBET_SEQUENCE = 128, /* It has one axis, and each element is a const RabbetTensor*. */
  RABBET_NOTHING = 129   /* An optional without a value. One with a value is just that value. */
};

typedef struct RabbetTensor {
  size_t struct_size;
  RabbetDType dtype;
  size_t rank;
  const int64_t* shape;
  const int64_t* strides; /* In elements, and may be zero or negative. NULL in an input means dense. */
  const void* data;
} RabbetTensor;

typedef struct RabbetResults RabbetResults;

/* Takes tensors in the order of rabbet_input, and reads them in place. After a failure `*results` is NULL,
 * and the model stays usable. */
RabbetStatus rabbet_run(const RabbetModel* model, const RabbetTensor* const* inputs, size_t input_count,
                        RabbetResults** results);
/* In the order of rabbet_output, and NULL past the last one. It can be an input of a call, and is dense
 * unless `extend_in_place` is set. */
const RabbetTensor* rabbet_result(const RabbetResults* results, size_t index);
/* Results may outlive their model. NULL is allowed. */
void rabbet_free_results(RabbetResults* results);

/* rabbet/options.hpp says what each counts. */
typedef struct RabbetStats {
  size_t struct_size;
  int64_t compiles;
  int64_t specializations;
  int64_t disk_hits;
  int64_t guard_misses;
  int64_t evictions;
  int64_t slices;
  int64_t variants;
} RabbetStats;

/* Fills the fields that `stats->struct_size` covers. */
RabbetStatus rabbet_stats(const RabbetModel* model, RabbetStats* stats);
/* Blocks until background compiles and cache writes are done. */
RabbetStatus rabbet_wait(const RabbetModel* model);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
