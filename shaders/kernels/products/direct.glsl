// A matrix product for a CPU, which reads both operands through its caches. An invocation makes ROWS whole rows of
// the tile. So a subgroup shares each element of `b`, and gathers `a` once for all its columns.

const int QUADS = WIDTH / 4, CHUNKS = STEP / 4;

ivec4 starts[ROWS];
VEC sums[ROWS * QUADS];

void add_step(Tile tile, int step) {
  VEC left[ROWS * CHUNKS];
  UNROLLED(k, CHUNKS) {
    int chunk = step * CHUNKS + k;
    ivec2 term = tap_and_chunk(min(chunk, TAPS * depth - 1));
    UNROLLED(i, ROWS) {
      ivec4 at = starts[i];
      bool inside = move_to_tap(at, term.x);
      left[i * CHUNKS + k] = mix(VEC(0), a_aligned(at, term.y), bvec4(inside && chunk < TAPS * depth));
    }
  }
  // The mask changes nothing, but shows that no offset overflows, so each load needs no arithmetic.
  int b_at = min(tile.column_of_b * steps + step, batches * column_tiles * steps - 1) * STEP * WIDTH & 0x7fffffff;
  UNROLLED(j, QUADS) {
    VEC right[STEP];
    UNROLLED(term, STEP) right[term] = b_common(b_at + (term * WIDTH + 4 * j));
    UNROLLED(i, ROWS) {
      // One store to the array for a whole step: on the software driver, each is a masked store to memory.
      VEC sum = sums[i * QUADS + j];
      UNROLLED(term, STEP) sum = multiply_add(left[i * CHUNKS + term / 4][term % 4], right[term], sum);
      sums[i * QUADS + j] = sum;
    }
  }
}

void main() {
  Tile tile = own_tile();
  int row = int(gl_LocalInvocationIndex);
  if (tile.part >= parts || tile.top + row >= rows) return;
  UNROLLED(i, ROWS) starts[i] = row_start(min(tile.top + row + i * THREADS, rows - 1), tile.batch);
  UNROLLED(i, ROWS * QUADS) sums[i] = VEC(0);

  // One loop over taps and depth, tested at its foot: the software driver runs a turn to its end after a break.
  int step = tile.first_step;
  if (step < tile.end) {
    [[dont_unroll]] while (true) {
      add_step(tile, step);
      if (++step == tile.end) break;
    }
  }
  UNROLLED(i, ROWS) {
    UNROLLED(j, QUADS) finish(tile, row + i * THREADS, j, sums[i * QUADS + j]);
  }
}
