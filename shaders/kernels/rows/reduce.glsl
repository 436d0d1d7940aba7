// Stores one ANSWER for each row.
void main() {
  take_share(THREAD);
#ifdef SECOND_PASS
  take_pivot();
  Tally tally = gathered(tally_of_parts(tallied_parts));
#else
  Tally tally = gathered(tally_of_share(false));
#endif
  if (has_row && member == 0) result_store(row_target, ANSWER);
}
