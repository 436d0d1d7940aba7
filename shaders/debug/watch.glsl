// What a watched shader does at each access, loop and barrier. debug/watching.py puts the calls into its SPIR-V,
// defines the offsets into vki_log and renames the shader's main. `const` makes a parameter pass by value.

// The last line of the kernel's own to be reached, so an accessor's fault goes to the line that called it.
int vki_line = -1;
void vki_at(const int line) { vki_line = line; }

// This invocation's first fault of each kind: where and the line, the limits and the variable.
ivec4 vki_where[FAULT_KINDS], vki_what[FAULT_KINDS];

void vki_expect(const bool holds, const int kind, const int variable, const ivec3 at, const ivec3 limits) {
  bvec4 keep = bvec4(holds || vki_where[kind].w != 0);
  vki_where[kind] = mix(ivec4(at, vki_line), vki_where[kind], keep);
  vki_what[kind] = mix(ivec4(limits, variable), vki_what[kind], keep);
}

// Each texel of a texture, or element of a buffer, has its last line and its highest and lowest writer.
void vki_wrote(const int slot, const bool alone) {
  int first = WRITES + 3 * slot;
  vki_log[first] = vki_line;
  if (!alone) return;
  atomicMax(vki_log[first + 1], vki_invocation() + 1);
  atomicMin(vki_log[first + 2], vki_invocation() - 0x7fffffff);
}

void vki_wrote_texel(const ivec3 at, const ivec3 limits) { vki_wrote((at.z * limits.y + at.y) * limits.x + at.x, true); }

// Loops share a budget of turns. When it runs out, the one that has run longest at a stretch is to blame.
int vki_budget, vki_turns = 0, vki_longest = 0, vki_longest_line = 0;
int vki_stretch[MOST_LOOPS];

void vki_enter(const int loop) { vki_stretch[loop] = 0; }

bool vki_must_stop(const int loop) {
  vki_longest_line = ++vki_stretch[loop] > vki_longest ? vki_line : vki_longest_line;
  vki_longest = max(vki_longest, vki_stretch[loop]);
  return ++vki_turns > vki_budget;
}

// In the first workgroup, each place in shared memory remembers its last writer and reader. Two invocations
// that meet there with no barrier between them race, whichever the driver happens to run first.
int vki_barriers = 0;
void vki_barrier() { vki_barriers++; }

void vki_shared(const bool writes, const int variable, const int place, const int index) {
  if (gl_WorkGroupID != uvec3(0) || vki_barriers >= 2047) return;
  int slot = SHADOW + 2 * (place % SHADOW_SLOTS), me = int(gl_LocalInvocationIndex);
  int stamp = ((place / SHADOW_SLOTS) << 11 | (vki_barriers + 1)) << 11;
  int earlier = atomicExchange(vki_log[slot + int(writes)], stamp | me) ^ stamp;
  // An invocation's own read, as in `+=`, must not hide another's. Bit 10 says that several have read.
  if (!writes && earlier != me && earlier >> 11 == 0) atomicExchange(vki_log[slot], stamp | earlier | 1024);
  int other = atomicOr(vki_log[slot + int(!writes)], 0) ^ stamp;
  vki_expect(other == me || other >> 11 != 0, SHARED_RACE, variable, ivec3(index, 0, 0), ivec3(other & 1023, writes, 0));
}

void vki_report(const int kind) {
  int first = FAULTS + FAULT_WORDS * kind;
  if (vki_where[kind].w == 0 || atomicExchange(vki_log[first], 1) != 0) return;
  for (int i = 0; i < 4; i++) {
    vki_log[first + 1 + i] = vki_where[kind][i];
    vki_log[first + 5 + i] = vki_what[kind][i];
  }
  vki_log[first + 9] = vki_invocation();
}

// The compiler drops functions that nothing calls.
void vki_keep() {
  vki_at(0), vki_enter(0), vki_barrier(), vki_must_stop(0);
  vki_wrote_texel(ivec3(0), ivec3(0)), vki_shared(false, 0, 0, 0);
}

void main() {
  if (false) vki_keep();
  vki_budget = vki_log[BUDGET];
  vki_where[BAD_READ] = vki_where[BAD_WRITE] = vki_where[SHARED_RACE] = ivec4(0);
  vki_main();
  vki_where[LONG_LOOP] = ivec4(0, 0, 0, vki_turns > FIRST_BUDGET ? vki_longest_line : 0);
  vki_what[LONG_LOOP] = ivec4(0);
  if (vki_where[LONG_LOOP].w != 0) atomicMax(vki_log[MOST_TURNS], vki_turns);
  vki_report(BAD_READ), vki_report(BAD_WRITE), vki_report(SHARED_RACE), vki_report(LONG_LOOP);
}
