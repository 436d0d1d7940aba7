// Adds up the parts of a product's sums: see tile.glsl.

void main() {
  int texel = linear_invocation(), batch = texel;
  int quad = next_digit(batch, quads, by_quads);
  int row = next_digit(batch, rows, by_rows);
  if (batch >= batches) return;
  VEC sum = partial_four(texel);
  for (int part = 1; part < parts; part++) sum += partial_four(texel + part * batches * rows * quads);
  result_store(result_at(row, 4 * quad, batch), sum);
}
