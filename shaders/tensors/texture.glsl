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

// The same for two texels of float16, as they are stored.
uvec4 NAME_aligned_halves(ivec4 at, int further) {
  vec4 low = NAME_aligned(at, 2 * further), high = NAME_aligned(at, 2 * further + 1);
  return uvec4(packHalf2x16(low.xy), packHalf2x16(low.zw), packHalf2x16(high.xy), packHalf2x16(high.zw));
}

SCALAR NAME_lane(VEC texel, int along) {
  texel.xy = (along & 2) == 0 ? texel.xy : texel.zw;
  return (along & 1) == 0 ? texel.x : texel.y;
}

SCALAR NAME_element(ivec4 at) { return NAME_lane(NAME_texel(at), at[NAME_packed]); }

// Four elements whose indices differ only along the packed axis, where they are `along`. Often one texel has them all.
VEC NAME_picked(ivec4 at, ivec4 along) {
  ivec4 axis = ivec4(equal(LANE, ivec4(NAME_packed)));
  at[NAME_packed] = 0;
  if (along >> 2 == along.xxxx >> 2) {
    VEC texel = NAME_texel(at + along.x * axis);
    return VEC(NAME_lane(texel, along.x), NAME_lane(texel, along.y),
               NAME_lane(texel, along.z), NAME_lane(texel, along.w));
  }
  return VEC(NAME_element(at + along.x * axis), NAME_element(at + along.y * axis),
             NAME_element(at + along.z * axis), NAME_element(at + along.w * axis));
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
