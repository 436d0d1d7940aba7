// The buffer through which an instrumented shader reports to the host.
layout(binding = LOG_BINDING, std430) buffer VkiLog { int vki_log[]; };

int vki_invocation() {
  uvec3 pos = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
  return int((pos.z * size.y + pos.y) * size.x + pos.x);
}
