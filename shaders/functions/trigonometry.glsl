// Vulkan promises sin and cos only on [-pi, pi], and only to 11 bits.

// The binary digits of 1 / (2 pi), after one word of zeros.
const uint TURN_DIGITS[7] = uint[](
    0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);

// An angle of 8192 or more as a rest within [-pi / 4, pi / 4] and a number of half turns. Only 64 digits
// matter: earlier ones give whole turns, and later ones are too small.
vec2 within_one_turn(float x) {
  uint bits = floatBitsToUint(x);
  uint exponent = max((bits >> 23) & 0xffu, 140u);
  uint word = (exponent - 118u) >> 5, shift = (exponent - 118u) & 31u;
  uvec3 digits = uvec3(TURN_DIGITS[word], TURN_DIGITS[word + 1u], TURN_DIGITS[word + 2u]);
  uvec2 window = (digits.xy << shift) | (digits.yz >> 1 >> (31u - shift));
  uint mantissa = (bits & 0x7fffffu) | 0x800000u, carry, low;
  umulExtended(mantissa, window.y, carry, low);
  uint turn = mantissa * window.x + carry, quarters = (turn + 0x20000000u) >> 30;
  float rest = (float(int(turn - (quarters << 30))) + float(low) * 2.32830644e-10) * 1.46291808e-9;
  return vec2(exponent == 255u ? NAN : rest, 0.5 * float(quarters)) * (x < 0.0 ? -1.0 : 1.0);
}

// sin(x + half_turns * pi). Pi is subtracted in three parts whose products are exact.
vec4 shifted_sine(vec4 x, vec4 half_turns) {
  bvec4 large = greaterThanEqual(abs(x), vec4(8192));
  if (any(large)) {
    mat2x4 small = transpose(
        mat4x2(within_one_turn(x.x), within_one_turn(x.y), within_one_turn(x.z), within_one_turn(x.w)));
    x = mix(x, small[0], large);
    half_turns += mix(vec4(0), small[1], large);
  }
  vec4 whole = roundEven(x * 0.318309886 + half_turns);
  vec4 k = half_turns - whole;
  precise vec4 r = fma(k, vec4(6.27832957e-7), fma(k, vec4(9.670257568359375e-4), fma(k, vec4(3.140625), x)));
  vec4 s = r * r;
  vec4 y = r + r * s * (-1.666666017e-1 + s * (8.333079445e-3 + s * (-1.981040468e-4 + s * 2.607233996e-6)));
  return intBitsToFloat(floatBitsToInt(y) ^ (ivec4(whole) << 31));
}

vec4 sine(vec4 x) { return shifted_sine(x, vec4(0)); }

vec4 cosine(vec4 x) { return shifted_sine(x, vec4(0.5)); }

// The angle of (x, y). Vulkan's own atan may be 4,096 units off. Halving the angle twice leaves a short series.
vec4 arctangent(vec4 y, vec4 x) {
  vec4 high = maximum(abs(x), abs(y)), low = minimum(abs(x), abs(y));
  vec4 t = mix(low / high, vec4(notEqual(high, vec4(0))), equal(low, high));
  t /= 1.0 + sqrt(1.0 + t * t);
  t /= 1.0 + sqrt(1.0 + t * t);
  vec4 s = t * t;
  vec4 angle = 4.0 * t * (1.0 + s * (-1.0 / 3.0 + s * (0.2 + s * (-1.0 / 7.0 + s * (1.0 / 9.0)))));
  angle = mix(angle, 1.570796327 - angle, greaterThan(abs(y), abs(x)));
  return with_sign_of(mix(angle, 3.141592654 - angle, lessThan(floatBitsToInt(x), ivec4(0))), y);
}
