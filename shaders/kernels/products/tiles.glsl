// A matrix product in tiles. The file before this one says where a row of `a` and of the result is.
//
// An invocation holds ROWS x QUADS texels of the result in registers and reads both operands through the
// cache. `b` is packed so that one tile's columns are contiguous. Where the result is too small to fill
// the device, SPLIT groups of invocations each take part of the sum, and add up in shared memory.
#extension GL_EXT_control_flow_attributes : require

const int WIDTH = COLUMN_THREADS * QUADS;
const int HEIGHT = ROW_THREADS * ROWS;
const int THREADS = COLUMN_THREADS * ROW_THREADS;

shared VEC partial[SPLIT > 1 ? SPLIT * HEIGHT * WIDTH : 1];

void main() {
  int batch = linear_workgroup();
  int column_tile = next_digit(batch, column_tiles, by_column_tiles);
  int top = next_digit(batch, row_tiles, by_row_tiles) * HEIGHT;
  if (batch >= batches) return;
  uint thread = gl_LocalInvocationIndex;
  int column = int(thread % COLUMN_THREADS);
  int row = int(thread / COLUMN_THREADS % ROW_THREADS);
  int part = int(thread / THREADS % SPLIT);

  ivec4 start[ROWS];
  VEC sums[ROWS * QUADS];
  [[unroll]] for (int i = 0; i < ROWS; i++) {
    start[i] = row_start(min(top + row + i * ROW_THREADS, rows - 1), batch);
    [[unroll]] for (int j = 0; j < QUADS; j++) sums[i * QUADS + j] = VEC(0);
  }

  int b_start = (batch * column_tiles + column_tile) * TAPS * depth * 4 * WIDTH + column;
  [[dont_unroll]] for (int tap = 0; tap < TAPS; tap++) {
    ivec4 at[ROWS];
    bool inside[ROWS];
    [[unroll]] for (int i = 0; i < ROWS; i++) {
      at[i] = start[i];
      inside[i] = move_to_tap(at[i], tap);
    }
    for (int k = part; k < depth; k += SPLIT) {
      VEC left[ROWS];
      [[unroll]] for (int i = 0; i < ROWS; i++) left[i] = mix(VEC(0), a_aligned(at[i], k), bvec4(inside[i]));
      int b_at = b_start + (tap * depth + k) * 4 * WIDTH;
      [[unroll]] for (int lane = 0; lane < 4; lane++) {
        [[unroll]] for (int j = 0; j < QUADS; j++) {
          VEC right = b_four(b_at + lane * WIDTH + j * COLUMN_THREADS);
          [[unroll]] for (int i = 0; i < ROWS; i++) sums[i * QUADS + j] += left[i][lane] * right;
        }
      }
    }
  }

  [[unroll]] for (int i = 0; i < ROWS; i++) {
    [[unroll]] for (int j = 0; j < QUADS; j++) {
      int y = row + i * ROW_THREADS, x = column + j * COLUMN_THREADS;
      if (SPLIT > 1) partial[(part * HEIGHT + y) * WIDTH + x] = sums[i * QUADS + j];
      else finish(top + y, column_tile * WIDTH + x, batch, sums[i * QUADS + j]);
    }
  }
  if (SPLIT > 1) {
    barrier();
    [[dont_unroll]] for (uint texel = thread; texel < HEIGHT * WIDTH; texel += THREADS * SPLIT) {
      VEC sum = VEC(0);
      for (int p = 0; p < SPLIT; p++) sum += partial[p * HEIGHT * WIDTH + texel];
      finish(top + int(texel / WIDTH), column_tile * WIDTH + int(texel % WIDTH), batch, sum);
    }
  }
}
