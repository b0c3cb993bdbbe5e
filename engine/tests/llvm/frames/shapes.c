// Functions with every shape of frame. The program needs no library, and exits with the number of the first check
// that fails.

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define APART __attribute__((noinline))
#define HIDE(pointer) __asm__ volatile("" : "+r"(pointer) : : "memory")

static volatile int one = 1;

APART void fill(void *to, int count, int first) {
    for (volatile unsigned char *byte = to; count--;) *byte++ = first++;
}

APART int holds(const void *at, int count, int first) {
    for (const volatile unsigned char *byte = at; count--;)
        if (*byte++ != (unsigned char)first++) return 0;
    return 1;
}

APART int is_aligned(void *pointer, int boundary) {
    HIDE(pointer);
    return ((uintptr_t)pointer & (boundary - 1)) == 0;
}

APART int weigh(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}

APART int leaf(int at, int b, int c, int d, int e, int f, int g) {
    volatile int values[50];
    for (int i = 0; i < 50; i++) values[i] = i;
    return values[at] + values[49] + b + c + d + e + f + g;
}

APART int realigned(int a, int b, int c, int d, int e, int f, int g) {
    _Alignas(256) char buffer[100];
    fill(buffer, 100, g);
    return weigh(a, b, c, d, e, f, g, a, b) == 166 && is_aligned(buffer, 256) && holds(buffer, 100, 7);
}

APART int dynamic(int count) {
    int fixed;
    char first[count];
    fill(&fixed, 4, 9);
    fill(first, count, 1);
    char *second = __builtin_alloca(3 * count);
    fill(second, 3 * count, 2);
    return weigh(one, 1, 1, 1, 1, 1, 1, 1, 1) == 45 && holds(first, count, 1) && holds(second, 3 * count, 2) &&
           holds(&fixed, 4, 9);
}

APART int realigned_and_dynamic(int count, int b, int c, int d, int e, int f, int g) {
    _Alignas(128) char fixed[40];
    char *grown = __builtin_alloca_with_align(count, 8 * 64);
    fill(fixed, 40, g);
    fill(grown, count, f);
    return weigh(1, b, c, d, e, f, g, 1, 2) == 166 && is_aligned(fixed, 128) && is_aligned(grown, 64) &&
           holds(fixed, 40, 7) && holds(grown, count, 6);
}

APART long long add_up(int pairs, ...) {
    va_list rest;
    long long total = 0;
    va_start(rest, pairs);
    while (pairs--) total += va_arg(rest, int), total += 2 * va_arg(rest, long long);
    va_end(rest);
    return total;
}

struct Named { int words[5]; };

APART int after_structure(struct Named named, int scale, ...) {
    va_list rest;
    int total = named.words[0] + named.words[4];
    va_start(rest, scale);
    for (int i = 0; i < 7; i++) total += scale * va_arg(rest, int);
    va_end(rest);
    return total;
}

APART int after_all_registers(int a, int b, int c, int d, int e, int f, long long g, ...) {
    va_list rest;
    va_start(rest, g);
    int total = a + b + c + d + e + f + (int)g + va_arg(rest, int);
    va_end(rest);
    return total;
}

APART int large(int at) {
    volatile int far[20000];
    volatile short near[3];
    near[1] = 5, far[0] = 6, far[19999] = 7, far[at] = 8;
    return weigh(near[1], far[0], far[19999], far[at], 0, 0, 0, 0, 0);
}

APART int countdown(int n) { return n <= 0 ? 0 : weigh(n, 0, 0, 0, 0, 0, 0, 0, 0) + 3 * countdown(n - one); }

APART int ends_in_tail_call(int n) {
    if (n < 0) return 0;
    int first = countdown(n);
    return countdown(countdown(n - 1) + first - 4);
}

// Without optimisation, LLVM cannot compile a variable that is a vector predicate.
#if defined(__HVX__) && defined(__OPTIMIZE__)
typedef int Vector __attribute__((vector_size(128)));
typedef int Pair __attribute__((vector_size(256)));
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)

// No vector, pair or predicate survives a call, so all of them are spilled.
APART int vectors(int count) {
    char grown[count];
#define MAKE(n)                                                          \
    Vector v##n = __builtin_HEXAGON_V6_lvsplatw_128B(n * one);           \
    Pair w##n = __builtin_HEXAGON_V6_vcombine_128B(v##n + v##n, v##n);   \
    __auto_type q##n = __builtin_HEXAGON_V6_vgtw_128B(v##n, v0 + 5);     \
    __asm__ volatile("" : "+v"(w##n), "+q"(q##n));
    EACH(MAKE)
    fill(grown, count, 3);
    Vector total = {0};
#define USE(n)                                \
    __asm__ volatile("" : "+q"(q##n));        \
    total += __builtin_HEXAGON_V6_vmux_128B(q##n, __builtin_HEXAGON_V6_hi_128B(w##n), __builtin_HEXAGON_V6_lo_128B(w##n));
    EACH(USE)
    return total[31] == 15 + 2 * 51 && holds(grown, count, 3);
}
#elif defined(__HVX__)
APART int vectors(int count) { return count; }
#else
APART double add_doubles(int count, ...) {
    va_list rest;
    double total = 0;
    va_start(rest, count);
    while (count--) total += va_arg(rest, double);
    va_end(rest);
    return total;
}

APART int vectors(int count) { return add_doubles(10, 1., 2., 3., 4., 5., 6., 7., 8., 9., (double)count) == 45 + count; }
#endif

int main(void) {
    int n = one;
    if (leaf(n + 2, n, n, n, n, n, 10 * n) != 67) return 1;
    if (!realigned(n, 2, 3, 4, 5, 6, 7)) return 2;
    if (!dynamic(37 * n)) return 3;
    if (!realigned_and_dynamic(51 * n, 2, 3, 4, 5, 6, 7)) return 4;
    if (add_up(4 * n, 1, 2LL, 3, 4LL, 5, 6LL, 7, 8LL) != 56) return 5;
    if (after_structure((struct Named){{n, 2, 3, 4, 5}}, 2, 1, 2, 3, 4, 5, 6, 7) != 62) return 6;
    if (after_all_registers(n, 2, 3, 4, 5, 6, 7LL, 8) != 36) return 7;
    if (large(10000 * n) != 70) return 8;
    if (ends_in_tail_call(2 * n) != 5 || ends_in_tail_call(-n) != 0) return 9;
    if (!vectors(21 * n)) return 10;
    return 0;
}

#ifdef __hexagon__
void *memset(void *to, int value, size_t count) {
    for (volatile char *byte = to; count--;) *byte++ = value;
    return to;
}

void *memcpy(void *to, const void *from, size_t count) {
    const volatile char *source = from;
    for (volatile char *byte = to; count--;) *byte++ = *source++;
    return to;
}

__asm__(".globl _start\n_start: call main\n r6 = #93\n trap0(#1)");
#endif
