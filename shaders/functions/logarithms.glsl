// Vulkan bounds only the absolute error of log near 1, and leaves it undefined from 0 down.

// log((1 + s) / (1 - s)), for |s| up to 0.18.
vec4 log_of_ratio(vec4 s) {
  vec4 t = s * s;
  return 2.0 * s + s * t * (2.0 / 3.0 + t * (2.0 / 5.0 + t * (2.0 / 7.0 + t * (2.0 / 9.0))));
}

// The power of 2 that takes a normal number into the range from 0.71 to 1.41, and how far it is from 1 there.
ivec4 nearest_exponent(vec4 x, out vec4 past_one) {
  ivec4 bits = floatBitsToInt(x), exponent = (bits - 0x3f3504f3) >> 23;
  past_one = intBitsToFloat(bits - (exponent << 23)) - 1.0;
  return exponent;
}

// log(2^e * (1 + f)), from the base's logs of 2 (in two parts) and of e.
vec4 joined_log(vec4 e, vec4 f, float of_two, float of_two_rest, float of_e) {
  precise vec4 y = e * of_two + (e * of_two_rest + log_of_ratio(f / (f + 2.0)) * of_e);
  return y;
}

// `y`, except where x is 0, negative, infinite or NaN.
vec4 with_special_logs(vec4 y, vec4 x) {
  uvec4 bits = floatBitsToUint(x);
  y = mix(y, vec4(INFINITY), equal(bits, uvec4(0x7f800000u)));
  y = mix(y, vec4(NAN), greaterThan(bits, uvec4(0x7f800000u)));
  return mix(y, vec4(-INFINITY), equal(bits << 1, uvec4(0)));
}

vec4 logarithm(vec4 x, float of_two, float of_two_rest, float of_e) {
  uvec4 bits = floatBitsToUint(x);
  bvec4 subnormal = lessThan(bits, uvec4(0x00800000u));
  vec4 f, e = vec4(nearest_exponent(mix(x, vec4(bits), subnormal), f) - 149 * ivec4(subnormal));
  return with_special_logs(joined_log(e, f, of_two, of_two_rest, of_e), x);
}

vec4 natural_log(vec4 x) { return logarithm(x, 0.693359375, -2.12194440e-4, 1.0); }

vec4 binary_log(vec4 x) { return logarithm(x, 1.0, 0.0, 1.442695041); }

vec4 decimal_log(vec4 x) { return logarithm(x, 0.30078125, 2.48745664e-4, 0.434294482); }

// Near zero, x has digits that 1 + x has lost.
vec4 log_of_one_plus(vec4 x) {
  vec4 f, e = vec4(nearest_exponent(1.0 + x, f));
  f = mix(f, x, equal(e, vec4(0)));
  return with_sign_of(with_special_logs(joined_log(e, f, 0.693359375, -2.12194440e-4, 1.0), 1.0 + x), x);
}

vec4 exp_minus_one(vec4 x) {
  vec4 series = x + x * x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0)))));
  return mix(exp(x) - 1.0, series, lessThan(abs(x), vec4(0.25)));
}
