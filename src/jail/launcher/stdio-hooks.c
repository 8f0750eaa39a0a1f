/*
 * Linked into each C and C++ program, so that what it prints through stdio is not lost and, for a listener, is live.
 * The other end is glovebox_launcher/outputs.py.
 *
 * A program's own global, such as `int signal[10]` or `getenv`, takes the place of the C library's function of that
 * name here too. So this file reaches the library by reserved names, and the kernel directly. What is left are the
 * functions of stdio itself and clock_nanosleep().
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define BUFFER_FULLY SIGURG
#define LAST_CALL 62

extern char **__environ;
/* The GNU C library's other name for sigaction(). Another library may not have it. */
extern int __sigaction(int, const struct sigaction *, struct sigaction *) __attribute__((weak));

static int has_listener;
static char handler_stack[1 << 16];

static long call_kernel(long number, long first, long second) {
#ifdef __x86_64__
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
  return number;
#else
  return syscall(number, first, second);
#endif
}

/* Removes the variable that starts with `prefix` from the environment, and says whether it was there. */
static int take_variable(const char *prefix) {
  for (char **entry = __environ; entry && *entry; entry++) {
    int at = 0;
    while (prefix[at] && prefix[at] == (*entry)[at]) at++;
    if (prefix[at]) continue;
    /* Through a volatile pointer, so that the compiler does not turn the loop into a call of memmove(). */
    for (char *volatile *rest = entry; *rest; rest++) rest[0] = rest[1];
    return 1;
  }
  return 0;
}

/* Flushing is not safe in a signal handler, but the process does not go on. The lock may be held, so none is taken. */
static void flush_and_die(int number) {
  fflush_unlocked(stdout);
  call_kernel(SYS_tkill, call_kernel(SYS_gettid, 0, 0), number == LAST_CALL ? SIGKILL : number);
}

/* The signal comes as part of a write, after a flood of lines. With the buffer left as it is, this only clears a flag. */
static void buffer_fully(int number) {
  (void)number;
  setvbuf(stdout, NULL, _IOFBF, 0);
}

static void catch_once(int number, void (*handler)(int)) {
  struct sigaction action;
  __typeof__(__sigaction) *exchange = __sigaction ? __sigaction : sigaction;
  /* A sanitizer has handlers of its own by now. */
  if (exchange(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_RESTART | SA_RESETHAND;
  exchange(number, &action, NULL);
}

__attribute__((constructor(101))) static void install(void) {
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, LAST_CALL};
  stack_t stack;
  /* After a stack overflow, a handler needs a stack of its own. */
  if (call_kernel(SYS_sigaltstack, 0, (long)&stack) == 0 && stack.ss_flags == SS_DISABLE) {
    stack.ss_sp = handler_stack;
    stack.ss_size = sizeof handler_stack;
    stack.ss_flags = 0;
    call_kernel(SYS_sigaltstack, (long)&stack, 0);
  }
  for (unsigned at = 0; at < sizeof fatal / sizeof *fatal; at++) catch_once(fatal[at], flush_and_die);

  has_listener = take_variable("GLOVEBOX_FLUSH_LINES=");
  if (!has_listener) return;
  setvbuf(stdout, NULL, _IOLBF, 0);
  catch_once(BUFFER_FULLY, buffer_fully);
}

/* The end of a flood must not lie in the buffer while the program sleeps. */
static int flush_and_sleep(const struct timespec *span, struct timespec *left) {
  if (has_listener) fflush(stdout);
  int error = clock_nanosleep(CLOCK_MONOTONIC, 0, span, left);
  if (error) errno = error;
  return error ? -1 : 0;
}

/* A program's own functions of these names win. */
__attribute__((weak)) int nanosleep(const struct timespec *span, struct timespec *left) {
  return flush_and_sleep(span, left);
}

__attribute__((weak)) int usleep(useconds_t microseconds) {
  struct timespec span = {microseconds / 1000000, microseconds % 1000000 * 1000};
  return flush_and_sleep(&span, NULL);
}

__attribute__((weak)) unsigned sleep(unsigned seconds) {
  struct timespec span = {seconds, 0};
  return flush_and_sleep(&span, &span) == 0 ? 0 : (unsigned)span.tv_sec;
}
