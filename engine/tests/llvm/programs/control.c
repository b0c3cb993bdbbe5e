// Values that meet where paths join: loops that rotate them, jump tables, computed gotos and asm-goto.

#include "harness.h"

APART static u32 rotate_three(u32 a, u32 b, u32 c, u32 trips) {
#pragma clang loop unroll(disable)
  while (trips--) {
    u32 held = a;
    a = b;
    b = c;
    c = held;
    record(a - 2 * b);
  }
  return a ^ b << 1 ^ c << 2;
}

// The value before the last is needed after the loop has made the next.
APART static u32 last_but_one(u32 x, u32 limit) {
  u32 before;
  do {
    before = x;
    x = x * 5 + 1;
  } while ((x & 1023) > limit);
  return before;
}

APART static u32 search(const u8 *grid, u8 wanted) {
  u32 row, column = 0, misses = 0;
  for (row = 0; row < 8; row++)
    for (column = 0; column < 8; column++) {
      if (grid[row * 8 + column] == wanted) goto found;
      if (grid[row * 8 + column] > 240) break;
      misses += row;
    }
found:
  return row << 16 | column << 8 | (misses & 255);
}

APART static u32 by_table(const u8 *code, u32 count) {
  u32 a = 1, b = 2;
  for (u32 i = 0; i < count; i++) {
    switch (code[i] & 7) {
    case 0: a += b; break;
    case 1: b ^= a; // Falls through.
    case 2: a = a << 3 | a >> 29; break;
    case 3: { u32 held = a; a = b; b = held; continue; }
    case 4: record(a); b++; break;
    case 5: if (a & 1) continue; b -= a; break;
    case 6: a = i; break;
    }
    b += code[i];
  }
  return a + 3 * b;
}

APART static u32 threaded(const u8 *code, u32 count) {
  static const void *const steps[] = {&&add, &&mix, &&swap, &&show};
  u32 a = 3, b = 5, held;
#define NEXT if (!count--) return a - b; goto *steps[*code++ & 3]
  NEXT;
add: a += b; NEXT;
mix: b = b * 9 ^ a; NEXT;
swap: held = a; a = b; b = held; NEXT;
show: record(b); NEXT;
}

APART static u32 leaves_from_asm(u32 x, u32 y) {
  u32 result = y * 3;
// LLVM 13's MIR does not record where an asm-goto may go, so its llc cannot resume one.
#if defined __x86_64__ && __clang_major__ > 13
  __asm__ goto("testl $1, %0; jnz %l1" : : "r"(x) : "cc" : odd);
#else
  if (x & 1) goto odd;
#endif
  record(result);
  result = x + 7;
odd:
  return result ^ y;
}

APART static u32 tree_sum(u32 depth, u32 x) {
  volatile u32 kept[5] = {x, depth};
  if (depth == 0) return x;
  return tree_sum(depth - 1, x * 3) - tree_sum(depth - 1, x + kept[1]) * 5 + kept[0];
}

static void run(void) {
  u8 bytes[64];
  for (u32 round = 0; round < 50; round++) {
    for (u32 i = 0; i < 64; i++) bytes[i] = random32() >> 9;
    record(rotate_three(round, random32(), 77, round & 7));
    record(last_but_one(random32(), 100 + round));
    record(search(bytes, round * 5));
    record(by_table(bytes, 14 + round));
    record(threaded(bytes, round));
    record(leaves_from_asm(random32(), round));
    record(tree_sum(round & 3, round));
  }
}
