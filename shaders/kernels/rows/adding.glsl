// What the kinds of sum share. Each defines `tally_of` one texel.

Tally tally_of_batch() {
  pad_batch(VALUE(0));
  Tally tally = tally_of(held[0]);
  EACH_HELD(k) if (k > 0) tally = merged(tally, tally_of(held[k]));
  return across_lanes(tally);
}
