// How a team's invocations put their tallies together: by shuffles within a subgroup, if there are
// SUBGROUPS, and through shared memory beyond it.

#ifdef SUBGROUPS
#define SUBGROUP_WIDTH int(gl_WorkGroupSize.x / gl_NumSubgroups)
#define THREAD (int(gl_SubgroupID) * SUBGROUP_WIDTH + int(gl_SubgroupInvocationID))
#define SHUFFLED(field, bit) \
  (lanes_reduced ? subgroupShuffleXor(field.x, uint(bit)).xxxx : subgroupShuffleXor(field, uint(bit)))
#else
#define THREAD int(gl_LocalInvocationIndex)
#endif

shared VALUE shared_values[gl_WorkGroupSize.x];
#ifdef HAS_WEIGHT
shared vec4 shared_weights[gl_WorkGroupSize.x];
#endif
#ifdef HAS_COUNT
shared ivec4 shared_counts[gl_WorkGroupSize.x];
#endif

Tally lane_of(Tally tally, int lane) {
  return Tally(VALUE(tally.value[lane]), vec4(tally.weight[lane]), ivec4(tally.count[lane]));
}

// Where a texel's lanes belong to one row, each gets the tally of all four.
Tally across_lanes(Tally tally) {
  if (!lanes_reduced) return tally;
  return merged(merged(lane_of(tally, 0), lane_of(tally, 1)), merged(lane_of(tally, 2), lane_of(tally, 3)));
}

// The tally of the invocation whose number differs in one bit. The whole workgroup must call this.
Tally partners(Tally tally, int bit) {
#ifdef SUBGROUPS
  if (bit < SUBGROUP_WIDTH) {
    tally.value = SHUFFLED(tally.value, bit);
#ifdef HAS_WEIGHT
    tally.weight = SHUFFLED(tally.weight, bit);
#endif
#ifdef HAS_COUNT
    tally.count = SHUFFLED(tally.count, bit);
#endif
    return tally;
  }
#endif
  shared_values[THREAD] = tally.value;
#ifdef HAS_WEIGHT
  shared_weights[THREAD] = tally.weight;
#endif
#ifdef HAS_COUNT
  shared_counts[THREAD] = tally.count;
#endif
  barrier();
  tally.value = shared_values[THREAD ^ bit];
#ifdef HAS_WEIGHT
  tally.weight = shared_weights[THREAD ^ bit];
#endif
#ifdef HAS_COUNT
  tally.count = shared_counts[THREAD ^ bit];
#endif
  barrier();
  return tally;
}

// Gives every member the team's tally, and in `before` that of the members ahead of it.
// Partners merge in the same order, so that they round alike.
Tally across_team(Tally tally, out Tally before) {
  tally = across_lanes(tally);
  before = NOTHING;
  for (int bit = 1 << abreast_bits; bit < team << abreast_bits; bit <<= 1) {
    Tally other = partners(tally, bit);
    bool second = (THREAD & bit) != 0;
    if (second) before = merged(other, before);
    tally = merged(second ? other : tally, second ? tally : other);
  }
  if (!lanes_reduced) return tally;
  before = lane_of(before, 0);
  return lane_of(tally, 0);
}
Tally across_team(Tally tally) {
  Tally before;
  return across_team(tally, before);
}

// The tally of this invocation's texels from `first` on. It goes in runs, because rounding errors grow
// with the number of terms that are added one after another.
Tally tally_from(int first) {
  Tally tally = NOTHING;
  while (first < part_end) {
    Tally run = NOTHING;
    for (int end = min(first + 64 * batch * team, part_end); first < end; first += batch * team) {
      load_batch(first, team);
      run = merged(run, tally_of_batch());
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
  // The first pass has merged the lanes already.
  if (!lanes_reduced) return tally;
  bvec4 first = equal(LANE, ivec4(0));
  return Tally(mix(NOTHING.value, tally.value, first), mix(NOTHING.weight, tally.weight, first),
               mix(NOTHING.count, tally.count, first));
}
#endif
