// `value` is the sum.
#define NOTHING Tally(VALUE(0), vec4(0), ivec4(0))

Tally merged(Tally a, Tally b) { return Tally(a.value + b.value, vec4(0), ivec4(0)); }

Tally tally_of(VALUE texel) { return Tally(texel, vec4(0), ivec4(0)); }
