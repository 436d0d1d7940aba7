// Stores an ANSWER for each element, from the element and its row's tally, and from a term that is COMMON
// to the row's answers.

// A row that fits in one batch for each member is read only once. A longer one is read again from its end,
// which is the likeliest part to be still in a cache.
void main() {
  take_share(THREAD);
#ifdef SECOND_PASS
  int first = part_start + member;
  take_batch(first + (max(part_end - 1 - first, 0) & -team), true);
  Tally tally = across_team(tally_of_parts(tallied_parts));
#else
  Tally tally = across_team(tally_of_share(!lanes_reduced));
#endif
  vec4 common_term = COMMON;
  while (true) {
    EACH_HELD(k) {
      VALUE element = held[k];
      if (exists(k)) result_store(held_at(k), ANSWER);
    }
    if (held_number - team < part_start) break;
    take_batch(held_number - team, false);
  }
}
