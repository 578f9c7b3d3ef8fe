/* Programs written for NVIDIA's compilers include this; with Accord, <math.h> works on a device. */

#include <math.h>
