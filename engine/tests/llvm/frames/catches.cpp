// Exits with 0 if the exception from throws.cpp is caught, each destructor on its way has run, and the callee-saved
// registers hold what they held.

long large(long n);

static volatile long one = 1;
static long cleaned;

struct Cleanup {
    long amount = 7 * one;
    ~Cleanup() { cleaned += amount; }
};

long with_cleanup(long (*callee)(long), long n) {
    Cleanup cleanup;
    return callee(n);
}

int main() {
    long a = one, b = 2 * one, c = 3 * one, d = 4 * one, e = 5 * one;
    for (int round = 0; round < 3; round++) {
        try {
            large(one);
            return 1;
        } catch (long thrown) {
            asm volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e));
            if (thrown != 45 || a != 1 || b != 2 || c != 3 || d != 4 || e != 5) return 2;
        }
    }
    return cleaned == 21 ? 0 : 3;
}
