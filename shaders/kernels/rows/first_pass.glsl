// Leaves the tally of each part of each row, as three texels of bits.
void main() {
  take_share(THREAD);
  Tally tally = gathered(tally_of_share(false));
  if (!has_row || member != 0) return;
  int slot = 3 * (part * row_count + row);
  result_texels[slot] = TO_BITS(tally.value);
  result_texels[slot + 1] = floatBitsToInt(tally.weight);
  result_texels[slot + 2] = tally.count;
}
