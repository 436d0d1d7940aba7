// Vulkan bounds only the absolute error of log near 1, and leaves it undefined from 0 down.

// log((1 + s) / (1 - s)), for |s| up to 0.18.
vec4 log_of_ratio(vec4 s) {
  vec4 t = s * s;
  return 2.0 * s + s * t * (2.0 / 3.0 + t * (2.0 / 5.0 + t * (2.0 / 7.0 + t * (2.0 / 9.0))));
}

// A logarithm from the base's logs of 2 (in two parts) and of e. x is split as m * 2^e, with m near 1.
vec4 logarithm(vec4 x, float of_two, float of_two_rest, float of_e) {
  uvec4 bits = floatBitsToUint(x);
  bvec4 subnormal = lessThan(bits, uvec4(0x00800000u));
  ivec4 normal = floatBitsToInt(mix(x, vec4(bits), subnormal));
  ivec4 shift = (normal - 0x3f3504f3) >> 23;
  vec4 m = intBitsToFloat(normal - (shift << 23)), e = vec4(shift - 149 * ivec4(subnormal));
  precise vec4 y = e * of_two + (e * of_two_rest + log_of_ratio((m - 1.0) / (m + 1.0)) * of_e);
  y = mix(y, vec4(INFINITY), equal(bits, uvec4(0x7f800000u)));
  y = mix(y, vec4(NAN), greaterThan(bits, uvec4(0x7f800000u)));
  return mix(y, vec4(-INFINITY), equal(bits << 1, uvec4(0)));
}

vec4 natural_log(vec4 x) { return logarithm(x, 0.693359375, -2.12194440e-4, 1.0); }

vec4 binary_log(vec4 x) { return logarithm(x, 1.0, 0.0, 1.442695041); }

vec4 decimal_log(vec4 x) { return logarithm(x, 0.30078125, 2.48745664e-4, 0.434294482); }

vec4 log_of_one_plus(vec4 x) {
  return mix(natural_log(1.0 + x), log_of_ratio(x / (2.0 + x)), lessThan(abs(x), vec4(0.3)));
}

vec4 exp_minus_one(vec4 x) {
  vec4 series = x + x * x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0)))));
  return mix(exp(x) - 1.0, series, lessThan(abs(x), vec4(0.25)));
}
