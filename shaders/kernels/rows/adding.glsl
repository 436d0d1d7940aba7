// What the kinds of sum share. Each defines `tally_of` one texel.

Tally tally_of_held(int k) { return tally_of(mix(VALUE(0), held[k], held_real[k])); }

Tally tally_of_batch() {
  Tally tally = tally_of_held(0);
  EACH_HELD(k) if (k > 0) tally = merged(tally, tally_of_held(k));
  return tally;
}
