// How a team's invocations put their tallies together: by shuffles within a subgroup, if there are
// SUBGROUPS, and through shared memory beyond it.

#ifdef SUBGROUPS
#define SUBGROUP_WIDTH int(gl_WorkGroupSize.x / gl_NumSubgroups)
#define THREAD (int(gl_SubgroupID) * SUBGROUP_WIDTH + int(gl_SubgroupInvocationID))
#define SHUFFLED(field, alike) \
  (alike ? subgroupShuffleXor(field.x, uint(bits)).xxxx : subgroupShuffleXor(field, uint(bits)))
#else
#define SUBGROUP_WIDTH 1
#define THREAD int(gl_LocalInvocationIndex)
#define SHUFFLED(field, alike) field
#endif

#ifndef COUNTS_ALIKE
#define COUNTS_ALIKE lanes_reduced
#endif

shared VALUE shared_values[gl_WorkGroupSize.x];
#ifdef HAS_WEIGHT
shared vec4 shared_weights[gl_WorkGroupSize.x];
#endif
#ifdef HAS_COUNT
shared ivec4 shared_counts[gl_WorkGroupSize.x];
#endif

// Says which lanes are alike, so that the compiler computes only one of them.
Tally narrowed(Tally tally) {
  if (COUNTS_ALIKE) tally.count = tally.count.xxxx;
  return lanes_reduced ? lane_of(tally, 0) : tally;
}

void share(Tally tally) {
  tally = narrowed(tally);
  shared_values[THREAD] = tally.value;
#ifdef HAS_WEIGHT
  shared_weights[THREAD] = tally.weight;
#endif
#ifdef HAS_COUNT
  shared_counts[THREAD] = tally.count;
#endif
}

// What was shared by the invocation whose number differs in `bits`.
Tally shared_by(int bits) {
  Tally tally = NOTHING;
  tally.value = shared_values[THREAD ^ bits];
#ifdef HAS_WEIGHT
  tally.weight = shared_weights[THREAD ^ bits];
#endif
#ifdef HAS_COUNT
  tally.count = shared_counts[THREAD ^ bits];
#endif
  return narrowed(tally);
}

// The tally of the invocation in this subgroup whose number differs in `bits`.
Tally shuffled(Tally tally, int bits) {
  tally.value = SHUFFLED(tally.value, lanes_reduced);
#ifdef HAS_WEIGHT
  tally.weight = SHUFFLED(tally.weight, lanes_reduced);
#endif
#ifdef HAS_COUNT
  tally.count = SHUFFLED(tally.count, COUNTS_ALIKE);
#endif
  return tally;
}

// Gives member 0 the team's tally. Half of the members drop out at each step, and so write only once.
// The whole workgroup must call this.
Tally gathered(Tally tally) {
  int apart = team >> 1;
  for (; apart > 0 && apart << abreast_bits >= SUBGROUP_WIDTH; apart >>= 1) {
    if (member >= apart && member < 2 * apart) share(tally);
    barrier();
    if (member < apart) tally = merged(tally, shared_by(apart << abreast_bits));
  }
  if (member < 2 * apart) {
    for (; apart > 0; apart >>= 1) tally = merged(tally, shuffled(tally, apart << abreast_bits));
  }
  return narrowed(tally);
}

// Gives every member the team's tally, the same to the last bit.
Tally across_team(Tally tally) {
  tally = gathered(tally);
  if (team == 1 || team << abreast_bits <= SUBGROUP_WIDTH) return narrowed(shuffled(tally, member << abreast_bits));
  if (member == 0) share(tally);
  barrier();
  return shared_by(member << abreast_bits);
}

#ifndef PIVOTS
void take_pivot() {}
void subtract_pivot() {}
#endif

// The pivot is asked for after the batch, so that one wait serves both.
void take_batch(int number, bool is_first) {
  load_batch(number);
  if (is_first) take_pivot();
  subtract_pivot();
}

// The tally of this invocation's batches, the last of which stays in hand. It goes in runs, because
// rounding errors grow with the number of terms that are added one after another. If it `parks`, the
// earlier runs' tally waits in shared memory, which leaves the registers for another workgroup.
Tally tally_of_share(bool parks) {
  take_batch(part_start + member, true);
  Tally tally = tally_of_batch();
  while (held_number + team < part_end) {
    if (parks) {
      share(tally);
      memoryBarrierShared();
    }
    Tally run = NOTHING;
    for (int end = min(held_number + 64 * team, part_end - team); held_number < end;) {
      take_batch(held_number + team, false);
      run = merged(run, tally_of_batch());
    }
    if (parks) {
      memoryBarrierShared();
      tally = shared_by(0);
    }
    tally = merged(tally, run);
  }
  return tally;
}

#ifdef SECOND_PASS
// This invocation's share of the first `count` tallies that the first pass left for its row.
Tally tally_of_parts(int count) {
  Tally tally = NOTHING;
  for (int i = member; has_row && i < count; i += team) {
    int slot = 3 * (i * row_count + row);
    Tally one = Tally(FROM_BITS(parts_texels[slot]), intBitsToFloat(parts_texels[slot + 1]), parts_texels[slot + 2]);
    tally = merged(tally, one);
  }
  return tally;
}
#endif
