// The arithmetic of staged.glsl, in 32 bits. An invocation holds ROWS x QUADS texels of the result.

VEC sums[ROWS * QUADS];

// Each four invocations make a square, so that pairs read the same of both operands. Shared memory serves that faster.
const int PAIR = ROW_THREADS > 1 ? 2 : 1;

int own_column() {
  uint thread = gl_LocalInvocationIndex;
  return int(thread % 2 + thread / (2 * PAIR) % (COLUMN_THREADS / 2) * 2);
}

int own_row() {
  uint thread = gl_LocalInvocationIndex;
  return int(thread / 2 % PAIR + thread / (PAIR * COLUMN_THREADS) % (ROW_THREADS / PAIR) * PAIR);
}

int own_share() { return SPLIT > 1 ? int(gl_LocalInvocationIndex / (COLUMN_THREADS * ROW_THREADS)) : 0; }

VEC a_chunk(ivec4 at, int chunk) { return a_aligned(at, chunk); }
VEC b_chunk(int chunk) { return b_four(chunk); }
VEC spilled(int chunk) { return staged[chunk]; }

void clear_sums() { UNROLLED(i, ROWS * QUADS) sums[i] = VEC(0); }

void multiply() {
  int a_at = own_row() * A_PITCH + own_share();
  int b_at = B_START + 4 * own_share() * B_PITCH + own_column();
  UNROLLED(k, A_CHUNKS / SPLIT) {
    VEC left[ROWS];
    UNROLLED(i, ROWS) left[i] = staged[a_at + i * ROW_THREADS * A_PITCH + k * SPLIT];
    UNROLLED(lane, 4) {
      UNROLLED(j, QUADS) {
        VEC right = staged[b_at + (4 * k * SPLIT + lane) * B_PITCH + j * COLUMN_THREADS];
        UNROLLED(i, ROWS) sums[i * QUADS + j] += left[i][lane] * right;
      }
    }
  }
}

void spill_sums(int round) {
  int first = (own_share() * ROUND_HEIGHT + own_row()) * SUMS_PITCH + own_column();
  UNROLLED(i, ROWS) {
    int at = first + i % (ROWS / ROUNDS) * ROW_THREADS * SUMS_PITCH;
    if (i / (ROWS / ROUNDS) == round) UNROLLED(j, QUADS) staged[at + j * COLUMN_THREADS] = sums[i * QUADS + j];
  }
}
