// Stores the running sum along each row. The team goes tile by tile; each member takes a run of
// neighbouring texels, and learns from the others what came before it.

// The tally of the invocation whose number differs in one bit. The whole workgroup must call this.
Tally partners(Tally tally, int bit) {
  if (bit < SUBGROUP_WIDTH) return shuffled(tally, bit);
  barrier();
  share(tally);
  barrier();
  return shared_by(bit);
}

void main() {
  take_share(THREAD);
#ifdef SECOND_PASS
  Tally carried = across_team(tally_of_parts(part));
#else
  Tally carried = NOTHING;
#endif
  for (int tile = 0; tile < part_length; tile += team) {
    load_batch(part_start + tile + member);
    Tally running = carried;
    if (team > 1) {
      Tally whole = tally_of_batch();
      for (int bit = 1 << abreast_bits; bit < team << abreast_bits; bit <<= 1) {
        Tally other = partners(whole, bit);
        if ((THREAD & bit) != 0) running = merged(running, other);
        whole = merged(whole, other);
      }
      carried = merged(carried, whole);
    } else {
      pad_batch(VALUE(0));
    }
    EACH_HELD(k) {
      Tally tally = NOTHING;
      if (lanes_reduced) {
        [[unroll]] for (int lane = 0; lane < 4; lane++) {
          running = merged(running, lane_of(tally_of(held[k]), lane));
          tally.value[lane] = running.value.x;
          tally.weight[lane] = running.weight.x;
          tally.count[lane] = running.count.x;
        }
      } else {
        tally = running = merged(running, tally_of(held[k]));
      }
      if (exists(k)) result_store(held_at(k), ANSWER);
    }
    if (team == 1) carried = running;
#ifdef HAS_WEIGHT
    carried = settled(carried);
#endif
  }
}
