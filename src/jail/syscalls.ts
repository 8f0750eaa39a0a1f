/**
 * The system calls that a jailed process may make. A call that is not here fails with ENOSYS, which C libraries
 * and runtimes read as "an old kernel" and work around. That covers:
 *
 * - mounts and namespaces (mount, unshare, setns, pivot_root, the fs* calls), and clone3 and openat2, whose flags
 *   a filter cannot read;
 * - other processes' memory (ptrace, process_vm_*, pidfd_getfd);
 * - the kernel's widest attack surfaces (bpf, io_uring, userfaultfd, perf_event_open, keyctl, vmsplice, modify_ldt);
 * - memory that belongs to no process and so could not be counted (memfd_create, System V IPC, message queues,
 *   extended attributes).
 *
 * Each call is written `name:x64:arm64`, with `-` where an architecture lacks it.
 */

import { totalmem } from 'node:os';

/** A test of the low 32 bits of an argument, which are all that the kernel reads of most, or else of the high 32. */
export interface Condition {
  arg: number;
  high?: true;
  mask?: number;
  is?: number[];
  isNot?: number[];
  above?: number;
}

/** `pretend` succeeds and does nothing. `report` waits until the run's supervisor has taken note. */
export type FilterAction = 'allow' | 'pretend' | 'report' | 'EPERM' | 'ENOMEM' | 'ENOSYS' | 'ENOTSUP' | 'EAFNOSUPPORT';

export interface SyscallException {
  when: Condition[];
  verdict: FilterAction;
  /** It is for programs only, and not for snippet workers. Every `report` is. */
  isForPrograms?: true;
  /** What stands in for `report` on a host where the supervisor cannot have the filter's listener. */
  unreported?: FilterAction;
}

export interface SyscallRow {
  why: string;
  calls: string;
  /** The first exception whose conditions all hold decides. With none, the call is allowed. */
  except?: SyscallException[];
}

/** CLONE_NEW: NS, CGROUP, UTS, IPC, USER, PID and NET. A jail is made with all of them, and a program may use none. */
export const NAMESPACE_FLAGS = 0x7e020000;
const SET_ID_BITS = 0o6000;
const [O_CREAT, O_TMPFILE] = [0o100, 0o20000000];
const [PROT_WRITE, MAP_SHARED, MAP_ANONYMOUS, MAP_NORESERVE] = [2, 1, 0x20, 0x4000];
/** The largest anonymous shared mapping that is not reported. mappings.py has the same figure, and the reason. */
const SMALL_MAPPING_BYTES = 2 ** 20;
const [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK] = [1, 2, 10, 16];
const [IPPROTO_TCP, IPPROTO_UDP] = [6, 17];
const [SOL_SOCKET, SO_SNDBUF, SO_RCVBUF] = [1, 7, 8];
const [TIOCSTI, TIOCSETD, TIOCLINUX, FIONBIO] = [0x5412, 0x5423, 0x541c, 0x5421];
const [PR_SET_DUMPABLE, PR_SET_THP_DISABLE] = [4, 41];

const refuse = (verdict: FilterAction, ...when: Condition[]): SyscallException => ({ when, verdict });

const forPrograms = (exception: SyscallException): SyscallException => ({ ...exception, isForPrograms: true });

/** Reports an mmap() of more than this many bytes. Its length takes all 64 bits, so there are two cases. */
function reportMapping(bytes: number, unreported: FilterAction, ...when: Condition[]): SyscallException[] {
  const [high, low] = [Math.floor(bytes / 2 ** 32), bytes % 2 ** 32];
  const cases: Condition[][] = [
    [{ arg: 1, high: true, above: high }],
    [
      { arg: 1, high: true, is: [high] },
      { arg: 1, above: low },
    ],
  ];
  return cases.map((length) => ({ ...forPrograms(refuse('report', ...when, ...length)), unreported }));
}

/** Unless its flags make a file, open() has no mode, and that register holds anything. */
const makesFile = (arg: number): Condition => ({ arg, mask: O_CREAT | O_TMPFILE, isNot: [0] });

const noSetId = (arg: number, calls: string, ...only: Condition[]): SyscallRow => ({
  why: 'A set-ID file left in a writable mount would be live on the host',
  calls,
  except: [refuse('EPERM', ...only, { arg, mask: SET_ID_BITS, isNot: [0] })],
});

export const SYSCALLS: SyscallRow[] = [
  {
    why: 'Reading and writing what is already open',
    calls: `
      read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 preadv:295:69 pwritev:296:70
      preadv2:327:286 pwritev2:328:287 lseek:8:62 close:3:57 close_range:436:436 dup:32:23 dup2:33:- dup3:292:24
      fcntl:72:25 flock:73:32 pipe:22:- pipe2:293:59 sendfile:40:71 splice:275:76 tee:276:77 copy_file_range:326:285
      fsync:74:82 fdatasync:75:83 sync_file_range:277:84 fadvise64:221:223 readahead:187:213 fallocate:285:47
      ftruncate:77:46`,
  },
  {
    why: 'Names and attributes of files; the mounts decide what there is to name',
    calls: `
      stat:4:- lstat:6:- fstat:5:80 newfstatat:262:79 statx:332:291 statfs:137:43 fstatfs:138:44 access:21:-
      faccessat:269:48 faccessat2:439:439 getdents:78:- getdents64:217:61 getcwd:79:17 chdir:80:49 fchdir:81:50
      mkdir:83:- mkdirat:258:34 rmdir:84:- rename:82:- renameat:264:38 renameat2:316:276 link:86:- linkat:265:37
      symlink:88:- symlinkat:266:36 readlink:89:- readlinkat:267:78 unlink:87:- unlinkat:263:35 truncate:76:45
      umask:95:166 chown:92:- fchown:93:55 lchown:94:- fchownat:260:54 utime:132:- utimes:235:- futimesat:261:-
      utimensat:280:88 getxattr:191:8 lgetxattr:192:9 fgetxattr:193:10 listxattr:194:11 llistxattr:195:12
      flistxattr:196:13`,
  },
  {
    why: 'Waiting for events',
    calls: `
      select:23:- pselect6:270:72 poll:7:- ppoll:271:73 epoll_create:213:- epoll_create1:291:20 epoll_ctl:233:21
      epoll_wait:232:- epoll_pwait:281:22 epoll_pwait2:441:441 eventfd:284:- eventfd2:290:19 signalfd:282:-
      signalfd4:289:74 inotify_init:253:- inotify_init1:294:26 inotify_add_watch:254:27 inotify_rm_watch:255:28`,
  },
  {
    why: "A process's own memory",
    calls: `
      brk:12:214 munmap:11:215 mremap:25:216 mprotect:10:226 madvise:28:233 msync:26:227 mlock:149:228 mlock2:325:284
      munlock:150:229 mlockall:151:230 munlockall:152:231 membarrier:324:283 pkey_alloc:330:289 pkey_free:331:290
      pkey_mprotect:329:288 get_mempolicy:239:236`,
  },
  {
    why: 'Processes and threads; the PID namespace hides all others',
    calls: `
      fork:57:- vfork:58:- execve:59:221 execveat:322:281 exit:60:93 exit_group:231:94 wait4:61:260 waitid:247:95
      getpid:39:172 getppid:110:173 gettid:186:178 getpgid:121:155 getpgrp:111:- setpgid:109:154 getsid:124:156
      setsid:112:157 pidfd_open:434:434 kcmp:312:272 futex:202:98 set_tid_address:218:96 set_robust_list:273:99
      rseq:334:293 arch_prctl:158:- restart_syscall:219:128 getrlimit:97:163 setrlimit:160:164 getrusage:98:165
      times:100:153`,
  },
  {
    why: 'Scheduling; with no capability a process can only lower its own share',
    calls: `
      sched_yield:24:124 sched_getaffinity:204:123 sched_setaffinity:203:122 sched_getparam:143:121
      sched_setparam:142:118 sched_getscheduler:145:120 sched_setscheduler:144:119 sched_getattr:315:275
      sched_get_priority_max:146:125 sched_get_priority_min:147:126 sched_rr_get_interval:148:127 getpriority:140:141
      setpriority:141:140 ioprio_get:252:31 getcpu:309:168`,
  },
  {
    why: 'Signals',
    calls: `
      kill:62:129 tkill:200:130 tgkill:234:131 pidfd_send_signal:424:424 rt_sigaction:13:134 rt_sigprocmask:14:135
      rt_sigreturn:15:139 rt_sigpending:127:136 rt_sigsuspend:130:133 rt_sigtimedwait:128:137 rt_sigqueueinfo:129:138
      rt_tgsigqueueinfo:297:240 sigaltstack:131:132 pause:34:-`,
  },
  {
    why: 'Clocks and timers',
    calls: `
      time:201:- gettimeofday:96:169 clock_gettime:228:113 clock_getres:229:114 clock_nanosleep:230:115
      nanosleep:35:101 alarm:37:- getitimer:36:102 setitimer:38:103 timer_create:222:107 timer_delete:226:111
      timer_gettime:224:108 timer_settime:223:110 timer_getoverrun:225:109 timerfd_create:283:85
      timerfd_gettime:287:87 timerfd_settime:286:86`,
  },
  {
    why: 'Identity; with no capability these can only give something up',
    calls: `
      getuid:102:174 geteuid:107:175 getresuid:118:148 getgid:104:176 getegid:108:177 getresgid:120:150
      getgroups:115:158 setuid:105:146 setreuid:113:145 setresuid:117:147 setfsuid:122:151 setgid:106:144
      setregid:114:143 setresgid:119:149 setfsgid:123:152 setgroups:116:159 capget:125:90 capset:126:91
      seccomp:317:277 landlock_create_ruleset:444:444 landlock_add_rule:445:445 landlock_restrict_self:446:446`,
  },
  {
    why: 'Sockets that are already open; the network namespace has only loopback',
    calls: `
      bind:49:200 listen:50:201 accept:43:202 accept4:288:242 connect:42:203 shutdown:48:210 getsockname:51:204
      getpeername:52:205 getsockopt:55:209 sendto:44:206 sendmsg:46:211 sendmmsg:307:269 recvfrom:45:207
      recvmsg:47:212 recvmmsg:299:243`,
  },
  {
    why: 'Facts about the machine',
    calls: `
      uname:63:160 sysinfo:99:179 getrandom:318:278`,
  },
  noSetId(1, 'chmod:90:- fchmod:91:52 creat:85:- mknod:133:-'),
  noSetId(2, 'fchmodat:268:53 fchmodat2:452:452 mknodat:259:33'),
  noSetId(2, 'open:2:-', makesFile(1)),
  noSetId(3, 'openat:257:56', makesFile(2)),
  {
    why: 'Copying tools carry on without attributes when the file system is said to have none',
    calls: `
      setxattr:188:5 lsetxattr:189:6 fsetxattr:190:7 removexattr:197:14 lremovexattr:198:15 fremovexattr:199:16`,
    except: [refuse('ENOTSUP')],
  },
  {
    why: 'A new user namespace would bring capabilities, and the kernel code behind them',
    calls: 'clone:56:220',
    except: [refuse('EPERM', { arg: 0, mask: NAMESPACE_FLAGS, isNot: [0] })],
  },
  {
    why: 'Other families and protocols load little-used kernel code, and vsock ignores network namespaces',
    calls: 'socket:41:198 socketpair:53:199',
    except: [
      refuse('EAFNOSUPPORT', { arg: 0, isNot: [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK] }),
      refuse('EAFNOSUPPORT', { arg: 0, is: [AF_NETLINK] }, { arg: 2, isNot: [0] }),
      refuse('EAFNOSUPPORT', { arg: 2, isNot: [0, IPPROTO_TCP, IPPROTO_UDP] }),
    ],
  },
  {
    why: 'The memory limit charges each socket for a buffer of the default size',
    calls: 'setsockopt:54:208',
    except: [refuse('pretend', { arg: 1, is: [SOL_SOCKET] }, { arg: 2, is: [SO_SNDBUF, SO_RCVBUF] })],
  },
  {
    why: `No typing into a terminal, and no loading of line disciplines. Standard output and error stay blocking, as a
      file or a terminal is: Node would queue what a pipe has no room for, and drop it at process.exit()`,
    calls: 'ioctl:16:29',
    except: [
      refuse('EPERM', { arg: 1, is: [TIOCSTI, TIOCSETD, TIOCLINUX] }),
      forPrograms(refuse('pretend', { arg: 1, is: [FIONBIO] }, { arg: 0, is: [1, 2] })),
    ],
  },
  {
    why: 'Process 1 is the supervisor, and must keep the resources that it watches with',
    calls: 'prlimit64:302:261',
    except: [refuse('EPERM', { arg: 0, is: [1] })],
  },
  {
    why: 'Huge pages stay off: they fill memory faster than it is watched. No process hides its mappings',
    calls: 'prctl:157:167',
    except: [
      refuse('pretend', { arg: 0, is: [PR_SET_THP_DISABLE] }),
      forPrograms(refuse('pretend', { arg: 0, is: [PR_SET_DUMPABLE] }, { arg: 1, is: [0] })),
    ],
  },
  {
    why: `Anonymous shared memory can stay resident while no process shows it, so it is counted when it is made. The
      kernel refuses more private memory in one piece than the machine has, and a run that fails of that is out of memory`,
    calls: 'mmap:9:222',
    except: [
      ...reportMapping(SMALL_MAPPING_BYTES, 'ENOMEM', {
        arg: 3,
        mask: MAP_SHARED | MAP_ANONYMOUS,
        is: [MAP_SHARED | MAP_ANONYMOUS],
      }),
      ...reportMapping(
        totalmem(),
        'allow',
        { arg: 3, mask: MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, is: [MAP_ANONYMOUS] },
        { arg: 2, mask: PROT_WRITE, is: [PROT_WRITE] },
      ),
    ],
  },
];

/** A second filter, for a Node with live input. It is not for all programs, since others ask for this on purpose. */
export const BLOCKING_INPUT: SyscallRow = {
  why: 'Naming process.stdin would make the pipe non-blocking, and readFileSync(process.stdin.fd) fail with EAGAIN',
  calls: 'ioctl:16:29',
  except: [refuse('pretend', { arg: 1, is: [FIONBIO] }, { arg: 0, is: [0] })],
};

/** What the launcher calls by number to build a run's jail, before the filter is in place. */
export const LAUNCHER_CALLS = `
  clone:56:220 seccomp:317:277 kcmp:312:272 pivot_root:155:41 open_tree:428:428 move_mount:429:429
  mount_setattr:442:442 memfd_create:319:279`;
