// Shrink wrapping ends the frame of `leave_if` in the block of its jump, where the stack is already that of `main`.

__attribute__((noinline)) void leave_if(int wanted, void **place) {
  if (wanted) __builtin_longjmp(place, 1);
}

int main(int count, char **words) {
  void *place[5];
  volatile int kept = 41;
  if (__builtin_setjmp(place)) return kept != 42;
  kept++;
  leave_if(count, place);
  return 2;
}
