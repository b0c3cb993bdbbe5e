// Code with nested loops, joins, a jump table, a cycle with two entries, calls and wide registers.

typedef int wide __attribute__((vector_size(256)));
typedef int quad __attribute__((vector_size(16)));

extern int observe(int);

long long nested(const int *cells, int rows, int columns) {
  long long total = 0;
  for (int row = 0; row < rows; row++) {
    for (int column = 0; column < columns; column++) {
      int cell = cells[row * columns + column];
      if (cell < 0)
        break;
      if (cell == 77)
        return -total;
      total = total * 3 + (cell & 1 ? cell : (long long)cell << 33);
    }
    total ^= observe(row);
  }
  return total;
}

int interpret(const unsigned char *code, int a, int b) {
  for (;;) {
    switch (*code++) {
    case 0: return a;
    case 1: a += b; break;
    case 2: { int old = a; a = b; b = old; break; }
    case 3: b = observe(a); break;
    case 4: a = (a & ~255) | *code++; break;
    case 5: while (b > 9) b = observe(b) - a; break;
    default: a = -a;
    }
  }
}

int two_entries(volatile int *cell, int n) {
  if (n & 1)
    goto second;
first:
  n += *cell;
  if (n > 1000)
    return n;
second:
  *cell = n;
  n = n * 5 + observe(n);
  if (n != 3)
    goto first;
  return 0;
}

void lanes(quad *data, int n) {
  quad state = data[0];
  for (int i = 1; i < n; i++) {
    quad next = data[i];
    if (next[3] > 0)
      state[1] = next[0] + state[2];
    else
      state = __builtin_shufflevector(state, next, 2, 5, 0, 7);
    data[i] = state;
  }
}

void vectors(wide *data, int n) {
  wide sum = data[0];
  for (int i = 1; i < n; i++) {
    sum = (sum >> 3) + data[i] * sum;
    data[i - 1] = sum;
  }
}
