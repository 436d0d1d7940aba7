// Orders elements as argmax and argmin do.

// Integers in the order of the elements, or the reverse. Both zeros tie, and every NaN ranks highest.
ivec4 rank_of(ivec4 x, bool reverse) { return reverse ? ~x : x; }
ivec4 rank_of(vec4 x, bool reverse) {
  ivec4 bits = floatBitsToInt(x), magnitude = bits & 0x7fffffff;
  ivec4 rank = rank_of(mix(magnitude, -magnitude, lessThan(bits, ivec4(0))), reverse);
  return mix(rank, ivec4(0x7fffffff), greaterThan(magnitude, ivec4(0x7f800000)));
}
