// A matrix product for a CPU, which reads both operands through its caches. An invocation makes one row of the tile.
// So a subgroup shares each element of `b`, which is one broadcast, and gathers `a` once for all its columns.

const int QUADS = WIDTH / 4, CHUNKS = STEP / 4;

VEC sums[QUADS];

void add_step(Tile tile, ivec4 start, int step) {
  VEC left[CHUNKS];
  UNROLLED(k, CHUNKS) {
    int chunk = step * CHUNKS + k;
    ivec2 term = tap_and_chunk(min(chunk, TAPS * depth - 1));
    ivec4 at = start;
    bool inside = move_to_tap(at, term.x);
    left[k] = mix(VEC(0), a_aligned(at, term.y), bvec4(inside && chunk < TAPS * depth));
  }
  // The mask changes nothing, but shows that no offset overflows, so each load needs no arithmetic.
  int b_at = min(tile.column_of_b * steps + step, batches * column_tiles * steps - 1) * STEP * WIDTH & 0x7fffffff;
  UNROLLED(j, QUADS) {
    // One store to the array for a whole step: on the software driver, each is a masked store to memory.
    VEC sum = sums[j];
    UNROLLED(term, STEP) sum = multiply_add(left[term / 4][term % 4], b_common(b_at + (term * WIDTH + 4 * j)), sum);
    sums[j] = sum;
  }
}

void main() {
  Tile tile = own_tile();
  int row = int(gl_LocalInvocationIndex);
  if (tile.part >= parts || tile.top + row >= rows) return;
  ivec4 start = row_start(tile.top + row, tile.batch);
  UNROLLED(j, QUADS) sums[j] = VEC(0);

  // One loop over taps and depth, tested at its foot: the software driver runs a turn to its end after a break.
  int step = tile.first_step;
  if (step < tile.end) {
    [[dont_unroll]] while (true) {
      add_step(tile, start, step);
      if (++step == tile.end) break;
    }
  }
  UNROLLED(j, QUADS) finish(tile, row, j, sums[j]);
}
