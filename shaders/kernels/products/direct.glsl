// A matrix product for a CPU, which reads both operands through its caches. An invocation holds
// ROWS x QUADS texels of the result.

void main() {
  Tile tile = own_tile();
  if (tile.part >= parts) return;
  int column = int(gl_LocalInvocationIndex % COLUMN_THREADS), row = int(gl_LocalInvocationIndex / COLUMN_THREADS);

  ivec4 start[ROWS];
  VEC sums[ROWS * QUADS];
  UNROLLED(i, ROWS) start[i] = row_start(min(tile.top + row + i * ROW_THREADS, rows - 1), tile.batch);
  UNROLLED(i, ROWS * QUADS) sums[i] = VEC(0);

  // One loop over taps and depth: on the software driver, entering an inner loop costs as much as a turn of it.
  [[dont_unroll]] for (int step = tile.first_step; step < tile.end; step++) {
    ivec2 term = tap_and_chunk(step);
    VEC left[ROWS], right[4];
    UNROLLED(i, ROWS) {
      ivec4 at = start[i];
      bool inside = move_to_tap(at, term.x);
      left[i] = mix(VEC(0), a_aligned(at, term.y), bvec4(inside));
    }
    int b_at = (tile.column_of_b * steps + step) * WIDTH + column;
    UNROLLED(j, QUADS) {
      UNROLLED(lane, 4) right[lane] = b_four(b_at + lane * (WIDTH / 4) + j * COLUMN_THREADS);
      UNROLLED(i, ROWS) {
        // One store to the array for four terms: there each is a masked store to memory.
        VEC sum = multiply_add(left[i].y, right[1], multiply_add(left[i].x, right[0], sums[i * QUADS + j]));
        sums[i * QUADS + j] = multiply_add(left[i].w, right[3], multiply_add(left[i].z, right[2], sum));
      }
    }
  }

  UNROLLED(i, ROWS) {
    UNROLLED(j, QUADS) finish(tile, row + i * ROW_THREADS, column + j * COLUMN_THREADS, sums[i * QUADS + j]);
  }
}
