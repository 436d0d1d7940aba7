// `sorted` holds pairs of a key and a position, in runs that are in the order of their keys.

// The first pair from `low` up to `high` whose key is not under `key`, or is over it if the search `passes_ties`.
int search(int low, int high, int key, bool passes_ties) {
  while (low < high) {
    int middle = (low + high) >> 1, found = sorted_scalar(2 * middle);
    bool is_further = found < key || (passes_ties && found == key);
    low = is_further ? middle + 1 : low;
    high = is_further ? high : middle;
  }
  return low;
}
