// A workgroup computes HEIGHT x WIDTH sums of a product. The file before this one says where a row of `a`
// and of the result is. `b` is packed so that a tile's columns are contiguous.
//
// Where there are too few tiles to fill the device, several workgroups each take a part of the terms, and
// add_parts.glsl adds up what they stored.

struct Tile {
  int part, batch, top, first_quad, column_of_b;
};

Tile own_tile() {
  Tile tile;
  tile.part = linear_workgroup();
  int column = next_digit(tile.part, column_tiles, by_column_tiles);
  tile.top = next_digit(tile.part, row_tiles, by_row_tiles) * HEIGHT;
  tile.batch = next_digit(tile.part, batches, by_batches);
  tile.first_quad = column * (WIDTH / 4);
  tile.column_of_b = tile.batch * column_tiles + column;
  return tile;
}

// Tiles overhang the result, so not every sum is stored.
void finish(Tile tile, int row, int quad, VEC sum) {
  row += tile.top;
  quad += tile.first_quad;
  if (row >= rows || quad >= quads) return;
  result_store(IN_PARTS ? ivec4(4 * quad, row, tile.batch, tile.part) : result_at(row, 4 * quad, tile.batch), sum);
}
