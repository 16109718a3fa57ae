#include "kernels.h"

int dgann_kernels_available(dgann_kernels kernels)
{
    switch (kernels) {
    case DGANN_KERNELS_BEST:
    case DGANN_KERNELS_PORTABLE: return 1;
#ifdef DGANN_X86
    case DGANN_KERNELS_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    case DGANN_KERNELS_AVX512:
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vpopcntdq");
#endif
#ifdef DGANN_NEON
    case DGANN_KERNELS_NEON: return 1;
#endif
    default: return 0;
    }
}

dgann_kernels dgann_kernels_resolve(dgann_kernels wanted)
{
    if (wanted != DGANN_KERNELS_BEST && dgann_kernels_available(wanted)) return wanted;
    int best = DGANN_KERNELS_NEON;
    while (!dgann_kernels_available((dgann_kernels)best)) best--;
    return (dgann_kernels)best;
}
