// Lets a kernel give a texture2d three coordinates, as it would a texture3d. z must be 0.
ivec2 vki_position(ivec3 pos, ivec2 extents) { return ivec2(pos.x, pos.y + pos.z * extents.y); }
ivec2 vki_position(ivec2 pos, ivec2 extents) { return pos; }
ivec3 vki_position(ivec3 pos, ivec3 extents) { return pos; }
#define texelFetch(tensor, pos, level) texelFetch(tensor, vki_position(pos, textureSize(tensor, 0)), level)
#define imageStore(tensor, pos, texel) imageStore(tensor, vki_position(pos, imageSize(tensor)), texel)
