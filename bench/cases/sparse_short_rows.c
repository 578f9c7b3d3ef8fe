#include "sparse_short_rows.h"

#include "sparse_product.h"
