// `increment` of compiled.h, for a real OpenCL device.

typedef struct {
  ulong first[3];
  ulong end[3];
  ulong restOfHeader[7];
  ulong roots[4];
} Arguments;

kernel void increment(Arguments arguments) {
  ulong index = arguments.first[0] + get_global_id(0);
  if (index < arguments.end[0])
    ((global int *)arguments.roots[0])[index] += 1;
}
