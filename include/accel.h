/* The name that programs written for NVIDIA's compilers use for <openacc.h>. */

#include <openacc.h>
