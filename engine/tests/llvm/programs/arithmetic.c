// Operations that overwrite an input which is still needed, in every width, and more values than registers.

#include "harness.h"

#define KEEPS_INPUTS(name, type)                                   \
  APART static void name(type a, type b, const type *more, type *out) { \
    out[0] = a + b;                                                \
    out[1] = a - 100;                                              \
    out[2] = b << 2;                                               \
    out[3] = a + 1;                                                \
    out[4] = a & more[0];                                          \
    out[5] = b * more[1];                                          \
    out[6] = a < more[2] ? b : more[3];                            \
    out[7] = (a >> 3) - (a ^ b);                                   \
  }                                                                \
  static void check_##name(void) {                                 \
    type more[4], out[8];                                          \
    for (int i = 0; i < 4; i++) more[i] = random32() * 0x100000001ull; \
    name(random32() * 0x10001ull, random32(), more, out);          \
    for (int i = 0; i < 8; i++) record(out[i] ^ (u64)out[i] >> 32); \
  }

KEEPS_INPUTS(bytes, u8)
KEEPS_INPUTS(halves, u16)
KEEPS_INPUTS(words, u32)
KEEPS_INPUTS(pairs, u64)

APART static u64 accumulate(const u32 *xs, u32 count) {
  u64 sum = 0, before = 0;
  for (u32 i = 0; i + 1 < count; i++) {
    before = sum;
    sum += (u64)xs[i] * xs[i + 1];
  }
  return sum ^ (before << 32 | before >> 32);
}

// Small whole numbers, so that no rounding can tell two targets apart.
APART static u32 with_floats(float x, float y, u32 trips) {
  float sum = 0;
  while (trips--) sum += x * y + (sum > 500 ? -x : y);
  return (int)(sum * x - y);
}

typedef u32 lanes __attribute__((vector_size(128)));

APART static void with_vectors(lanes *v, u32 trips) {
  lanes a = v[0], b = v[1];
  while (trips--) {
    lanes held = a;
    a = b + (a << 3);
    b = held ^ a >> 5;
  }
  v[0] = a - b;
  v[1] = a & b;
}

#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) f(16) f(17)

APART static void crowded(const u32 *xs, u32 trips) {
#define LOAD(n) u32 x##n = xs[n];
#define STIR(n) x##n = (x##n << 1) + carry; carry ^= x##n;
#define SHOW(n) record(x##n);
  EACH(LOAD)
  while (trips--) {
    u32 carry = random32();
    EACH(STIR)
  }
  EACH(SHOW)
}

static void run(void) {
  static union { lanes vectors[2]; u32 words[64]; } data;
  for (u32 round = 0; round < 40; round++) {
    for (u32 i = 0; i < 64; i++) data.words[i] = random32();
    check_bytes();
    check_halves();
    check_words();
    check_pairs();
    u64 sum = accumulate(data.words, round);
    record(sum ^ sum >> 32);
    record(with_floats(round & 15, 3, round));
    with_vectors(data.vectors, round);
    for (u32 i = 0; i < 64; i++) record(data.words[i]);
    crowded(data.words, round & 3);
  }
}
