// A program with no C library. Its stand-in for libgomp plays a second thread, by giving the worker the
// floating-point state with which the program started.
typedef unsigned long long word;

// UP rounds upwards, OVERFLOW is that exception's flag, and flipping TRAP makes it trap.
#if defined __x86_64__ || defined __i386__
enum { UP = 0x4000, OVERFLOW = 8, TRAP = 0x400 };
static word get(void) { unsigned x; __asm__ volatile("stmxcsr %0" : "=m"(x)); return x; }
static void set(unsigned x) { __asm__ volatile("ldmxcsr %0" : : "m"(x)); }
#ifdef __i386__
static void leave(long status) { __asm__ volatile("int $0x80" : : "a"(1), "b"(status)); }
#else
static void leave(long status) { __asm__ volatile("syscall" : : "a"(60), "D"(status)); }
#endif
#elif defined __aarch64__
enum { UP = 1 << 22, OVERFLOW = 4, TRAP = 0x400 };
static word get(void) { word c, s; __asm__ volatile("mrs %0, fpcr\nmrs %1, fpsr" : "=r"(c), "=r"(s)); return c | s; }
static void set(word x) { __asm__ volatile("msr fpcr, %0\nmsr fpsr, %1" : : "r"(x & ~0xff), "r"(x & 0xff)); }
static void leave(long status) { __asm__ volatile("mov x0, %0\nmov x8, 93\nsvc 0" : : "r"(status)); }
#elif defined __arm__
enum { UP = 1 << 22, OVERFLOW = 4, TRAP = 0x400 };
static word get(void) { unsigned x; __asm__ volatile("vmrs %0, fpscr" : "=r"(x)); return x; }
static void set(unsigned x) { __asm__ volatile("vmsr fpscr, %0" : : "r"(x)); }
static void leave(long status) { __asm__ volatile("mov r0, %0\nmov r7, 1\nsvc 0" : : "r"(status)); }
#elif defined __riscv
enum { UP = 3 << 5, OVERFLOW = 4, TRAP = 0 };
static word get(void) { word x; __asm__ volatile("frcsr %0" : "=r"(x)); return x; }
static void set(word x) { __asm__ volatile("fscsr %0" : : "r"(x)); }
static void leave(long status) { __asm__ volatile("mv a0, %0\nli a7, 93\necall" : : "r"(status)); }
#elif defined __powerpc64__
enum { UP = 2, OVERFLOW = 0x10000000, TRAP = 0x40 };
static word get(void) { union { double d; word w; } x; __asm__ volatile("mffs %0" : "=d"(x.d)); return (unsigned)x.w; }
static void set(word w) { union { word w; double d; } x = {w}; __asm__ volatile("mtfsf 255, %0" : : "d"(x.d)); }
static void leave(long status) { __asm__ volatile("mr 3, %0\nli 0, 1\nsc" : : "r"(status)); }
#elif defined __s390x__
enum { UP = 2, OVERFLOW = 0x200000, TRAP = 0x20000000 };
static word get(void) { unsigned x; __asm__ volatile("efpc %0" : "=d"(x)); return x; }
static void set(unsigned x) { __asm__ volatile("sfpc %0" : : "d"(x)); }
static void leave(long status) { __asm__ volatile("lgr %%r2, %0\nsvc 1" : : "d"(status)); }
#endif

static word initial;
static volatile int teams, left_as_found, error;
static volatile float small = 1e-20f, large = 1e30f, sum, square;

int getpid(void) { return 7; }
int *__errno_location(void) { return (int *)&error; }

void GOMP_parallel(void (*worker)(void *), void *job, unsigned threads, unsigned flags) {
  word caller = get();
  set(initial);
  worker(job);
  left_as_found = get() == initial;
  set(caller);
  teams++;
}

void spread(void (*)(void *, long long), void *, long long) __asm__("facet.parallel_for");
static void compute(void *p, long long i) { sum = 1 + small, square = large * large; }
static void idle(void *p, long long i) {}

extern void (*__init_array_start[])(void), (*__init_array_end[])(void);

__attribute__((force_align_arg_pointer)) void _start(void) {
  initial = get();
  for (void (**f)(void) = __init_array_start; f < __init_array_end; f++) (*f)();
  set(initial | UP);
  spread(compute, 0, 3);
  word after = get();
  if (teams != 1) leave(1);
  if (!(sum > 1)) leave(2);
  if ((after & (UP | OVERFLOW)) != (UP | OVERFLOW)) leave(3);
  if (!left_as_found) leave(4);

  set(initial ^ TRAP);
  int traps = get() != initial; // not every processor can
  spread(idle, 0, 3);
  leave(teams == (traps ? 1 : 2) ? 0 : 5);
}
