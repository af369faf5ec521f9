// An executor that was built against an older header reads these offsets, so none of them may ever change.

#include <gtest/gtest.h>

#include "field_offsets.hpp"
#include "rabbet/executor.h"

namespace rabbet {
namespace {

TEST(ExecutorAbi, FieldsStayWhereTheyAre) {
  using C = RabbetCollective;
  EXPECT_EQ(
      offsets_of(&C::kind, &C::reduction, &C::dtype, &C::group, &C::peer, &C::counts, &C::shape, &C::axes),
      (Offsets{8, 12, 16, 24, 40, 48, 64, 80}));
  EXPECT_EQ(offsets_of(&RabbetPackage::executors), Offsets{32});
  using E = RabbetExecutor;
  EXPECT_TRUE(are_words(&E::struct_size, &E::name, &E::state, &E::memory, &E::rank, &E::rank_count,
                        &E::operator_count, &E::operators, &E::supports, &E::prepare, &E::launch, &E::wait,
                        &E::release, &E::enter, &E::leave));
  using T = RabbetExecutorPlugin;
  EXPECT_TRUE(are_words(&T::struct_size, &T::initialize, &T::list, &T::finalize));
  EXPECT_TRUE(are_words(&RabbetOption::executor, &RabbetOption::name, &RabbetOption::value));
  EXPECT_EQ(sizeof(RabbetOption), 24);
}

TEST(ExecutorAbi, SoDoThoseOfContexts) {
  using I = RabbetInitializeContext;
  EXPECT_TRUE(are_words(&I::struct_size, &I::host, &I::option_count, &I::options, &I::plugin));
  using S = RabbetSupportContext;
  EXPECT_TRUE(are_words(&S::struct_size, &S::host, &S::executor, &S::node));
  using P = RabbetPrepareContext;
  EXPECT_TRUE(are_words(&P::struct_size, &P::host, &P::executor, &P::call, &P::collective, &P::prepared,
                        &P::workspace_size));
  using L = RabbetLaunchContext;
  EXPECT_TRUE(are_words(&L::struct_size, &L::host, &L::executor, &L::prepared, &L::inputs, &L::outputs,
                        &L::counts, &L::workspace, &L::stream));
  using N = RabbetEnterContext;
  EXPECT_TRUE(are_words(&N::struct_size, &N::host, &N::executor));
}

}  // namespace
}  // namespace rabbet
