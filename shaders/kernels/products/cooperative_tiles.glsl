// A float16 matrix product on the device's matrix units, with sums in float32. It takes the same rows
// and the same packed `b` as tiles.glsl.
//
// A subgroup holds ROWS x COLUMNS fragments of SIDE x SIDE sums. The operands pass through shared memory,
// STEP terms at a time, and the next ones are fetched while these are multiplied.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

const int HEIGHT = ROW_GROUPS * ROWS * SIDE;
const int WIDTH = COLUMN_GROUPS * COLUMNS * SIDE;
const int THREADS = ROW_GROUPS * COLUMN_GROUPS * SUBGROUP;
// In units of eight elements. One more than a row needs keeps the rows in different banks.
const int A_PITCH = STEP / 8 + 1;
const int B_PITCH = WIDTH / 8 + 1;
const int A_LOADS = HEIGHT * STEP / 8 / THREADS;
const int B_LOADS = WIDTH * STEP / 8 / THREADS;

shared uvec4 a_tile[HEIGHT * A_PITCH];
shared uvec4 b_tile[STEP * B_PITCH];
shared vec4 finished[ROW_GROUPS * COLUMN_GROUPS * SIDE * SIDE / 4];

#define FRAGMENT(type, use) coopmat<type, gl_ScopeSubgroup, SIDE, SIDE, use>
#define UNROLLED(i, count) [[unroll]] for (int i = 0; i < count; i++)

uvec4 eight_halves(vec4 low, vec4 high) {
  return uvec4(packHalf2x16(low.xy), packHalf2x16(low.zw), packHalf2x16(high.xy), packHalf2x16(high.zw));
}

void main() {
  int batch = linear_workgroup();
  int column_tile = next_digit(batch, column_tiles, by_column_tiles);
  int top = next_digit(batch, row_tiles, by_row_tiles) * HEIGHT;
  if (batch >= batches) return;
  uint thread = gl_LocalInvocationIndex;
  int a_row = int(thread / (STEP / 8)), a_eight = int(thread % (STEP / 8));
  int b_row = int(thread / (WIDTH / 8)), b_eight = int(thread % (WIDTH / 8));
  int own_top = int(gl_SubgroupID / COLUMN_GROUPS) * ROWS * SIDE;
  int own_left = int(gl_SubgroupID % COLUMN_GROUPS) * COLUMNS * SIDE;

  ivec4 start[A_LOADS];
  UNROLLED(i, A_LOADS) start[i] = row_start(min(top + a_row + i * THREADS / (STEP / 8), rows - 1), batch);
  FRAGMENT(float, gl_MatrixUseAccumulator) sums[ROWS * COLUMNS];
  UNROLLED(i, ROWS * COLUMNS) sums[i] = FRAGMENT(float, gl_MatrixUseAccumulator)(0);

  // `depth` is a whole number of steps.
  int steps = TAPS * depth / (STEP / 4), tap = 0, k = 0;
  int b_at = (batch * column_tiles + column_tile) * steps * STEP * WIDTH / 8 + int(thread);
  uvec4 next_a[A_LOADS], next_b[B_LOADS];
  [[dont_unroll]] for (int step = 0; step <= steps; step++) {
    if (step < steps) {
      UNROLLED(i, A_LOADS) {
        ivec4 at = start[i];
        bool inside = move_to_tap(at, tap);
        uvec4 halves = eight_halves(a_aligned(at, k + 2 * a_eight), a_aligned(at, k + 2 * a_eight + 1));
        next_a[i] = mix(uvec4(0), halves, bvec4(inside));
      }
      UNROLLED(i, B_LOADS) next_b[i] = eight_halves(b_four(2 * (b_at + i * THREADS)), b_four(2 * (b_at + i * THREADS) + 1));
      b_at += B_LOADS * THREADS;
      k += STEP / 4;
      if (TAPS > 1 && k == depth) {
        k = 0;
        tap++;
      }
    }
    if (step > 0) {
      UNROLLED(term, STEP / SIDE) {
        FRAGMENT(float16_t, gl_MatrixUseA) left[ROWS];
        UNROLLED(i, ROWS) {
          int offset = (own_top + i * SIDE) * A_PITCH + term * SIDE / 8;
          coopMatLoad(left[i], a_tile, offset, A_PITCH, gl_CooperativeMatrixLayoutRowMajor);
        }
        UNROLLED(j, COLUMNS) {
          FRAGMENT(float16_t, gl_MatrixUseB) right;
          int offset = term * SIDE * B_PITCH + (own_left + j * SIDE) / 8;
          coopMatLoad(right, b_tile, offset, B_PITCH, gl_CooperativeMatrixLayoutRowMajor);
          UNROLLED(i, ROWS) sums[i * COLUMNS + j] = coopMatMulAdd(left[i], right, sums[i * COLUMNS + j]);
        }
      }
    }
    barrier();
    if (step < steps) {
      UNROLLED(i, A_LOADS) a_tile[(a_row + i * THREADS / (STEP / 8)) * A_PITCH + a_eight] = next_a[i];
      UNROLLED(i, B_LOADS) b_tile[(b_row + i * THREADS / (WIDTH / 8)) * B_PITCH + b_eight] = next_b[i];
    }
    barrier();
  }

  // Which invocation holds which sum is the device's secret, so each fragment leaves through shared memory.
  uint own = gl_SubgroupID * SIDE * SIDE / 4;
  UNROLLED(i, ROWS) {
    UNROLLED(j, COLUMNS) {
      coopMatStore(sums[i * COLUMNS + j], finished, own, SIDE / 4, gl_CooperativeMatrixLayoutRowMajor);
      subgroupBarrier();
      // A loop that stayed here could keep those around it rolled, and so `sums` out of registers.
      UNROLLED(part, (SIDE * SIDE / 4 + SUBGROUP - 1) / SUBGROUP) {
        uint texel = gl_SubgroupInvocationID + part * SUBGROUP;
        int quad = (column_tile * WIDTH + own_left + j * SIDE) / 4 + int(texel % (SIDE / 4));
        int row = top + own_top + i * SIDE + int(texel / (SIDE / 4));
        if (texel < SIDE * SIDE / 4) finish(row, quad, batch, finished[own + texel]);
      }
      subgroupBarrier();
    }
  }
}
