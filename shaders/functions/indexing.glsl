// Index arithmetic. An ivec4 overload works on the four lanes at once.

const ivec4 LANE = ivec4(0, 1, 2, 3);

// n / d for n >= 0, where `by` is d's multiplier and shift. GPUs have no integer divider.
int divide(int n, uvec2 by) {
  uint high, low;
  umulExtended(uint(n) << 1, by.x, high, low);
  return int(high >> by.y);
}
ivec4 divide(ivec4 n, uvec2 by) {
  uvec4 high, low;
  umulExtended(uvec4(n) << 1, uvec4(by.x), high, low);
  return ivec4(high >> by.y);
}

// Takes the lowest digit off a number.
int next_digit(inout int number, int radix, uvec2 by_radix) {
  int digit = number;
  number = divide(number, by_radix);
  return digit - number * radix;
}

int scale_index(int i, float scale) { return int(float(i) * scale); }
ivec4 scale_index(ivec4 i, float scale) { return ivec4(vec4(i) * scale); }

int within(int i, int size) { return int(uint(i) < uint(size)); }
ivec4 within(ivec4 i, int size) { return ivec4(lessThan(uvec4(i), uvec4(size))); }

// A row of workgroups that is longer than the device allows is folded into several rows.
int linear_workgroup() { return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x); }

int linear_invocation() {
  uvec3 size = gl_WorkGroupSize;
  return linear_workgroup() * int(size.x * size.y * size.z) + int(gl_LocalInvocationIndex);
}

// An index that a tensor gave. The first one out of range is reported to the host, and none is followed.
int checked_index(int i, int size, bool wraps, int node) {
  int wrapped = wraps && i < 0 ? i + size : i;
  if (uint(wrapped) < uint(size)) return wrapped;
  if (atomicExchange(bad_index[0], 1) == 0) {
    bad_index[1] = i;
    bad_index[2] = size;
    bad_index[3] = node;
  }
  return 0;
}
ivec4 checked_index(ivec4 i, int size, bool wraps, int node) {
  return ivec4(checked_index(i.x, size, wraps, node), checked_index(i.y, size, wraps, node),
               checked_index(i.z, size, wraps, node), checked_index(i.w, size, wraps, node));
}
