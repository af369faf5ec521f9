/* A device in plain C. It launches on a stream, and its work is done only when it is waited for. It writes
 * what happens to it to the file that EVENTS names. Macros break its table in one way each. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rabbet/executor.h"

#ifndef NAME
#define NAME "device"
#endif
#ifndef TYPE
#define TYPE "local.Shift"
#endif
#ifndef LIST
#define LIST &device
#endif
#ifndef MANIFEST
#define MANIFEST RABBET_EXECUTES(NAME, TYPE) RABBET_EXECUTES(NAME, "Relu")
#endif
#ifndef BREAK
#define BREAK (void)0
#endif

static void note(const char* event, const char* detail) {
  const char* path = getenv("EVENTS");
  FILE* file = path != NULL ? fopen(path, "a") : NULL;
  if (file == NULL) return;
  fprintf(file, "%s %s\n", event, detail);
  fclose(file);
}

typedef struct Prepared {
  const char* node;
  int64_t count;
} Prepared;

static float shift = 0;

static RabbetStatus shape(RabbetShapeContext* context) {
  const RabbetSymbolicInput* x = context->inputs[0];
  return context->set_output(context, 0, x->dtype, x->rank, x->shape);
}

static RabbetStatus supports(RabbetSupportContext* context) {
  if (strcmp(context->node->name, "hard") != 0) return RABBET_OK;
  return context->host->fail(context->host, RABBET_UNSUPPORTED, "too hard for this device");
}

static RabbetStatus prepare(RabbetPrepareContext* context) {
  Prepared* prepared = malloc(sizeof *prepared);
  if (prepared == NULL) return RABBET_OUT_OF_MEMORY;
  prepared->node = context->call->node->name;
  prepared->count = context->call->inputs[0]->shape[0];
  context->prepared = prepared;
  context->workspace_size = prepared->count * (int64_t)sizeof(float);
  note("prepare", prepared->node);
  return RABBET_OK;
}

static RabbetStatus launch(RabbetLaunchContext* context) {
  const Prepared* prepared = context->prepared;
  note("launch", prepared->node);
  if (prepared->count == 13) return context->host->fail(context->host, RABBET_INVALID_INPUT, "unlucky");
  memcpy(context->workspace, context->inputs[0], prepared->count * sizeof(float));
  context->stream = context->workspace;
  return RABBET_OK;
}

static RabbetStatus wait_for(RabbetLaunchContext* context) {
  const Prepared* prepared = context->prepared;
  for (int64_t i = 0; i < prepared->count; ++i)
    ((float*)context->outputs[0])[i] = ((const float*)context->stream)[i] + *(const float*)context->executor;
  return RABBET_OK;
}

static void release(void* executor, void* prepared) {
  (void)executor;
  note("release", ((const Prepared*)prepared)->node);
  free(prepared);
}

static void leave(void* executor, int32_t failed) {
  (void)executor;
  if (failed) note("failed", NAME);
}

static const RabbetPort port = {"x", 0};
static RabbetOperator own = {sizeof own, TYPE,  0,    1,    &port, 1, &port, 0,
                             NULL,       shape, NULL, NULL, NULL,  0, NULL};
static RabbetOperator relu = {sizeof relu, "Relu", 0,    1,    &port, 1, &port, 0,
                              NULL,        shape,  NULL, NULL, NULL,  0, NULL};
static const RabbetOperator* const operators[] = {&own, &relu};
static RabbetExecutor device = {
    sizeof device, NAME,    &shift, RABBET_HOST_MEMORY, 0,       0,    2,    operators,
    supports,      prepare, launch, wait_for,           release, NULL, leave};

static RabbetStatus initialize(RabbetInitializeContext* context) {
  if (getenv("UNPLUGGED") != NULL)
    return context->host->fail(context->host, RABBET_UNSUPPORTED, "it is unplugged");
  shift = context->option_count > 0 ? strtof(context->options[0].value, NULL) : 1;
  note("initialize", NAME);
  BREAK;
  return RABBET_OK;
}

static size_t list(void* plugin, const RabbetExecutor* const** executors) {
  static const RabbetExecutor* const all[] = {LIST};
  (void)plugin;
  *executors = all;
  return sizeof all / sizeof(const RabbetExecutor*);
}

static void finalize(void* plugin) {
  (void)plugin;
  note("finalize", NAME);
}

#ifndef TABLE
#define TABLE sizeof(RabbetExecutorPlugin), initialize, list, finalize
#endif
static const RabbetExecutorPlugin table = {TABLE};

RABBET_EXECUTOR_PACKAGE(MANIFEST, &table);
