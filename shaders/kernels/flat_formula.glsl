// All the tensors are buffers, so an invocation takes four neighbours in memory, even from two rows.
void main() {
  int at = linear_invocation();
  if (!result_has_four(at)) return;
  FORMULA
}
