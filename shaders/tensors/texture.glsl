// Accessors for a texture. STACK and UNSTACK come from the tensor's Layout.

const int NAME_packed = NAME_layout >> 16;

// The texel that holds an element.
ivec3 NAME_position(ivec4 at) {
  at[NAME_packed] >>= 2;
  return ivec3(STACK);
}

// The whole texel, padding included.
VEC NAME_texel(ivec4 at) { return VEC(texelFetch(NAME, NAME_position(at).XYZ, 0)); }

// The texel `further` on from `at`, along the packed axis.
VEC NAME_aligned(ivec4 at, int further) {
  at[NAME_packed] += 4 * further;
  return NAME_texel(at);
}

SCALAR NAME_element(ivec4 at) {
  VEC texel = NAME_texel(at);
  texel.xy = (at[NAME_packed] & 2) == 0 ? texel.xy : texel.zw;
  return (at[NAME_packed] & 1) == 0 ? texel.x : texel.y;
}

// Writes a texel, with zero in its padding.
void NAME_write(ivec4 at, VEC texel) {
  imageStore(NAME, NAME_position(at).XYZ, WIDE_VEC(mix(VEC(0), texel, NAME_real(at))));
}

// The texel that this invocation owns; false if it is idle.
bool NAME_locate(out ivec4 at) {
  ivec3 pos = ivec3(gl_GlobalInvocationID);
  at = NAME_index(pos);
  return all(lessThan(pos, NAME_limits));
}
