// The same ids as the software driver's, which works its own out with 24 divisions for each subgroup.
#extension GL_KHR_shader_subgroup_basic : require
#define gl_LocalInvocationIndex (gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID)
#define gl_LocalInvocationID \
  (gl_LocalInvocationIndex / uvec3(1, gl_WorkGroupSize.x, gl_WorkGroupSize.x * gl_WorkGroupSize.y) % gl_WorkGroupSize)
#define gl_GlobalInvocationID (gl_WorkGroupID * gl_WorkGroupSize + gl_LocalInvocationID)
