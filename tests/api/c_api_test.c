/* The C API, used from C99. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rabbet/rabbet.h"

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s failed; the last error is '%s'\n", line, condition, rabbet_last_error());
  exit(EXIT_FAILURE);
}

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_FAILS(call, status, words) CHECK((call) == (status) && strstr(rabbet_last_error(), words))

/* y = Neg(x). Each field of the protobuf is a tag, a length and the contents. */
static const char negation[] =
    "\010\012"                                  /* ir_version 10 */
    "\102\002\020\025"                          /* opset 21 */
    "\162\014\012\004kind\022\004test"          /* metadata */
    "\072\050"                                  /* the graph: */
    "\012\013\012\001x\022\001y\042\003Neg"     /* its node */
    "\132\024\012\001x\022\017\012\015\010\001" /* its input, of floats */
    "\022\011\012\003\022\001n\012\002\010\002" /* and of shape [n, 2] */
    "\142\003\012\001y";                        /* its output, of no stated type */

/* y = Identity(x), of an optional sequence of strings. */
static const char passing[] =
    "\010\012\102\002\020\025"
    "\072\052"
    "\012\020\012\001x\022\001y\042\010Identity"
    "\132\021\012\001x\022\014\112\012\012\010\042\006\012\004\012\002\010\010"
    "\142\003\012\001y";

static const RabbetOptions no_cache = {.struct_size = sizeof(RabbetOptions), .threads = 1, .cache_dir = ""};
static const float numbers[] = {1, 2, 3, 4, 5, 6};
static const int64_t three_by_two[] = {3, 2};
static const RabbetTensor matrix = {.struct_size = sizeof(RabbetTensor),
                                    .dtype = RABBET_F32,
                                    .rank = 2,
                                    .shape = three_by_two,
                                    .data = numbers};

static RabbetStatus load(const RabbetOptions* options, RabbetModel** model) {
  return rabbet_load_bytes(negation, sizeof(negation) - 1, options, model);
}

static RabbetStatus run(const RabbetModel* model, const RabbetTensor* x, RabbetResults** results) {
  return rabbet_run(model, &x, 1, results);
}

/* Also frees the results. */
static void check_result(RabbetResults* results, int64_t rows, const float* expected) {
  const RabbetTensor* y = rabbet_result(results, 0);
  CHECK(y->dtype == RABBET_F32 && y->rank == 2 && y->shape[0] == rows && y->shape[1] == 2);
  for (int64_t i = 0; i < 2 * rows; ++i) CHECK(((const float*)y->data)[i] == expected[i]);
  CHECK(rabbet_result(results, 1) == NULL);
  rabbet_free_results(results);
}

static void describes_the_model(const RabbetModel* model) {
  const RabbetTensorInfo* x = rabbet_input(model, 0);
  CHECK(strcmp(x->name, "x") == 0 && x->dtype == RABBET_F32);
  CHECK(x->has_rank && x->rank == 2 && x->shape[0] == -1 && x->shape[1] == 2);
  const RabbetTensorInfo* y = rabbet_output(model, 0);
  CHECK(strcmp(y->name, "y") == 0 && y->dtype == 0 && !y->has_rank);
  CHECK(rabbet_input(model, 1) == NULL && rabbet_output(model, 1) == NULL);
  CHECK(strcmp(rabbet_metadata(model, "kind"), "test") == 0 && rabbet_metadata(model, "other") == NULL);
}

static void compiles_once_for_all_sizes(const RabbetModel* model) {
  for (int64_t rows = 3; rows >= 0; --rows) {
    const int64_t shape[] = {rows, 2};
    RabbetTensor x = matrix;
    x.shape = shape;
    RabbetResults* results = NULL;
    CHECK(run(model, &x, &results) == RABBET_OK);
    check_result(results, rows, (const float[]){-1, -2, -3, -4, -5, -6});
  }
  RabbetStats stats = {.struct_size = sizeof(stats)};
  CHECK(rabbet_wait(model) == RABBET_OK && rabbet_stats(model, &stats) == RABBET_OK);
  CHECK(stats.compiles == 1 && stats.slices == 1);
}

static void reads_strides_and_its_own_results(const RabbetModel* model) {
  RabbetTensor transposed = matrix;
  transposed.strides = (const int64_t[]){1, 3};
  RabbetResults* once = NULL;
  RabbetResults* twice = NULL;
  CHECK(run(model, &transposed, &once) == RABBET_OK);
  CHECK(run(model, rabbet_result(once, 0), &twice) == RABBET_OK);
  check_result(once, 3, (const float[]){-1, -4, -2, -5, -3, -6});
  check_result(twice, 3, (const float[]){1, 4, 2, 5, 3, 6});
}

static void refuses_bad_calls(const RabbetModel* model) {
  const size_t size = sizeof(RabbetTensor);
  const struct {
    RabbetTensor x;
    const char* words;
  } cases[] = {
      {{0, RABBET_F32, 2, three_by_two, NULL, numbers}, "struct_size"},
      {{size, 14, 2, three_by_two, NULL, numbers}, "dtype of an input is 14"},
      {{size, RABBET_I32, 2, three_by_two, NULL, numbers}, "input 'x': expected float32"},
      {{size, RABBET_F32, 1, three_by_two, NULL, numbers}, "input 'x': expected rank 2"},
      {{size, RABBET_F32, 2, (const int64_t[]){-1, 2}, NULL, numbers}, "negative size"},
      {{size, RABBET_F32, 2, NULL, NULL, numbers}, "shape of an input is NULL"},
      {{size, RABBET_F32, 2, three_by_two, NULL, NULL}, "data of an input is NULL"},
  };
  RabbetResults* results = NULL;
  for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); ++i)
    CHECK_FAILS(run(model, &cases[i].x, &results), RABBET_INVALID_INPUT, cases[i].words);
  CHECK_FAILS(rabbet_run(model, NULL, 0, &results), RABBET_INVALID_INPUT, "expected 1 inputs");
  CHECK_FAILS(run(model, NULL, &results), RABBET_INVALID_INPUT, "an input is NULL");
  CHECK_FAILS(run(NULL, &matrix, &results), RABBET_INVALID_INPUT, "the model is NULL");
  CHECK_FAILS(run(model, &matrix, NULL), RABBET_INVALID_INPUT, "result is NULL");
  CHECK(results == NULL && rabbet_result(results, 0) == NULL);
}

static void refuses_bad_loads(RabbetModel* model) {
  CHECK_FAILS(rabbet_load_file("missing.onnx", NULL, &model), RABBET_INVALID_MODEL, "missing.onnx");
  CHECK(model == NULL);
  CHECK_FAILS(rabbet_load_file(NULL, NULL, &model), RABBET_INVALID_INPUT, "the path is NULL");
  CHECK(rabbet_load_bytes(negation, 30, NULL, &model) == RABBET_INVALID_MODEL);
  RabbetOptions options = no_cache;
  options.threads = -1;
  CHECK_FAILS(load(&options, &model), RABBET_INVALID_INPUT, "threads");
}

static void serves_older_and_newer_headers(void) {
  RabbetModel* model = NULL;
  struct {
    RabbetOptions known;
    int64_t added;
  } newer = {no_cache, 1};
  newer.known.struct_size = sizeof(newer);
  CHECK_FAILS(load(&newer.known, &model), RABBET_UNSUPPORTED, "newer than this library");
  newer.added = 0;
  CHECK(load(&newer.known, &model) == RABBET_OK);
  rabbet_free_model(model);

  const RabbetOptions older = {
      .struct_size = offsetof(RabbetOptions, max_variants), .cache_dir = "", .max_variants = -1};
  CHECK(load(&older, &model) == RABBET_OK);
  RabbetStats stats = {.struct_size = offsetof(RabbetStats, variants), .compiles = -1, .variants = -1};
  CHECK(rabbet_stats(model, &stats) == RABBET_OK && stats.compiles == 0 && stats.variants == -1);
  rabbet_free_model(model);
}

static void passes_strings_sequences_and_optionals(void) {
  RabbetModel* model = NULL;
  CHECK(rabbet_load_bytes(passing, sizeof(passing) - 1, &no_cache, &model) == RABBET_OK);
  const RabbetTensorInfo* info = rabbet_input(model, 0);
  CHECK(info->dtype == RABBET_UTF8 && info->is_sequence && info->is_optional);

  char word[] = "word";
  const char* texts[] = {word, NULL};
  const int64_t two = 2;
  const RabbetTensor strings = {sizeof(RabbetTensor), RABBET_UTF8, 1, &two, NULL, (const void*)texts};
  const RabbetTensor* items[] = {&strings, &strings};
  const RabbetTensor sequence = {sizeof(RabbetTensor), RABBET_SEQUENCE, 1, &two, NULL, (const void*)items};
  RabbetResults* once = NULL;
  RabbetResults* twice = NULL;
  CHECK(run(model, &sequence, &once) == RABBET_OK);
  word[0] = 'x';
  CHECK(run(model, rabbet_result(once, 0), &twice) == RABBET_OK);
  rabbet_free_results(once);
  const RabbetTensor* y = rabbet_result(twice, 0);
  CHECK(y->dtype == RABBET_SEQUENCE && y->shape[0] == 2);
  const char* const* last = (const char* const*)((const RabbetTensor* const*)y->data)[1]->data;
  CHECK(strcmp(last[0], "word") == 0 && strcmp(last[1], "") == 0);
  rabbet_free_results(twice);

  const RabbetTensor nothing = {.struct_size = sizeof(RabbetTensor), .dtype = RABBET_NOTHING};
  CHECK(run(model, &nothing, &once) == RABBET_OK && rabbet_result(once, 0)->dtype == RABBET_NOTHING);
  rabbet_free_results(once);
  items[1] = &matrix;
  CHECK_FAILS(run(model, &sequence, &once), RABBET_INVALID_INPUT, "expected items of string, got float32");
  CHECK_FAILS(run(model, &strings, &once), RABBET_INVALID_INPUT, "expected sequence, got string");
  rabbet_free_model(model);
}

int main(void) {
  RabbetModel* model = NULL;
  CHECK(load(&no_cache, &model) == RABBET_OK);
  describes_the_model(model);
  compiles_once_for_all_sizes(model);
  reads_strides_and_its_own_results(model);
  refuses_bad_calls(model);
  refuses_bad_loads(model);
  serves_older_and_newer_headers();
  passes_strings_sequences_and_optionals();

  RabbetResults* outliving = NULL;
  CHECK(run(model, &matrix, &outliving) == RABBET_OK);
  rabbet_free_model(model);
  check_result(outliving, 3, (const float[]){-1, -2, -3, -4, -5, -6});
  return EXIT_SUCCESS;
}
