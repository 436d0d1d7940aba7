void main() {
  ivec4 at;
  if (!result_locate(at)) return;
  FORMULA
}
