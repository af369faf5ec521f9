#pragma once

// Rabbet's dtypes and reductions in MPI's terms.

#include <mpi.h>

#include <string_view>

#include "rabbet/executor.h"

namespace rabbet::mpi {

struct Element {
  std::string_view name;
  MPI_Datatype type;  ///< For one that is never reduced, an integer of its width.
};

Element element_of(RabbetDType dtype);

MPI_Op operation_for(std::int32_t reduction, RabbetDType dtype);

}  // namespace rabbet::mpi
