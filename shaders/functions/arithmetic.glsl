// Division, remainders and powers, with PyTorch's results for negatives, zeros, NaN and infinities.

vec4 where(ivec4 condition, vec4 a, vec4 b) { return mix(b, a, bvec4(condition)); }
ivec4 where(ivec4 condition, ivec4 a, ivec4 b) { return mix(b, a, bvec4(condition)); }

// The first 12 significant bits. Products of such halves are exact.
vec4 upper_half(vec4 x) { return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000u); }

// A device's own division may be 2.5 units off, so that 6 / 3 is under 2. The exact residue corrects it.
vec4 quotient(vec4 a, vec4 b) {
  precise vec4 q = a / b;
  vec4 q_high = upper_half(q), b_high = upper_half(b);
  precise vec4 q_low = q - q_high, b_low = b - b_high;
  precise vec4 step = (a - q_high * b_high - q_high * b_low - q_low * b_high - q_low * b_low) / b;
  ivec4 usable = ivec4(greaterThan(min(abs(a), abs(q)), vec4(1e-28))) & ivec4(lessThan(abs(step), abs(q)));
  return where(usable, q + step, q);
}

// a / b, rounded toward zero. GLSL leaves negative operands undefined.
ivec4 truncated_quotient(ivec4 a, ivec4 b) {
  ivec4 q = ivec4(uvec4(abs(a)) / max(uvec4(abs(b)), 1u));
  return mix(q, -q, lessThan(a ^ b, ivec4(0)));
}
vec4 truncated_quotient(vec4 a, vec4 b) { return trunc(quotient(a, b)); }

// C's fmod, which is exact: long division of the mantissas, eight bits at a time.
float exact_remainder(float a, float b) {
  uvec2 bits = floatBitsToUint(vec2(a, b)) & 0x7fffffffu;
  if (bits.x >= 0x7f800000u || bits.y > 0x7f800000u || bits.y == 0u) return NAN;
  if (bits.x < bits.y) return a;
  uvec2 exponents = max(bits >> 23, 1u), mantissas = bits - ((exponents - 1u) << 23);
  uint rest = mantissas.x % mantissas.y;
  for (int gap = int(exponents.x - exponents.y); gap > 0; gap -= 8) rest = (rest << min(gap, 8)) % mantissas.y;
  float size = float(rest) * 1.1920928955078125e-7 * uintBitsToFloat(exponents.y << 23);
  return a < 0.0 ? -size : size;
}

// The remainder with the sign of a.
ivec4 truncated_remainder(ivec4 a, ivec4 b) { return a - truncated_quotient(a, b) * b; }
vec4 truncated_remainder(vec4 a, vec4 b) {
  ivec4 a_bits = floatBitsToInt(a) & 0x7fffffff, b_bits = floatBitsToInt(b) & 0x7fffffff;
  ivec4 exponent = b_bits & 0x7f800000, gap = max((a_bits >> 23) - (b_bits >> 23), 0);
  if (any(greaterThan(gap, ivec4(19))) || any(equal(exponent, ivec4(0)))
      || any(greaterThanEqual(max(a_bits, b_bits), ivec4(0x7f800000)))) {
    return vec4(exact_remainder(a.x, b.x), exact_remainder(a.y, b.y),
                exact_remainder(a.z, b.z), exact_remainder(a.w, b.w));
  }
  // A quotient under 2^20 is at most one off as a float, and what it leaves survives the wrapping of integers.
  ivec4 top = a_bits & 0x7fffff | 0x800000, bottom = b_bits & 0x7fffff | 0x800000;
  ivec4 whole = ivec4(intBitsToFloat(top + (126 + gap << 23)) / intBitsToFloat(bottom + (126 << 23)));
  ivec4 rest = (top << gap) - whole * bottom;
  rest += bottom & rest >> 31;
  rest = mix(rest - bottom, rest, lessThan(rest, bottom));
  precise vec4 size = vec4(rest) * 1.1920928955078125e-7 * intBitsToFloat(exponent);
  return mix(with_sign_of(size, a), a, lessThan(a_bits, b_bits));
}

// 1 where rounding down differs from rounding toward zero.
ivec4 rounds_down(ivec4 rest, ivec4 b) { return ivec4(bvec4(rest)) & ivec4(lessThan(rest ^ b, ivec4(0))); }
ivec4 rounds_down(vec4 rest, vec4 b) { return to_bool(rest) & ((floatBitsToInt(rest) ^ floatBitsToInt(b)) >> 31); }

// The remainder with the sign of b.
ivec4 floored_remainder(ivec4 a, ivec4 b) {
  ivec4 rest = truncated_remainder(a, b);
  return rest + rounds_down(rest, b) * b;
}
vec4 floored_remainder(vec4 a, vec4 b) {
  vec4 rest = truncated_remainder(a, b);
  return where(rounds_down(rest, b), rest + b, rest);
}

// Python's a // b. floor(a / b) would give 10 for 1 // 0.1, where 0.1 fits only 9 times.
ivec4 floored_quotient(ivec4 a, ivec4 b) {
  return truncated_quotient(a, b) - rounds_down(truncated_remainder(a, b), b);
}
vec4 floored_quotient(vec4 a, vec4 b) {
  vec4 rest = truncated_remainder(a, b);
  precise vec4 multiple = a - rest, whole = multiple / b;
  // Under 2^20, rounding alone makes up for a division that is a few units off.
  if (any(greaterThan(abs(whole), vec4(1 << 20)))) whole = quotient(multiple, b);
  return where(to_bool(b), roundEven(whole - vec4(rounds_down(rest, b))), a / b);
}

// Square and multiply, for exponents of 0 or more.
ivec4 whole_power(ivec4 x, ivec4 exponent) {
  ivec4 result = ivec4(1);
  for (; exponent != ivec4(0); exponent >>= 1, x *= x) result = where(exponent & 1, result * x, result);
  return result;
}
vec4 whole_power(vec4 x, ivec4 exponent) {
  vec4 result = vec4(1);
  for (; exponent != ivec4(0); exponent >>= 1, x *= x) result = where(exponent & 1, result * x, result);
  return result;
}

// Small whole exponents multiply, so that 2 to the 10th is exactly 1024.
ivec4 power(ivec4 x, ivec4 y) {
  ivec4 vanishes = ivec4(lessThan(y, ivec4(0))) & ivec4(notEqual(abs(x), ivec4(1)));
  return where(vanishes, ivec4(0), whole_power(x, mix(y, y & 1, lessThan(y, ivec4(0)))));
}
vec4 power(vec4 x, vec4 y) {
  ivec4 whole = ivec4(equal(y, floor(y))), small = whole & ivec4(lessThan(abs(y), vec4(32)));
  vec4 product = vec4(1);
  if (small != ivec4(0)) {
    product = whole_power(x, ivec4(where(small, abs(y), vec4(0))));
    product = mix(product, 1.0 / product, lessThan(y, vec4(0)));
    if (small == ivec4(1)) return product;
  }
  ivec4 odd = whole & ivec4(notEqual(0.5 * y, floor(0.5 * y)));
  vec4 size = mix(exp2(y * binary_log(abs(x))), vec4(1), equal(abs(x), vec4(1)));
  ivec4 complex = (whole ^ 1) & ivec4(lessThan(x, vec4(0))) & ivec4(greaterThan(x, vec4(-INFINITY)));
  vec4 general = where(complex, vec4(NAN), where(odd, with_sign_of(size, x), size));
  return where(small, product, general);
}

// start + i * step, where each is the sum of a leading part and the rest. PyTorch uses doubles here.
vec4 range_element(vec4 i, vec4 start, vec4 start_rest, vec4 step, vec4 step_rest) {
  precise vec4 element = (start + i * step) + (start_rest + i * step_rest);
  return element;
}

// The software driver fuses a product and a sum only when it is told to.
vec4 multiply_add(float a, vec4 b, vec4 c) { return fma(vec4(a), b, c); }
ivec4 multiply_add(int a, ivec4 b, ivec4 c) { return a * b + c; }
