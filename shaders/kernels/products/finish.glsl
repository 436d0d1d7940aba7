// Tiles overhang the result, so not every sum is stored.
void finish(int row, int quad, int batch, VEC sum) {
  if (row < rows && quad < quads) result_store(result_at(row, 4 * quad, batch), sum);
}
