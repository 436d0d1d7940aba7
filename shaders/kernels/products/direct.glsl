// A matrix product for a CPU, which reads both operands through its caches. An invocation holds
// ROWS x QUADS texels of the result.
#extension GL_EXT_control_flow_attributes : require

#define UNROLLED(i, count) [[unroll]] for (int i = 0; i < count; i++)

void main() {
  Tile tile = own_tile();
  if (tile.part >= parts) return;
  int column = int(gl_LocalInvocationIndex % COLUMN_THREADS), row = int(gl_LocalInvocationIndex / COLUMN_THREADS);

  ivec4 start[ROWS];
  VEC sums[ROWS * QUADS];
  UNROLLED(i, ROWS) start[i] = row_start(min(tile.top + row + i * ROW_THREADS, rows - 1), tile.batch);
  UNROLLED(i, ROWS * QUADS) sums[i] = VEC(0);

  [[dont_unroll]] for (int tap = 0; tap < TAPS; tap++) {
    ivec4 at[ROWS];
    bool inside[ROWS];
    UNROLLED(i, ROWS) {
      at[i] = start[i];
      inside[i] = move_to_tap(at[i], tap);
    }
    for (int k = tile.part; k < depth; k += parts) {
      VEC left[ROWS], right[4];
      UNROLLED(i, ROWS) left[i] = mix(VEC(0), a_aligned(at[i], k), bvec4(inside[i]));
      int b_at = (tile.column_of_b * steps + tap * depth + k) * WIDTH + column;
      UNROLLED(j, QUADS) {
        UNROLLED(lane, 4) right[lane] = b_four(b_at + lane * (WIDTH / 4) + j * COLUMN_THREADS);
        UNROLLED(i, ROWS) {
          // One store to the array for four terms: on the software driver each is a masked store to memory.
          VEC sum = multiply_add(left[i].y, right[1], multiply_add(left[i].x, right[0], sums[i * QUADS + j]));
          sums[i * QUADS + j] = multiply_add(left[i].w, right[3], multiply_add(left[i].z, right[2], sum));
        }
      }
    }
  }

  UNROLLED(i, ROWS) {
    UNROLLED(j, QUADS) finish(tile, row + i * ROW_THREADS, column + j * COLUMN_THREADS, sums[i * QUADS + j]);
  }
}
