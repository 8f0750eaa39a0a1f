/** Java. Both the compiler and the program run in a JVM, which sizes itself from the machine unless it is told. */
import { basename } from 'node:path';
import { BRIDGE_PORT } from '../../../../jail/view.js';
import type { ProgramRequest } from '../../../options.js';
import { archiveFlags, classData, forJavac, JAVAC_JVM } from './java-class-data.js';
import { javaNames } from './java-source.js';
import { guardedStackMib, MIN_HEAP_MIB, RUNTIME_MIB, type Toolchain, usableCores, withFlags } from './toolchain.js';

/** The JVM reserves its first heap at once, and the kernel refuses a reservation as large as the machine. */
const MAX_FIRST_HEAP_MIB = 1024;

/** Java ignores the proxy variables that lead other languages to the gateway. */
const GATEWAY = [
  ...['http', 'https'].flatMap((scheme) => [`-D${scheme}.proxyHost=127.0.0.1`, `-D${scheme}.proxyPort=${BRIDGE_PORT}`]),
  '-Dhttp.nonProxyHosts=',
];

function sizeFlags(request: ProgramRequest): string[] {
  const heap = Math.max(MIN_HEAP_MIB, Math.floor(request.memoryLimit * 0.97) - RUNTIME_MIB);
  return [
    `-Xmx${heap}m`,
    // Starting lower makes it collect the old generation before garbage fills memory that the stack may need.
    `-Xms${Math.min(Math.floor(heap / 2), MAX_FIRST_HEAP_MIB)}m`,
    // One array must fit in the old generation, so that gets more than its usual two thirds.
    '-XX:NewRatio=5',
    `-Xss${Math.floor(guardedStackMib(request) * 1024)}k`,
    // With reserved pages, an overflow makes the JVM walk the whole stack, using seven times the stack's memory.
    '-XX:StackReservedPages=0',
    `-XX:ActiveProcessorCount=${usableCores(request)}`,
    // A full heap would otherwise end only the thread that met it, and the run would be `ok` with part of its output.
    ...['-XX:+ExitOnOutOfMemoryError', '-XX:+DisplayVMOutputToStderr'],
    // An older or newer JVM may lack one of these.
    '-XX:+IgnoreUnrecognizedVMOptions',
  ];
}

const setsHeap = (word: string): boolean => /^(-J)?-(Xm[xsn]|XX:(Max|Initial)(RAM|HeapSize))/.test(word);

export const java: Toolchain = {
  program: /^javac?$/,
  libraries: ['.jar', '.class'],
  packages: { debian: 'default-jdk-headless', conda: 'openjdk' },
  names: javaNames,

  async compile(argv, { binary, programs, request, shared }) {
    // A command that has flags for the JVM may well have ones that conflict with ours.
    if (argv.some((word) => word.startsWith('-J'))) return { argv };
    const launcher = programs.get('java');
    const folder = launcher && (await shared(classData(binary, launcher)));
    const flags = [...JAVAC_JVM, ...sizeFlags(request), ...(folder ? archiveFlags(`${folder}/javac.jsa`) : [])];
    return { argv: withFlags(argv, flags.map(forJavac)), runFlags: folder ? archiveFlags(`${folder}/java.jsa`) : [] };
  },

  run(argv, request, runFlags = []) {
    if (basename(argv[0] as string) !== 'java') return { argv };
    const sizes = sizeFlags(request).filter((flag) => !(setsHeap(flag) && argv.some(setsHeap)));
    const hasGateway = request.network || (request as { tor?: unknown }).tor;
    const properties = [...(hasGateway ? GATEWAY : []), ...(request.onlineJudge ? ['-DONLINE_JUDGE=true'] : [])];
    return { argv: withFlags(argv, [...sizes, ...runFlags, ...properties]) };
  },
  heapIsFull: /Terminating due to java\.lang\.OutOfMemoryError: /,
};
