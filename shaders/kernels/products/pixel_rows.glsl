// A convolution as a product: a row is a pixel, a column a channel of the result, and a batch a group.

ivec4 result_at(int row, int column, int group) {
  ivec4 at = ivec4(0, 0, group * 4 * quads + column, row);
  at.x = next_digit(at.w, product_sizes.x, by_size_w);
  at.y = next_digit(at.w, product_sizes.y, by_size_h);
  return at;
}

ivec4 row_start(int row, int group) {
  ivec4 at = result_at(row, 0, 0);
  at.z = group * group_depth;
  return at;
}
