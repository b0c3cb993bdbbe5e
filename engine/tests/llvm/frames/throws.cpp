// An exception is thrown and passes through frames of every shape. None has a landing pad, since MIR does not
// record the tables for those.

#define APART __attribute__((noinline))

long with_cleanup(long (*callee)(long), long n);

APART void touch(void *pointer) { asm volatile("" : : "r"(pointer) : "memory"); }

APART long thrower(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
    asm volatile("mov $-1, %%rbx; mov $-1, %%r12; mov $-1, %%r13; mov $-1, %%r14; mov $-1, %%r15"
                 : : : "rbx", "r12", "r13", "r14", "r15");
    if (a > 0) throw a + b + c + d + e + f + g + h + i;
    return 0;
}

APART long passes_on_the_stack(long n) { return thrower(n, 2, 3, 4, 5, 6, 7, 8, 9) + n; }

APART long shrink_wrapped(long n) {
    if (n < 0) return 0;
    return passes_on_the_stack(n) * n;
}

APART long realigned(long n) {
    alignas(128) char buffer[10];
    touch(buffer);
    return shrink_wrapped(-n) + shrink_wrapped(n) + n;
}

APART long realigned_and_dynamic(long n) {
    alignas(64) char buffer[10];
    touch(buffer);
    touch(__builtin_alloca(100 * n));
    return with_cleanup(realigned, n) + n;
}

long large(long n) {
    char buffer[70000];
    touch(buffer);
    return realigned_and_dynamic(n) + n;
}
