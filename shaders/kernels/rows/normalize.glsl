// Stores an ANSWER for each element, from the element and its row's tally.

void store_batch(int first, Tally tally) {
  EACH_HELD(k) {
    VALUE element = held[k];
    if (first + k * team < part_end) result_store(texel_at(first + k * team), ANSWER);
  }
}

void main() {
  take_share(THREAD);
  int first = part_start + member;
  // The first batch is loaded last and stays in registers: a row that fits there is read only once.
#ifdef SECOND_PASS
  Tally tally = tally_of_parts(tallied_parts);
  load_batch(first, team);
#else
  Tally tally = tally_from(first + batch * team);
  load_batch(first, team);
  tally = part_length > batch * team ? merged(tally, tally_of_batch()) : tally_of_batch();
#endif
  tally = across_team(tally);
  while (first < part_end) {
    store_batch(first, tally);
    first += batch * team;
    if (first < part_end) load_batch(first, team);
  }
}
