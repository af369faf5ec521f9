#include "elements.hpp"

#include <cmath>
#include <functional>

#include "rabbet/plugin.hpp"

namespace rabbet::mpi {
namespace {

/// MPI's own minimum and maximum lose a NaN.
template <class Float, class Beats>
MPI_Op keeping_nan() {
  static MPI_Op operation = [] {
    // NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
    MPI_User_function* combine = [](void* theirs, void* ours, int* count, MPI_Datatype*) {
      const auto* from = static_cast<const Float*>(theirs);
      auto* into = static_cast<Float*>(ours);
      for (int i = 0; i < *count; ++i)
        into[i] = Beats()(from[i], into[i]) || std::isnan(from[i]) ? from[i] : into[i];
    };
    MPI_Op made = MPI_OP_NULL;
    MPI_Op_create(combine, /*commute=*/1, &made);
    return made;
  }();
  return operation;
}

template <class Beats>
MPI_Op extreme(RabbetDType dtype, MPI_Op of_integers) {
  if (dtype == RABBET_F32) return keeping_nan<float, Beats>();
  return dtype == RABBET_F64 ? keeping_nan<double, Beats>() : of_integers;
}

}  // namespace

Element element_of(RabbetDType dtype) {
  switch (dtype) {
    case RABBET_BOOL: return {"bool", MPI_UINT8_T};
    case RABBET_I8: return {"int8", MPI_INT8_T};
    case RABBET_I16: return {"int16", MPI_INT16_T};
    case RABBET_I32: return {"int32", MPI_INT32_T};
    case RABBET_I64: return {"int64", MPI_INT64_T};
    case RABBET_U8: return {"uint8", MPI_UINT8_T};
    case RABBET_U16: return {"uint16", MPI_UINT16_T};
    case RABBET_U32: return {"uint32", MPI_UINT32_T};
    case RABBET_U64: return {"uint64", MPI_UINT64_T};
    case RABBET_F16: return {"float16", MPI_UINT16_T};
    case RABBET_BF16: return {"bfloat16", MPI_UINT16_T};
    case RABBET_F32: return {"float32", MPI_FLOAT};
    case RABBET_F64: return {"float64", MPI_DOUBLE};
    default: plugin::fail(RABBET_UNSUPPORTED, "a collective on the element type ", dtype);
  }
}

MPI_Op operation_for(std::int32_t reduction, RabbetDType dtype) {
  switch (reduction) {
    case RABBET_ADD: return MPI_SUM;
    case RABBET_MULTIPLY: return MPI_PROD;
    case RABBET_MIN: return extreme<std::less<>>(dtype, MPI_MIN);
    case RABBET_MAX: return extreme<std::greater<>>(dtype, MPI_MAX);
    default: return MPI_OP_NULL;
  }
}

}  // namespace rabbet::mpi
