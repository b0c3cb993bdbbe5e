// Runs a program's `run` and prints the hash of all that it recorded. Hexagon and RISC-V have no C library here.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#define APART __attribute__((noinline))

static u32 hash = 2166136261u;
static u32 seed = 1;

APART static void record(u32 value) { hash = (hash ^ value) * 16777619u + (hash >> 15); }

APART static u32 random32(void) {
  seed ^= seed << 13;
  seed ^= seed >> 17;
  seed ^= seed << 5;
  return seed;
}

static void run(void);

#ifdef __hexagon__
static long call_kernel(long number, long a, long b, long c) {
  register long r6 __asm__("r6") = number, r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c;
  __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r6), "r"(r1), "r"(r2) : "memory");
  return r0;
}
#elif defined(__riscv)
static long call_kernel(long number, long a, long b, long c) {
  register long a7 __asm__("a7") = number, a0 __asm__("a0") = a, a1 __asm__("a1") = b, a2 __asm__("a2") = c;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2) : "memory");
  return a0;
}
#endif

#if defined(__hexagon__) || defined(__riscv)
static long write(int file, const void *bytes, unsigned long count) { return call_kernel(64, file, (long)bytes, count); }

int main(void);
void _start(void) { call_kernel(93, main(), 0, 0); }
#else
long write(int file, const void *bytes, unsigned long count);
#endif

int main(void) {
  char line[9];
  run();
  for (int i = 0; i < 8; i++) line[i] = "0123456789abcdef"[hash >> (28 - 4 * i) & 15];
  line[8] = '\n';
  return write(1, line, 9) != 9;
}
