// An invocation finds the writes to its four elements of `x`, and makes them in order.
// It needs no atomic operation, and every run gives one result.
void main() {
  int texel = linear_invocation(), count = sorted_numel / 2;
  if (!result_has_four(texel)) return;
  VEC four = x_four(texel);
  for (int next = search(0, count, 4 * texel, false); next < count;) {
    int target = sorted_scalar(2 * next);
    if (target >> 2 != texel) break;
    int writes = !is_block(next, BLOCK) ? 1 : is_block(next, BLOCK * BLOCK) ? BLOCK * BLOCK : BLOCK;
    VEC term = VEC(terms_scalar(ADDS ? next : next + writes - 1));
    four = mix(four, ADDS ? four + term : term, equal(LANE, ivec4(target & 3)));
    next += writes;
  }
  result_write_four(texel, four);
}
