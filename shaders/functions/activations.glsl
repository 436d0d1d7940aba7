// Activations. Each gives PyTorch's result for NaN, infinities and large values.

vec4 relu(vec4 x) { return mix(x, vec4(0), lessThan(x, vec4(0))); }
ivec4 relu(ivec4 x) { return max(x, 0); }

vec4 sigmoid(vec4 x) { return 1.0 / (1.0 + exp(-x)); }

// clamp(x + 3, 0, 6), written as selections because clamp is undefined for NaN.
vec4 hard_gate(vec4 x) { return mix(relu(x + 3.0), vec4(6), greaterThan(x, vec4(3))); }

vec4 hardsigmoid(vec4 x) { return hard_gate(x) * (1.0 / 6.0); }

vec4 hardswish(vec4 x) {
  precise vec4 result = x * hard_gate(x) * (1.0 / 6.0);
  return result;
}

vec4 hardshrink(vec4 x, vec4 lambda) { return mix(x, vec4(0), lessThanEqual(abs(x), lambda)); }

// From the tail of the distribution: 1 + erf would cancel for negative x.
vec4 gelu(vec4 x) {
  vec4 tail = 0.5 * erfc_of_positive(abs(x) * 0.70710678);
  return x * mix(1.0 - tail, tail, lessThan(x, vec4(0)));
}

// (1 + tanh(u)) / 2 is sigmoid(2u), which cannot overflow into NaN.
vec4 gelu_tanh(vec4 x) { return x * sigmoid(x * (1.59576912 + 0.07135481627 * x * x)); }

vec4 silu(vec4 x) { return x / (1.0 + exp(-x)); }

vec4 leaky_relu(vec4 x, vec4 slope) { return mix(x * slope, x, greaterThan(x, vec4(0))); }

vec4 elu(vec4 x, vec4 alpha, vec4 input_scale) {
  return mix(alpha * exp_minus_one(x * input_scale), x, greaterThan(x, vec4(0)));
}

vec4 softplus(vec4 x, vec4 beta, vec4 threshold) {
  return mix(log_of_one_plus(exp(x * beta)) / beta, x, greaterThan(x * beta, threshold));
}
