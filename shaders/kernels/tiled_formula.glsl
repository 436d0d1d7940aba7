// Invocations fill one tile after another, so that reads and writes both stay close together.
void main() {
  ivec4 at;
  START
  if (any(greaterThanEqual(at, result_sizes))) return;
  FORMULA
}
