#extension GL_KHR_shader_subgroup_shuffle : require
#define SUBGROUPS
