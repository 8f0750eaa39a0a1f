/*
 * Linked into each C and C++ program, so that what it prints through stdio is not lost and, for a listener, is live.
 * The other end is glovebox_launcher/outputs.py. It compiles as either language.
 *
 * A program may have globals named `signal`, `raise` or `kill`, which would take those functions' place. None is used.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define BUFFER_FULLY SIGURG
#define LAST_CALL 62

static int has_listener;
static char handler_stack[1 << 16];

/* Flushing is not safe in a signal handler, but the process does not go on. The lock may be held, so none is taken. */
static void flush_and_die(int number) {
  fflush_unlocked(stdout);
  syscall(SYS_tkill, syscall(SYS_gettid), number == LAST_CALL ? SIGKILL : number);
}

/* The signal comes as part of a write, after a flood of lines. With the buffer left as it is, this only clears a flag. */
static void buffer_fully(int number) {
  (void)number;
  setvbuf(stdout, NULL, _IOFBF, 0);
}

static void catch_once(int number, void (*handler)(int)) {
  struct sigaction action;
  /* A sanitizer has handlers of its own by now. */
  if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_RESTART | SA_RESETHAND;
  sigaction(number, &action, NULL);
}

__attribute__((constructor(101))) static void install(void) {
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, LAST_CALL};
  stack_t stack;
  /* After a stack overflow, a handler needs a stack of its own. */
  if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE) {
    stack.ss_sp = handler_stack;
    stack.ss_size = sizeof handler_stack;
    stack.ss_flags = 0;
    sigaltstack(&stack, NULL);
  }
  for (unsigned at = 0; at < sizeof fatal / sizeof *fatal; at++) catch_once(fatal[at], flush_and_die);

  has_listener = getenv("GLOVEBOX_FLUSH_LINES") != NULL;
  if (!has_listener) return;
  unsetenv("GLOVEBOX_FLUSH_LINES");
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
