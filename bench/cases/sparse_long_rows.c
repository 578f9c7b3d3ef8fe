#include "sparse_long_rows.h"

#include "sparse_product.h"
