/* A package in plain C: y = x + OFFSET + TILED. The tests build it in many ways, by defining these macros.
 * Its functions are not static, so that every build has the same internal symbols. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rabbet/plugin.h"

#ifndef NAME
#define NAME "local.Offset"
#endif
#ifndef OFFSET /* What the kernel adds. */
#define OFFSET 1
#endif
#ifndef TILED /* What the tiling tells it to add. */
#define TILED 0
#endif
#ifndef DROPPED /* How much shorter y is. */
#define DROPPED 0
#endif
#ifndef VERSION
#define VERSION 1
#endif
#ifndef MANIFEST
#define MANIFEST RABBET_SERVES(NAME, VERSION)
#endif
#ifdef ABI
#undef RABBET_ABI_VERSION
#define RABBET_ABI_VERSION ABI
#endif

void note(const char* event) {
  FILE* file = getenv("EVENTS") != NULL ? fopen(getenv("EVENTS"), "a") : NULL;
  if (file == NULL) return;
  fprintf(file, "%s %d\n", event, OFFSET);
  fclose(file);
}
__attribute__((constructor)) static void opened(void) { note("open"); }
__attribute__((destructor)) static void closed(void) { note("close"); }

int has_fault(const RabbetNode* node, const char* fault) {
  return node->attribute_count == 1 && strcmp(*(const char* const*)node->attributes[0]->values, fault) == 0;
}

RabbetStatus shape(RabbetShapeContext* context) {
  const RabbetSize dropped = {DROPPED, 0};
  RabbetSize length = context->apply(context, RABBET_SUBTRACT, context->inputs[0]->shape[0], dropped);
  if (has_fault(context->node, "shape"))
    return context->host->fail(context->host, RABBET_INVALID_INPUT, "no {shape}");
  if (has_fault(context->node, "no output")) return RABBET_OK;
  if (has_fault(context->node, "stray size")) length.id = 1000;
  context->set_output(context, 0, RABBET_F32, 1, &length);
  return has_fault(context->node, "count") ? context->count_axis(context, 0, 0, 0) : RABBET_OK;
}

RabbetStatus tile(RabbetTilingContext* context) {
  const float added = TILED;
  if (has_fault(context->call->node, "tiling"))
    return context->host->fail(context->host, RABBET_UNSUPPORTED, "no tiling");
  context->key = has_fault(context->call->node, "key") ? 9 : 0;
  context->block_count = 3;
  context->add_workspace(context, context->call->outputs[0]->shape[0] * (int64_t)sizeof(float));
  return context->append_data(context, &added, sizeof added);
}

int dependency(void);

RabbetStatus run(RabbetKernelContext* context) {
  const int64_t length = context->call->outputs[0]->shape[0];
  const float* x = context->inputs[0];
  float* y = context->outputs[0];
  float* staged = (float*)context->workspace;
  if (has_fault(context->call->node, "kernel"))
    return context->host->fail(context->host, RABBET_INVALID_INPUT, "no kernel");
  if (has_fault(context->call->node, "silent")) return RABBET_FAILED;
  if (has_fault(context->call->node, "count") && context->block == 0) context->counts[0] = length + 1;
  for (int64_t i = context->block; i < length; i += context->block_count) staged[i] = x[i] + OFFSET;
  for (int64_t i = context->block; i < length; i += context->block_count)
    y[i] = staged[i] + *(const float*)context->data;
#ifdef DEPENDS
  return dependency();
#else
  return RABBET_OK;
#endif
}

const RabbetPort ports[] = {{"x", 0}, {"y", 0}};
const char* const attributes[] = {"fault"};
const RabbetKernel kernels[] = {{0, run}};
const RabbetOperator offset = {
    .struct_size = sizeof offset,
    .name = NAME,
    .tiling_version = VERSION,
    .tile = tile,
#ifndef ONLY_TILING
    .input_count = 1,
    .inputs = &ports[0],
    .output_count = 1,
    .outputs = &ports[1],
    .attribute_count = 1,
    .attributes = attributes,
    .shape = shape,
    .kernel_count = 1,
    .kernels = kernels,
#endif
};

RABBET_PACKAGE(MANIFEST, &offset);
