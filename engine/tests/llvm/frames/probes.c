// A large frame must run into the one guard page of a small stack, and not reach the memory beyond it.

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>

enum { PAGE = 4096, BEYOND = 64 * PAGE, STACK = 32 * PAGE };

static char *guard, *volatile hit;
static sigjmp_buf back;
static volatile int zero;

#define FRAME(name, bytes, alignment)                         \
  __attribute__((noinline)) static int name(int depth) {      \
    _Alignas(alignment) volatile char room[bytes];            \
    room[zero] = (char)depth;                                 \
    return depth ? name(depth - 1) + room[zero] : 0;          \
  }
FRAME(in_a_row, 3 * PAGE + 200, 8)
FRAME(in_a_loop, 11 * PAGE + 200, 8)
FRAME(aligned, 9 * PAGE, 1024)

// Its vector registers are saved after the probes.
__attribute__((noinline)) static double first_of(int count, ...) {
  volatile char room[11 * PAGE];
  va_list arguments;
  va_start(arguments, count);
  room[zero] = 0;
  return va_arg(arguments, double) + room[zero];
}

static void caught(int number, siginfo_t *info, void *context) {
  hit = info->si_addr;
  siglongjmp(back, 1);
}

static void *overflow(void *frame) {
  static char spare[16 * PAGE];
  int (*function)(int) = (int (*)(int))frame;
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  hit = 0;
  if (function(1) == 1 && !sigsetjmp(back, 1)) function(1000);
  return 0;
}

int main(void) {
  if (first_of(1, 2.5) != 2.5) return 8;
  char *memory = mmap(0, BEYOND + PAGE + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  guard = memory + BEYOND;
  mprotect(memory, PAGE, PROT_NONE);
  mprotect(guard, PAGE, PROT_NONE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = caught, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);

  int (*frames[])(int) = {in_a_row, in_a_loop, aligned};
  for (int i = 0; i < 3; i++) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, guard + PAGE, STACK);
    if (pthread_create(&thread, &attributes, overflow, (void *)frames[i]) || pthread_join(thread, 0)) return 9;
    if (hit < guard || hit >= guard + PAGE) return 1 + i;
  }
  return 0;
}
