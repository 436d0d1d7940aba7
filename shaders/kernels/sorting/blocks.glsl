// `sorted` holds pairs whose keys are offsets in the result, and `terms` what is written there, in the same order.
// Many writes to one element are taken a block at a time, or one invocation would have all the work.

// Whether a block of `length` writes starts here, and they all go to one element. `length` is a power of two.
bool is_block(int first, int length) {
  int last = first + length - 1;
  return (first & (length - 1)) == 0 && 2 * last < sorted_numel && sorted_scalar(2 * first) == sorted_scalar(2 * last);
}
