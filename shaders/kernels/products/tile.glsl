// A workgroup computes HEIGHT x WIDTH sums of a product. The file before this one says where a row of `a`
// and of the result is. `b` is packed so that a tile's columns are contiguous.
//
// Where there are too few tiles to fill the device, several workgroups each take a part of the terms, and
// add_parts.glsl adds up what they stored.
#extension GL_EXT_control_flow_attributes : require

#define UNROLLED(i, count) [[unroll]] for (int i = 0; i < count; i++)

struct Tile {
  int part, batch, top, first_quad, column_of_b, first_step, end;
};

Tile own_tile() {
  Tile tile;
  tile.part = linear_workgroup();
  int column = next_digit(tile.part, column_tiles, by_column_tiles);
  tile.top = next_digit(tile.part, row_tiles, by_row_tiles) * HEIGHT;
  tile.batch = next_digit(tile.part, batches, by_batches);
  tile.first_quad = column * (WIDTH / 4);
  tile.column_of_b = tile.batch * column_tiles + column;
  tile.first_step = tile.part * steps_per_part;
  tile.end = min(tile.first_step + steps_per_part, steps);
  return tile;
}

// A chunk is the terms in one load. They are numbered through the depth of one tap, and then of the next.
ivec2 tap_and_chunk(int number) {
  if (TAPS == 1) return ivec2(0, number);
  int chunk = next_digit(number, depth, by_depth);
  return ivec2(number, chunk);
}

// Tiles overhang the result, so not every sum is stored.
void finish(Tile tile, int row, int quad, VEC sum) {
  row += tile.top;
  quad += tile.first_quad;
  if (row >= rows || quad >= quads) return;
  result_store(IN_PARTS ? ivec4(4 * quad, row, tile.batch, tile.part) : result_at(row, 4 * quad, tile.batch), sum);
}
