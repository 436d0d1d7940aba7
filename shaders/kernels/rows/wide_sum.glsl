// `value` and `count` are the low and the high word of a sum in 64 bits.
#define HAS_COUNT
#define NOTHING Tally(ivec4(0), vec4(0), ivec4(0))

Tally merged(Tally a, Tally b) {
  uvec4 carry, low = uaddCarry(uvec4(a.value), uvec4(b.value), carry);
  return Tally(ivec4(low), vec4(0), a.count + b.count + ivec4(carry));
}

Tally tally_of(ivec4 texel) { return Tally(texel, vec4(0), texel >> 31); }

// The sum as an int32. One that does not fit fails the run.
ivec4 checked_sum(Tally tally) {
  ivec4 lost = mix(ivec4(0), tally.count - (tally.value >> 31), lanes_reduced ? bvec4(true) : x_real(row_start));
  checked_index(lost == ivec4(0) ? 0 : -1, SUM_CHECK, false, node_id);
  return tally.value;
}
