// Matrices: a row of `a` and of the result is one position along all axes but the last.

const int TAPS = 1;

ivec4 result_at(int row, int column, int batch) {
  ivec4 at = ivec4(column, 0, 0, batch * rows + row);
  at.y = next_digit(at.w, product_sizes.y, by_size_h);
  at.z = next_digit(at.w, product_sizes.z, by_size_c);
  return at;
}

ivec4 row_start(int row, int batch) { return result_at(row, 0, batch); }

bool move_to_tap(inout ivec4 at, int tap) { return true; }
