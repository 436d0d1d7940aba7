// Records the probe whose number is in vki_log[0]: for each invocation, a type and four words.
// The type is the number of components, plus 8 for int, 16 for uint and 24 for bool.
void vki_record(int probe, int type, ivec4 words) {
  if (probe != vki_log[0]) return;
  int first = 1 + 5 * vki_invocation();
  vki_log[first] = type;
  for (int i = 0; i < 4; i++) vki_log[first + 1 + i] = words[i];
}

#define VKI_PROBES(SCALAR, VEC2, VEC3, VEC4, TYPE, WORDS) \
  void vki_probe(int probe, SCALAR value) { vki_record(probe, TYPE + 1, WORDS(VEC4(value))); } \
  void vki_probe(int probe, VEC2 value) { vki_record(probe, TYPE + 2, WORDS(value.xyyy)); } \
  void vki_probe(int probe, VEC3 value) { vki_record(probe, TYPE + 3, WORDS(value.xyzz)); } \
  void vki_probe(int probe, VEC4 value) { vki_record(probe, TYPE + 4, WORDS(value)); }
VKI_PROBES(float, vec2, vec3, vec4, 0, floatBitsToInt)
VKI_PROBES(int, ivec2, ivec3, ivec4, 8, ivec4)
VKI_PROBES(uint, uvec2, uvec3, uvec4, 16, ivec4)
VKI_PROBES(bool, bvec2, bvec3, bvec4, 24, ivec4)
