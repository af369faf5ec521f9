/* Takes the two smallest of a strided vector through the C API, and prints what happens. */

#include <stdio.h>
#include <stdlib.h>

#include "rabbet/operator.h"

int main(void) {
  const int64_t largest = 0, length = 4, stride = 2, one = 1;
  const RabbetAttribute attribute = {sizeof attribute, "largest", RABBET_INT, 1, &largest};
  const RabbetAttribute* attributes[] = {&attribute};
  const RabbetNode node = {sizeof node, NULL, "TopK", 0, 1, attributes};
  float x[] = {7, 1, 5, 4, 9, 3, 6, 2}, values[2];
  int64_t k = 2, indices[2];
  const RabbetTensor x_tensor = {sizeof x_tensor, RABBET_F32, 1, &length, &stride, x};
  const RabbetTensor k_tensor = {sizeof k_tensor, RABBET_I64, 1, &one, NULL, &k};
  const RabbetTensor* inputs[] = {&x_tensor, &k_tensor};
  void* outputs[] = {values, indices};

  RabbetSingleOperator* top_k;
  RabbetPlan* plan;
  size_t size;
  if (rabbet_make_operator(&node, 2, &top_k) || rabbet_plan(top_k, inputs, 2, &size, &plan))
    return puts(rabbet_last_error());
  rabbet_free_operator(top_k);
  const RabbetTensor* output = rabbet_plan_output(plan, 1);
  printf("dtype %d, length %d\n", output->dtype, (int)output->shape[0]);

  void* workspace = malloc(size);
  for (int start = 0; start < 2; ++start) {
    const void* addresses[] = {x + start, &k};
    if (rabbet_launch(plan, workspace, size, addresses, outputs)) return puts(rabbet_last_error());
    printf("%g at %d, %g at %d\n", values[0], (int)indices[0], values[1], (int)indices[1]);
  }
  printf("status %d: ", rabbet_launch(plan, workspace, size, NULL, outputs));
  puts(rabbet_last_error());
  free(workspace);
  rabbet_free_plan(plan);
  return 0;
}
