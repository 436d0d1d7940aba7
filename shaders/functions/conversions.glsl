// Shaders compute in 32 bits. These bring a result back to what its dtype can hold.

// Rounds to the nearest float16, ties to even. Devices may round their own stores toward zero.
// Adding a number 2^13 times as large pushes the extra bits out.
vec4 round_to_half(vec4 x) {
  vec4 large = uintBitsToFloat(max(floatBitsToUint(x) & 0x7f800000u, 0x38800000u) + 0x06800000u);
  precise vec4 rounded = (abs(x) + large) - large;
  return with_sign_of(mix(rounded, vec4(INFINITY), greaterThanEqual(abs(x), vec4(65520))), x);
}

// NaN and floats out of range give the least integer, as PyTorch does on x86.
ivec4 truncate_to_int(vec4 x) {
  return mix(ivec4(0x80000000u), ivec4(x), lessThan(abs(x), vec4(2147483648.0)));
}

ivec4 wrap_to_int8(ivec4 x) { return bitfieldExtract(x, 0, 8); }

ivec4 wrap_to_uint8(ivec4 x) { return x & 0xff; }

// From the bits, because a comparison may take a subnormal number for zero.
ivec4 to_bool(vec4 x) { return min(floatBitsToInt(x) & 0x7fffffff, 1); }
ivec4 to_bool(ivec4 x) { return ivec4(notEqual(x, ivec4(0))); }
