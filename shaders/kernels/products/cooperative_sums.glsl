// The arithmetic of staged.glsl on the device's matrix units: float16 products, with sums in float32.
// A subgroup holds ROWS x COLUMNS fragments of SIDE x SIDE sums.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

#define FRAGMENT(type, use) coopmat<type, gl_ScopeSubgroup, SIDE, SIDE, use>

FRAGMENT(float, gl_MatrixUseAccumulator) sums[ROWS * COLUMNS];

int own_column() { return int(gl_SubgroupID % COLUMN_GROUPS) * COLUMNS * SIDE; }
int own_row() { return int(gl_SubgroupID / COLUMN_GROUPS % ROW_GROUPS) * SIDE; }
int own_share() { return SPLIT > 1 ? int(gl_SubgroupID / (COLUMN_GROUPS * ROW_GROUPS)) : 0; }

uvec4 a_chunk(ivec4 at, int chunk) { return a_aligned_halves(at, chunk); }
uvec4 b_chunk(int chunk) { return b_chunks[chunk]; }
vec4 spilled(int chunk) { return uintBitsToFloat(staged[chunk]); }

void clear_sums() { UNROLLED(i, ROWS * COLUMNS) sums[i] = FRAGMENT(float, gl_MatrixUseAccumulator)(0); }

void multiply() {
  int a_at = own_row() * A_PITCH + own_share() * (SIDE / 8);
  int b_at = B_START + own_share() * SIDE * B_PITCH + (own_column() >> 3);
  UNROLLED(k, STEP / SIDE / SPLIT) {
    FRAGMENT(float16_t, gl_MatrixUseA) left[ROWS];
    UNROLLED(i, ROWS) {
      int at = a_at + i * ROW_GROUPS * SIDE * A_PITCH + k * SPLIT * SIDE / 8;
      coopMatLoad(left[i], staged, at, A_PITCH, gl_CooperativeMatrixLayoutRowMajor);
    }
    UNROLLED(j, COLUMNS) {
      FRAGMENT(float16_t, gl_MatrixUseB) right;
      int at = b_at + k * SPLIT * SIDE * B_PITCH + j * SIDE / 8;
      coopMatLoad(right, staged, at, B_PITCH, gl_CooperativeMatrixLayoutRowMajor);
      UNROLLED(i, ROWS) sums[i * COLUMNS + j] = coopMatMulAdd(left[i], right, sums[i * COLUMNS + j]);
    }
  }
}

void spill_sums(int round) {
  int first = (own_share() * ROUND_HEIGHT + own_row()) * SUMS_PITCH + (own_column() >> 2);
  UNROLLED(i, ROWS) {
    int at = first + i % (ROWS / ROUNDS) * ROW_GROUPS * SIDE * SUMS_PITCH;
    if (i / (ROWS / ROUNDS) == round) UNROLLED(j, COLUMNS) {
      coopMatStore(sums[i * COLUMNS + j], staged, at + j * SIDE / 4, SUMS_PITCH, gl_CooperativeMatrixLayoutRowMajor);
    }
  }
}
