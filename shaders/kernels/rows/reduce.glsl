// Stores one ANSWER for each row.
void main() {
  take_share(THREAD);
#ifdef SECOND_PASS
  Tally tally = across_team(tally_of_parts(tallied_parts));
#else
  Tally tally = across_team(tally_from(member));
#endif
  if (has_row && member == 0) result_store(row_target, ANSWER);
}
