// The terms, with each block's total in place of its first. A block is BLOCK terms or smaller blocks, `apart` apart.
void main() {
  int texel = linear_invocation(), first = 4 * texel;
  if (!result_has_four(texel)) return;
  VEC four = terms_four(texel);
  if (is_block(first, BLOCK * apart)) {
    for (int i = 1; i < BLOCK; i++) four.x += terms_scalar(first + i * apart);
  }
  result_write_four(texel, four);
}
