// Each key is an offset in `x`, and its position says which of its row of `terms` goes there. An invocation finds the
// writes to its four elements, and makes them in order: it needs no atomic operation, and every run gives one result.
void main() {
  int texel = linear_invocation(), count = sorted_numel / 2;
  if (!result_has_four(texel)) return;
  VEC four = x_four(texel);
  for (int next = search(0, count, 4 * texel, false); next < count; next++) {
    ivec2 pair = sorted_pairs[next];
    if (pair.x >> 2 != texel) break;
    VEC term = VEC(terms_scalar(divide(next, by_row_length) * row_length + pair.y));
    four = mix(four, ADDS ? four + term : term, equal(LANE, ivec4(pair.x & 3)));
  }
  result_write_four(texel, four);
}
