/* The two phases of operator.hpp, for C. The rules of rabbet.h hold. */

#ifndef RABBET_OPERATOR_H
#define RABBET_OPERATOR_H

/* NOLINTBEGIN: this is C. */

#include "rabbet/rabbet.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct RabbetSingleOperator RabbetSingleOperator;
typedef struct RabbetPlan RabbetPlan;

/* Reads the node's type, attributes and opset, of which 0 is the default. */
RabbetStatus rabbet_make_operator(const RabbetNode* node, size_t output_count, RabbetSingleOperator** single);
void rabbet_free_operator(RabbetSingleOperator* single);

/* Phase one. An input that is left out is NULL. The plan may outlive the operator. */
RabbetStatus rabbet_plan(const RabbetSingleOperator* single, const RabbetTensor* const* inputs,
                         size_t input_count, size_t* workspace_size, RabbetPlan** plan);
/* The layout of a result, without data. NULL past the last one. */
const RabbetTensor* rabbet_plan_output(const RabbetPlan* plan, size_t index);
void rabbet_free_plan(RabbetPlan* plan);

/* Phase two, with an address for each of the plan's inputs and outputs. */
RabbetStatus rabbet_launch(const RabbetPlan* plan, void* workspace, size_t workspace_size,
                           const void* const* inputs, void* const* outputs);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
