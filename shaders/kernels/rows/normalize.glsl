// Stores an ANSWER for each element, from the element and its row's tally, and from a term that is COMMON
// to the row's answers.

void main() {
  take_share(THREAD);
#ifdef SECOND_PASS
  take_batch(part_start + member, true);
  Tally tally = across_team(tally_of_parts(tallied_parts));
  int step = team;
#else
  // A row that fits in one batch is read only once. A longer one is read back from its end, which is
  // the likeliest part to be still in a cache.
  Tally tally = across_team(tally_of_share());
  int step = -team;
#endif
  vec4 common_term = COMMON;
  while (true) {
    EACH_HELD(k) {
      VALUE element = held[k];
      if (exists(k)) result_store(held_at(k), ANSWER);
    }
    if (held_number + step < part_start || held_number + step >= part_end) break;
    take_batch(held_number + step, false);
  }
}
