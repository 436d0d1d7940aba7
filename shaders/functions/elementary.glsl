// Elementary functions that are defined everywhere. GLSL's own are not.

#define INFINITY uintBitsToFloat(0x7f800000u)

#define NAN uintBitsToFloat(0x7fc00000u)

// A NaN on either side gives NaN.
vec4 maximum(vec4 a, vec4 b) { return mix(mix(a, b, lessThan(a, b)), b, isnan(b)); }
ivec4 maximum(ivec4 a, ivec4 b) { return max(a, b); }

vec4 minimum(vec4 a, vec4 b) { return mix(mix(a, b, greaterThan(a, b)), b, isnan(b)); }
ivec4 minimum(ivec4 a, ivec4 b) { return min(a, b); }

vec4 with_sign_of(vec4 magnitude, vec4 x) {
  return uintBitsToFloat(floatBitsToUint(magnitude) | (floatBitsToUint(x) & 0x80000000u));
}

vec4 square_root(vec4 x) { return mix(sqrt(x), vec4(NAN), greaterThan(floatBitsToUint(x), uvec4(0x80000000u))); }

// Devices may flush subnormal numbers to zero, so their roots start from the bits.
vec4 inverse_root(vec4 x) {
  uvec4 bits = floatBitsToUint(x);
  bvec4 subnormal = lessThan(bits, uvec4(0x00800000u));
  vec4 root = inversesqrt(mix(x, vec4(bits), subnormal)) * mix(vec4(1), vec4(2.67137389e22), subnormal);
  return mix(root, vec4(NAN), greaterThan(bits, uvec4(0x80000000u)));
}

// Near zero the exponential form cancels, so a Taylor series takes over.
vec4 hyperbolic_tangent(vec4 x) {
  vec4 s = x * x;
  vec4 near_zero = x + x * s * (-1.0 / 3.0 + s * (2.0 / 15.0 - s * (17.0 / 315.0)));
  return mix(2.0 * sigmoid(2.0 * x) - 1.0, near_zero, lessThan(s, vec4(0.0625)));
}

// Abramowitz and Stegun's formula 7.1.26, within 1.5e-7.
vec4 erfc_of_positive(vec4 x) {
  vec4 t = 1.0 / (1.0 + 0.3275911 * x);
  vec4 series = 0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429)));
  return t * series * exp(-x * x);
}

// Near zero 1 - erfc cancels, so a Taylor series takes over.
vec4 error_function(vec4 x) {
  vec4 s = x * x;
  vec4 series = 1.0 + s * (-1.0 / 3.0 + s * (0.1 + s * (-1.0 / 42.0 + s * (1.0 / 216.0 - s * (1.0 / 1320.0)))));
  return mix(with_sign_of(1.0 - erfc_of_positive(abs(x)), x), 1.128379167 * x * series, lessThan(s, vec4(0.25)));
}
