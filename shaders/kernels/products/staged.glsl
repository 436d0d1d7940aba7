// A matrix product whose operands pass through shared memory, STEP terms at a time. The next ones are
// fetched while these are multiplied. The file after this one does the arithmetic.
//
// Data moves in chunks of 16 bytes. SPLIT groups of invocations each take a share of every step.

const int A_CHUNKS = STEP / CHUNK_SIZE, B_CHUNKS = WIDTH / CHUNK_SIZE;
// A little more than a row needs keeps the rows in different banks.
const int A_PITCH = A_CHUNKS + 1, B_PITCH = B_CHUNKS + 1, SUMS_PITCH = WIDTH / 4 + 2;
const int B_START = HEIGHT * A_PITCH;
const int A_LOADS = (HEIGHT * A_CHUNKS + THREADS - 1) / THREADS;
const int B_LOADS = (STEP * B_CHUNKS + THREADS - 1) / THREADS;
const int ROUND_HEIGHT = HEIGHT / ROUNDS;

// The operands and, once they are used up, the sums of one round.
shared CHUNK staged[SHARED_CHUNKS];

CHUNK a_chunk(ivec4 at, int chunk);
CHUNK b_chunk(int chunk);
void clear_sums();
void multiply();
void spill_sums(int round);
VEC spilled(int chunk);

ivec4 row_starts[A_LOADS];
CHUNK next_a[A_LOADS], next_b[B_LOADS];

// An invocation's `i`th load, as a chunk of a row and a row.
ivec2 load_place(int i, int row_chunks) {
  uint thread = gl_LocalInvocationIndex;
  return ivec2(thread % row_chunks, thread / row_chunks + i * (THREADS / row_chunks));
}

bool has_load(int i, int chunks) {
  return (i + 1) * THREADS <= chunks || i * THREADS + gl_LocalInvocationIndex < chunks;
}

void fetch(int step, int b_start) {
  ivec2 term = tap_and_chunk(step * A_CHUNKS + load_place(0, A_CHUNKS).x);
  bool is_term = TAPS > 1 ? term.x < TAPS : term.y < depth;
  UNROLLED(i, A_LOADS) {
    ivec4 at = row_starts[i];
    next_a[i] = CHUNK(0);
    if (move_to_tap(at, term.x) && is_term) next_a[i] = a_chunk(at, term.y);
  }
  int b_at = (b_start + step) * STEP * B_CHUNKS + int(gl_LocalInvocationIndex);
  UNROLLED(i, B_LOADS) if (has_load(i, STEP * B_CHUNKS)) next_b[i] = b_chunk(b_at + i * THREADS);
}

void put() {
  UNROLLED(i, A_LOADS) {
    ivec2 place = load_place(i, A_CHUNKS);
    if (has_load(i, HEIGHT * A_CHUNKS)) staged[place.y * A_PITCH + place.x] = next_a[i];
  }
  UNROLLED(i, B_LOADS) {
    ivec2 place = load_place(i, B_CHUNKS);
    if (has_load(i, STEP * B_CHUNKS)) staged[B_START + place.y * B_PITCH + place.x] = next_b[i];
  }
}

void main() {
  Tile tile = own_tile();
  if (tile.part >= parts) return;
  UNROLLED(i, A_LOADS) row_starts[i] = row_start(min(tile.top + load_place(i, A_CHUNKS).y, rows - 1), tile.batch);
  clear_sums();

  int step = tile.first_step, end = tile.end, b_start = tile.column_of_b * steps;
  if (step < end) fetch(step, b_start);
  // Keep this loop plain: with a loop over slots inside it, even of one turn, NVIDIA's code took 1.7 times as long.
  [[dont_unroll]] while (step < end) {
    put();
    barrier();
    if (++step < end) fetch(step, b_start);
    multiply();
    barrier();
  }

  [[dont_unroll]] for (int round = 0; round < ROUNDS; round++) {
    if (round > 0) barrier();
    spill_sums(round);
    barrier();
    for (uint texel = gl_LocalInvocationIndex; texel < ROUND_HEIGHT * WIDTH / 4; texel += THREADS) {
      int y = int(texel / (WIDTH / 4)), x = int(texel % (WIDTH / 4));
      VEC sum = spilled(y * SUMS_PITCH + x);
      for (int share = 1; share < SPLIT; share++) sum += spilled((share * ROUND_HEIGHT + y) * SUMS_PITCH + x);
      finish(tile, round * ROUND_HEIGHT + y, x, sum);
    }
  }
}
