// An invocation makes several texels. It loads for all of them before it stores one, so the loads overlap.
#extension GL_EXT_control_flow_attributes : require

const int TURNS = COUNT;

void main() {
  PLACE at, places[TURNS];
  bool exists[TURNS];
  START
  if (!exists[0]) return;
  SHARED_LOADS
  VEC texels[TURNS];
  [[unroll]] for (int turn = 0; turn < TURNS; turn++) {
    at = exists[turn] ? places[turn] : places[0];
    FORMULA
  }
  [[unroll]] for (int turn = 0; turn < TURNS; turn++) {
    if (exists[turn]) WRITE(places[turn], texels[turn]);
  }
}
