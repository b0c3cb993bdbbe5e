// X86-64 leaves that keep variables on the stack, and have instructions that can become pushes.

#include "harness.h"

APART static u64 reads_flags(u64 first) {
  volatile u64 kept[3] = {first, first + 1, first + 2};
  __builtin_ia32_readeflags_u64();
  return kept[0] + kept[1] + kept[2];
}

APART __attribute__((minsize)) static u64 loads_constants(u64 first) {
  volatile u64 kept[3] = {first, first + 1, first + 2};
  __asm__ volatile("" : : : "memory");
  __asm__ volatile("" : : "r"(7), "r"(-5ll) : "memory");
  return kept[0] + kept[1] + kept[2];
}

static void run(void) {
  record(reads_flags(random32()));
  record(loads_constants(random32()));
}
