// Frames that grow and are over-aligned, from which arguments and vectors are spilled.

#include "harness.h"

typedef u32 vector __attribute__((vector_size(128)));

APART static void fill(u32 *words, u32 count) {
  for (u32 i = 0; i < count; i++) words[i] = random32();
}

APART static u32 spill_arguments(u32 a, u32 b, u32 c, u32 d) {
  u32 near[4] __attribute__((aligned(32)));
  u32 *far = __builtin_alloca(4 * (a % 8 + 1));
  fill(near, 4);
  fill(far, a % 8 + 1);
  return near[b % 4] + far[0] * c + d;
}

// No object asks for a vector's alignment.
APART static vector spill_vector(vector v, u32 count) {
  u32 near[64] __attribute__((aligned(16)));
  u32 *far = __builtin_alloca(4 * count);
  fill(near, 64);
  fill(far, count);
  for (u32 i = 0; i < 64; i++) record(near[i]);
  return v + far[0];
}

static vector seen;
static vector (*volatile spiller)(vector, u32) = spill_vector;

// Each depth gives the frame another address.
APART static void descend(u32 depth) {
  record(spill_arguments(random32(), depth, 3, 5));
  seen = spiller(seen, depth + 1);
  for (u32 i = 0; i < 32; i++) record(((u32 *)&seen)[i]);
}

APART static void descend_from(u32 depth) {
  volatile u8 *gap = __builtin_alloca(8 * depth + 8);
  gap[0] = 0;
  descend(depth);
  record(gap[0]);
}

static void run(void) {
  for (u32 depth = 0; depth < 16; depth++) descend_from(depth);
}
