// Invocations fill one tile after another, so that reads and writes both stay close together.
void main() {
  int number = linear_invocation();
  ivec4 at;
  START
  at[result_packed] *= 4;
  if (any(greaterThanEqual(at, result_sizes))) return;
  FORMULA
}
