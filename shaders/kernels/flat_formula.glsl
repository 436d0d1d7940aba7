// An invocation takes four neighbours in the result's memory, even from two rows.
// `result_index_at(4 * at)` is the index of the first.
void main() {
  int at = linear_invocation();
  if (!result_has_four(at)) return;
  FORMULA
}
