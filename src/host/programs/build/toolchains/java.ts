/** Java. Both the compiler and the program run in a JVM, which sizes itself from the machine unless it is told. */
import { basename } from 'node:path';
import type { ProgramRequest } from '../../../options.js';
import { BRIDGE_PORT } from '../../jail-factory.js';
import { javaNames } from './java-source.js';
import {
  guardedStackMib,
  MIN_HEAP_MIB,
  type Recipe,
  RUNTIME_MIB,
  type Toolchain,
  usableCores,
  withFlags,
} from './toolchain.js';

/** The JVM reserves its first heap at once, and the kernel refuses a reservation as large as the machine. */
const MAX_FIRST_HEAP_MIB = 1024;

/** javac is over before the optimising compiler or a parallel collector could pay for itself. */
const JAVAC_JVM = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'];

/** Java ignores the proxy variables that lead other languages to the gateway. */
const GATEWAY = [
  ...['http', 'https'].flatMap((scheme) => [`-D${scheme}.proxyHost=127.0.0.1`, `-D${scheme}.proxyPort=${BRIDGE_PORT}`]),
  '-Dhttp.nonProxyHosts=',
];

/** Compiling this loads the classes of javac that a usual solution needs. */
const SAMPLE = `
import java.io.*;
import java.util.*;
import java.util.stream.*;

public class Sample {
  enum Kind { A, B }
  static class Edge implements Comparable<Edge> {
    long weight;
    @Override public int compareTo(Edge other) { return Long.compare(weight, other.weight); }
  }
  public static void main(String[] args) throws IOException {
    try (BufferedReader in = new BufferedReader(new InputStreamReader(System.in))) {
      Map<String, List<Integer>> groups = new HashMap<>();
      int[][] grid = new int[2][2];
      for (String word : in.readLine().split(" ")) groups.computeIfAbsent(word, key -> new ArrayList<>()).add(1);
      for (int i = 0; i < 2; i++) grid[i][i] += i > 0 ? new Scanner(in).nextInt() : (int) Math.sqrt(2.0);
      switch (Kind.valueOf(args[0])) { case A: break; default: new Thread(new Runnable() { public void run() {} }); }
      System.out.println("keys: " + groups.keySet().stream().map(String::trim).collect(Collectors.joining()));
    } catch (RuntimeException error) {
      throw error;
    }
  }
}
`;

/** A class data archive: javac's classes, parsed and verified. A JVM that cannot use it loads them as usual. */
const classData = (javac: string): Recipe => ({
  name: 'javac-classes',
  files: [['Sample.java', SAMPLE]],
  argv: [javac, ...[...JAVAC_JVM, '-XX:ArchiveClassesAtExit=javac.jsa'].map(forJavac), '-proc:none', 'Sample.java'],
  keep: ['javac.jsa'],
});

const forJavac = (flag: string): string => `-J${flag}`;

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
  packages: { debian: 'default-jdk-headless', conda: 'openjdk' },
  names: javaNames,

  async compile(argv, { binary, request, shared }) {
    // A command that has flags for the JVM may well have ones that conflict with ours.
    if (argv.some((word) => word.startsWith('-J'))) return { argv };
    const folder = await shared(classData(binary));
    const archive = folder ? [`-XX:SharedArchiveFile=${folder}/javac.jsa`, '-Xlog:disable'] : [];
    return { argv: withFlags(argv, [...JAVAC_JVM, ...sizeFlags(request), ...archive].map(forJavac)) };
  },

  run(argv, request) {
    if (basename(argv[0] as string) !== 'java') return { argv };
    const sizes = sizeFlags(request).filter((flag) => !(setsHeap(flag) && argv.some(setsHeap)));
    const hasGateway = request.network || (request as { tor?: unknown }).tor;
    const properties = [...(hasGateway ? GATEWAY : []), ...(request.onlineJudge ? ['-DONLINE_JUDGE=true'] : [])];
    return { argv: withFlags(argv, [...sizes, ...properties]) };
  },
  heapIsFull: /Terminating due to java\.lang\.OutOfMemoryError: /,
};
