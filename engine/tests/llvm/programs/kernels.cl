// GPU code whose instructions and classes differ between releases of LLVM.

typedef float floats3 __attribute__((ext_vector_type(3)));
typedef float floats4 __attribute__((ext_vector_type(4)));
typedef float floats16 __attribute__((ext_vector_type(16)));
typedef int ints3 __attribute__((ext_vector_type(3)));
typedef int ints4 __attribute__((ext_vector_type(4)));
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define THREAD __builtin_amdgcn_workitem_id_x()

// Triples of scalar registers.
kernel void triples(global ints3 *out, constant ints4 *in, ints3 a, int rounds) {
  ints3 sum = a;
  for (int i = 0; i < rounds; i++) {
    sum += in[i].xyz ^ in[i + 3].yzw;
    out[i + THREAD] = sum.zxy;
  }
}

// Private memory, which is reached through buffer instructions.
kernel void scratch(global int *out, int n) {
  int table[80];
  for (int i = 0; i < 80; i++)
    table[out[i] & 63] = i * n;
  out[THREAD] = table[out[THREAD] & 63] / n;
}

__attribute__((noinline)) long bump(volatile int *anywhere, long by) {
  return *anywhere ? by / *anywhere : __atomic_fetch_add(anywhere, (int)by, __ATOMIC_RELAXED);
}

// Calls, apertures, atomics and lane operations.
kernel void calls(global long *out, local int *shared, int n) {
  int own = n;
  long sum = 0;
  for (int i = THREAD; i < n; i += 64)
    sum += bump(i & 1 ? (int *)shared + i : (int *)&own, sum) + __builtin_amdgcn_readfirstlane(i);
  __builtin_amdgcn_s_barrier();
  out[THREAD] = sum + __builtin_amdgcn_mov_dpp((int)sum, 0x111, 15, 15, false) + __builtin_amdgcn_uicmp(own, n, 32);
}

kernel void floats(global floats3 *out, global double *wide, global half *narrow, int n) {
  floats3 at = out[THREAD];
  while (at.x < n)
    at = at.yzx * at + (float)(wide[(int)at.y] / n) + (float)(narrow[n] * narrow[THREAD] + narrow[1]);
  out[THREAD] = at;
}

#ifdef __gfx908__
// Accumulation registers.
kernel void matrices(global floats16 *out, global floats4 *small, global float *in, int n) {
  floats16 sum = out[THREAD];
  floats4 corner = small[THREAD];
  for (int i = 0; i < n; i++) {
    sum = __builtin_amdgcn_mfma_f32_32x32x2f32(in[i], corner.x, sum, 0, 0, 0);
    corner = __builtin_amdgcn_mfma_f32_4x4x1f32(in[i + THREAD], sum.s3, corner, 0, 0, 0);
  }
  out[THREAD] = sum;
  small[THREAD] = corner;
}
#endif
